use std::mem;
use std::time::Duration;

use super::admission::Stranger;
use super::audit::Auditor;
use super::budget::{Budget, Channel};
use super::clock::TickTimes;
use super::exchange::Exchange;
use super::flight::Flight;
use super::view::View;
use super::{ClientId, ServerOptions};
use crate::SchemaRegistry;
use crate::message::MessageTypes;
use crate::mirror::Mirror;
use crate::wire::agreement::{self, Description};
use crate::wire::catalogue::Catalogue;
use crate::wire::digest::Ids;
use crate::wire::{
    Features, Inbox, Message, OUT_OF_TURN, Outbox, ProtocolError, Reader, Terms, ack,
    closed_by_peer, hello,
};

/// The largest message that a client may send, which its greeting must fit.
const MAX_MESSAGE_BYTES: u32 = 1 << 20;
/// Enough to describe the built-in components. This much is allowed beyond the rate, so that one which
/// suited a greeting alone still does.
const DESCRIPTION_BYTES: u64 = 8 << 10;
/// How long a client that asks to sync afresh waits after the last time.
const RESTART_INTERVAL: Duration = Duration::from_secs(1);

/// What all the connections of a server share.
pub(super) struct Shared {
    pub(super) registry: SchemaRegistry,
    pub(super) options: ServerOptions,
    pub(super) mirror: Mirror,
    pub(super) scene: u64,
    pub(super) messages: MessageTypes,
    pub(super) tick_times: TickTimes,
}

impl Shared {
    pub(super) fn next_tick(&self) -> u64 {
        (self.mirror.tick + 1).max(self.options.first_tick.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phase {
    Greeting { deadline: Duration },
    Open,
    Closed(ProtocolError),
}

/// The server's end of one connection.
#[derive(Debug)]
pub(super) struct Peer {
    pub(super) phase: Phase,
    pub(super) view: View,
    pub(super) budget: Budget,
    /// Whether the application was told that the scene is complete.
    pub(super) announced: bool,
    pub(super) exchange: Exchange,
    /// Until the application lets it in.
    pub(super) stranger: Option<Stranger>,
    inbox: Inbox,
    pub(super) outbox: Outbox,
    flight: Flight,
    /// Whether the client has yet to send the `Describe` that its greeting promised.
    awaits_description: bool,
    wants_restart: bool,
    next_restart: Duration,
    auditor: Auditor,
    /// The start of the current second, and the bytes received in it.
    received: (Duration, u64),
}

impl Peer {
    pub(super) fn new(shared: &Shared, client: ClientId, now: Duration) -> Self {
        let mut outbox = Outbox::default();
        outbox
            .push(Message::Hello, |body| hello::write(body, &shared.registry, Features::default()));
        Self {
            phase: Phase::Greeting {
                deadline: now.saturating_add(shared.options.handshake_timeout),
            },
            view: View::new(client),
            budget: Budget::new(shared.options.bytes_per_second, now),
            announced: false,
            exchange: Exchange::default(),
            stranger: None,
            inbox: Inbox::default(),
            outbox,
            flight: Flight::default(),
            awaits_description: false,
            wants_restart: true,
            next_restart: now,
            auditor: Auditor::default(),
            received: (now, 0),
        }
    }

    pub(super) fn close(&mut self, error: ProtocolError) {
        self.outbox.push_close(&error);
        (self.inbox, self.view, self.flight, self.auditor) = Default::default();
        self.exchange.close();
        self.stranger.as_mut().map(mem::take);
        self.phase = Phase::Closed(error);
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed(_))
    }

    /// Whether the scene has begun, for a client that takes messages.
    fn exchanges(&self) -> bool {
        self.view.features.has(Features::MESSAGES) && !self.wants_restart
    }

    pub(super) fn is_settled(&self) -> bool {
        let has_work = self.wants_restart
            || self.auditor.has_requests()
            || !self.exchange.outgoing.is_empty()
            || self.view.needs_record()
            || self.view.needs_datagram();
        self.phase == Phase::Open && !has_work && self.outbox.is_empty() && self.flight.is_empty()
    }

    pub(super) fn receive(
        &mut self,
        shared: &Shared,
        now: Duration,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        if now.saturating_sub(self.received.0) >= Duration::from_secs(1) {
            self.received = (now, 0);
        }
        self.received.1 += bytes.len() as u64;
        let limit = shared.options.max_incoming_bytes_per_second;
        let is_greeting = self.phase != Phase::Open || self.awaits_description;
        if self.received.1 > limit.saturating_add(if is_greeting { DESCRIPTION_BYTES } else { 0 }) {
            return Err(ProtocolError::LimitExceeded {
                what: "bytes a second from a client",
                limit,
            });
        }
        let mut inbox = mem::take(&mut self.inbox);
        inbox.receive(bytes, MAX_MESSAGE_BYTES, |kind, body| self.handle(shared, kind, body))?;
        self.inbox = inbox;
        Ok(())
    }

    fn handle(
        &mut self,
        shared: &Shared,
        kind: Message,
        mut body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        match kind {
            Message::Piece if self.view.features.has(Features::MESSAGES) => {
                return self.exchange.incoming.handle_piece(shared, &self.view, body);
            }
            // It was judged, or nobody asks for one.
            Message::Credential => return Ok(()),
            _ => {}
        }
        let feature = match kind {
            Message::Describe | Message::Applied => Features::STATE,
            _ => Features::REPAIR,
        };
        if kind.is_optional() && !self.view.features.has(feature) {
            return Ok(());
        }
        match (kind, &self.phase) {
            (Message::Close, _) => return Err(closed_by_peer(body)),
            (Message::Hello, Phase::Greeting { .. }) => {
                let (features, matches) = hello::read(body, &shared.registry)?;
                self.view.agree(&shared.mirror, features, &matches);
                self.awaits_description = features.has(Features::STATE);
                self.phase = Phase::Open;
                if features.has(Features::MESSAGES) {
                    let (types, limit) = (&shared.messages, shared.options.max_message_bytes);
                    self.outbox
                        .push(Message::Catalogue, |body| Catalogue::write(body, types, limit));
                } else {
                    self.exchange = Exchange::default();
                }
            }
            (Message::Describe, Phase::Open) if self.awaits_description => {
                let mut description = Description::read(body, &shared.registry)?;
                let tables = mem::take(&mut description.tables);
                self.view.share(&shared.mirror, &description.matches, tables);
                self.outbox.push(Message::Agree, |body| {
                    agreement::write(body, &shared.registry, &description, |it| {
                        self.view.shared(it)
                    });
                });
                (self.awaits_description, self.received.1) = (false, 0);
            }
            (Message::Applied, Phase::Open) => {
                let records = body.number()?;
                body.finish()?;
                self.view.confirm(records)?;
            }
            (Message::Ack, Phase::Open) => {
                let runs = ack::read(body, self.flight.next_sequence)?;
                self.flight.acknowledge(runs, |rows, arrived| self.view.settle(rows, arrived));
            }
            (Message::Resync, Phase::Open) => {
                body.finish()?;
                self.wants_restart = true;
            }
            (Message::Inspect | Message::Repair, Phase::Open) => {
                let Auditor { to_inspect, to_repair, .. } = &mut self.auditor;
                let wanted = if kind == Message::Inspect { to_inspect } else { to_repair };
                while !body.is_empty() {
                    let known = Ids::read(&mut body)?.iter().filter(|&slot| self.view.knows(slot));
                    known.for_each(|slot| wanted.insert(slot));
                }
            }
            _ => return Err(OUT_OF_TURN),
        }
        Ok(())
    }

    pub(super) fn poll_stream(
        &mut self,
        shared: &mut Shared,
        now: Duration,
        buffer: &mut [u8],
    ) -> usize {
        if self.phase != Phase::Open {
            return self.outbox.take(buffer);
        }
        let room = buffer.len().min(self.budget.available(Channel::Stream, now));
        if room != 0 && shared.mirror.tick != 0 && !self.awaits_description {
            self.write_stream(shared, now, room);
        }
        let count = self.outbox.take(&mut buffer[..room]);
        self.budget.spend(Channel::Stream, count);
        self.view.note_taken(&shared.mirror, &self.outbox);
        count
    }

    /// Makes the next messages. This is put off until the last moment, so that edits coalesce.
    fn write_stream(&mut self, shared: &mut Shared, now: Duration, room: usize) {
        let (mut ahead, is_overtaking) = (Outbox::default(), self.outbox.can_be_overtaken());
        if is_overtaking {
            self.view.write_small_record(&shared.mirror, &mut ahead);
        } else if self.outbox.is_empty() {
            self.refill(shared, now, room, &mut ahead);
        } else {
            return;
        }
        // Whatever was just cut into parts may begin with a `Restart`, which nothing may precede.
        if self.exchanges() && is_overtaking == self.outbox.can_be_overtaken() {
            let outbox = if is_overtaking { &mut ahead } else { &mut self.outbox };
            self.exchange.write_stream(shared, &self.view, now, room, outbox);
        }
        self.outbox.overtake(ahead);
    }

    fn refill(
        &mut self,
        Shared { mirror, options, scene, .. }: &mut Shared,
        now: Duration,
        room: usize,
        ahead: &mut Outbox,
    ) {
        if self.wants_restart && now >= self.next_restart {
            self.wants_restart = false;
            self.next_restart = now.saturating_add(RESTART_INTERVAL);
            self.view.restart(mirror);
            self.flight.clear();
            self.auditor = Auditor::default();
            let terms = Terms::new(self.view.features, *scene);
            self.outbox.push(Message::Restart, |body| terms.write(body));
        } else if self.wants_restart {
            return;
        }
        if !self.view.synced {
            self.auditor.postpone(now, options.digest_interval);
        }
        let swept = self.auditor.sweep(self.view.members(), now, options.digest_interval);
        let [inspected, repaired] = self.auditor.answer(now);
        repaired.into_iter().flat_map(Ids::iter).for_each(|slot| self.view.resend(slot));

        // An audit follows the record, to cover the entities that are in every record. A digest, which
        // has no answer to being overtaken, goes first.
        let audits = self.view.features.has(Features::REPAIR);
        if !audits {
            self.view.write_hashes(mirror, Message::Digest, &swept, false, &mut self.outbox);
        }
        if self.view.needs_record() {
            self.view.write_record(mirror, room, [ahead, &mut self.outbox]);
        }
        if audits {
            self.view.write_hashes(mirror, Message::Audit, &swept, false, &mut self.outbox);
            self.view.write_hashes(mirror, Message::Audit, &inspected, true, &mut self.outbox);
        }
    }

    pub(super) fn poll_datagram(
        &mut self,
        shared: &Shared,
        now: Duration,
        buffer: &mut [u8],
    ) -> usize {
        // Messages that gave the values their turn get it back, if those had nothing to send.
        let mut polls = [Self::poll_items, Self::poll_values, Self::poll_items].into_iter();
        polls
            .find_map(|poll| Some(poll(self, shared, now, buffer)).filter(|&it| it != 0))
            .unwrap_or(0)
    }

    fn poll_items(&mut self, shared: &Shared, now: Duration, buffer: &mut [u8]) -> usize {
        if !self.exchanges() {
            return 0;
        }
        let has_budget =
            self.budget.available(Channel::Datagrams, now) >= self.budget.worth_a_datagram(buffer);
        let length = self.exchange.write_datagram(shared, &self.view, now, has_budget, buffer);
        self.budget.spend(Channel::Datagrams, length);
        length
    }

    fn poll_values(&mut self, shared: &Shared, now: Duration, buffer: &mut [u8]) -> usize {
        let (mirror, Self { view, flight, budget, .. }) = (&shared.mirror, self);
        if view.needs_datagram()
            && !flight.is_silent(now)
            && flight.bytes <= shared.options.max_unacknowledged_bytes
            && let credit @ 1.. = budget.available(Channel::Datagrams, now)
            && (credit >= budget.worth_a_datagram(buffer) || view.most_pressing(mirror).is_some())
            && let Some(length) = view.write_datagram(
                mirror,
                flight.next_sequence,
                (buffer, credit),
                &mut flight.filling,
            )
        {
            flight.push(mirror.tick, length, now);
            budget.spend(Channel::Datagrams, length);
            return length;
        }
        flight.probe(now).map_or(0, |sequence| view.write_probe(sequence, mirror.tick, buffer))
    }
}
