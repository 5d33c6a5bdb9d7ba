//! The clients of a replication server that come by WebSocket.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::time::Duration;
use std::{fmt, io};

use renew_ecs::{Descriptor, Encoder};
use replicate::{ClientId, Credential, ProtocolError, Server, ServerEvent};

use crate::frame::{PIECE, Tag};
use crate::link::Link;
use crate::lobby::Lobby;
use crate::{Announcement, Door, Origin, WebError};

/// What is read of one client in one call.
const RATION: usize = 1 << 20;
/// The kind of the stream's message that holds a credential.
const CREDENTIAL: u8 = 148;

/// Whom a [`WebServer`] lets in, and what it tells them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebOptions {
    /// The token that every client must show. Without one, which is the default, only a server that
    /// [judges credentials](replicate::ServerOptions::judges_credentials) lets anyone in.
    pub token: Option<Credential>,
    /// The origins of the pages that may connect, beside the server's own.
    pub origins: Vec<Origin>,
    /// Your own [described](replicate::SceneReplicator::register_described) components, which pages
    /// then read and write with no code.
    pub components: Vec<Descriptor>,
    /// How long a silent client is kept; 30 seconds by default.
    pub timeout: Duration,
}

impl Default for WebOptions {
    fn default() -> Self {
        let (token, origins, components) = Default::default();
        Self { token, origins, components, timeout: Duration::from_secs(30) }
    }
}

/// What happened to a client of a [`WebServer`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum WebEvent {
    /// It waits for [`Server::admit`] or [`Server::kick`], and has been sent nothing. Only a server that
    /// [judges credentials](replicate::ServerOptions::judges_credentials) asks.
    #[non_exhaustive]
    Asked {
        /// Who asks.
        client: ClientId,
        /// From where. Behind a proxy that is the proxy.
        address: SocketAddr,
        /// Its token.
        credential: Credential,
    },
    /// It is in. Set its interest and budget before the next [`send`](WebServer::send).
    Joined(ClientId, SocketAddr),
    /// The whole scene is on its way to it.
    Synced(ClientId),
    /// One that has asked or joined is gone, and costs nothing more.
    Left(ClientId, WebError),
}

/// Carries a [`Server`] over WebSockets, with no thread of its own. Other transports may carry the same
/// server, so that all clients have its identities, budgets and limits.
///
/// Each frame, call [`poll`](Self::poll), make the server's tick, and call [`send`](Self::send). Neither
/// waits. `now` is the time by the clock that the server's other calls get.
pub struct WebServer {
    lobby: Lobby,
    peers: BTreeMap<ClientId, Peer>,
    token: Option<Credential>,
    timeout: Duration,
    greeting: Vec<u8>,
    buffer: Vec<u8>,
}

struct Peer {
    link: Link,
    /// Whether the application has heard of it.
    is_known: bool,
    is_greeted: bool,
}

impl WebServer {
    /// Returns a server with no socket, whose clients come through its [`door`](Self::door).
    pub fn new(options: WebOptions) -> Self {
        let WebOptions { token, origins, components, timeout } = options;
        let components = components.into_iter().filter(|it| !it.is_assets());
        let announcements: Vec<_> = components.map(Announcement::of).collect();
        let greeting = Tag::Greeting.message(&Encoder::bytes_of(&announcements));
        let (lobby, buffer) = (Lobby::new(&origins), vec![0; PIECE]);
        Self { lobby, peers: BTreeMap::new(), token, timeout, greeting, buffer }
    }

    /// Also takes WebSockets on a TCP address, at any path, and returns the address that it got.
    ///
    /// # Errors
    /// If the address is in use, or is not this machine's.
    pub fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        self.lobby.listener.insert(listener).local_addr()
    }

    /// Returns the way in for connections that an HTTP server of yours has taken.
    pub fn door(&self) -> Door {
        self.lobby.door.clone()
    }

    /// Takes in new clients and what all have sent, and returns who came and went.
    pub fn poll(&mut self, server: &mut Server, now: Duration) -> Vec<WebEvent> {
        // The rest of a crowd keeps its turn until the application has judged these.
        for (link, token) in self.lobby.poll(now, server.options().max_strangers.div_ceil(4)) {
            self.connect(server, now, link, token);
        }
        let timeout = self.timeout;
        self.for_each_peer(server, |server, client, Peer { link, .. }, _| {
            link.begin_turn(RATION);
            // What the server refuses closes the client, which is an event.
            while let Some((tag, body)) = link.read(now)? {
                match tag {
                    Tag::Stream => _ = server.handle_stream(client, now, &body),
                    Tag::Datagram => _ = server.handle_datagram(client, now, &body),
                    _ => return Err(WebError::broken("a message is out of turn")),
                }
            }
            (link.silence(now) < timeout).then_some(()).ok_or(WebError::TimedOut)
        })
    }

    /// Sends what is due, and returns who came and went. A client that is behind is passed over, and gets
    /// the merged changes when it has caught up.
    pub fn send(&mut self, server: &mut Server, now: Duration) -> Vec<WebEvent> {
        // One that was turned away must not be greeted.
        let mut events = self.for_each_peer(server, |_, _, _, _| Ok(()));
        // One that has only now joined waits, so that the application can choose what it sees.
        let has_just_joined = |client| {
            events.iter().any(|event| matches!(event, WebEvent::Joined(it, _) if *it == client))
        };
        let admitted = Vec::from_iter(server.clients().filter(|&client| !has_just_joined(client)));
        let greeting = self.greeting.clone();
        events.extend(self.for_each_peer(server, |server, client, peer, buffer| {
            if admitted.binary_search(&client).is_err() {
                return Ok(());
            }
            // The two take turns, so that neither a large asset nor many values hold up the other.
            let mut order = [Tag::Datagram, Tag::Stream];
            peer.link.write(now, || {
                if !std::mem::replace(&mut peer.is_greeted, true) {
                    return Some(greeting.clone());
                }
                order.reverse();
                order.into_iter().find_map(|tag| {
                    tag.poll(buffer, |buffer| match tag {
                        Tag::Stream => server.poll_stream(client, now, buffer),
                        _ => server.poll_datagram(client, now, buffer),
                    })
                })
            })
        }));
        events
    }

    fn connect(&mut self, server: &mut Server, now: Duration, mut link: Link, token: Credential) {
        let judges = server.options().judges_credentials;
        if !self.token.as_ref().map_or(judges, |known| *known == token) {
            return link.refuse("the server does not know this token", true);
        }
        match server.connect(now) {
            Err(error) => link.refuse(&error.to_string(), false),
            Ok(client) => {
                // The client cannot begin its stream until it is greeted, so this is said for it.
                let length = (token.as_bytes().len() as u32).to_le_bytes();
                let message = [&length[..], &[CREDENTIAL], token.as_bytes()].concat();
                _ = server.handle_stream(client, now, &message);
                self.peers.insert(client, Peer { link, is_known: false, is_greeted: false });
            }
        }
    }

    /// Runs `step` on every client, forgets those for which it fails, and passes on the server's events.
    fn for_each_peer(
        &mut self,
        server: &mut Server,
        mut step: impl FnMut(&mut Server, ClientId, &mut Peer, &mut [u8]) -> Result<(), WebError>,
    ) -> Vec<WebEvent> {
        let mut events = Vec::new();
        self.peers.retain(|&client, peer| {
            let Err(reason) = step(server, client, peer, &mut self.buffer) else { return true };
            server.disconnect(client);
            events.extend(peer.is_known.then_some(WebEvent::Left(client, reason)));
            false
        });
        while let Some(event) = server.poll_event_of(|client| self.peers.contains_key(&client)) {
            events.extend(self.relay(server, event));
        }
        events
    }

    fn relay(&mut self, server: &mut Server, event: ServerEvent) -> Option<WebEvent> {
        let mut introduce = |client| {
            let peer = self.peers.get_mut(&client)?;
            peer.is_known = true;
            Some(peer.link.address)
        };
        match event {
            ServerEvent::Asked { client, credential, .. } => {
                Some(WebEvent::Asked { client, address: introduce(client)?, credential })
            }
            ServerEvent::Joined(client) => Some(WebEvent::Joined(client, introduce(client)?)),
            ServerEvent::Synced(client) => Some(WebEvent::Synced(client)),
            ServerEvent::Closed { client, error } => {
                let mut peer = self.peers.remove(&client)?;
                server.disconnect(client);
                match &error {
                    ProtocolError::Kicked { reason } => peer.link.refuse(reason, !peer.is_greeted),
                    _ => peer.link.refuse(&error.to_string(), false),
                }
                peer.is_known.then_some(WebEvent::Left(client, error.into()))
            }
            _ => None,
        }
    }
}

impl fmt::Debug for WebServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebServer").field("clients", &self.peers.len()).finish_non_exhaustive()
    }
}
