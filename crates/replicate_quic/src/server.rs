//! A replication server on a UDP socket.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::thread;
use std::time::{Duration, Instant};
use std::{fmt, io};

use renew_ecs::World;
use replicate::{ClientId, Credential, Interest, Server, ServerEvent};

use crate::error::{DisconnectError, ListenError, code};
use crate::link::{Link, UPSTREAM};
use crate::listener::{Listener, STRANGERS};
use crate::url::JoinUrl;
use crate::{DEFAULT_TIMEOUT, Identity, PAUSE};

/// How long a drop waits for clients to get the last update.
const LINGER: Duration = Duration::from_millis(200);

/// Where a [`QuicServer`] listens, who it is, and how patient.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListenOptions {
    /// The UDP address to bind. By default a free port on loopback, which no other machine reaches.
    pub address: SocketAddr,
    /// How long a silent client is kept; 10 seconds by default. Of the two sides' timeouts, the
    /// shorter counts.
    pub timeout: Duration,
    /// The certificate and the token. By default the server makes new ones, and so has a new URL.
    pub identity: Option<Identity>,
    /// Whether a URL with any token reaches the application, so that each user can have
    /// [one of their own](JoinUrl::with_new_token). It is for a server that
    /// [judges credentials](replicate::ServerOptions::judges_credentials). By default only the
    /// server's token does.
    pub any_token: bool,
}

impl Default for ListenOptions {
    fn default() -> Self {
        let address = (Ipv4Addr::LOCALHOST, 0).into();
        Self { address, timeout: DEFAULT_TIMEOUT, identity: None, any_token: false }
    }
}

/// What happened to a client during [`QuicServer::update`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConnectionEvent {
    /// It waits for [`Server::admit`] or [`Server::kick`], and has been sent nothing. Only a server that
    /// [judges credentials](replicate::ServerOptions::judges_credentials) asks.
    #[non_exhaustive]
    Asked {
        /// Who asks.
        client: ClientId,
        /// From where.
        address: SocketAddr,
        /// The client's own, or else its URL's [token](JoinUrl::token).
        credential: Credential,
    },
    /// It is let in. It is sent nothing of the scene before the next update, so this is the time to set
    /// its interest and budget.
    Joined(ClientId, SocketAddr),
    /// The whole scene is on its way to it.
    Synced(ClientId),
    /// One that has asked or joined is gone, and costs nothing more.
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
    links: BTreeMap<ClientId, (Link, Standing)>,
    start: Instant,
    /// Not after `close`, whose last world may not have been sent.
    lingers: bool,
}

/// What the application has been told of a connection.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Unknown,
    Asked,
    /// It has had no chance to choose what this client sees.
    JustJoined,
    Joined,
}

impl QuicServer {
    /// Opens a socket for `protocol`, and starts one thread.
    ///
    /// # Errors
    /// If the address is in use or is not this machine's, or if any token is to be taken and nobody is
    /// to judge it.
    pub fn listen(protocol: Server, options: ListenOptions) -> Result<Self, ListenError> {
        let address = options.address;
        if options.any_token && !protocol.options().judges_credentials {
            let reason = "`any_token` without `judges_credentials` would let everyone in";
            return Err(ListenError {
                address,
                source: io::Error::new(io::ErrorKind::InvalidInput, reason),
            });
        }
        let listener =
            Listener::bind(options, STRANGERS).map_err(|source| ListenError { address, source })?;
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
        let mut events = self.poll();
        let now = self.start.elapsed();
        self.protocol.tick(world, now);
        self.send(now, &mut events);
        self.accept(now, &mut events);
        self.relay_events(&mut events);
        events
    }

    /// Takes in what the clients have sent, without making a tick, and returns who came and went.
    ///
    /// [`Self::update`] starts with this. A game also calls it just before it takes its inputs, which
    /// are then a tick fresher.
    pub fn poll(&mut self) -> Vec<ConnectionEvent> {
        let mut events = Vec::new();
        self.receive(self.start.elapsed(), &mut events);
        self.relay_events(&mut events);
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
    ///
    /// [`Server::kick`] tells the client why.
    pub fn disconnect(&mut self, client: ClientId) -> bool {
        self.protocol.disconnect(client);
        self.links
            .remove(&client)
            .map(|(link, _)| link.connection.close(code::CLOSED, b""))
            .is_some()
    }

    /// Returns the state machine, to ask it about its clients.
    pub fn protocol(&self) -> &Server {
        &self.protocol
    }

    /// Returns the state machine, for its messages and inputs, to let clients in and throw them out,
    /// and to choose what they see. Leave its ticks to this server, and the connections that this has
    /// made. Another transport may add its own.
    pub fn protocol_mut(&mut self) -> &mut Server {
        &mut self.protocol
    }

    /// Returns the time by the clock that the state machine gets, for another transport to give it too.
    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn receive(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        self.for_each_link(events, |protocol, client, link, _| {
            receive(protocol, client, link, now)
        });
    }

    fn send(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        self.for_each_link(events, |protocol, client, link, standing| {
            if *standing == Standing::JustJoined {
                *standing = Standing::Joined;
                return Ok(());
            }
            let room = link.share_path();
            link.write_stream(room, |buffer| protocol.poll_stream(client, now, buffer))?;
            link.write_datagrams(|buffer| protocol.poll_datagram(client, now, buffer))
        });
    }

    /// Ends the streams of the clients that lack nothing else, which is how they learn so. Whoever has
    /// not joined is too late.
    fn finish_settled(&mut self) {
        self.for_each_link(&mut Vec::new(), |protocol, client, link, standing| {
            if protocol.is_settled(client) {
                link.finish();
            }
            (*standing > Standing::Asked).then_some(()).ok_or(DisconnectError::Closed)
        });
    }

    /// Runs `step` on every client, and forgets those for which it fails.
    fn for_each_link(
        &mut self,
        events: &mut Vec<ConnectionEvent>,
        mut step: impl FnMut(
            &mut Server,
            ClientId,
            &mut Link,
            &mut Standing,
        ) -> Result<(), DisconnectError>,
    ) {
        self.links.retain(|&client, (link, standing)| {
            let Err(reason) = step(&mut self.protocol, client, link, standing) else { return true };
            self.protocol.disconnect(client);
            events.extend(standing.left(client, reason));
            false
        });
    }

    fn relay_events(&mut self, events: &mut Vec<ConnectionEvent>) {
        while let Some(event) = self.protocol.poll_event_of(|it| self.links.contains_key(&it)) {
            events.extend(self.relay(event));
        }
    }

    fn relay(&mut self, event: ServerEvent) -> Option<ConnectionEvent> {
        match event {
            ServerEvent::Asked { client, credential, .. } => {
                let (link, standing) = self.links.get_mut(&client)?;
                *standing = Standing::Asked;
                let address = link.connection.remote_address();
                Some(ConnectionEvent::Asked { client, address, credential })
            }
            ServerEvent::Joined(client) => {
                let (link, standing) =
                    self.links.get_mut(&client).filter(|it| it.1 <= Standing::Asked)?;
                *standing = Standing::JustJoined;
                Some(join(client, link))
            }
            ServerEvent::Synced(client) => {
                self.links.get(&client).map(|_| ConnectionEvent::Synced(client))
            }
            ServerEvent::Closed { client, error, .. } => {
                let (link, standing) = self.links.remove(&client)?;
                self.protocol.disconnect(client);
                standing.left(client, link.refuse(error))
            }
            _ => None,
        }
    }

    fn accept(&mut self, now: Duration, events: &mut Vec<ConnectionEvent>) {
        let options = self.protocol.options();
        let (judges, places) = (options.judges_credentials, options.max_strangers);
        // The rest of a crowd keeps its turn until the application has judged these.
        for _ in 0..if judges { places.div_ceil(2) } else { usize::MAX } {
            let Some((mut link, token)) = self.listener.accept() else { break };
            match self.protocol.connect_with(now, Credential::new(token)) {
                Ok(client) if judges => match receive(&mut self.protocol, client, &mut link, now) {
                    Ok(()) => drop(self.links.insert(client, (link, Standing::Unknown))),
                    Err(_) => _ = self.protocol.disconnect(client),
                },
                Ok(client) => {
                    events.push(join(client, &link));
                    self.links.insert(client, (link, Standing::Joined));
                }
                Err(full) => drop(link.refuse(full)),
            }
        }
    }
}

impl Standing {
    fn left(self, client: ClientId, reason: DisconnectError) -> Option<ConnectionEvent> {
        (self != Self::Unknown).then_some(ConnectionEvent::Left(client, reason))
    }
}

fn join(client: ClientId, link: &Link) -> ConnectionEvent {
    link.trust();
    ConnectionEvent::Joined(client, link.connection.remote_address())
}

fn receive(
    protocol: &mut Server,
    client: ClientId,
    link: &mut Link,
    now: Duration,
) -> Result<(), DisconnectError> {
    // A refused datagram closes the client, which is an event.
    link.read_datagrams(UPSTREAM, |bytes| drop(protocol.handle_datagram(client, now, bytes)));
    link.read_stream(UPSTREAM, |bytes| protocol.handle_stream(client, now, bytes))
}

impl Drop for QuicServer {
    fn drop(&mut self) {
        let start = Instant::now();
        while self.lingers
            && !self.links.values().all(|(link, _)| link.is_delivered())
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
        for (link, _) in self.links.values() {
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
