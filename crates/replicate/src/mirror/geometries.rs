use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use hierarchy::{GeometryTable, Mesh};
use renew_ecs::{AssetTable, World};

use super::Track;
use crate::collections::BitSet;

/// The geometry that the scene's meshes name.
#[derive(Debug, Default)]
pub(crate) struct Geometries {
    /// The world's table as of the last update.
    table: GeometryTable,
    /// The bytes of each, for as long as they are on their way to some client.
    encoded: BTreeMap<Mesh, Weak<Vec<u8>>>,
    /// What the last update found gone from the table.
    pub(crate) released: Vec<Mesh>,
    /// The slots whose mesh names nothing yet, with that mesh, and the same by mesh.
    waiting: BTreeMap<u32, Mesh>,
    awaited: BTreeSet<(Mesh, u32)>,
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
        self.table.get(mesh).is_some()
    }

    /// Returns a geometry's bytes, of which all clients share one copy.
    pub(crate) fn encoded(&mut self, mesh: Mesh) -> Option<Arc<Vec<u8>>> {
        let (geometry, shared) = (self.table.get(mesh)?, self.encoded.entry(mesh).or_default());
        Some(shared.upgrade().unwrap_or_else(|| {
            let mut bytes = geometry.to_bytes();
            bytes.shrink_to_fit();
            let encoded = Arc::new(bytes);
            *shared = Arc::downgrade(&encoded);
            encoded
        }))
    }

    /// Catches up with the world, and adds to `touched` the slots whose geometry has turned up.
    pub(super) fn update(&mut self, world: &World, meshes: &Track, touched: &mut BitSet) {
        let table = world.resource::<GeometryTable>().cloned().unwrap_or_default();
        self.released.clear();
        table.assets().changes_since(self.table.assets(), |id, now| {
            let mesh = Mesh::from(id);
            if now.is_some() {
                let users = self.awaited.range((mesh, 0)..=(mesh, u32::MAX));
                users.for_each(|&(_, slot)| touched.insert(slot));
            } else {
                self.encoded.remove(&mesh);
                self.released.push(mesh);
            }
        });
        self.table = table;

        if !self.released.is_empty() {
            for slot in meshes.present.iter() {
                if meshes.mesh(slot).is_some_and(|mesh| self.released.binary_search(&mesh).is_ok())
                {
                    self.resolve(meshes, slot);
                }
            }
        }
        // Whatever gained, changed or lost a mesh is among these.
        if !(self.waiting.is_empty() && meshes.changed.is_empty()) {
            touched.iter().for_each(|slot| self.resolve(meshes, slot));
        }
    }

    /// Notes whether the slot waits for its geometry.
    fn resolve(&mut self, meshes: &Track, slot: u32) {
        if let Some(mesh) = self.waiting.remove(&slot) {
            self.awaited.remove(&(mesh, slot));
        }
        if let Some(mesh) = meshes.mesh(slot).filter(|&mesh| !self.holds(mesh)) {
            self.waiting.insert(slot, mesh);
            self.awaited.insert((mesh, slot));
        }
    }
}
