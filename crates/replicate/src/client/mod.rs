//! The side that mirrors the scene.

mod assets;
mod audit;
mod binding;
mod clock;
mod exchange;
mod incoming;
mod inputs;
mod interpolation;
mod lookup;
mod messages;
mod options;
mod outgoing;
mod prediction;
mod record;
mod replica;
mod siblings;
mod texts;
mod tree;
mod values;
mod waiting;

use std::{fmt, mem};

use renew_ecs::{Entity, World};

use audit::Audit;
use binding::Bindings;
pub use clock::Clock;
use exchange::Exchange;
pub use interpolation::{Interpolate, InterpolationBuffer};
pub use options::ClientOptions;
pub use prediction::Prediction;
use prediction::Predictor;
use record::Record;
use replica::Replica;
use waiting::Waiting;

use crate::collections::BitSet;
use crate::wire::ack::Acks;
use crate::wire::agreement::{self, Description};
use crate::wire::datagram::{Header, MAX_DATAGRAM};
use crate::wire::hello::Match;
use crate::wire::label::Label;
use crate::wire::{
    Features, Inbox, Message, OUT_OF_TURN, Outbox, Put, Reader, Terms, closed_by_peer, digest,
    hello, items,
};
use crate::{ApplyError, ProtocolError, SceneReplicator, SendError};

/// What happened on a [`Client`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The handshake succeeded.
    Connected,
    /// The whole scene has arrived, for the first time or afresh, or all that diverged is repaired.
    Synced,
    /// The world no longer holds what the server sent, so the client has asked for it again.
    Diverged,
    /// A value failed the checks of its trust level. The component stays as it was until the
    /// server's is valid again.
    Refused(ApplyError),
    /// Messages that were sent before the handshake are dropped, since the server does not take them.
    Unsent(SendError),
}

/// How much of the scene a [`Client`] has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The entities that have arrived.
    pub entities: u32,
    /// The entities that the server means to send, or zero until it has said.
    pub total: u32,
    /// The bytes that this connection has brought.
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Greeting,
    /// The server is due to start the scene, or to start it again.
    AwaitingRestart,
    Syncing,
    Synced,
    Closed(ProtocolError),
}

/// What a client holds for one connection.
#[derive(Debug, Default)]
struct Connection {
    phase: Phase,
    inbox: Inbox,
    /// The messages inside `Part`s, unless one of them is being handled.
    parts: Option<Inbox>,
    outbox: Outbox,
    features: Features,
    exchange: Exchange,
    /// The server's components, until they are settled by its `Agree` or its first `Restart`.
    matches: Option<Vec<Option<Match>>>,
    bindings: Bindings,
    /// The ids that diverged, and that the server was asked to send again.
    repairing: BitSet,
    acks: Acks,
    waiting: Waiting,
    /// How many records were applied.
    records: u64,
    /// How many of them the server was told of.
    reported: u64,
    tick: u64,
    progress: Progress,
}

/// Mirrors the scene of a [`Server`](crate::Server) into a world, always the same one.
///
/// The world may hold entities of its own, and replicated entities may carry components that the
/// server does not share. Any other local edit is undone when a digest finds it. Globals are not
/// replicated: update them as on the server.
pub struct Client {
    options: ClientOptions,
    replica: Replica,
    connection: Connection,
    predictor: Option<Predictor>,
}

impl Client {
    /// Returns a client that writes through `replicator`, with its greeting ready to be polled.
    pub fn new(replicator: SceneReplicator, options: ClientOptions) -> Self {
        let replica = Replica::new(replicator);
        let mut client =
            Self { options, replica, connection: Connection::default(), predictor: None };
        client.reconnect();
        client
    }

    /// Starts over, for a new connection. Nothing of the old one may be handed in afterwards.
    ///
    /// The scene stays while it is sent afresh. Entities that the server still has keep their
    /// handles and their local components, and the others are despawned at the end. A server with
    /// another [scene](crate::ServerOptions::scene_id), such as a restarted one, has none of them.
    pub fn reconnect(&mut self) {
        self.connection = Connection { parts: Some(Inbox::default()), ..Connection::default() };
        let (registry, outbox) = (self.replica.replicator.registry(), &mut self.connection.outbox);
        if let Some(credential) = &self.options.credential {
            outbox.push(Message::Credential, |body| body.put(credential.as_bytes()));
        }
        outbox.push(Message::Hello, |body| hello::write(body, registry, Features::ALL));
        outbox.push(Message::Describe, |body| Description::write(body, registry));
    }

    /// Says that the next connection is to another server, so that no entity keeps its handle.
    ///
    /// Call it with [`reconnect`](Self::reconnect). It matters only for a server of the first
    /// release, which does not name its scene: any other is judged by that name.
    pub fn forget_server(&mut self) {
        if !self.replica.is_scene_named() {
            self.replica.forget_scene();
        }
    }

    /// Takes in the next bytes of the server's stream, cut up in any way. Each structural record is
    /// applied whole, by the call that completes it.
    ///
    /// # Errors
    /// If the server breaks the protocol or a limit, its schemas clash with the client's, or it
    /// closes the connection. The offending message changes nothing. The connection is then over,
    /// though [`poll_stream`](Self::poll_stream) still gives the bytes that tell the server why.
    pub fn handle_stream(&mut self, world: &mut World, bytes: &[u8]) -> Result<(), ProtocolError> {
        self.check_open()?;
        self.rewind(world);
        self.connection.progress.bytes += bytes.len() as u64;
        let (mut inbox, limit) =
            (mem::take(&mut self.connection.inbox), self.options.max_message_bytes);
        let result =
            inbox.receive(bytes, limit, |kind, body| self.handle_message(world, kind, body));
        match &result {
            Ok(()) => self.connection.inbox = inbox,
            Err(error) => {
                self.connection.outbox.push_close(error);
                self.connection.phase = Phase::Closed(error.clone());
            }
        }
        result
    }

    /// Takes in one datagram. If it has overtaken the structure that it depends on, it waits for
    /// it.
    ///
    /// Once warm, this allocates only for a datagram that waits or holds references or refused
    /// values.
    ///
    /// # Errors
    /// If the connection is over, or if the datagram is malformed, which changes nothing.
    pub fn handle_datagram(
        &mut self,
        world: &mut World,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        self.check_open()?;
        self.rewind(world);
        if bytes.len() > MAX_DATAGRAM {
            let (what, limit) = ("bytes in a datagram", MAX_DATAGRAM as u64);
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        if items::holds_items(bytes) {
            return self.handle_items(bytes);
        }
        let mut body = Reader(bytes);
        let header = Header::read(&mut body)?;
        if self.connection.phase == Phase::Greeting {
            // It cannot be read yet. Unacknowledged, it will come again.
            return Ok(());
        }
        let is_early = header.records > self.connection.records;
        if is_early && self.connection.matches.is_none() {
            values::check(body, &mut self.connection.bindings)?;
        }
        self.connection.progress.bytes += bytes.len() as u64;
        if is_early {
            self.connection.waiting.push(header, bytes, self.options.max_waiting_bytes);
            return Ok(());
        }
        self.apply_datagram(world, bytes)
    }

    /// Ends a batch of `handle_` calls: corrects the [`Prediction`], and runs the post-processors.
    pub fn end_batch(&mut self, world: &mut World) {
        self.reconcile(world);
        self.replica.replicator.end_batch(world);
    }

    /// Writes the next bytes for the server to `buffer`, and returns how many. Call it until it
    /// returns zero after each batch, since the server waits for its acknowledgements.
    pub fn poll_stream(&mut self, buffer: &mut [u8]) -> usize {
        let is_open = self.check_open().is_ok();
        let Connection { outbox, acks, exchange, features, records, reported, .. } =
            &mut self.connection;
        if is_open && outbox.is_empty() {
            if !acks.is_empty() {
                outbox.push(Message::Ack, |body| acks.write(body));
            }
            if features.has(Features::STATE) && mem::replace(reported, *records) != *records {
                outbox.push(Message::Applied, |body| body.put_number(*records));
            }
            exchange.write_stream(outbox);
        }
        outbox.take(buffer)
    }

    /// Returns the oldest unread event. At most 1,024 are kept, and at most 512 refusals.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.replica.events.pop_front()
    }

    /// Returns whether the whole scene has arrived on this connection, and no divergence awaits repair.
    pub fn is_synced(&self) -> bool {
        self.connection.phase == Phase::Synced && self.connection.repairing.is_empty()
    }

    /// Returns how much of the scene has arrived.
    pub fn progress(&self) -> Progress {
        self.connection.progress
    }

    /// Returns the latest of the server's ticks that anything was applied from, or zero.
    pub fn last_tick(&self) -> u64 {
        self.connection.tick
    }

    /// Returns the client's handle for one of the server's, if it has that entity.
    pub fn local_entity(&self, server_entity: Entity) -> Option<Entity> {
        self.replica.tree.resolve(server_entity)
    }

    /// Returns the replicator that the client writes through.
    pub fn replicator(&self) -> &SceneReplicator {
        &self.replica.replicator
    }

    fn check_open(&self) -> Result<(), ProtocolError> {
        match &self.connection.phase {
            Phase::Closed(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn handle_message(
        &mut self,
        world: &mut World,
        kind: Message,
        mut body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        let Self { connection, replica, options, .. } = self;
        match (kind, connection.phase == Phase::Greeting) {
            (Message::Close, _) => return Err(closed_by_peer(body)),
            (Message::Hello, true) => {
                let (_, matches) = hello::read(body, replica.replicator.registry())?;
                connection.bindings = Bindings::new(&mut replica.replicator, &matches, &[]);
                connection.matches = Some(matches);
                connection.phase = Phase::AwaitingRestart;
                replica.emit(ClientEvent::Connected);
            }
            (Message::Agree, false) => {
                let mut matches = connection.matches.take().ok_or(OUT_OF_TURN)?;
                let steps = agreement::read(body, replica.replicator.registry(), &mut matches)?;
                connection.bindings = Bindings::new(&mut replica.replicator, &matches, &steps);
            }
            (Message::Part, false) => {
                let (mut parts, limit) =
                    (connection.parts.take().ok_or(OUT_OF_TURN)?, options.max_message_bytes);
                parts
                    .receive(body.0, limit, |kind, body| self.handle_message(world, kind, body))?;
                self.connection.parts = Some(parts);
            }
            (Message::Restart, false) => {
                let Terms { features, scene } = Terms::read(body)?;
                connection.matches = None;
                replica.restart(scene);
                connection.features = features;
                connection.repairing.clear();
                (connection.phase, connection.progress.entities) = (Phase::Syncing, 0);
                self.stop_awaiting_catalogue();
            }
            (Message::Catalogue | Message::Piece | Message::Credit, false) => {
                self.handle_exchange(kind, body)?;
            }
            (Message::Label, false) => replica.assets.admit(Label::read(body)?, options)?,
            (Message::Geometry | Message::Asset, false) => {
                let table = if kind == Message::Asset { body.number32()? } else { 0 };
                replica.assets.receive(table, body.0, options.max_geometry_bytes)?;
            }
            (Message::Forget, false) => replica.assets.read_forgotten(body)?,
            (Message::Record, false) => self.handle_record(world, body)?,
            (Message::Digest | Message::Audit, false) => self.handle_hashes(world, kind, body)?,
            _ if kind.is_optional() => {}
            _ => return Err(OUT_OF_TURN),
        }
        Ok(())
    }

    fn handle_hashes(
        &mut self,
        world: &World,
        kind: Message,
        body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        let Self { connection, replica, .. } = self;
        let (tick, groups) = digest::read(kind, body)?;
        if connection.phase != Phase::Synced {
            return Ok(());
        }
        let found = Audit::new(tick, world, replica, &connection.bindings).check(&groups);
        if connection.features.has(Features::REPAIR) {
            audit::request(Message::Inspect, &found.suspects, &mut connection.outbox);
            // To send an overtaken entity again does no harm, but it is not reported.
            let of = |edited| {
                found.differing.iter().filter(|&id| found.edited.contains(id) == edited).collect()
            };
            audit::request(Message::Repair, &of(false), &mut connection.outbox);
            replica.damaged = of(true);
        } else {
            replica.damaged = found.edited;
        }
        self.finish_message(world);
        Ok(())
    }

    fn handle_record(&mut self, world: &mut World, body: Reader<'_>) -> Result<(), ProtocolError> {
        let was_synced = self.is_synced();
        let Self { connection, replica, options, .. } = self;
        let record = Record::check(body, replica, &mut connection.bindings, options)?;
        let completes = record.header.complete && connection.phase == Phase::Syncing;
        connection.records += 1;
        connection.tick = connection.tick.max(record.header.tick);
        connection.progress.total = record.header.total;
        if !connection.repairing.is_empty() {
            record.renewed().for_each(|id| connection.repairing.remove(id));
        }
        record.apply(world, replica, &mut connection.bindings, completes)?;
        connection.progress.entities = replica.tree.fresh;
        if completes {
            connection.phase = Phase::Synced;
        }
        if !was_synced && self.is_synced() {
            self.replica.emit(ClientEvent::Synced);
        }
        self.finish_message(world);
        while let Some(datagram) = self.connection.waiting.pop(self.connection.records) {
            // One that came before the agreement may be malformed, and is then as good as lost.
            _ = self.apply_datagram(world, &datagram);
        }
        Ok(())
    }

    /// Checks and applies a datagram whose records have come.
    fn apply_datagram(&mut self, world: &mut World, bytes: &[u8]) -> Result<(), ProtocolError> {
        let (mut body, connection) = (Reader(bytes), &mut self.connection);
        let Header { sequence, tick, .. } = Header::read(&mut body)?;
        values::check(body, &mut connection.bindings)?;
        values::apply(body, tick, world, &mut self.replica, &mut connection.bindings)?;
        connection.acks.push(sequence);
        connection.tick = connection.tick.max(tick);
        self.finish_message(world);
        Ok(())
    }

    /// Runs the observers, and asks for whatever the message showed to have diverged.
    fn finish_message(&mut self, world: &World) {
        let Self { connection, replica, .. } = self;
        replica.replicator.announce(world);
        if replica.damaged.is_empty() {
            return;
        }
        let damaged = mem::take(&mut replica.damaged);
        if connection.phase == Phase::AwaitingRestart {
            return;
        }
        if connection.repairing.is_empty() {
            replica.emit(ClientEvent::Diverged);
        }
        if connection.features.has(Features::REPAIR) {
            let unasked = damaged.iter().filter(|&id| !connection.repairing.contains(id));
            let damaged: BitSet = unasked.collect();
            connection.repairing.extend(&damaged);
            audit::request(Message::Repair, &damaged, &mut connection.outbox);
        } else {
            connection.phase = Phase::AwaitingRestart;
            connection.outbox.push(Message::Resync, |_| {});
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Connection { phase, progress, .. } = &self.connection;
        f.debug_struct("Client")
            .field("phase", phase)
            .field("progress", progress)
            .finish_non_exhaustive()
    }
}
