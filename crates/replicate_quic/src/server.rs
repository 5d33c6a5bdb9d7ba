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
use crate::link::{Link, UPSTREAM};
use crate::listener::{Listener, STRANGERS};
use crate::url::JoinUrl;

/// How long a drop waits for clients to get the last update.
const LINGER: Duration = Duration::from_millis(200);
const PAUSE: Duration = Duration::from_millis(5);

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
/// Dropping it tells every client, and waits up to half a second for that. A client that by then
/// lacks some of the last update ends with [`DisconnectError::MissedChanges`]: [`Self::close`] is more
/// patient.
pub struct QuicServer {
    protocol: Server,
    listener: Listener,
    links: BTreeMap<ClientId, Link>,
    start: Instant,
    /// Not after `close`, whose last world may not have been sent.
    lingers: bool,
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
        Ok(Self {
            protocol,
            listener,
            links: BTreeMap::new(),
            start: Instant::now(),
            lingers: true,
        })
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
        self.receive(now, &mut events);
        self.protocol.tick(world, now);
        self.send(now, &mut events);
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
            self.finish_settled();
            thread::sleep(PAUSE);
        }
        self.lingers = false;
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

    fn receive(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        self.for_each_link(events, |protocol, client, link| {
            link.read_stream(UPSTREAM, |bytes| protocol.handle_stream(client, now, bytes))
        });
    }

    fn send(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        self.for_each_link(events, |protocol, client, link| {
            let room = link.share_path();
            link.write_stream(room, |buffer| protocol.poll_stream(client, now, buffer))?;
            link.write_datagrams(|buffer| protocol.poll_datagram(client, now, buffer))
        });
    }

    /// Ends the streams of the clients that lack nothing else, which is how they learn so.
    fn finish_settled(&mut self) {
        for (&client, link) in &mut self.links {
            if self.protocol.is_settled(client) {
                link.finish();
            }
        }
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

impl Drop for QuicServer {
    fn drop(&mut self) {
        let start = Instant::now();
        while self.lingers
            && !self.links.values().all(Link::is_delivered)
            && start.elapsed() < LINGER
        {
            let now = self.start.elapsed();
            self.receive(now, &mut Vec::new());
            self.finish_settled();
            self.send(now, &mut Vec::new());
            thread::sleep(PAUSE);
        }
        // A client that reads its stream to the end never looks at this.
        let reason = DisconnectError::MissedChanges.to_string();
        for link in self.links.values() {
            link.connection.close(code::MISSED_CHANGES, reason.as_bytes());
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
