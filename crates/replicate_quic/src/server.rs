//! A replication server on a UDP socket.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::thread;
use std::time::{Duration, Instant};

use renew_ecs::World;
use replicate::{ClientId, Interest, Server, ServerEvent};

use crate::DEFAULT_TIMEOUT;
use crate::error::{DisconnectError, ListenError, code};
use crate::link::{DOWNSTREAM, Link, UPSTREAM};
use crate::listener::{Listener, STRANGERS};
use crate::url::JoinUrl;

/// Where a [`QuicServer`] listens, and how patient it is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListenOptions {
    /// The UDP address to bind. By default a free port on loopback, which no other machine reaches.
    pub address: SocketAddr,
    /// How long a silent client is kept; 10 seconds by default. Of the two sides' timeouts, the
    /// shorter counts.
    pub timeout: Duration,
}

impl Default for ListenOptions {
    fn default() -> Self {
        Self { address: (Ipv4Addr::LOCALHOST, 0).into(), timeout: DEFAULT_TIMEOUT }
    }
}

/// What happened to a client during [`QuicServer::update`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConnectionEvent {
    /// It has shown the token. It is sent nothing before the next update, so this is the time to
    /// set its interest and budget.
    Joined(ClientId, SocketAddr),
    /// The whole scene is on its way to it.
    Synced(ClientId),
    /// It is gone, and costs nothing more.
    Left(ClientId, DisconnectError),
}

/// Serves a world to whoever holds its [`JoinUrl`].
///
/// Dropping it tells every client, and waits up to half a second for that. What was still on its way
/// is then lost: [`Self::close`] delivers it first.
pub struct QuicServer {
    protocol: Server,
    listener: Listener,
    links: BTreeMap<ClientId, Link>,
    start: Instant,
}

impl QuicServer {
    /// Opens a socket for `protocol`, with a new certificate and token, and starts one thread.
    ///
    /// # Errors
    /// If the address is in use or is not this machine's.
    pub fn listen(protocol: Server, options: ListenOptions) -> Result<Self, ListenError> {
        let ListenOptions { address, timeout } = options;
        let listener = Listener::bind(address, timeout, STRANGERS)
            .map_err(|source| ListenError { address, source })?;
        Ok(Self { protocol, listener, links: BTreeMap::new(), start: Instant::now() })
    }

    /// Returns the URL to join by. For a server on every interface, its host is loopback.
    pub fn url(&self) -> &JoinUrl {
        &self.listener.url
    }

    /// Returns the address that the socket is bound to.
    pub fn local_address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Sends what has changed in `world`, and returns who came and went. Call it once a frame,
    /// also when nothing has changed.
    ///
    /// It never waits. A client whose connection is full is passed over, and gets the merged
    /// changes when it has room.
    pub fn update(&mut self, world: &World) -> Vec<ConnectionEvent> {
        let now = self.start.elapsed();
        let mut events = Vec::new();
        self.for_each_link(&mut events, |protocol, client, link| {
            link.read_stream(UPSTREAM, |bytes| protocol.handle_stream(client, now, bytes))
        });
        self.protocol.tick(world, now);
        self.for_each_link(&mut events, |protocol, client, link| {
            link.write_stream(DOWNSTREAM, |buffer| protocol.poll_stream(client, now, buffer))?;
            link.write_datagrams(|buffer| protocol.poll_datagram(client, now, buffer))
        });
        self.relay_events(&mut events);
        self.accept(now, &mut events);
        events
    }

    /// Brings every client up to date with `world`, and stops. Blocks until they have all left, or
    /// for `patience`. Returns whether they left in time.
    pub fn close(mut self, world: &World, patience: Duration) -> bool {
        let start = Instant::now();
        while !self.links.is_empty() && start.elapsed() < patience {
            self.update(world);
            for (&client, link) in &mut self.links {
                if self.protocol.is_settled(client) {
                    link.finish();
                }
            }
            thread::sleep(Duration::from_millis(5));
        }
        self.links.is_empty()
    }

    /// Limits what `client` sees, as [`Server::set_interest`] does.
    pub fn set_interest(&mut self, client: ClientId, interest: Interest) {
        self.protocol.set_interest(client, interest);
    }

    /// Limits what `client` is sent, as [`Server::set_budget`] does.
    pub fn set_budget(&mut self, client: ClientId, bytes_per_second: u64) {
        self.protocol.set_budget(client, bytes_per_second);
    }

    /// Closes the connection to `client`, with no event. Returns whether there was one.
    pub fn disconnect(&mut self, client: ClientId) -> bool {
        self.protocol.disconnect(client);
        self.links.remove(&client).map(|link| link.connection.close(code::CLOSED, b"")).is_some()
    }

    /// Returns the state machine, to ask it about its clients.
    pub fn protocol(&self) -> &Server {
        &self.protocol
    }

    /// Runs `step` on every client, and forgets those for which it fails.
    fn for_each_link(
        &mut self,
        events: &mut Vec<ConnectionEvent>,
        mut step: impl FnMut(&mut Server, ClientId, &mut Link) -> Result<(), DisconnectError>,
    ) {
        self.links.retain(|&client, link| {
            let Err(reason) = step(&mut self.protocol, client, link) else { return true };
            self.protocol.disconnect(client);
            events.push(ConnectionEvent::Left(client, reason));
            false
        });
    }

    fn relay_events(&mut self, events: &mut Vec<ConnectionEvent>) {
        while let Some(event) = self.protocol.poll_event() {
            match event {
                ServerEvent::Synced(client) if self.links.contains_key(&client) => {
                    events.push(ConnectionEvent::Synced(client));
                }
                ServerEvent::Closed { client, error, .. } => {
                    if let Some(link) = self.links.remove(&client) {
                        self.protocol.disconnect(client);
                        events.push(ConnectionEvent::Left(client, link.refuse(error)));
                    }
                }
                _ => {}
            }
        }
    }

    fn accept(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        while let Some(link) = self.listener.accept() {
            match self.protocol.connect(now) {
                Ok(client) => {
                    events.push(ConnectionEvent::Joined(client, link.connection.remote_address()));
                    self.links.insert(client, link);
                }
                Err(full) => drop(link.refuse(full)),
            }
        }
    }
}

impl fmt::Debug for QuicServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicServer")
            .field("address", &self.listener.address)
            .field("clients", &self.links.len())
            .finish_non_exhaustive()
    }
}
