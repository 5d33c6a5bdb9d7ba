use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use renew_ecs::{AnyAssets, AssetId, Descriptor, World};

use super::Track;
use crate::collections::{BitSet, Links};

/// An asset, and the place of its table in the registry. Equal bytes may be of several kinds.
pub(crate) type Key = (AssetId, usize);

/// The assets that the scene's components name.
#[derive(Debug)]
pub(crate) struct Assets {
    /// The world's tables as of the last update.
    tables: Vec<AnyAssets>,
    /// The bytes of each, for as long as they are on their way to some client.
    encoded: BTreeMap<Key, Weak<Vec<u8>>>,
    /// What the last update found gone from the tables.
    pub(crate) released: Vec<Key>,
    /// The slots that name what no table has yet.
    awaited: Links<u32, AssetId>,
}

impl Assets {
    pub(super) fn new(tables: &[Descriptor]) -> Self {
        let tables = tables.iter().filter_map(Descriptor::assets).collect();
        Self { tables, encoded: BTreeMap::new(), released: Vec::new(), awaited: Links::default() }
    }

    /// The tables that hold an asset.
    pub(crate) fn holding(&self, id: AssetId) -> impl Iterator<Item = usize> {
        (0..self.tables.len()).filter(move |&table| self.tables[table].contains(id))
    }

    pub(crate) fn holds(&self, id: AssetId) -> bool {
        self.holding(id).next().is_some()
    }

    /// Returns an asset's bytes, of which all clients share one copy.
    pub(crate) fn encoded(&mut self, key @ (id, table): Key) -> Option<Arc<Vec<u8>>> {
        self.encoded.get(&key).and_then(Weak::upgrade).or_else(|| {
            let mut bytes = self.tables[table].to_bytes(id)?;
            bytes.shrink_to_fit();
            let encoded = Arc::new(bytes);
            self.encoded.insert(key, Arc::downgrade(&encoded));
            Some(encoded)
        })
    }

    /// Catches up with the world, and adds to `touched` the slots whose assets have turned up.
    pub(super) fn update(&mut self, world: &World, tracks: &[Track], touched: &mut BitSet) {
        let mut added = Vec::new();
        self.released.clear();
        for (place, table) in self.tables.iter_mut().enumerate() {
            table.follow(world, |id, is_there| match is_there {
                true => added.push(id),
                false => self.released.push((id, place)),
            });
        }
        self.released.iter().for_each(|key| _ = self.encoded.remove(key));
        added.iter().flat_map(|&id| self.awaited.holders(id)).for_each(|slot| touched.insert(slot));

        // Only those that wait are indexed. To find who names any other, all are read.
        let naming = || tracks.iter().filter(|track| track.kind.names_assets);
        added.retain(|&id| self.holding(id).count() > 1);
        let mut sought: Vec<_> = self.released.iter().map(|key| key.0).chain(added).collect();
        sought.sort_unstable();
        for track in naming().filter(|_| !sought.is_empty()) {
            for slot in track.present.iter() {
                for id in track.assets(slot).iter().filter(|id| sought.binary_search(id).is_ok()) {
                    match self.holds(*id) {
                        true => touched.insert(slot),
                        false => self.resolve(naming(), slot),
                    }
                }
            }
        }
        for slot in naming().flat_map(|track| track.changed.iter()) {
            self.resolve(naming(), slot);
        }
        if !self.awaited.is_empty() {
            touched.iter().for_each(|slot| self.resolve(naming(), slot));
        }
    }

    /// Notes what the slot waits for.
    fn resolve<'t>(&mut self, tracks: impl Iterator<Item = &'t Track>, slot: u32) {
        let named = tracks.flat_map(|track| track.assets(slot)).copied();
        let missing: Vec<_> = named.filter(|&id| !self.holds(id)).collect();
        self.awaited.set(slot, missing);
    }
}
