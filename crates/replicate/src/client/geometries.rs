use std::collections::{BTreeMap, BTreeSet};

use hierarchy::{Geometry, GeometryTable, Mesh};
use renew_ecs::World;

use crate::ProtocolError;

#[derive(Debug)]
struct Held {
    /// A table of one entry, which merges into the world's with no second hashing.
    table: GeometryTable,
    bytes: u64,
    /// Whether it is from before the last restart.
    stale: bool,
    /// Whether the world's table lacked it, so that it is not the application's own.
    lent: bool,
}

/// The geometry that the server has sent, and counts on the client to keep.
#[derive(Debug, Default)]
pub(super) struct Geometries {
    held: BTreeMap<Mesh, Held>,
    bytes: u64,
    /// Received since the last record, with which they enter the world.
    arrived: BTreeSet<Mesh>,
}

impl Geometries {
    pub(super) fn receive(&mut self, encoded: &[u8], limit: u64) -> Result<(), ProtocolError> {
        let bytes = encoded.len() as u64;
        if self.bytes + bytes > limit {
            return Err(ProtocolError::LimitExceeded { what: "bytes of geometry", limit });
        }
        let geometry = Geometry::from_bytes(encoded);
        let geometry = geometry.map_err(|_| ProtocolError::Malformed("a geometry is not valid"))?;
        let mut table = GeometryTable::new();
        let mesh = table.insert(geometry);
        let held = self.held.entry(mesh).or_insert(Held { table, bytes, stale: true, lent: false });
        if std::mem::take(&mut held.stale) {
            self.bytes += bytes;
        }
        self.arrived.insert(mesh);
        Ok(())
    }

    /// Stale geometry counts against no limit, since the server is about to send it again.
    pub(super) fn restart(&mut self) {
        self.held.retain(|_, held| held.lent);
        self.held.values_mut().for_each(|held| held.stale = true);
        self.bytes = 0;
    }

    pub(super) fn publish_arrived(&mut self, world: &mut World) {
        while let Some(mesh) = self.arrived.pop_first() {
            self.publish(world, mesh);
        }
    }

    /// Makes sure that the world's table has the geometry, which the application may have pruned.
    pub(super) fn publish(&mut self, world: &mut World, mesh: Mesh) {
        let Some(held) = self.held.get_mut(&mesh) else { return };
        match world.resource_mut::<GeometryTable>() {
            Some(table) if table.get(mesh).is_some() => return,
            Some(table) => table.merge(held.table.clone()),
            None => _ = world.insert_resource(held.table.clone()),
        }
        held.lent = true;
    }

    pub(super) fn stale(&self) -> Vec<Mesh> {
        self.held.iter().filter(|(_, held)| held.stale).map(|(mesh, _)| *mesh).collect()
    }

    /// Lets go of geometry, and takes it from the world unless the application has a use for it.
    pub(super) fn forget(&mut self, world: &mut World, meshes: &[Mesh]) {
        let mut unused = BTreeSet::new();
        for mesh in meshes {
            let Some(held) = self.held.remove(mesh) else { continue };
            self.bytes -= if held.stale { 0 } else { held.bytes };
            unused.extend(held.lent.then_some(*mesh));
        }
        if unused.is_empty() {
            return;
        }
        for (_, mesh) in world.store::<Mesh>().into_iter().flat_map(|store| store.iter()) {
            unused.remove(mesh);
        }
        if let Some(table) = world.resource_mut::<GeometryTable>() {
            unused.into_iter().for_each(|mesh| _ = table.remove(mesh));
        }
    }
}
