//! The server's copy of the scene as of the last tick, which all its clients share.
//!
//! The copy is what tells which fields of a written component really changed, and it lets messages
//! be made whenever the transport has room, with no world at hand.

mod ancestry;
mod assets;
mod digest;
mod grid;
mod insiders;
mod rows;
mod structure;
mod track;

use std::collections::BTreeMap;
use std::{iter, mem};

use hierarchy::Name;
use renew_ecs::{Component, World};

use assets::Assets;
pub(crate) use assets::Key;
use grid::Grid;
pub(crate) use grid::GridKey;
use insiders::Insiders;
pub(crate) use rows::Row;
pub(crate) use structure::Structure;
pub(crate) use track::Track;

use crate::SchemaRegistry;
use crate::collections::BitSet;

pub(crate) struct Mirror {
    /// Zero before the first update.
    pub(crate) tick: u64,
    pub(crate) structure: Structure,
    /// In the order of the registry, which makes a track's position its id on the wire.
    pub(crate) tracks: Vec<Track>,
    pub(crate) assets: Assets,
    pub(crate) insiders: Insiders,
    /// Those that some client's interest needs.
    pub(crate) grids: BTreeMap<GridKey, Grid>,
    /// The slots whose place, set of components, assets or audience changed in this tick.
    pub(crate) touched: BitSet,
}

impl Mirror {
    pub(crate) fn new(registry: &SchemaRegistry) -> Self {
        Self {
            tick: 0,
            structure: Structure::default(),
            tracks: registry.kinds().iter().map(Track::new).collect(),
            assets: Assets::new(registry.tables()),
            insiders: Insiders::default(),
            grids: BTreeMap::new(),
            touched: BitSet::default(),
        }
    }

    /// The track of a built-in component.
    fn track<T: Component>(&self) -> &Track {
        self.tracks.iter().find(|track| track.kind.is::<T>()).expect("every registry has it")
    }

    /// Makes sure that there is such a grid, which costs a pass over the scene if there is not.
    pub(crate) fn need_grid(&mut self, key: GridKey) {
        if !self.grids.contains_key(&key) {
            let mut grid = Grid::default();
            grid.update(key, self, self.structure.slots());
            self.grids.insert(key, grid);
        }
    }

    /// Names a slot for a person, by as much of its path as fits in `limit` bytes.
    pub(crate) fn path(&self, slot: u32, limit: usize) -> String {
        let names = Some(self.track::<Name>()).filter(|names| !names.kind.is_private);
        let mut path = String::new();
        for slot in iter::successors(Some(slot), |&slot| self.structure.forest.parent(slot)) {
            let name = names.and_then(|names| str::from_utf8(names.row(slot)?.bytes).ok());
            let name = name.filter(|name| name.len() < limit);
            let step = name.map_or_else(|| self.structure.entity(slot).to_string(), str::to_owned);
            if path.len() + step.len() >= limit {
                break;
            }
            path = format!("/{step}{path}");
        }
        path
    }

    /// Catches up with the world, at a cost that follows what changed.
    pub(crate) fn update(&mut self, world: &World, tick: u64) {
        self.tick = tick;
        self.structure.update(world);
        self.touched.clear();
        self.touched.extend(&self.structure.changed);
        self.tracks.iter_mut().for_each(|track| track.update(world, tick, &mut self.touched));
        self.insiders.update(world, &mut self.touched);
        self.assets.update(world, &self.tracks, &mut self.touched);

        let mut grids = mem::take(&mut self.grids);
        for (&key, grid) in &mut grids {
            let moved = self.placers().into_iter().flat_map(|track| track.changed.iter());
            grid.update(key, self, moved.chain(self.touched.iter()));
        }
        self.grids = grids;
    }
}
