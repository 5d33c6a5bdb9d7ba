//! The messages for one client, each held until the entities that it names are on their way.

use std::collections::VecDeque;
use std::sync::Arc;

use super::view::View;
use crate::Delivery;
use crate::message::{OVERHEAD, Splitter};
use crate::mirror::Mirror;
use crate::wire::Outbox;
use crate::wire::envelope::{Envelope, Need};
use crate::wire::items::{Item, Items, MAX_ITEM};

/// An unreliable message that has waited this many ticks is dropped.
const STALE_TICKS: u64 = 32;
/// The oldest unreliable messages are dropped to keep the others within this.
const MAX_UNRELIABLE_BYTES: usize = 256 << 10;

/// A message, which all its recipients share.
#[derive(Debug)]
pub(super) struct Sent {
    pub(super) envelope: Envelope,
    /// The slots of the entities that it names, each once.
    pub(super) slots: Vec<u32>,
    pub(super) value: Arc<Vec<u8>>,
}

impl Sent {
    pub(super) fn cost(&self) -> usize {
        self.value.len() + OVERHEAD
    }

    /// What the client must wait for, or `None` while the message must wait here.
    fn needs(&self, mirror: &Mirror, view: &View) -> Option<Vec<Need>> {
        let tick = self.envelope.tick;
        if tick > mirror.tick || self.slots.iter().any(|&slot| view.owes_entry(slot, tick)) {
            return None;
        }
        let needs = self.slots.iter().map(|&slot| view.need(mirror, slot, tick));
        Some(needs.collect())
    }

    fn write_head(&self, serial: u64, needs: &[Need], body: &mut Vec<u8>) {
        Envelope { serial, ..self.envelope }.write(body);
        Need::write_all(needs, self.envelope.tick, body);
    }
}

#[derive(Debug, Default)]
struct Queue {
    messages: VecDeque<Arc<Sent>>,
    bytes: usize,
}

impl Queue {
    fn push(&mut self, sent: Arc<Sent>) {
        self.bytes += sent.cost();
        self.messages.push_back(sent);
    }

    fn remove(&mut self, index: usize) {
        self.bytes -= self.messages.remove(index).map_or(0, |sent| sent.cost());
    }
}

#[derive(Debug, Default)]
pub(super) struct Outgoing {
    reliable: Queue,
    unreliable: Queue,
    splitter: Splitter,
    /// That of the last unreliable message to go.
    serial: u64,
}

impl Outgoing {
    pub(super) fn is_empty(&self) -> bool {
        self.bytes() == 0 && self.unreliable.bytes == 0
    }

    /// The bytes that wait for the stream.
    pub(super) fn bytes(&self) -> usize {
        self.reliable.bytes + self.splitter.len()
    }

    pub(super) fn push(&mut self, sent: Arc<Sent>, delivery: Delivery) {
        if delivery == Delivery::Reliable {
            return self.reliable.push(sent);
        }
        while self.unreliable.bytes > MAX_UNRELIABLE_BYTES {
            self.unreliable.remove(0);
        }
        self.unreliable.push(sent);
    }

    pub(super) fn drop_stale(&mut self, tick: u64) {
        let is_stale = |sent: &Arc<Sent>| sent.envelope.tick + STALE_TICKS < tick;
        while self.unreliable.messages.front().is_some_and(is_stale) {
            self.unreliable.remove(0);
        }
    }

    /// Writes up to `room` bytes of messages.
    pub(super) fn write_piece(
        &mut self,
        mirror: &Mirror,
        view: &View,
        room: usize,
        outbox: &mut Outbox,
    ) {
        while self.splitter.wants_more(room)
            && let Some(sent) = self.reliable.messages.front()
            && let Some(needs) = sent.needs(mirror, view)
        {
            self.splitter.push(|body| sent.write_head(0, &needs, body), sent.value.clone());
            self.reliable.remove(0);
        }
        self.splitter.write_piece(room, outbox);
    }

    /// Adds unreliable messages. One that must wait holds back only those of its type.
    pub(super) fn fill(&mut self, mirror: &Mirror, view: &View, items: &mut Items<'_>) {
        let (mut index, mut held, mut body) = (0, Vec::new(), Vec::new());
        while let Some(sent) = self.unreliable.messages.get(index) {
            let is_held = held.contains(&sent.envelope.ty);
            let Some(needs) = (!is_held).then(|| sent.needs(mirror, view)).flatten() else {
                held.extend((!is_held).then_some(sent.envelope.ty));
                index += 1;
                continue;
            };
            body.clear();
            sent.write_head(self.serial + 1, &needs, &mut body);
            if body.len() + sent.value.len() <= MAX_ITEM {
                body.extend_from_slice(&sent.value);
                if !items.push(Item::Envelope, &body) {
                    return;
                }
            } else if self.bytes() < MAX_UNRELIABLE_BYTES / 4 {
                // Too large for a datagram, it takes the stream if that is nearly idle.
                self.splitter.push(|head| head.append(&mut body), sent.value.clone());
            }
            self.serial += 1;
            self.unreliable.remove(index);
        }
    }
}
