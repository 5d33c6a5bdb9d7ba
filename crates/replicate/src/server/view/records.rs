//! Records: what reaches a client reliably, and whole.

use std::mem;

use super::View;
use crate::mirror::Mirror;
use crate::wire::record::{Action, Edit, Header};
use crate::wire::{Features, Message, Outbox};

/// A record takes no more new entities once it is this large. A join goes in small pieces, to show
/// progress; after it, the spawns of one tick stay together unless they are a scene in themselves.
const JOIN_PIECE: usize = 64 << 10;
const LIVE_PIECE: usize = 4 << 20;
/// A record that overtakes another takes no more entries once it is this large.
const SMALL_RECORD: usize = 2 << 10;

/// Entries that change no structure, and so need not wait for those that do.
#[derive(Default)]
struct Rewrites {
    entries: Vec<u8>,
    slots: Vec<u32>,
}

impl View {
    pub(crate) fn needs_record(&self) -> bool {
        !(self.synced && self.outdated.is_empty() && self.ready.is_empty())
            || self.assets.has_forgotten()
    }

    /// Writes the next record to an outbox of which nothing has left, after the assets that it needs.
    ///
    /// If that is much more than the `room` which the transport has now, it leaves in parts, and
    /// what changes no structure is written to go `ahead`.
    pub(crate) fn write_record(
        &mut self,
        mirror: &mut Mirror,
        room: usize,
        [ahead, outbox]: [&mut Outbox; 2],
    ) {
        let rewrites = self.write_rewrites(mirror);
        let mut entries = Vec::new();
        while let Some(slot) = self.outdated.pop_first() {
            if !self.scope.members.contains(slot) {
                self.forget(slot);
                // A message that names it must not overtake this.
                self.sending.insert(slot);
                Action::Despawn.write(&mut entries, slot);
                continue;
            }
            // A move under entities that the client lacks brings them along.
            let mut next = Some(slot);
            while let Some(slot) = next {
                self.write_structure(mirror, slot, &mut entries, outbox);
                next =
                    mirror.structure.forest.parent(slot).filter(|&parent| self.known[parent] == 0);
            }
        }
        self.rewritten.clear();

        let piece =
            entries.len() + outbox.len() + if self.synced { LIVE_PIECE } else { JOIN_PIECE };
        while entries.len() + outbox.len() < piece
            && let Some(slot) = self.ready.pop_first()
        {
            // A slot that must wait is made ready again by its parent's entry.
            let parent = mirror.structure.forest.parent(slot);
            let can_hang = parent.is_none_or(|parent| self.known[parent] != 0);
            if can_hang && self.known[slot] == 0 && self.scope.members.contains(slot) {
                self.write_structure(mirror, slot, &mut entries, outbox);
            }
        }

        let is_large = self.features.has(Features::STATE)
            && entries.len() + outbox.len() > room.saturating_add(SMALL_RECORD / 2);
        if !is_large {
            entries.extend(&rewrites.entries);
            rewrites.slots.iter().for_each(|&slot| self.sending.insert(slot));
        }
        let complete = self.ready.is_empty();
        self.synced |= complete;
        let forgotten = &self.assets.write_forgotten(outbox);
        let header = Header { tick: mirror.tick, complete, total: self.scope.count, forgotten };
        outbox.push_with(Message::Record, |body| header.write(body), entries.into());
        self.leaving = Some((mirror.tick, outbox.mark()));
        if is_large {
            outbox.cut();
            self.send_ahead(mirror, rewrites, ahead);
        }
    }

    /// Writes what need not wait for the large record that is leaving.
    pub(crate) fn write_small_record(&mut self, mirror: &Mirror, outbox: &mut Outbox) {
        if !self.rewritten.is_empty() {
            let rewrites = self.write_rewrites(mirror);
            self.send_ahead(mirror, rewrites, outbox);
        }
    }

    /// Notes whether the transport has the whole record, so that its entities' values may flow again.
    pub(crate) fn note_taken(&mut self, mirror: &Mirror, outbox: &Outbox) {
        let Some((tick, _)) = self.leaving.take_if(|(_, end)| outbox.has_passed(*end)) else {
            return;
        };
        if mirror.tick != tick {
            for lane in self.lanes.iter_mut().filter(|lane| !lane.track(mirror).reliable) {
                lane.due.extend(&self.sending);
            }
        }
        self.gates.add(self.sending.words());
        self.sending.clear();
        self.spawning.clear();
        self.taken = tick;
    }

    fn write_rewrites(&mut self, mirror: &Mirror) -> Rewrites {
        self.used.clear();
        self.used.extend((0..self.lanes.len()).filter(|&lane| self.lanes[lane].is_used(mirror)));
        let mut rewrites = Rewrites::default();
        while rewrites.entries.len() < SMALL_RECORD
            && let Some(slot) = self.rewritten.pop_first()
        {
            if !self.sending.contains(slot) {
                self.outdated.remove(slot);
                self.write_entry(mirror, slot, &mut rewrites.entries);
                rewrites.slots.push(slot);
            }
        }
        rewrites
    }

    fn send_ahead(&mut self, mirror: &Mirror, rewrites: Rewrites, outbox: &mut Outbox) {
        if rewrites.slots.is_empty() {
            return;
        }
        let header =
            Header { tick: mirror.tick, complete: false, total: self.scope.count, forgotten: &[] };
        outbox.push(Message::Record, |body| {
            header.write(body);
            body.extend(rewrites.entries);
        });
        self.gates.add(rewrites.slots.iter().map(|slot| (*slot as usize / 64, 1 << (slot % 64))));
    }

    fn forget(&mut self, slot: u32) {
        self.known.take(slot);
        self.damaged.remove(slot);
        self.used.iter().for_each(|&lane| self.lanes[lane].forget(slot));
    }

    /// Writes an entry of the large record, and sends the assets that it names.
    fn write_structure(
        &mut self,
        mirror: &mut Mirror,
        slot: u32,
        body: &mut Vec<u8>,
        outbox: &mut Outbox,
    ) {
        self.write_entry(mirror, slot, body);
        self.sending.insert(slot);
        let mut named = mem::take(&mut self.named);
        for lane in self.used.iter().map(|&lane| &self.lanes[lane]) {
            named.extend(lane.assets(mirror, slot));
        }
        named.drain(..).for_each(|id| self.assets.send(mirror, id, slot, outbox));
        self.named = named;
    }

    fn write_entry(&mut self, mirror: &Mirror, slot: u32, body: &mut Vec<u8>) {
        let (generation, place) = (mirror.structure.generation(slot), mirror.structure.place(slot));
        if self.known[slot] == generation && !self.damaged.contains(slot) {
            Action::Update { place }.write(body, slot);
        } else {
            if self.known[slot] != 0 {
                self.forget(slot);
            }
            self.known[slot] = generation;
            self.spawning.insert(slot);
            Action::Spawn { generation, place }.write(body, slot);
            for child in mirror.structure.forest.children(slot) {
                if self.known[child] == 0 && self.scope.members.contains(child) {
                    self.ready.insert(child);
                }
            }
        }
        self.used.iter().for_each(|&lane| self.lanes[lane].write_edit(mirror, slot, body));
        Edit::write_end(body);
    }
}
