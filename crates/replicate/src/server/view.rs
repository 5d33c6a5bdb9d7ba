use std::collections::BTreeSet;

use hierarchy::Mesh;
use renew_ecs::Entity;

use super::flight::Rows;
use super::interest::{Interest, Scope};
use super::lane::Lane;
use crate::collections::{BitSet, Paged};
use crate::mirror::Mirror;
use crate::schema::Fnv;
use crate::wire::datagram::Writer;
use crate::wire::digest::{self, Group, Ids, MAX_OMISSIONS, Omission};
use crate::wire::envelope::Need;
use crate::wire::hello::Match;
use crate::wire::label::{Label, MAX_PATH_BYTES, MIN_LABELLED_BYTES};
use crate::wire::record::{Action, Edit, Header};
use crate::wire::{Features, Message, Outbox, Put};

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
    pub(super) features: Features,
    scope: Scope,
    /// In the order of their components' ids.
    lanes: Vec<Lane>,
    /// The lanes that the record being written has to look at. A scene uses few of its schemas.
    used: Vec<usize>,
    /// By slot: the generation that the client was told of, or zero.
    known: Paged<u32>,
    /// Known slots that need an entry. The next record takes them all, which makes it atomic.
    outdated: BitSet,
    /// Those of them that the client has asked to have whole.
    damaged: BitSet,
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
}

impl View {
    pub(super) fn agree(&mut self, mirror: &Mirror, features: Features, mut matches: Vec<Match>) {
        self.features = features;
        matches.sort_unstable_by_key(|matched| matched.position);
        self.lanes = matches.iter().map(|matched| Lane::new(mirror, matched)).collect();
    }

    /// Starts again from a client that has nothing.
    pub(super) fn restart(&mut self, mirror: &Mirror) {
        let (scope, lanes) = (std::mem::take(&mut self.scope), std::mem::take(&mut self.lanes));
        *self = Self { features: self.features, scope, lanes, ..Self::default() };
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

    pub(super) fn members(&self) -> &BitSet {
        &self.scope.members
    }

    /// Whether the client was told of an entity in this slot.
    pub(super) fn knows(&self, slot: u32) -> bool {
        self.known[slot] != 0
    }

    /// Whether a record has yet to be written for this slot.
    pub(super) fn owes_entry(&self, slot: u32) -> bool {
        self.outdated.contains(slot) || (!self.knows(slot) && self.scope.members.contains(slot))
    }

    /// What the client needs before it has a slot, to which no entry is owed, as that was at `tick`.
    /// So many `records` are written, and may still be on their way.
    pub(super) fn need(&self, mirror: &Mirror, slot: u32, tick: u64, records: u64) -> Need {
        let awaited =
            |lane: &Lane| Some((lane.component, lane.awaited(lane.track(mirror), slot, tick)?));
        Need { id: slot, records, values: self.lanes.iter().filter_map(awaited).collect() }
    }

    /// Returns a handle that the client has named, or null unless it is alive and the client is sent it.
    pub(super) fn vouch_for(&self, mirror: &Mirror, entity: Entity) -> Entity {
        let is_sent =
            self.scope.members.contains(entity.index()) && mirror.structure.is_alive(entity);
        if is_sent { entity } else { Entity::NULL }
    }

    /// Has the next record spawn an entity again, which replaces whatever the client made of it.
    pub(super) fn resend(&mut self, slot: u32) {
        if self.knows(slot) {
            self.damaged.insert(slot);
            self.outdated.insert(slot);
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
        self.damaged.remove(slot);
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
        if self.known[slot] == generation && !self.damaged.contains(slot) {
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
                if self.features.has(Features::LABELS) && encoded.len() >= MIN_LABELLED_BYTES {
                    let (bytes, path) = (encoded.len() as u64, &mirror.path(slot, MAX_PATH_BYTES));
                    outbox.push(Message::Label, |body| Label { mesh, bytes, path }.write(body));
                }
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

    /// Writes a digest or an audit of those `candidates` that it can cover, with a hash for each
    /// group or for `each` entity.
    pub(super) fn write_hashes(
        &self,
        mirror: &Mirror,
        kind: Message,
        candidates: &[Ids],
        each: bool,
        outbox: &mut Outbox,
    ) {
        if candidates.is_empty() {
            return;
        }
        let lanes: Vec<_> = self.lanes.iter().filter(|lane| lane.is_used(mirror)).collect();
        let max_omissions = if kind == Message::Audit { MAX_OMISSIONS } else { 0 };
        let groups = candidates.iter().filter_map(|&candidates| {
            let mut group = self.group(mirror, &lanes, candidates, max_omissions)?;
            let mut hash = Fnv::new();
            for slot in group.ids.iter() {
                digest::hash_entity(&mut hash, self.known[slot], mirror.structure.place(slot));
                for lane in &lanes {
                    lane.hash(mirror, slot, group.omitted(slot, lane.component), &mut hash);
                }
                if each {
                    group.hashes.push(std::mem::replace(&mut hash, Fnv::new()).finish());
                }
            }
            group.hashes.extend((!each).then(|| hash.finish()));
            Some(group)
        });
        let groups: Vec<_> = groups.collect();
        if !groups.is_empty() {
            outbox.push(kind, |body| {
                body.put_number(mirror.tick);
                groups.iter().for_each(|group| group.write(kind, body));
            });
        }
    }

    /// Chooses the candidates that the client has all of, but for the properties that are omitted.
    fn group(
        &self,
        mirror: &Mirror,
        lanes: &[&Lane],
        candidates: Ids,
        max_omissions: usize,
    ) -> Option<Group> {
        let (mut members, mut omissions) = (0, Vec::<Omission>::new());
        for slot in candidates.iter().filter(|&it| self.knows(it) && !self.outdated.contains(it)) {
            let bit = 1 << (slot % 64);
            let is_covered = lanes.iter().all(|lane| {
                let Some((mask, _)) = lane.unacknowledged(lane.track(mirror), slot) else {
                    return true;
                };
                let (component, has_room) = (lane.component, omissions.len() < max_omissions);
                match omissions.iter_mut().find(|it| (it.component, it.mask) == (component, mask)) {
                    Some(same) => same.members |= bit,
                    None if has_room => omissions.push(Omission { component, mask, members: bit }),
                    None => return false,
                }
                true
            });
            members |= if is_covered { bit } else { 0 };
        }
        let ids = Ids { members, ..candidates };
        (members != 0).then_some(Group { ids, omissions, hashes: Vec::new() })
    }
}
