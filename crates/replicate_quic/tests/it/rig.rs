//! A server and its clients, stepped together.

use std::thread;
use std::time::{Duration, Instant};

use hierarchy::glam::Vec3;
use hierarchy::{Geometry, Transform, add_geometry, set_parent_local, spawn_named};
use renew_ecs::{Entity, World};
use replicate::{Client, SceneReplicator, Server};
use replicate_quic::{
    ConnectOptions, ConnectionEvent, DisconnectError, JoinUrl, ListenOptions, QuicClient,
    QuicServer,
};

use crate::relay::{Relay, Shape};

/// Far longer than anything here takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Peer {
    pub(crate) client: QuicClient,
    pub(crate) world: World,
    pub(crate) ended: Option<DisconnectError>,
}

impl Peer {
    pub(crate) fn new(url: &JoinUrl) -> Self {
        Self::with(url, SceneReplicator::new(), ConnectOptions::default())
    }

    pub(crate) fn with(url: &JoinUrl, schemas: SceneReplicator, options: ConnectOptions) -> Self {
        let protocol = Client::new(schemas, Default::default());
        let client = QuicClient::connect(protocol, url, options).unwrap();
        Self { client, world: World::new(), ended: None }
    }

    pub(crate) fn update(&mut self) {
        self.ended = self.client.update(&mut self.world).err();
    }
}

pub(crate) struct Rig {
    pub(crate) server: QuicServer,
    pub(crate) world: World,
    pub(crate) nodes: Vec<Entity>,
    pub(crate) peers: Vec<Peer>,
    pub(crate) events: Vec<ConnectionEvent>,
}

impl Rig {
    pub(crate) fn new(nodes: usize) -> Self {
        Self::with(nodes, Server::new(&SceneReplicator::new(), Default::default()))
    }

    /// Serves a tree in which each node has four children.
    pub(crate) fn with(count: usize, protocol: Server) -> Self {
        Self::listening(count, protocol, ListenOptions::default())
    }

    pub(crate) fn listening(count: usize, protocol: Server, options: ListenOptions) -> Self {
        let mut world = World::new();
        let nodes: Vec<_> = (0..count).map(|i| spawn_named(&mut world, &format!("n{i}"))).collect();
        for i in 1..count {
            assert!(set_parent_local(&mut world, nodes[i], Some(nodes[(i - 1) / 4])));
        }
        let server = QuicServer::listen(protocol, options).unwrap();
        Self { server, world, nodes, peers: Vec::new(), events: Vec::new() }
    }

    pub(crate) fn join(&mut self) {
        self.peers.push(Peer::new(self.server.url()));
    }

    /// Adds a peer whose packets pass a relay.
    pub(crate) fn dial_through(&mut self, shape: Shape, options: ConnectOptions) -> Relay {
        let relay = Relay::new(self.server.local_address());
        relay.shape(shape);
        let url = self.url_with(self.server.url().address(), &relay.address.to_string());
        self.peers.push(Peer::with(&url, SceneReplicator::new(), options));
        relay
    }

    /// Adds a node with a mesh of about so many bytes.
    pub(crate) fn add_mesh(&mut self, bytes: usize) -> Entity {
        let points = (0..bytes / size_of::<Vec3>()).map(|i| Vec3::splat(i as f32)).collect();
        let mesh = add_geometry(&mut self.world, Geometry::new(points, Vec::new(), Vec::new()));
        let node = spawn_named(&mut self.world, "mesh");
        self.world.insert(node, mesh).unwrap();
        node
    }

    /// Returns the server's URL with one part replaced.
    pub(crate) fn url_with(&self, from: &str, to: &str) -> JoinUrl {
        self.server.url().to_string().replace(from, to).parse().unwrap()
    }

    pub(crate) fn move_everything(&mut self) {
        for &node in &self.nodes {
            self.world.get_mut::<Transform>(node).unwrap().translation.x += 1.0;
        }
    }

    pub(crate) fn step(&mut self) {
        self.events.extend(self.server.update(&self.world));
        self.peers.iter_mut().for_each(Peer::update);
    }

    #[track_caller]
    pub(crate) fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        wait_for(|| {
            self.step();
            done(self)
        });
    }

    /// Runs until every peer has the server's scene.
    #[track_caller]
    pub(crate) fn converge(&mut self) {
        let replicator = SceneReplicator::new();
        let digest = replicator.digest(&self.world);
        self.run_until(|rig| {
            rig.peers.iter().all(|peer| {
                assert!(peer.ended.is_none(), "{:?}", peer.ended);
                peer.client.protocol().is_synced() && replicator.digest(&peer.world) == digest
            })
        });
    }

    /// Runs until the last peer's connection ends, and returns that peer and the reason.
    #[track_caller]
    pub(crate) fn last_peers_end(&mut self) -> (World, DisconnectError) {
        self.run_until(|rig| rig.peers.last().unwrap().ended.is_some());
        let peer = self.peers.pop().unwrap();
        (peer.world, peer.ended.unwrap())
    }

    pub(crate) fn departure(&self) -> Option<&DisconnectError> {
        self.events.iter().find_map(|event| match event {
            ConnectionEvent::Left(_, reason) => Some(reason),
            _ => None,
        })
    }
}

#[track_caller]
pub(crate) fn wait_for(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "it did not happen in time");
        thread::sleep(Duration::from_millis(5));
    }
}
