//! The server's copy of the scene as of the last tick, which all its clients share.
//!
//! The copy is what tells which fields of a written component really changed, and it lets messages
//! be made whenever the transport has room, with no world at hand.

mod ancestry;
mod digest;
mod geometries;
mod structure;
mod track;

use std::iter;

use hierarchy::{Mesh, Name};
use renew_ecs::World;

pub(crate) use geometries::Geometries;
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
    pub(crate) geometries: Geometries,
    /// The slots that changed, in this tick, in a way that only a record can carry.
    pub(crate) touched: BitSet,
}

impl Mirror {
    pub(crate) fn new(registry: &SchemaRegistry) -> Self {
        Self {
            tick: 0,
            structure: Structure::default(),
            tracks: registry.kinds().iter().map(Track::new).collect(),
            geometries: Geometries::default(),
            touched: BitSet::default(),
        }
    }

    /// Names a slot for a person, by as much of its path as fits in `limit` bytes.
    pub(crate) fn path(&self, slot: u32, limit: usize) -> String {
        let names = self.tracks.iter().find(|track| track.kind.is::<Name>());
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
        for track in &mut self.tracks {
            track.update(world, tick, &mut self.touched);
            if track.kind.is::<Mesh>() {
                self.geometries.update(world, track, &mut self.touched);
            }
        }
    }
}
