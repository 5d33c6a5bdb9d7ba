use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use hierarchy::{Geometry, GeometryTable, Mesh, geometry_of};
use renew_ecs::{Entity, World};

use crate::wire::label::Label;
use crate::{ClientOptions, ProtocolError};

/// About what holding even an empty geometry takes, so that tiny ones cannot slip under the limit.
const MIN_BYTES: usize = 1024;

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
    /// Forgotten by the server, but in use at the time.
    retained: BTreeSet<Mesh>,
    /// Whether some entity may have been given a mesh whose geometry has not come.
    awaited: bool,
}

impl Geometries {
    /// Refuses, by its name, an announced geometry that would be past a limit.
    pub(super) fn admit(
        &self,
        label: Label<'_>,
        options: &ClientOptions,
    ) -> Result<(), ProtocolError> {
        let Label { mesh, bytes, path } = label;
        let total =
            if self.held.contains_key(&mesh) { 0 } else { self.bytes.saturating_add(bytes) };
        let limits = [
            (bytes, "bytes in a message", options.max_message_bytes.into()),
            (total, "bytes of geometry", options.max_geometry_bytes),
        ];
        limits.into_iter().find(|&(needed, _, limit)| needed > limit).map_or(
            Ok(()),
            |(_, what, limit)| {
                Err(ProtocolError::GeometryTooLarge { path: path.into(), mesh, bytes, what, limit })
            },
        )
    }

    pub(super) fn receive(&mut self, encoded: &[u8], limit: u64) -> Result<(), ProtocolError> {
        let bytes = encoded.len().max(MIN_BYTES) as u64;
        let is_held = || self.held.contains_key(&Mesh { hash: blake3::hash(encoded).into() });
        if self.bytes + bytes > limit && !is_held() {
            return Err(ProtocolError::LimitExceeded { what: "bytes of geometry", limit });
        }
        let geometry = Geometry::from_bytes(encoded);
        let geometry = geometry.map_err(|_| ProtocolError::Malformed("a geometry is not valid"))?;
        let mut table = GeometryTable::new();
        let mesh = table.insert(geometry);
        let held = self.held.entry(mesh).or_insert_with(|| {
            self.bytes += bytes;
            Held { table, bytes, stale: false, lent: false }
        });
        held.stale = false;
        self.retained.remove(&mesh);
        self.arrived.insert(mesh);
        Ok(())
    }

    pub(super) fn restart(&mut self) {
        self.held.values_mut().for_each(|held| held.stale = true);
    }

    /// Returns the entities that have been waiting for a geometry that is about to be published.
    /// It reads every mesh, but only while some geometry is awaited and some has arrived.
    pub(super) fn take_served(&mut self, world: &World) -> Vec<(Entity, Mesh)> {
        if self.arrived.is_empty() || !mem::take(&mut self.awaited) {
            return Vec::new();
        }
        let mut served = Vec::new();
        for (entity, &mesh) in world.query::<&Mesh>() {
            match (geometry_of(world, entity), self.arrived.contains(&mesh)) {
                (Some(_), _) => {}
                (None, true) => served.push((entity, mesh)),
                (None, false) => self.awaited = true,
            }
        }
        served
    }

    pub(super) fn publish_arrived(&mut self, world: &mut World) {
        while let Some(mesh) = self.arrived.pop_first() {
            self.publish(world, mesh);
        }
    }

    /// Makes sure that the world's table has the geometry, which the application may have pruned.
    pub(super) fn publish(&mut self, world: &mut World, mesh: Mesh) {
        let Some(held) = self.held.get_mut(&mesh) else {
            self.awaited = true;
            return;
        };
        let table = world.resource_or_default::<GeometryTable>();
        if table.get(mesh).is_none() {
            table.merge(held.table.clone());
            held.lent = true;
        }
    }

    pub(super) fn stale(&self) -> Vec<Mesh> {
        self.held.iter().filter(|(_, held)| held.stale).map(|(mesh, _)| *mesh).collect()
    }

    /// Lets go of geometry. What an entity still uses stays, and goes on counting against the
    /// limit, until a later call finds it unused.
    pub(super) fn forget(&mut self, world: &mut World, meshes: &[Mesh]) {
        if meshes.is_empty() {
            return;
        }
        let mut unused = mem::take(&mut self.retained);
        unused.extend(meshes.iter().filter(|mesh| self.held.contains_key(mesh)));
        for (_, mesh) in world.store::<Mesh>().into_iter().flat_map(|store| store.iter()) {
            self.retained.extend(unused.take(mesh));
        }
        for (mesh, held) in unused.into_iter().filter_map(|mesh| self.held.remove_entry(&mesh)) {
            self.bytes -= held.bytes;
            if held.lent
                && let Some(table) = world.resource_mut::<GeometryTable>()
            {
                table.remove(mesh);
            }
        }
    }
}
