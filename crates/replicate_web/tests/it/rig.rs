//! A server that the test's own thread runs, and clients that stand in for pages.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use replicate::hierarchy::{Transform, World};
use replicate::{Client, Credential, SceneReplicator, Server, ServerOptions};
use replicate_web::{Announcement, Tab, WebError, WebEvent, WebOptions, WebServer};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

pub(crate) const TOKEN: &str = "open sesame";

pub(crate) struct Rig {
    pub world: World,
    pub server: Server,
    pub events: Vec<WebEvent>,
    /// How far the server's clock is ahead of the real one.
    pub skipped: Duration,
    pub address: SocketAddr,
    web: WebServer,
    start: Instant,
}

impl Rig {
    pub(crate) fn new(
        nodes: usize,
        adjust: impl FnOnce(&mut WebOptions, &mut ServerOptions),
    ) -> Self {
        let (mut options, mut limits) = (WebOptions::default(), ServerOptions::default());
        options.token = Some(Credential::new(TOKEN));
        adjust(&mut options, &mut limits);
        let (mut web, mut world) = (WebServer::new(options), World::new());
        let address = web.listen(([127, 0, 0, 1], 0).into()).unwrap();
        (0..nodes).for_each(|_| _ = world.spawn_with((Transform::IDENTITY,)));
        let server = Server::new(&SceneReplicator::new(), limits);
        let (events, skipped, start) = (Vec::new(), Duration::ZERO, Instant::now());
        Self { world, server, events, skipped, address, web, start }
    }

    pub(crate) fn step(&mut self) {
        self.step_with(|_| {});
    }

    pub(crate) fn step_with(&mut self, between: impl FnOnce(&mut Server)) {
        let now = self.start.elapsed() + self.skipped;
        self.events.extend(self.web.poll(&mut self.server, now));
        between(&mut self.server);
        self.server.tick(&self.world, now);
        self.events.extend(self.web.send(&mut self.server, now));
    }

    #[track_caller]
    pub(crate) fn run_until<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(60) {
            self.step();
            if let Some(found) = found(self) {
                return found;
            }
            thread::sleep(Duration::from_millis(1));
        }
        panic!("it did not happen in time");
    }

    /// Returns a WebSocket, or the status that the server answered with.
    pub(crate) fn open(&mut self, origin: Option<&str>) -> Result<WebSocket<TcpStream>, u16> {
        let mut request = format!("ws://{}/socket", self.address).into_client_request().unwrap();
        origin.map(|origin| request.headers_mut().insert("origin", origin.parse().unwrap()));
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_nonblocking(true).unwrap();
        let mut attempt = Some(tungstenite::client(request, stream));
        self.run_until(|_| match attempt.take()? {
            Ok((socket, _)) => Some(Ok(socket)),
            Err(HandshakeError::Failure(Error::Http(answer))) => Some(Err(answer.status().into())),
            Err(HandshakeError::Failure(error)) => panic!("{error}"),
            Err(HandshakeError::Interrupted(rest)) => {
                attempt = Some(rest.handshake());
                None
            }
        })
    }

    pub(crate) fn dial(&mut self, token: &str) -> Page {
        let mut socket = self.open(None).unwrap();
        socket.send(Message::binary(Tab::greeting(&Credential::new(token)))).unwrap();
        let client = Client::new(SceneReplicator::new(), Default::default());
        Page { socket, tab: None, announced: Vec::new(), client, world: World::new() }
    }

    /// Runs both until the page has the scene, or is turned away.
    pub(crate) fn join(&mut self, page: &mut Page) -> Result<(), WebError> {
        self.run_until(|_| match page.update() {
            Ok(()) => page.client.is_synced().then_some(Ok(())),
            error => Some(error),
        })
    }
}

pub(crate) struct Page {
    pub socket: WebSocket<TcpStream>,
    pub announced: Vec<Announcement>,
    pub client: Client,
    pub world: World,
    tab: Option<Tab>,
}

impl Page {
    /// Takes the next message from the socket, as a browser does however busy its page is.
    pub(crate) fn receive(&mut self) -> Result<Option<Vec<u8>>, WebError> {
        match self.socket.read() {
            Ok(Message::Binary(message)) => Ok(Some(message.into())),
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            _ => Err(WebError::Closed),
        }
    }

    pub(crate) fn handle(&mut self, message: &[u8]) -> Result<(), WebError> {
        if let Some(tab) = &mut self.tab {
            return tab.handle(&mut self.client, &mut self.world, message);
        }
        Tab::accept(message).map(|(tab, all)| (self.tab, self.announced) = (Some(tab), all))
    }

    pub(crate) fn update(&mut self) -> Result<(), WebError> {
        while let Some(message) = self.receive()? {
            self.handle(&message)?;
        }
        let Some(tab) = &mut self.tab else { return Ok(()) };
        while let Some(message) = tab.poll(&mut self.client, Duration::ZERO) {
            _ = self.socket.send(Message::binary(message));
        }
        Ok(())
    }
}
