use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::{Arc, Weak};

use hierarchy::{Geometry, GeometryTable, Mesh};
use renew_ecs::World;

use super::Track;
use crate::collections::BitSet;

/// The table reports no changes, so each tick looks again at this many of its entries.
const AUDITED_A_TICK: usize = 8;

#[derive(Debug)]
struct Held {
    geometry: Arc<Geometry>,
    /// Its bytes, for as long as they are on their way to some client.
    encoded: Weak<Vec<u8>>,
}

/// The geometry that the scene's meshes name.
#[derive(Debug, Default)]
pub(crate) struct Geometries {
    held: BTreeMap<Mesh, Held>,
    /// What the last update found gone from the world's table.
    pub(crate) released: Vec<Mesh>,
    /// The slots whose mesh names nothing yet.
    waiting: BTreeSet<u32>,
    /// Where the two audits go on.
    last_held: Option<Mesh>,
    last_waiting: Option<u32>,
}

impl Track {
    /// The entity's mesh, if this is the track of meshes.
    #[inline]
    pub(crate) fn mesh(&self, slot: u32) -> Option<Mesh> {
        let row = self.kind.is::<Mesh>().then(|| self.row(slot))??;
        Some(bytemuck::pod_read_unaligned(row.bytes))
    }
}

impl Geometries {
    pub(crate) fn holds(&self, mesh: Mesh) -> bool {
        self.held.contains_key(&mesh)
    }

    /// Returns a geometry's bytes, of which all clients share one copy.
    pub(crate) fn encoded(&mut self, mesh: Mesh) -> Option<Arc<Vec<u8>>> {
        let held = self.held.get_mut(&mesh)?;
        Some(held.encoded.upgrade().unwrap_or_else(|| {
            let mut bytes = held.geometry.to_bytes();
            bytes.shrink_to_fit();
            let encoded = Arc::new(bytes);
            held.encoded = Arc::downgrade(&encoded);
            encoded
        }))
    }

    /// Catches up with the world, and adds to `touched` the slots whose geometry has turned up.
    pub(super) fn update(&mut self, world: &World, meshes: &Track, touched: &mut BitSet) {
        let table = world.resource::<GeometryTable>();
        self.release(table, meshes);
        for slot in meshes.changed.iter() {
            self.resolve(table, meshes, slot);
        }
        for _ in 0..self.waiting.len().min(AUDITED_A_TICK) {
            let after = self.last_waiting.map_or(Unbounded, Excluded);
            self.last_waiting = self.waiting.range((after, Unbounded)).next().copied();
            if let Some(slot) = self.last_waiting
                && self.resolve(table, meshes, slot)
            {
                touched.insert(slot);
            }
        }
    }

    /// Returns whether the slot's geometry is now held.
    fn resolve(&mut self, table: Option<&GeometryTable>, meshes: &Track, slot: u32) -> bool {
        self.waiting.remove(&slot);
        let Some(mesh) = meshes.mesh(slot) else { return false };
        let Some(geometry) = table.and_then(|table| table.get(mesh)) else {
            self.waiting.insert(slot);
            return false;
        };
        let held = || Held { geometry: geometry.clone(), encoded: Weak::new() };
        self.held.entry(mesh).or_insert_with(held);
        true
    }

    fn release(&mut self, table: Option<&GeometryTable>, meshes: &Track) {
        self.released.clear();
        // New entries add to the quota, so that the audit keeps up with any rate of churn.
        let quota = AUDITED_A_TICK + 2 * meshes.changed.iter().count();
        let after = self.last_held.take().map_or(Unbounded, Excluded);
        for (&mesh, _) in self.held.range((after, Unbounded)).take(quota) {
            self.last_held = Some(mesh);
            if table.is_none_or(|table| table.get(mesh).is_none()) {
                self.released.push(mesh);
            }
        }
        if !self.released.is_empty() {
            self.released.iter().for_each(|mesh| _ = self.held.remove(mesh));
            let is_released = |mesh| self.released.binary_search(&mesh).is_ok();
            let users =
                meshes.present.iter().filter(|&slot| meshes.mesh(slot).is_some_and(is_released));
            self.waiting.extend(users);
        }
    }
}
