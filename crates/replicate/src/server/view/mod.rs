//! How one client's scene differs from the mirror, and the messages that close the gap.

mod assets;
mod gates;
mod hashes;
mod priorities;
mod records;
mod values;

use std::collections::BTreeSet;
use std::mem;

use renew_ecs::{AssetId, Entity};

use super::ClientId;
use super::interest::Interest;
use super::lane::Lane;
use super::scope::Scope;
use crate::ComponentHash;
use crate::collections::{BitSet, Paged};
use crate::mirror::{GridKey, Mirror};
use crate::wire::envelope::Need;
use crate::wire::hello::Match;
use crate::wire::packed::Bits;
use crate::wire::{Features, ProtocolError};
use assets::SentAssets;
use gates::Gates;
use priorities::Priorities;

/// A larger value does not overtake a record, since it would hold up the next small one.
const SMALL_VALUE: usize = 1024;

/// It holds sets of slots and no queue of events, so however far the client falls behind, its size
/// follows only the size of the scene.
#[derive(Debug, Default)]
pub(super) struct View {
    client: ClientId,
    pub(super) features: Features,
    scope: Scope,
    /// The private components that the client gets of every entity.
    revealed: BTreeSet<ComponentHash>,
    priorities: Priorities,
    /// In the order of their components' ids.
    lanes: Vec<Lane>,
    /// The lanes that the record being written has to look at. A scene uses few of its schemas.
    used: Vec<usize>,
    /// By slot: the generation that the client was told of, or zero.
    known: Paged<u32>,
    /// Known slots that need an entry. The next record takes them all, which makes it atomic.
    outdated: BitSet,
    /// Those of them that have only small values to change, and no structure.
    rewritten: BitSet,
    /// Those of them that the client has asked to have whole.
    damaged: BitSet,
    /// Unknown slots that may be spawned next.
    ready: BitSet,
    /// The record that the transport has not wholly taken yet: its tick, and where it ends.
    leaving: Option<(u64, u64)>,
    /// The slots of that record, and those of them that it spawns.
    sending: BitSet,
    spawning: BitSet,
    /// The tick of the last such record that it has taken.
    taken: u64,
    gates: Gates,
    assets: SentAssets,
    /// Whether a record has completed the scene since the last restart.
    pub(super) synced: bool,
    /// The lane and slot where the next datagram starts, so that every row gets its turn.
    turn: (usize, u64),
    /// Room to work in.
    bits: Bits,
    named: Vec<AssetId>,
}

impl View {
    pub(super) fn new(client: ClientId) -> Self {
        Self { client, ..Self::default() }
    }

    /// Takes the features and the components of the client's greeting.
    pub(super) fn agree(&mut self, mirror: &Mirror, features: Features, matches: &[Option<Match>]) {
        self.features = features;
        self.gates.are_confirmed = features.has(Features::STATE);
        self.share(mirror, matches, Vec::new());
    }

    /// Takes more components, whose ids come after those so far, and the client's tables of assets.
    pub(super) fn share(
        &mut self,
        mirror: &Mirror,
        matches: &[Option<Match>],
        tables: Vec<Option<u32>>,
    ) {
        let mut matches: Vec<_> = matches.iter().flatten().collect();
        matches.sort_unstable_by_key(|matched| matched.position);
        for matched in matches {
            let mut lane = Lane::new(mirror, matched, self.lanes.len(), self.features);
            if !self.revealed.contains(&lane.track(mirror).kind.schema.hash()) {
                lane.restrict(mirror, Some(self.client));
            }
            self.lanes.push(lane);
        }
        self.assets = SentAssets::new(tables, self.features.has(Features::LABELS));
    }

    /// The properties of a component that both sides have.
    pub(super) fn shared(&self, position: usize) -> u64 {
        let found = self.lanes.binary_search_by_key(&position, |lane| lane.component as usize);
        found.map_or(0, |number| self.lanes[number].shared)
    }

    /// Starts again from a client that has nothing.
    pub(super) fn restart(&mut self, mirror: &Mirror) {
        let Self { client, features, scope, revealed, priorities, lanes, gates, assets, .. } =
            mem::take(self);
        let assets = assets.emptied();
        *self = Self {
            features,
            scope,
            revealed,
            priorities,
            lanes,
            gates,
            assets,
            ..Self::new(client)
        };
        self.lanes.iter_mut().for_each(Lane::clear);
        self.scope.judge_all(mirror);
        self.scope.flipped.clear();
        self.ready.extend(&self.scope.members);
    }

    pub(super) fn set_interest(&mut self, mirror: &mut Mirror, interest: Interest) {
        self.scope.set_interest(mirror, interest);
        self.note_flipped();
    }

    /// The grid that its interest needs, if any.
    pub(super) fn grid(&self) -> Option<GridKey> {
        self.scope.grid()
    }

    pub(super) fn set_priority(&mut self, entity: Entity, priority: u8) {
        self.priorities.set(entity, priority);
    }

    pub(super) fn reveal(&mut self, mirror: &Mirror, component: ComponentHash, is_revealed: bool) {
        let has_changed = match is_revealed {
            true => self.revealed.insert(component),
            false => self.revealed.remove(&component),
        };
        let is_meant = |lane: &&mut Lane| lane.track(mirror).kind.schema.hash() == component;
        if let Some(lane) = self.lanes.iter_mut().find(is_meant).filter(|_| has_changed) {
            lane.restrict(mirror, (!is_revealed).then_some(self.client));
            self.scope.flipped.extend(&lane.track(mirror).present);
            self.note_flipped();
        }
    }

    /// Takes in how many records the client has applied.
    pub(super) fn confirm(&mut self, records: u64) -> Result<(), ProtocolError> {
        self.gates.confirm(records)
    }

    /// Takes in what the mirror's last update changed.
    pub(super) fn observe(&mut self, mirror: &Mirror) {
        self.scope.observe(mirror);
        self.scope.flipped.extend(&mirror.touched);
        for lane in &mut self.lanes {
            let track = lane.track(mirror);
            if track.changed.is_empty() {
                continue;
            } else if !track.reliable {
                lane.observe(track);
                continue;
            }
            for slot in track.changed.iter().filter(|&slot| self.known[slot] != 0) {
                let Some(bytes) = lane.visible(mirror, slot).map(|row| row.bytes) else { continue };
                if bytes.len() > SMALL_VALUE || track.kind.names_assets {
                    self.scope.flipped.insert(slot);
                } else if self.outdated.add(slot) {
                    self.rewritten.insert(slot);
                }
            }
        }
        self.note_flipped();
        self.assets.observe(mirror);
        self.priorities.rank(mirror, self.client);
    }

    fn note_flipped(&mut self) {
        while let Some(slot) = self.scope.flipped.pop_first() {
            if self.known[slot] != 0 {
                self.outdate(slot);
            } else if self.scope.members.contains(slot) {
                self.ready.insert(slot);
            }
        }
    }

    fn outdate(&mut self, slot: u32) {
        self.outdated.insert(slot);
        self.rewritten.remove(slot);
    }

    pub(super) fn members(&self) -> &BitSet {
        &self.scope.members
    }

    /// Whether the client was told of an entity in this slot.
    pub(super) fn knows(&self, slot: u32) -> bool {
        self.known[slot] != 0
    }

    /// Whether the transport has yet to take an entry that the slot needed by `tick`.
    pub(super) fn owes_entry(&self, slot: u32, tick: u64) -> bool {
        match self.knows(slot) {
            true => self.spawning.contains(slot) || (self.taken < tick && self.is_held(slot)),
            false => self.scope.members.contains(slot) || self.sending.contains(slot),
        }
    }

    /// Whether the slot's values wait for an entry.
    fn is_held(&self, slot: u32) -> bool {
        self.outdated.contains(slot) || self.sending.contains(slot)
    }

    /// What the client needs before it has a slot, to which no entry is owed, as that was at `tick`.
    pub(super) fn need(&self, mirror: &Mirror, slot: u32, tick: u64) -> Need {
        let awaited =
            |lane: &Lane| Some((lane.component, lane.awaited(lane.track(mirror), slot, tick)?));
        let records = self.gates.records(self.gates.of(slot));
        Need { id: slot, records, values: self.lanes.iter().filter_map(awaited).collect() }
    }

    /// Returns a handle that the client has named, or null unless it is alive and the client is sent it.
    pub(super) fn vouch_for(&self, mirror: &Mirror, entity: Entity) -> Entity {
        let is_sent =
            self.scope.members.contains(entity.index()) && mirror.structure.is_alive(entity);
        if is_sent { entity } else { Entity::NULL }
    }

    /// Whether the transport has taken a whole scene.
    pub(super) fn is_synced(&self) -> bool {
        self.synced && self.leaving.is_none()
    }

    /// Has the next record spawn an entity again, which replaces whatever the client made of it.
    pub(super) fn resend(&mut self, slot: u32) {
        if self.knows(slot) {
            self.damaged.insert(slot);
            self.outdate(slot);
        }
    }
}
