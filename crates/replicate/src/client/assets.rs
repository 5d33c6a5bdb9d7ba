use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use renew_ecs::{AnyAssets, AssetId, Cursor, Descriptor, World};

use super::replica::Holder;
use crate::collections::Links;
use crate::mirror::Key;
use crate::schema::Kind;
use crate::wire::Reader;
use crate::wire::label::Label;
use crate::{ClientOptions, ProtocolError};

/// About what holding even an empty asset takes, so that tiny ones cannot slip under the limit.
const MIN_BYTES: usize = 1024;
const GEOMETRY: usize = 0;

#[derive(Debug)]
struct Held {
    bytes: u64,
    /// Whether it is from before the last restart.
    stale: bool,
    /// Whether the world's table lacked it, so that it is not the application's own.
    lent: bool,
}

/// The assets that the server has sent, and counts on the client to keep.
#[derive(Debug)]
pub(super) struct Assets {
    /// Apart from the world's, which the application may prune.
    tables: Vec<AnyAssets>,
    held: BTreeMap<Key, Held>,
    bytes: u64,
    /// Received since the last record, with which they enter the world.
    arrived: BTreeSet<Key>,
    /// To be let go of with the next record.
    forgotten: BTreeSet<Key>,
    /// Forgotten by the server, but in use at the time.
    retained: BTreeSet<Key>,
    /// The components that name what has not come.
    pub(super) awaited: Links<Holder, AssetId>,
}

impl Assets {
    pub(super) fn new(tables: &[Descriptor]) -> Self {
        let (held, arrived, forgotten, retained, awaited) = Default::default();
        let tables = tables.iter().filter_map(Descriptor::assets).collect();
        Self { tables, held, bytes: 0, arrived, forgotten, retained, awaited }
    }

    /// Refuses, by its name, an announced asset that would be past a limit.
    pub(super) fn admit(
        &self,
        label: Label<'_>,
        options: &ClientOptions,
    ) -> Result<(), ProtocolError> {
        let Label { table, asset, bytes, path } = label;
        let is_held = self.held.contains_key(&(asset, table as usize));
        let total = if is_held { 0 } else { self.bytes.saturating_add(bytes) };
        let limits = [
            (bytes, "bytes in a message", options.max_message_bytes.into()),
            (total, "bytes of geometry", options.max_geometry_bytes),
        ];
        let exceeded = limits.into_iter().find(|&(needed, _, limit)| needed > limit);
        exceeded.map_or(Ok(()), |(_, what, limit)| {
            let kind = if table as usize == GEOMETRY { "geometry" } else { "asset" };
            Err(ProtocolError::AssetTooLarge { path: path.into(), kind, asset, bytes, what, limit })
        })
    }

    pub(super) fn receive(
        &mut self,
        table: u32,
        encoded: &[u8],
        limit: u64,
    ) -> Result<(), ProtocolError> {
        let (table, bytes) = (self.check_table(table)?, encoded.len().max(MIN_BYTES) as u64);
        let is_held = || self.held.contains_key(&(AssetId(blake3::hash(encoded).into()), table));
        if self.bytes + bytes > limit && !is_held() {
            return Err(ProtocolError::LimitExceeded { what: "bytes of geometry", limit });
        }
        let invalid =
            if table == GEOMETRY { "a geometry is not valid" } else { "an asset is not valid" };
        let id = self.tables[table]
            .insert_bytes(encoded)
            .map_err(|_| ProtocolError::Malformed(invalid))?;
        let held = self.held.entry((id, table)).or_insert_with(|| {
            self.bytes += bytes;
            Held { bytes, stale: false, lent: false }
        });
        held.stale = false;
        self.retained.remove(&(id, table));
        self.forgotten.remove(&(id, table));
        self.arrived.insert((id, table));
        Ok(())
    }

    /// Takes in a `Forget`.
    pub(super) fn read_forgotten(&mut self, mut body: Reader<'_>) -> Result<(), ProtocolError> {
        let mut keys = Vec::new();
        while !body.is_empty() {
            let table = self.check_table(body.number32()?)?;
            keys.push((AssetId(body.array()?), table));
        }
        self.forgotten.extend(keys.into_iter().filter(|key| self.held.contains_key(key)));
        Ok(())
    }

    fn check_table(&self, table: u32) -> Result<usize, ProtocolError> {
        let table = Some(table as usize).filter(|&table| table < self.tables.len());
        table.ok_or(ProtocolError::Malformed("a table of assets that was not agreed on"))
    }

    pub(super) fn restart(&mut self) {
        self.held.values_mut().for_each(|held| held.stale = true);
    }

    /// Puts what has arrived into the world, and returns that which some component was waiting for.
    pub(super) fn publish_arrived(&mut self, world: &mut World) -> Vec<AssetId> {
        let mut served = Vec::new();
        while let Some((id, _)) = self.arrived.pop_first() {
            if self.publish(world, id) == Some(true) && self.awaited.holders(id).next().is_some() {
                served.push(id);
            }
        }
        served
    }

    /// Makes sure that the world has what a component names, and notes what has yet to come.
    pub(super) fn supply(&mut self, world: &mut World, holder: Holder, named: &[AssetId]) {
        let missing = named.iter().filter(|&&id| self.publish(world, id).is_none());
        let missing: Vec<_> = missing.copied().collect();
        self.awaited.set(holder, missing);
    }

    /// Returns whether the world lacked the asset, or `None` if it has not come.
    fn publish(&mut self, world: &mut World, id: AssetId) -> Option<bool> {
        let copies = self.held.range_mut((id, 0)..=(id, usize::MAX)).map(|(&(_, table), held)| {
            let was_lacking = self.tables[table].copy_to(world, id);
            held.lent |= was_lacking;
            was_lacking
        });
        copies.reduce(|a, b| a | b)
    }

    /// Lets go of what the server has forgotten, `geometry` too, and with `sweep` of all that is stale.
    /// What a component still names stays, and goes on counting against the limit, until a later call
    /// finds it unused.
    pub(super) fn release(
        &mut self,
        world: &mut World,
        kinds: &[Kind],
        geometry: &[AssetId],
        sweep: bool,
    ) {
        self.forgotten.extend(geometry.iter().map(|&id| (id, GEOMETRY)));
        if sweep {
            self.forgotten
                .extend(self.held.iter().filter(|(_, held)| held.stale).map(|(key, _)| key));
        }
        if self.forgotten.is_empty() {
            return;
        }
        let mut unused = mem::take(&mut self.retained);
        unused.extend(
            mem::take(&mut self.forgotten).iter().filter(|key| self.held.contains_key(key)),
        );
        for kind in kinds.iter().filter(|kind| kind.names_assets) {
            kind.column.changes(world, &mut Cursor::new(), &mut |batch| {
                for (entity, bytes) in batch.iter().filter_map(|change| change.1) {
                    for &id in kind.assets(world, entity, bytes).iter() {
                        self.retained
                            .extend(unused.extract_if((id, 0)..=(id, usize::MAX), |_| true));
                    }
                }
            });
        }
        for ((id, table), held) in unused.into_iter().filter_map(|key| self.held.remove_entry(&key))
        {
            self.bytes -= held.bytes;
            self.tables[table].remove(id);
            if held.lent {
                self.tables[table].remove_from(world, id);
            }
        }
    }
}
