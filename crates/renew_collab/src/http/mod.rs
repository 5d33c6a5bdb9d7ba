//! The scene over HTTP, for whatever has no client of ours.

mod failure;
mod listener;
mod prims;
mod routes;
mod site;
mod socket;

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::{fmt, io};

use axum::http::StatusCode;
use renew_ecs::{Descriptor, Entity, World};
use replicate::Credential;
use replicate_web::{WebOptions, WebServer};
use serde_json::{Map, Value as Json};
use tokio::runtime::{self, Runtime};
use tokio::sync::oneshot;

use self::failure::Failure;
pub use self::site::Site;
use crate::bell::Bell;
use crate::gate::Gate;
use crate::{Components, Host, Refusal, Scene, ServiceError, Ticket, User, find_prim};

type Reply<T> = oneshot::Sender<Result<T, Failure>>;

/// What the routes need of the thread that has the scene.
enum Ask {
    Copy(Reply<World>),
    Read(String, Reply<Json>),
    Write { user: User, path: String, fields: Map<String, Json>, reply: Reply<Json> },
}

/// Serves a world at `/prims`, to be read, beside a [`Site`] and WebSockets at `/socket`. A
/// [`Service`](crate::Service) has its own, which also edits.
pub struct Http {
    address: SocketAddr,
    shared: Vec<Descriptor>,
    asks: Receiver<Ask>,
    writing: BTreeMap<Ticket, (Entity, Reply<Json>)>,
    web: WebServer,
    runtime: Option<Runtime>,
}

impl Http {
    /// Opens a socket, and starts one thread. Whoever shows `token`, in hexadecimal, may read.
    ///
    /// # Errors
    /// If the address is in use, or is not this machine's.
    pub fn listen(
        address: SocketAddr,
        token: Credential,
        components: &Components,
        site: Site,
    ) -> Result<Self, ServiceError> {
        let gate = Arc::new(Gate::new(token.clone(), None));
        Self::start(address, (gate, Some(token)), components, site, Bell::new().0)
    }

    /// Without a `token`, those who come by WebSocket are judged by the server.
    pub(crate) fn start(
        address: SocketAddr,
        (gate, token): (Arc<Gate>, Option<Credential>),
        components: &Components,
        site: Site,
        bell: Bell,
    ) -> Result<Self, ServiceError> {
        let mut options = WebOptions::default();
        (options.token, options.origins) = (token, site.origins.clone());
        options.components = components.added().to_vec();
        let (web, (sender, asks)) = (WebServer::new(options), channel());
        let start = || -> io::Result<_> {
            let socket = TcpListener::bind(address)?;
            socket.set_nonblocking(true)?;
            let runtime =
                runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
            let (_entered, bound) = (runtime.enter(), socket.local_addr()?);
            let router = routes::router(gate, sender, bell, web.door(), site);
            runtime.spawn(listener::serve(socket.try_into()?, router));
            Ok((bound, Some(runtime)))
        };
        let (address, runtime) =
            start().map_err(|cause| ServiceError::Listen { address, cause })?;
        let shared = components.descriptors().into_iter().filter(|it| !it.is_assets()).collect();
        Ok(Self { address, shared, asks, writing: BTreeMap::new(), web, runtime })
    }

    /// Returns the address that the socket is bound to.
    pub fn local_address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the clients that came by WebSocket, to be polled and sent to each frame.
    pub fn web_mut(&mut self) -> &mut WebServer {
        &mut self.web
    }

    /// Answers the requests that have come. Call it once a frame. All of the world's types must be
    /// registered.
    pub fn update(&mut self, world: &World) {
        for ask in self.asks.try_iter() {
            self.read(world, ask, |path| find_prim(world, path));
        }
    }

    pub(crate) fn serve(&mut self, host: &mut Host) {
        while let Ok(ask) = self.asks.try_recv() {
            let scene = host.scene();
            let Ask::Write { user, path, fields, reply } = ask else {
                self.read(scene.world(), ask, |path| scene.entity(path));
                continue;
            };
            let patch = found(scene.entity(&path), &path).and_then(|entity| {
                let id = scene.world().get(entity).copied();
                scene.check_rights(&user.rights, id).map_err(|refusal| Failure::from(&refusal))?;
                Ok((entity, prims::patch_of(scene, entity, &self.shared, &fields)?))
            });
            match patch {
                Err(failure) => _ = reply.send(Err(failure)),
                Ok((entity, patch)) if patch.is_empty() => {
                    _ = reply.send(Ok(prims::components_of(scene.world(), entity, &self.shared)));
                }
                Ok((entity, patch)) => {
                    let ticket = host.submit(&user, &format!("PATCH {path}"), &patch);
                    self.writing.insert(ticket, (entity, reply));
                }
            }
        }
    }

    /// Answers an edit, and returns whether it came from here.
    pub(crate) fn settle(
        &mut self,
        scene: &Scene,
        ticket: Ticket,
        outcome: &Result<(), Refusal>,
    ) -> bool {
        let Some((entity, reply)) = self.writing.remove(&ticket) else { return false };
        let components = |()| prims::components_of(scene.world(), entity, &self.shared);
        _ = reply.send(outcome.as_ref().copied().map(components).map_err(Failure::from));
        true
    }

    fn read(&self, world: &World, ask: Ask, find: impl Fn(&str) -> Option<Entity>) {
        match ask {
            Ask::Copy(reply) => {
                let failed = |error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error);
                _ = reply.send(world.try_clone().map_err(failed));
            }
            Ask::Read(path, reply) => {
                let components = |entity| prims::components_of(world, entity, &self.shared);
                _ = reply.send(found(find(&path), &path).map(components));
            }
            // Without a host nobody has the right, so none comes this far.
            Ask::Write { .. } => {}
        }
    }
}

fn found(entity: Option<Entity>, path: &str) -> Result<Entity, Failure> {
    entity.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, format!("no prim at {path}")))
}

impl Drop for Http {
    fn drop(&mut self) {
        // Without a limit it would wait for every list to be taken.
        self.runtime
            .take()
            .into_iter()
            .for_each(|it| it.shutdown_timeout(routes::CLIENT_PATIENCE / 100));
    }
}

impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").field("address", &self.address).finish_non_exhaustive()
    }
}
