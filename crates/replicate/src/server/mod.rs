//! The side that owns the scene.

mod audit;
mod budget;
mod flight;
mod interest;
mod lane;
mod options;
mod peer;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use renew_ecs::World;

pub use interest::Interest;
pub use options::ServerOptions;
use peer::{Peer, Phase, Shared};

use crate::mirror::Mirror;
use crate::wire::datagram::MAX_DATAGRAM;
use crate::{MIN_DATAGRAM, ProtocolError, SceneReplicator};

/// Names one connection to a [`Server`], which never uses an id twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// Serves a world to any number of [`Client`](crate::Client)s.
///
/// Each client needs one reliable, ordered stream in both directions, and datagrams towards it. The
/// datagrams may be lost, repeated or reordered, but not altered. `now` is the time since any fixed
/// moment. Calls for a client that is not connected do nothing.
///
/// Messages are made when they are polled for. So to slow down, poll less: edits then coalesce, and
/// a client costs memory in proportion to the scene, however far behind it is.
pub struct Server {
    shared: Shared,
    peers: BTreeMap<ClientId, Peer>,
    connections: u64,
    events: VecDeque<ServerEvent>,
}

impl Server {
    /// Returns a server for the components that `replicator` knows now.
    pub fn new(replicator: &SceneReplicator, options: ServerOptions) -> Self {
        let registry = replicator.registry().clone();
        let scene = options.scene_id.unwrap_or_else(|| RandomState::new().hash_one(()));
        let shared = Shared { mirror: Mirror::new(&registry), registry, options, scene };
        Self { shared, peers: BTreeMap::new(), connections: 0, events: VecDeque::new() }
    }

    /// Takes on a new connection, and returns its id.
    ///
    /// # Errors
    /// If [`max_clients`](ServerOptions::max_clients) are connected.
    pub fn connect(&mut self, now: Duration) -> Result<ClientId, ProtocolError> {
        let limit = self.shared.options.max_clients;
        if self.peers.len() >= limit {
            return Err(ProtocolError::ServerFull { limit });
        }
        self.connections += 1;
        let client = ClientId(self.connections);
        self.peers.insert(client, Peer::new(&self.shared, now));
        Ok(client)
    }

    /// Frees all that is held for a client, its unread events included. Returns whether it was
    /// connected.
    pub fn disconnect(&mut self, client: ClientId) -> bool {
        use ServerEvent::{Closed, Joined, Synced};
        self.events.retain(|(Joined(id) | Synced(id) | Closed { client: id, .. })| *id != client);
        self.peers.remove(&client).is_some()
    }

    /// Returns the connected clients, oldest first.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.peers.keys().copied()
    }

    /// Chooses the entities that a client receives. To keep some from it from the start, call this
    /// straight after [`connect`](Self::connect).
    ///
    /// It costs in proportion to the subtrees that differ from the last choice.
    pub fn set_interest(&mut self, client: ClientId, interest: Interest) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.view.set_interest(&self.shared.mirror, interest);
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
        let Shared { mirror, options, .. } = &mut self.shared;
        mirror.update(world, (mirror.tick + 1).max(options.first_tick.into()));
        for (&client, peer) in &mut self.peers {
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
        let peer = self.peers.get_mut(&client).ok_or(ProtocolError::UnknownClient)?;
        let was_open = match &peer.phase {
            Phase::Closed(error) => return Err(error.clone()),
            phase => *phase == Phase::Open,
        };
        let result = peer.receive(&self.shared, now, bytes);
        if !was_open && peer.phase == Phase::Open {
            self.events.push_back(ServerEvent::Joined(client));
        }
        result.inspect_err(|error| {
            peer.close(error.clone());
            self.events.push_back(ServerEvent::Closed { client, error: error.clone() });
        })
    }

    /// Writes the next bytes of a client's stream to `buffer`, and returns how many. Call it until
    /// it returns zero or the transport is full.
    pub fn poll_stream(&mut self, client: ClientId, now: Duration, buffer: &mut [u8]) -> usize {
        let Some(peer) = self.peers.get_mut(&client) else { return 0 };
        let count = peer.poll_stream(&mut self.shared, now, buffer);
        if !peer.announced && peer.is_synced() {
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

    /// Returns whether nothing of the last tick is left to send to a client: the transport has all
    /// the structure, and the client has acknowledged all the values.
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
