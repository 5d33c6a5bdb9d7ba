//! Which siblings are near a point.

use std::collections::BTreeSet;

use hierarchy::Transform;
use hierarchy::glam::{DVec3, IVec3};
use renew_ecs::Entity;
use renew_scene::Local;

use super::{Mirror, Track};
use crate::collections::Paged;

type Cell = [i32; 3];

/// Whose children a [`Grid`] holds, with `None` for the roots, and the power of two that is the size
/// of its cells. Clients with like radii share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GridKey {
    group: Option<Entity>,
    size: u64,
}

impl GridKey {
    pub(crate) fn new(group: Option<Entity>, radius: f64) -> Self {
        const MANTISSA: u64 = (1 << 52) - 1;
        Self { group, size: (radius.max(1e-6).to_bits() + MANTISSA) & !MANTISSA }
    }

    fn cell(self, position: DVec3) -> IVec3 {
        (position / f64::from_bits(self.size)).floor().as_ivec3()
    }
}

/// The children of one group that have a translation, by the cubic cell that it lies in.
#[derive(Debug, Default)]
pub(crate) struct Grid {
    places: Paged<Option<(Cell, DVec3)>>,
    cells: BTreeSet<(Cell, u32)>,
    /// The last tick in which anything in it came, went or moved.
    pub(crate) changed: u64,
}

impl Grid {
    pub(crate) fn position(&self, slot: u32) -> Option<DVec3> {
        self.places[slot].map(|(_, position)| position)
    }

    /// The slots in the cells around `centre`, with their distances from it.
    pub(crate) fn around(&self, key: GridKey, centre: DVec3) -> impl Iterator<Item = (u32, f64)> {
        let [low, high] = [-1, 1].map(|by| key.cell(centre).saturating_add(IVec3::splat(by)));
        let columns = (low.x..=high.x).flat_map(move |x| (low.y..=high.y).map(move |y| (x, y)));
        columns
            .flat_map(move |(x, y)| {
                self.cells.range(([x, y, low.z], 0)..=([x, y, high.z], u32::MAX))
            })
            .filter_map(move |&(_, slot)| Some((slot, self.position(slot)?.distance(centre))))
    }

    pub(super) fn update(
        &mut self,
        key: GridKey,
        mirror: &Mirror,
        slots: impl Iterator<Item = u32>,
    ) {
        let (structure, placers) = (&mirror.structure, mirror.placers());
        for slot in slots {
            let parent = structure.forest.parent(slot).map(|parent| structure.entity(parent));
            let position = (parent == key.group).then(|| translation(placers, slot)).flatten();
            let place = position.map(|position| (key.cell(position).to_array(), position));
            let old = self.places[slot];
            if old == place {
                continue;
            }
            (self.places[slot], self.changed) = (place, mirror.tick);
            let [old, new] = [old, place].map(|place| place.map(|(cell, _)| (cell, slot)));
            if old != new {
                old.iter().for_each(|old| _ = self.cells.remove(old));
                self.cells.extend(new);
            }
        }
    }
}

impl Mirror {
    /// The tracks of the components that give a translation.
    pub(super) fn placers(&self) -> [&Track; 2] {
        [self.track::<Transform>(), self.track::<Local>()]
    }
}

fn translation([space, plane]: [&Track; 2], slot: u32) -> Option<DVec3> {
    let space = space.row(slot).map(|row| bytemuck::pod_read_unaligned::<Transform>(row.bytes));
    space.map(|pose| pose.translation.as_dvec3()).or_else(|| {
        let at = bytemuck::pod_read_unaligned::<Local>(plane.row(slot)?.bytes).translation;
        Some(DVec3::new(at.x.to_f64(), at.y.to_f64(), 0.0))
    })
}
