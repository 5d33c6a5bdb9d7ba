use std::collections::BTreeSet;
use std::{iter, mem};

use hierarchy::glam::DVec3;

use super::interest::Horizon;
use crate::mirror::{GridKey, Mirror};

/// What is near stays so up to this many times the radius.
const LINGER: f64 = 1.1;

/// The entities within a [`Horizon`].
#[derive(Debug)]
pub(super) struct Vicinity {
    horizon: Horizon,
    centre: Option<DVec3>,
    near: BTreeSet<u32>,
}

impl Vicinity {
    pub(super) fn new(horizon: Horizon) -> Self {
        Self { horizon, centre: None, near: BTreeSet::new() }
    }

    pub(super) fn grid(&self) -> GridKey {
        GridKey::new(self.horizon.group, self.horizon.radius * LINGER)
    }

    pub(super) fn is_far(&self, mirror: &Mirror, slot: u32) -> bool {
        mirror.grids[&self.grid()].position(slot).is_some() && !self.near.contains(&slot)
    }

    /// Whether the mirror's last update may have changed what is near.
    pub(super) fn is_outdated(&self, mirror: &Mirror) -> bool {
        mirror.grids[&self.grid()].changed == mirror.tick || !mirror.structure.changed.is_empty()
    }

    /// Looks around again, and returns the slots that came or went.
    pub(super) fn update(&mut self, mirror: &Mirror) -> Vec<u32> {
        let Horizon { viewer, radius, .. } = self.horizon;
        let (key, structure) = (self.grid(), &mirror.structure);
        let grid = &mirror.grids[&key];
        let viewer = structure.is_alive(viewer).then_some(viewer.index());
        let mut upwards = iter::successors(viewer, |&slot| structure.forest.parent(slot));
        self.centre = upwards.find_map(|slot| grid.position(slot)).or(self.centre);

        let old = mem::take(&mut self.near);
        let is_near = |&(slot, distance): &(u32, f64)| {
            distance <= radius || distance <= radius * LINGER && old.contains(&slot)
        };
        let around = self.centre.into_iter().flat_map(|centre| grid.around(key, centre));
        self.near = around.filter(is_near).map(|(slot, _)| slot).collect();
        old.symmetric_difference(&self.near).copied().collect()
    }
}
