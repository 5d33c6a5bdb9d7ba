//! A whole server: a host, its journal, and its sockets.

mod keeper;
mod options;
mod projector;
mod saver;

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};
use std::{fmt, mem};

use renew_ecs::{Patch, World};
use replicate::{ClientId, Credential, Server};
use replicate_quic::{ConnectionEvent, DisconnectError, JoinUrl, ListenOptions, QuicServer};
use replicate_web::{WebError, WebEvent, WebServer};
use usd_sync::{SyncError, Synced};

use self::keeper::Keeper;
pub use self::options::ServiceOptions;
use self::projector::Projector;
use self::saver::Saver;
use crate::bell::Bell;
use crate::folder::{Folder, HTTP_ADDRESS, QUIC_ADDRESS, SOURCE_FILE};
use crate::gate::Gate;
use crate::{
    Http, Invitations, JournalError, Refusal, Scene, ServiceError, Ticket, UsdFollower, User,
};

/// What happened during [`Service::update`]. None holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServiceEvent {
    /// A client was let in, as this user, from this address.
    Joined(ClientId, User, SocketAddr),
    /// One that had joined is gone.
    Left(ClientId, DisconnectError),
    /// An edit that was [submitted](Service::submit) is in the journal, or is refused.
    Decided(Ticket, Result<(), Refusal>),
    /// Something has failed or was left out, and the service goes on.
    Warning(String),
    /// What had failed works again.
    Recovered(String),
}

/// Serves a shared scene over QUIC, HTTP and WebSocket, from a folder in which it outlives the process.
///
/// Dropping it loses nothing that was accepted, and neither does a crash.
pub struct Service {
    quic: QuicServer,
    http: Option<Http>,
    keeper: Keeper,
    saver: Option<Saver>,
    player: Option<UsdFollower>,
    projector: Option<Projector>,
    gate: Arc<Gate>,
    gate_version: u64,
    /// What each client that was let in showed, and who that was.
    tokens: BTreeMap<ClientId, (Credential, User)>,
    events: VecDeque<ServiceEvent>,
    ear: Receiver<()>,
    is_behind: bool,
    start: Instant,
    /// It is dropped last.
    claim: File,
}

impl Service {
    /// Opens the scene whose state is in `folder`, and starts to listen. If its journal has not begun, it
    /// [begins](Scene::begin) with `world`, which is not looked at otherwise.
    ///
    /// # Errors
    /// If another process uses the folder; the journal is damaged, out of reach or of another source;
    /// an address is taken; or the layer cannot be saved. What the folder held is left as it was.
    pub fn open(
        folder: impl AsRef<Path>,
        world: &mut World,
        mut options: ServiceOptions,
    ) -> Result<Self, ServiceError> {
        let (folder, (bell, ear)) = (Folder::at(folder.as_ref()), Bell::new());
        folder.create()?;
        let (claim, identity) = (folder.claim()?, folder.identity()?);
        Invitations::of(folder.path()).list()?;
        let timeline = options.timeline.take().filter(|_| options.play.is_none());
        let projector = timeline.map(|source| Projector::new(source, &mut options.about));
        let keeper = Keeper::open(&folder, world, &options, bell.clone())?;
        let source_file = options.source_file.as_ref().and_then(|it| it.to_str());
        source_file.map_or(Ok(()), |file| folder.keep(SOURCE_FILE, file))?;
        let ServiceOptions { components, address, http, site, max_clients, save, mut play, .. } =
            options;
        let mut saver = save.map(|(follower, path)| Saver::new(follower, path));
        let saved = saver.as_mut().map(|saver| saver.flush(keeper.host.scene())).transpose()?;
        play.iter_mut().try_for_each(|player| player.follow(keeper.host.scene()))?;

        let mut limits = keeper.host.server_options();
        limits.max_clients = max_clients;
        // A played world has handles of its own.
        limits.scene_id = limits.scene_id.filter(|_| play.is_none());
        let mut listen = ListenOptions::default();
        (listen.address, listen.any_token) = (folder.address(QUIC_ADDRESS, address)?, true);
        listen.identity = Some(identity);
        let quic = QuicServer::listen(Server::new(&components.replicator(), limits), listen)
            .map_err(|it| ServiceError::Listen { address: it.address, cause: it.source })?;
        let gate = Arc::new(Gate::new(quic.url().token(), Some(&folder)));
        let http = http.map(|address| {
            let address = folder.address(HTTP_ADDRESS, Some(address))?;
            let http = Http::start(address, (gate.clone(), None), &components, site, bell)?;
            folder.keep_address(HTTP_ADDRESS, http.local_address()).map(|()| http)
        });
        let http = http.transpose()?;
        folder.keep_address(QUIC_ADDRESS, quic.local_address())?;

        let (gate_version, tokens, events, is_behind) = Default::default();
        let mut service = Self {
            quic,
            http,
            keeper,
            saver,
            player: play,
            projector,
            gate,
            gate_version,
            tokens,
            events,
            ear,
            is_behind,
            start: Instant::now(),
            claim,
        };
        service.report_save(saved.map(Ok));
        Ok(service)
    }

    /// Returns the URL that only reads. [`Invitations`] gives others.
    pub fn url(&self) -> &JoinUrl {
        self.quic.url()
    }

    /// Returns the address of the UDP socket.
    pub fn local_address(&self) -> SocketAddr {
        self.quic.local_address()
    }

    /// Returns the address on which HTTP is served, if it is.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.http.as_ref().map(Http::local_address)
    }

    /// Returns the scene. Every edit in it is in the journal.
    pub fn scene(&self) -> &Scene {
        self.keeper.host.scene()
    }

    /// Proposes an edit of your own. A [`ServiceEvent::Decided`] says what became of it.
    pub fn submit(&mut self, user: &User, name: &str, patch: &Patch) -> Ticket {
        self.keeper.host.submit(user, name, patch)
    }

    /// Shows clients the source at this time code, with the edits on top, if there is one to
    /// [play](ServiceOptions::play). The journal knows nothing of it.
    pub fn set_time(&mut self, time: f64) {
        let played = self.player.as_mut().map(|player| player.set_time(time));
        self.keeper.report("play", played.and_then(Result::err));
    }

    /// Waits for up to `patience` or until the journal or HTTP has something, does all that is due, and
    /// returns what happened. Clients are heard only then, so keep it to a few milliseconds.
    ///
    /// # Errors
    /// If the journal turns out to be damaged, or another server has added what this cannot read.
    pub fn update(&mut self, patience: Duration) -> Result<Vec<ServiceEvent>, JournalError> {
        _ = self.ear.recv_timeout(if self.is_behind { Duration::ZERO } else { patience });
        let (now, events) = (self.start.elapsed(), self.quic.poll());
        self.follow_invitations();
        self.follow_clients(events);
        self.follow_tabs(WebServer::poll);
        self.is_behind = self.keeper.receive()?;
        let host = &mut self.keeper.host;
        host.receive(self.quic.protocol_mut());
        self.http.iter_mut().for_each(|http| http.serve(host));
        while let Some((ticket, outcome)) = host.poll_outcome() {
            if !self.http.as_mut().is_some_and(|http| http.settle(host.scene(), ticket, &outcome)) {
                self.events.push_back(ServiceEvent::Decided(ticket, outcome));
            }
        }
        self.keeper.send(now);
        let (server, scene) = (self.quic.protocol_mut(), self.keeper.host.scene());
        if let Some(shown) = self.projector.as_mut().and_then(|it| it.update(server, scene)) {
            self.keeper.report("play a guest's timeline", shown.err());
        }
        let events = self.tick(now);
        self.follow_clients(events);
        self.follow_tabs(WebServer::send);
        let saved = self.saver.as_mut().and_then(|saver| saver.update(self.keeper.host.scene()));
        self.report_save(saved);
        Ok(self.keeper.events.drain(..).chain(mem::take(&mut self.events)).collect())
    }

    /// Answers the edits that are under way and brings clients up to date, for up to `patience` each.
    /// Then it saves the layer, and leaves a checkpoint. Returns whether every QUIC client got all.
    ///
    /// # Errors
    /// If the layer or the checkpoint cannot be written. The journal has every accepted edit regardless.
    pub fn close(mut self, patience: Duration) -> Result<bool, ServiceError> {
        let start = Instant::now();
        while start.elapsed() < patience && !self.keeper.host.is_idle() {
            self.update(Duration::from_millis(1))?;
        }
        let Self { quic, keeper, saver, player, claim, .. } = self;
        let scene = keeper.host.scene();
        let is_complete =
            quic.close(player.as_ref().map_or(scene.world(), UsdFollower::world), patience);
        let saved = saver.map(|mut saver| saver.flush(scene)).transpose();
        keeper.close()?;
        drop(claim);
        Ok(saved.map(|_| is_complete)?)
    }

    fn tick(&mut self, now: Duration) -> Vec<ConnectionEvent> {
        let host = &mut self.keeper.host;
        let Some(player) = &mut self.player else {
            host.answer(self.quic.protocol_mut(), now, Scene::handle);
            return self.quic.update(host.scene().world());
        };
        let shown = player.follow(host.scene());
        host.answer(self.quic.protocol_mut(), now, |_, id| player.view().handle(id));
        self.keeper.report("play the edits", shown.err());
        self.quic.update(player.world())
    }

    fn follow_invitations(&mut self) {
        let (version, fault) = self.gate.version();
        if mem::replace(&mut self.gate_version, version) == version {
            return;
        }
        self.keeper.report("read the invitations", fault);
        for (&client, (token, user)) in &self.tokens {
            if self.gate.user(token).as_ref() != Some(user) {
                self.keeper.host.kick(self.quic.protocol_mut(), client, "the invitation has ended");
            }
        }
    }

    fn follow_clients(&mut self, events: Vec<ConnectionEvent>) {
        for event in events {
            match event {
                ConnectionEvent::Asked { client, address, credential, .. } => {
                    self.judge(client, address, credential);
                }
                ConnectionEvent::Left(client, reason) => self.part(client, reason),
                _ => {}
            }
        }
    }

    fn follow_tabs(&mut self, step: fn(&mut WebServer, &mut Server, Duration) -> Vec<WebEvent>) {
        let (Some(http), now) = (&mut self.http, self.quic.now()) else { return };
        for event in step(http.web_mut(), self.quic.protocol_mut(), now) {
            match event {
                WebEvent::Asked { client, address, credential, .. } => {
                    self.judge(client, address, credential);
                }
                WebEvent::Left(client, reason) => self.part(client, as_for_quic(reason)),
                _ => {}
            }
        }
    }

    fn judge(&mut self, client: ClientId, address: SocketAddr, credential: Credential) {
        let server = self.quic.protocol_mut();
        let Some(user) = self.gate.user(&credential) else {
            return server.kick(client, "no invitation has this URL's token");
        };
        if self.keeper.host.admit(server, client, user.clone()).is_ok() {
            self.events.push_back(ServiceEvent::Joined(client, user.clone(), address));
            self.tokens.insert(client, (credential, user));
        }
    }

    fn part(&mut self, client: ClientId, reason: DisconnectError) {
        if self.tokens.remove(&client).is_some() {
            self.keeper.host.dismiss(client);
            self.events.push_back(ServiceEvent::Left(client, reason));
        }
    }

    fn report_save(&mut self, saved: Option<Result<Synced, SyncError>>) {
        let Some(saved) = saved else { return };
        let notes = saved.iter().flat_map(|synced| synced.report.notes());
        self.events.extend(notes.map(|note| ServiceEvent::Warning(note.to_string())));
        self.keeper.report("save the layer", saved.err().as_ref().map(with_causes));
    }
}

fn as_for_quic(reason: WebError) -> DisconnectError {
    match reason {
        WebError::Closed => DisconnectError::Closed,
        WebError::TimedOut => DisconnectError::TimedOut,
        WebError::Protocol(error) => DisconnectError::Protocol(error),
        WebError::Transport(cause) => DisconnectError::Transport(cause),
        other => DisconnectError::Transport(other.to_string()),
    }
}

fn with_causes(error: &impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service")
            .field("quic", &self.quic)
            .field("host", &self.keeper.host)
            .finish_non_exhaustive()
    }
}
