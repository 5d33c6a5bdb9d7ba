//! All that passes between the server and one client besides the scene.

use std::mem;
use std::time::Duration;

use super::clock::Pings;
use super::incoming::Incoming;
use super::inputs::Inputs;
use super::outgoing::Outgoing;
use super::peer::Shared;
use super::view::View;
use crate::wire::items::{self, Item, Items, Ping};
use crate::wire::{OUT_OF_TURN, Outbox, ProtocolError};

/// A piece may be this large whatever the budget, or headers would take all of a small one.
const MIN_PIECE: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Exchange {
    pub(super) incoming: Incoming,
    pub(super) outgoing: Outgoing,
    pub(super) inputs: Inputs,
    pub(super) pings: Pings,
    /// Whether the last datagram that the budget paid for was one of messages.
    had_turn: bool,
}

impl Exchange {
    pub(super) fn tick(&mut self, tick: u64) {
        self.inputs.tick();
        self.outgoing.drop_stale(tick);
    }

    /// Frees all but the messages that the application has yet to read.
    pub(super) fn close(&mut self) {
        self.incoming.unread = mem::take(self).incoming.unread;
    }

    pub(super) fn handle_datagram(
        &mut self,
        shared: &Shared,
        view: &View,
        now: Duration,
        datagram: &[u8],
    ) -> Result<(), ProtocolError> {
        if !self.incoming.admits(&shared.options, now, datagram.len()) {
            return Ok(());
        }
        items::read(datagram, |kind, body| match kind {
            Item::Envelope => self.incoming.handle_envelope(shared, view, body),
            Item::Inputs => self.inputs.handle(shared, view, body),
            Item::Ping => Ping::read(body).map(|ping| self.pings.handle(ping, now)),
            Item::Pong | Item::Receipt => Err(OUT_OF_TURN),
        })
    }

    /// Adds credit, and about `room` bytes of messages, after whatever record was just written.
    pub(super) fn write_stream(
        &mut self,
        shared: &Shared,
        view: &View,
        now: Duration,
        room: usize,
        outbox: &mut Outbox,
    ) {
        if !shared.messages.all().is_empty() {
            self.incoming.write_credit(&shared.options, now, outbox);
            // A long record is not to leave the messages only crumbs.
            let room = room.max(MIN_PIECE).max(outbox.len());
            self.outgoing.write_piece(&shared.mirror, view, room, outbox);
        }
    }

    /// Writes a datagram, and returns its length or zero.
    ///
    /// Pongs and receipts are small and cannot wait. Messages take turns with values for the budget.
    pub(super) fn write_datagram(
        &mut self,
        shared: &Shared,
        view: &View,
        now: Duration,
        has_budget: bool,
        buffer: &mut [u8],
    ) -> usize {
        let (mirror, mut items) = (&shared.mirror, Items::new(buffer));
        self.pings.fill(&shared.tick_times, mirror.tick, now, &mut items);
        self.inputs.fill(mirror, view, &mut items);
        if has_budget && !(mem::take(&mut self.had_turn) && view.needs_datagram()) {
            let before = items.len();
            self.outgoing.fill(mirror, view, &mut items);
            self.had_turn = items.len() != before;
        }
        items.len()
    }
}
