use std::collections::BTreeSet;

use hierarchy::Mesh;

use super::flight::Rows;
use super::interest::{Interest, Scope};
use super::lane::Lane;
use crate::collections::{BitSet, Paged, ones};
use crate::mirror::Mirror;
use crate::schema::Fnv;
use crate::wire::datagram::Writer;
use crate::wire::digest::{self, Group, MAX_GROUPS};
use crate::wire::hello::Match;
use crate::wire::record::{Action, Edit, Header};
use crate::wire::{Message, Outbox, Put};

/// A record takes no more new entities once it is this large. A join goes in small pieces, to show
/// progress; after it, the spawns of one tick stay together unless they are a scene in themselves.
const JOIN_PIECE: usize = 64 << 10;
const LIVE_PIECE: usize = 4 << 20;

/// How one client's scene differs from the mirror.
///
/// It holds sets of slots and no queue of events, so however far the client falls behind, its size
/// follows only the size of the scene.
#[derive(Debug, Default)]
pub(super) struct View {
    scope: Scope,
    /// In the order of their components' ids.
    lanes: Vec<Lane>,
    /// The lanes that the record being written has to look at. A scene uses few of its schemas.
    used: Vec<usize>,
    /// By slot: the generation that the client was told of, or zero.
    known: Paged<u32>,
    /// Known slots that need an entry. The next record takes them all, which makes it atomic.
    outdated: BitSet,
    /// Unknown slots that may be spawned next.
    ready: BitSet,
    /// The slots of the record that the transport has not wholly taken yet.
    sending: BitSet,
    geometries: BTreeSet<Mesh>,
    forgotten: BTreeSet<Mesh>,
    /// Whether a record has completed the scene since the last restart.
    pub(super) synced: bool,
    /// The lane and slot where the next datagram starts, so that every row gets its turn.
    turn: (u32, u32),
    /// The slot where the next digest starts.
    audit_from: u64,
}

impl View {
    pub(super) fn agree(&mut self, mirror: &Mirror, mut matches: Vec<Match>) {
        matches.sort_unstable_by_key(|matched| matched.position);
        self.lanes = matches.iter().map(|matched| Lane::new(mirror, matched)).collect();
    }

    /// Starts again from a client that has nothing.
    pub(super) fn restart(&mut self, mirror: &Mirror) {
        let (scope, lanes) = (std::mem::take(&mut self.scope), std::mem::take(&mut self.lanes));
        *self = Self { scope, lanes, ..Self::default() };
        self.lanes.iter_mut().for_each(Lane::clear);
        self.scope.update(&mirror.structure, mirror.structure.slots());
        self.scope.flipped.clear();
        self.ready.extend(&self.scope.members);
    }

    pub(super) fn set_interest(&mut self, mirror: &Mirror, interest: Interest) {
        self.scope.set_interest(&mirror.structure, interest);
        self.note_flipped();
    }

    /// Takes in what the mirror's last update changed.
    pub(super) fn observe(&mut self, mirror: &Mirror) {
        if !mirror.structure.changed.is_empty() {
            self.scope.update(&mirror.structure, mirror.structure.changed.iter());
        }
        self.scope.flipped.extend(&mirror.touched);
        self.note_flipped();
        self.lanes.iter_mut().for_each(|lane| lane.observe(mirror));
        let released = mirror.geometries.released.iter();
        self.forgotten.extend(released.filter(|mesh| self.geometries.remove(mesh)));
    }

    fn note_flipped(&mut self) {
        while let Some(slot) = self.scope.flipped.pop_first() {
            if self.known[slot] != 0 {
                self.outdated.insert(slot);
            } else if self.scope.members.contains(slot) {
                self.ready.insert(slot);
            }
        }
    }

    pub(super) fn needs_record(&self) -> bool {
        !(self.synced
            && self.outdated.is_empty()
            && self.ready.is_empty()
            && self.forgotten.is_empty())
    }

    pub(super) fn needs_datagram(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.due.is_empty())
    }

    /// Writes the next record, after the geometry that it needs.
    pub(super) fn write_record(&mut self, mirror: &mut Mirror, outbox: &mut Outbox) {
        self.used.clear();
        self.used.extend((0..self.lanes.len()).filter(|&lane| self.lanes[lane].is_used(mirror)));
        let mut entries = Vec::new();
        while let Some(slot) = self.outdated.pop_first() {
            if !self.scope.members.contains(slot) {
                self.forget(slot);
                Action::Despawn.write(&mut entries, slot);
                continue;
            }
            // A move under entities that the client lacks brings them along.
            let mut next = Some(slot);
            while let Some(slot) = next {
                self.write_entry(mirror, slot, &mut entries, outbox);
                next =
                    mirror.structure.forest.parent(slot).filter(|&parent| self.known[parent] == 0);
            }
        }

        let piece =
            entries.len() + outbox.len() + if self.synced { LIVE_PIECE } else { JOIN_PIECE };
        while entries.len() + outbox.len() < piece
            && let Some(slot) = self.ready.pop_first()
        {
            // A slot that must wait is made ready again by its parent's entry.
            let parent = mirror.structure.forest.parent(slot);
            let can_hang = parent.is_none_or(|parent| self.known[parent] != 0);
            if can_hang && self.known[slot] == 0 && self.scope.members.contains(slot) {
                self.write_entry(mirror, slot, &mut entries, outbox);
            }
        }

        let complete = self.ready.is_empty();
        self.synced |= complete;
        let forgotten: Vec<Mesh> = std::mem::take(&mut self.forgotten).into_iter().collect();
        let header =
            Header { tick: mirror.tick, complete, total: self.scope.count, forgotten: &forgotten };
        outbox.push_with(Message::Record, |body| header.write(body), entries.into());
    }

    fn forget(&mut self, slot: u32) {
        self.known.take(slot);
        self.lanes.iter_mut().for_each(|lane| lane.forget(slot));
    }

    fn write_entry(
        &mut self,
        mirror: &mut Mirror,
        slot: u32,
        body: &mut Vec<u8>,
        outbox: &mut Outbox,
    ) {
        let (generation, place) = (mirror.structure.generation(slot), mirror.structure.place(slot));
        if self.known[slot] == generation {
            Action::Update { place }.write(body, slot);
        } else {
            if self.known[slot] != 0 {
                self.forget(slot);
            }
            self.known[slot] = generation;
            Action::Spawn { generation, place }.write(body, slot);
            for child in mirror.structure.forest.children(slot) {
                if self.known[child] == 0 && self.scope.members.contains(child) {
                    self.ready.insert(child);
                }
            }
        }
        self.sending.insert(slot);
        for &number in &self.used {
            let lane = &mut self.lanes[number];
            lane.write_edit(mirror, slot, body);
            if let Some(mesh) = lane.track(mirror).mesh(slot)
                && mirror.geometries.holds(mesh)
                && self.geometries.insert(mesh)
                && !self.forgotten.remove(&mesh)
                && let Some(encoded) = mirror.geometries.encoded(mesh)
            {
                outbox.push_with(Message::Geometry, |_| {}, encoded);
            }
        }
        Edit::write_end(body);
    }

    /// Notes that the transport has the whole record, so that its entities' values may flow again.
    pub(super) fn record_sent(&mut self, mirror: &Mirror, written_at: u64) {
        if mirror.tick != written_at {
            for lane in self.lanes.iter_mut().filter(|lane| !lane.track(mirror).reliable) {
                lane.due.extend(&self.sending);
            }
        }
        self.sending.clear();
    }

    /// Fills a datagram with due rows, and lists them in `rows`.
    pub(super) fn fill(&mut self, mirror: &Mirror, writer: &mut Writer<'_>, rows: &mut Vec<Rows>) {
        // A value may not overtake the record that it belongs with, as after a reparent.
        let held = |word| self.outdated.word(word) | self.sending.word(word);
        let count = self.lanes.len() as u32;
        for _ in 0..=count {
            let (number, from) = self.turn;
            let Some(lane) = self.lanes.get_mut(number as usize) else { return };
            let sent = |index, bits| rows.push(Rows { lane: number, index, bits });
            if let Some(slot) = lane.fill(lane.track(mirror), from, held, writer, sent) {
                self.turn = (number, slot);
                return;
            }
            self.turn = ((number + 1) % count, 0);
        }
    }

    pub(super) fn settle(&mut self, rows: Rows, arrived: Option<u64>) {
        self.lanes[rows.lane as usize].settle(rows, arrived);
    }

    /// Writes a digest of the next entities that the client has all of, if there are any.
    pub(super) fn write_digest(&mut self, mirror: &Mirror, outbox: &mut Outbox) {
        let mut groups = Vec::new();
        for _ in 0..MAX_GROUPS {
            let Some((index, members)) = self.scope.members.word_from(self.audit_from) else {
                break;
            };
            self.audit_from = (index as u64 + 1) * 64;
            groups.extend(self.audit(mirror, index, members));
        }
        if self.scope.members.word_from(self.audit_from).is_none() {
            self.audit_from = 0;
        }
        if !groups.is_empty() {
            outbox.push(Message::Digest, |body| {
                body.put_number(mirror.tick);
                groups.iter().for_each(|group| group.write(body));
            });
        }
    }

    fn audit(&self, mirror: &Mirror, index: usize, candidates: u64) -> Option<Group> {
        let (mut members, mut hash) = (0, Fnv::new());
        for bit in ones(candidates & !self.outdated.word(index)) {
            let slot = (index * 64 + bit) as u32;
            let has_all = |lane: &Lane| lane.unacknowledged(lane.track(mirror), slot).is_none();
            if self.known[slot] != 0 && self.lanes.iter().all(has_all) {
                members |= 1 << bit;
                digest::hash_entity(&mut hash, self.known[slot], mirror.structure.place(slot));
                self.lanes.iter().for_each(|lane| lane.hash(mirror, slot, &mut hash));
            }
        }
        (members != 0).then_some(Group { index: index as u32, members, hash: hash.finish() })
    }
}
