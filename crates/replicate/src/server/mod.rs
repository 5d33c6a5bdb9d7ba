//! The side that owns the scene.

mod admission;
mod audit;
mod budget;
mod clock;
mod credit;
mod exchange;
mod flight;
mod incoming;
mod inputs;
mod interest;
mod lane;
mod messages;
mod options;
mod outgoing;
mod peer;
mod scope;
mod vicinity;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use renew_ecs::{Entity, Persist, World};

pub use interest::Interest;
use messages::Departed;
pub use options::ServerOptions;
use peer::{Peer, Phase, Shared};

use crate::mirror::Mirror;
use crate::wire::datagram::MAX_DATAGRAM;
use crate::{ComponentHash, Credential, MIN_DATAGRAM, ProtocolError, SceneReplicator};

/// Names one connection to a [`Server`], which never uses an id twice. The default names none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
pub struct ClientId(u64);

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What happened to a client. Each happens at most once to a connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// It waits to be [let in](Server::admit) or [turned away](Server::kick), and has been sent
    /// nothing. Only a server that [judges credentials](ServerOptions::judges_credentials) asks.
    #[non_exhaustive]
    Asked {
        /// Who asks.
        client: ClientId,
        /// What it shows, which is empty if it has nothing.
        credential: Credential,
    },
    /// The handshake succeeded.
    Joined(ClientId),
    /// The transport has taken the client's whole scene.
    Synced(ClientId),
    /// The connection cannot go on. Send what [`Server::poll_stream`] still gives, which tells the
    /// client why, and then [`disconnect`](Server::disconnect) it.
    Closed {
        /// Whose connection it was.
        client: ClientId,
        /// The cause.
        error: ProtocolError,
    },
}

impl ServerEvent {
    fn client(&self) -> ClientId {
        let (Self::Joined(client)
        | Self::Synced(client)
        | Self::Asked { client, .. }
        | Self::Closed { client, .. }) = self;
        *client
    }
}

/// Serves a world to any number of [`Client`](crate::Client)s.
///
/// Each client needs one reliable, ordered stream in both directions, and datagrams. The
/// datagrams may be lost, repeated or reordered, but not altered. `now` is the time since any fixed
/// moment. Calls for a client that is not connected do nothing.
///
/// Messages are made when they are polled for. So to slow down, poll less: edits then coalesce, and
/// a client costs memory in proportion to the scene, however far behind it is.
pub struct Server {
    shared: Shared,
    peers: BTreeMap<ClientId, Peer>,
    departed: Vec<Departed>,
    connections: u64,
    events: VecDeque<ServerEvent>,
}

impl Server {
    /// Returns a server for the components that `replicator` knows now.
    pub fn new(replicator: &SceneReplicator, options: ServerOptions) -> Self {
        let registry = replicator.registry().clone();
        let scene = options.scene_id.unwrap_or_else(|| RandomState::new().hash_one(()));
        let (messages, tick_times) = (replicator.messages.clone(), Default::default());
        let mirror = Mirror::new(&registry);
        let shared = Shared { mirror, registry, options, scene, messages, tick_times };
        Self {
            shared,
            peers: BTreeMap::new(),
            departed: Vec::new(),
            connections: 0,
            events: VecDeque::new(),
        }
    }

    /// Takes on a new connection, and returns its id.
    ///
    /// # Errors
    /// If [`max_clients`](ServerOptions::max_clients) are connected. Or, where credentials are judged,
    /// if [`max_strangers`](ServerOptions::max_strangers) have asked and have had no answer.
    pub fn connect(&mut self, now: Duration) -> Result<ClientId, ProtocolError> {
        self.connect_with(now, Credential::default())
    }

    /// Frees all that is held for a client, its unread events included. Its unread messages stay for
    /// [`receive`](Self::receive). Returns whether it was connected.
    pub fn disconnect(&mut self, client: ClientId) -> bool {
        self.events.retain(|event| event.client() != client);
        let Some(peer) = self.peers.remove(&client) else { return false };
        let (unread, tick) = (peer.exchange.incoming.unread, self.shared.mirror.tick);
        self.departed.extend((!unread.is_empty()).then_some(Departed { client, unread, tick }));
        true
    }

    /// Returns the connected clients, oldest first, but none that has yet to be let in.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.peers.iter().filter(|(_, peer)| peer.stranger.is_none()).map(|(client, _)| *client)
    }

    fn close(&mut self, client: ClientId, error: ProtocolError) {
        if let Some(peer) = self.peers.get_mut(&client).filter(|peer| !peer.is_closed()) {
            peer.close(error.clone());
            self.events.push_back(ServerEvent::Closed { client, error });
        }
    }

    /// Chooses the entities that a client receives. To keep some from it from the start, call this
    /// straight after [`connect`](Self::connect).
    ///
    /// It costs in proportion to the subtrees that differ from the last choice, and to the entities
    /// that it names.
    pub fn set_interest(&mut self, client: ClientId, interest: Interest) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.view.set_interest(&mut self.shared.mirror, interest);
        }
    }

    /// Puts an entity's values before others' when a client's budget is short.
    ///
    /// Entities with a priority share three quarters of what values get, in proportion to it, and the
    /// rest take turns. The default is 0, or 16 for what the client [owns](crate::Owner). Each costs
    /// a little in every tick, until its entity dies.
    pub fn set_priority(&mut self, client: ClientId, entity: Entity, priority: u8) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.view.set_priority(entity, priority);
        }
    }

    /// Gives a client a [private](SceneReplicator::make_private) component of every entity, as to a
    /// spectator or an administrator, or stops doing so.
    pub fn reveal(&mut self, client: ClientId, component: ComponentHash, is_revealed: bool) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.view.reveal(&self.shared.mirror, component, is_revealed);
        }
    }

    /// Changes a client's [budget](ServerOptions::bytes_per_second).
    pub fn set_budget(&mut self, client: ClientId, bytes_per_second: u64) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.budget.bytes_per_second = bytes_per_second;
        }
    }

    /// Makes the world, as it is now, the scene to send, and returns the number of this tick.
    ///
    /// It costs in proportion to what changed since the last tick. The world may be another one.
    pub fn tick(&mut self, world: &World, now: Duration) -> u64 {
        let tick = self.shared.next_tick();
        let Shared { mirror, tick_times, .. } = &mut self.shared;
        self.departed.retain(|departed| departed.tick == mirror.tick);
        tick_times.push(now);
        mirror.grids.retain(|&key, _| self.peers.values().any(|it| it.view.grid() == Some(key)));
        mirror.update(world, tick);
        for (&client, peer) in &mut self.peers {
            peer.exchange.tick(tick);
            match peer.phase {
                Phase::Open => peer.view.observe(mirror),
                Phase::Greeting { deadline } if now > deadline => {
                    let error = ProtocolError::HandshakeTimeout;
                    peer.close(error.clone());
                    self.events.push_back(ServerEvent::Closed { client, error });
                }
                Phase::Greeting { .. } | Phase::Closed(_) => {}
            }
        }
        mirror.tick
    }

    /// Takes in the next bytes of a client's stream, cut up in any way.
    ///
    /// # Errors
    /// If the client is unknown or closed. Or if it breaks the protocol or a limit, or its schemas
    /// clash with the server's, each of which closes it.
    pub fn handle_stream(
        &mut self,
        client: ClientId,
        now: Duration,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        if let Some(held) = self.hold(client, now, bytes) {
            return held;
        }
        let peer = self.peers.get_mut(&client).ok_or(ProtocolError::UnknownClient)?;
        let was_open = match &peer.phase {
            Phase::Closed(error) => return Err(error.clone()),
            phase => *phase == Phase::Open,
        };
        let result = peer.receive(&self.shared, now, bytes);
        if !was_open && peer.phase == Phase::Open {
            self.events.push_back(ServerEvent::Joined(client));
        }
        result.inspect_err(|error| self.close(client, error.clone()))
    }

    /// Writes the next bytes of a client's stream to `buffer`, and returns how many. Call it until
    /// it returns zero or the transport is full.
    pub fn poll_stream(&mut self, client: ClientId, now: Duration, buffer: &mut [u8]) -> usize {
        let Some(peer) = self.peers.get_mut(&client) else { return 0 };
        let count = peer.poll_stream(&mut self.shared, now, buffer);
        if !peer.announced && peer.view.is_synced() {
            peer.announced = true;
            self.events.push_back(ServerEvent::Synced(client));
        }
        count
    }

    /// Writes one datagram for a client to `buffer`, and returns its length, or zero if none is
    /// due.
    ///
    /// The buffer's length is the largest datagram that the path carries; one shorter than
    /// [`MIN_DATAGRAM`] gets nothing. Poll on idle ticks too, which is when losses are found.
    pub fn poll_datagram(&mut self, client: ClientId, now: Duration, buffer: &mut [u8]) -> usize {
        let length = buffer.len().min(MAX_DATAGRAM);
        let peer = self.peers.get_mut(&client).filter(|_| length >= MIN_DATAGRAM);
        peer.map_or(0, |peer| peer.poll_datagram(&self.shared, now, &mut buffer[..length]))
    }

    /// Returns the oldest unread event.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// As [`poll_event`](Self::poll_event), among the clients that `is_own` picks. So each of several
    /// transports can leave the others' events to them.
    pub fn poll_event_of(&mut self, is_own: impl Fn(ClientId) -> bool) -> Option<ServerEvent> {
        let place = self.events.iter().position(|event| is_own(event.client()))?;
        self.events.remove(place)
    }

    /// Returns whether nothing of the last tick is left to send to a client: the transport has all
    /// the structure and messages, and the client has acknowledged all the values.
    pub fn is_settled(&self, client: ClientId) -> bool {
        self.peers.get(&client).is_some_and(Peer::is_settled)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tick, clients) = (self.shared.mirror.tick, self.peers.len());
        f.debug_struct("Server")
            .field("tick", &tick)
            .field("clients", &clients)
            .finish_non_exhaustive()
    }
}
