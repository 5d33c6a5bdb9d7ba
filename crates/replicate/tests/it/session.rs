//! A server and a client on a wire that each test controls, and the components that they share.

use std::iter;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use hierarchy::glam::Vec3;
use hierarchy::{Geometry, Transform};
use renew_ecs::{Descriptor, Entity, Persist, World, persist};
use replicate::{
    Client, ClientEvent, ClientId, ClientOptions, ComponentTrustLevel, SceneReplicator, Server,
    ServerOptions, component_schema,
};

pub(crate) const MTU: usize = 1200;
pub(crate) const FRAME: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Health {
    pub(crate) current: f32,
    pub(crate) max: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Aim {
    pub(crate) target: Entity,
    pub(crate) range: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "test.Party")]
pub(crate) struct Party {
    pub(crate) motto: String,
    #[persist(local)]
    pub(crate) notes: Vec<Entity>,
    pub(crate) gold: u32,
    pub(crate) members: Vec<Entity>,
}

persist!(Health { current, max });
persist!(Aim { target, range });

/// Knows the built-ins, `Health`, `Aim` and `Party`.
pub(crate) fn replicator() -> SceneReplicator {
    let (mut replicator, trust) = (SceneReplicator::new(), ComponentTrustLevel::AppRegistered);
    let health = component_schema!(Health, "test.Health", 1, { current, max });
    let aim = component_schema!(Aim = Aim::zeroed(), "test.Aim", 1, { target, range });
    replicator.register_described(Descriptor::of::<Party>(), trust).unwrap();
    replicator.register_component::<Health>(health, trust).unwrap();
    replicator.register_component::<Aim>(aim, trust).unwrap();
    replicator
}

/// A geometry of `points` points, different for each `seed`.
pub(crate) fn geometry(seed: u32, points: usize) -> Geometry {
    let mut geometry = Geometry::default();
    geometry.points = vec![Vec3::splat(seed as f32); points];
    geometry
}

/// Everything that `poll` gives, in pieces of at most `size` bytes.
pub(crate) fn drain(size: usize, mut poll: impl FnMut(&mut [u8]) -> usize) -> Vec<Vec<u8>> {
    let mut buffer = vec![0; size];
    iter::from_fn(|| Some(poll(&mut buffer)).filter(|&n| n != 0).map(|n| buffer[..n].to_vec()))
        .collect()
}

/// A message of the stream, as `docs/protocol.md` lays it out.
pub(crate) fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes()[..], &[kind], body].concat()
}

pub(crate) struct Session {
    pub(crate) scene: World,
    pub(crate) server: Server,
    pub(crate) id: ClientId,
    pub(crate) mirror: World,
    pub(crate) client: Client,
    pub(crate) now: Duration,
}

impl Session {
    pub(crate) fn new() -> Self {
        Self::with_options(|_, _| {})
    }

    pub(crate) fn with_options(edit: impl FnOnce(&mut ServerOptions, &mut ClientOptions)) -> Self {
        let (mut server, mut client) = Default::default();
        edit(&mut server, &mut client);
        Self::of(Server::new(&replicator(), server), Client::new(replicator(), client))
    }

    pub(crate) fn between(server: &SceneReplicator, client: SceneReplicator) -> Self {
        Self::of(Server::new(server, Default::default()), Client::new(client, Default::default()))
    }

    fn of(mut server: Server, client: Client) -> Self {
        let (id, now) = (server.connect(Duration::ZERO).unwrap(), Duration::ZERO);
        Self { scene: World::new(), server, id, mirror: World::new(), client, now }
    }

    /// Spawns an entity at `(x, 0, 0)` in its parent's space.
    pub(crate) fn spawn(&mut self, x: f32, parent: Option<Entity>) -> Entity {
        let entity = self.scene.spawn();
        self.place(entity, x);
        assert!(parent.is_none() || hierarchy::set_parent_local(&mut self.scene, entity, parent));
        entity
    }

    pub(crate) fn place(&mut self, entity: Entity, x: f32) {
        self.scene.insert(entity, Transform::from_xyz(x, 0.0, 0.0)).unwrap();
    }

    #[track_caller]
    pub(crate) fn local(&self, entity: Entity) -> Entity {
        self.client.local_entity(entity).expect("the client has the entity")
    }

    /// Where the client has the entity, in its parent's space.
    #[track_caller]
    pub(crate) fn x(&self, entity: Entity) -> f32 {
        self.mirror.get::<Transform>(self.local(entity)).unwrap().translation.x
    }

    /// Delivers what the client has to say, and makes the next tick.
    pub(crate) fn tick(&mut self) {
        self.reply();
        self.now += FRAME;
        self.server.tick(&self.scene, self.now);
    }

    pub(crate) fn reply(&mut self) {
        for bytes in drain(MTU, |buffer| self.client.poll_stream(buffer)) {
            self.server.handle_stream(self.id, self.now, &bytes).unwrap();
        }
    }

    pub(crate) fn take_stream(&mut self) -> Vec<u8> {
        drain(16 << 10, |buffer| self.server.poll_stream(self.id, self.now, buffer)).concat()
    }

    pub(crate) fn take_datagrams(&mut self) -> Vec<Vec<u8>> {
        drain(MTU, |buffer| self.server.poll_datagram(self.id, self.now, buffer))
    }

    pub(crate) fn deliver(&mut self, stream: &[u8], datagrams: &[Vec<u8>]) {
        self.client.handle_stream(&mut self.mirror, stream).unwrap();
        for datagram in datagrams {
            self.client.handle_datagram(&mut self.mirror, datagram).unwrap();
        }
        self.client.end_batch(&mut self.mirror);
    }

    /// One tick on a perfect wire. Returns the bytes that the server sent.
    pub(crate) fn step(&mut self) -> usize {
        self.tick();
        let (stream, datagrams) = (self.take_stream(), self.take_datagrams());
        self.deliver(&stream, &datagrams);
        self.reply();
        stream.len() + datagrams.concat().len()
    }

    /// Ticks for `seconds`. Returns the bytes that the server sent.
    pub(crate) fn run(&mut self, seconds: usize) -> usize {
        (0..seconds * 50).map(|_| self.step()).sum()
    }

    /// Ticks until nothing is left to send. Returns the bytes that the server sent.
    #[track_caller]
    pub(crate) fn settle(&mut self) -> usize {
        let mut bytes = 0;
        for _ in 0..1000 {
            bytes += self.step();
            if self.server.is_settled(self.id) {
                return bytes;
            }
        }
        panic!("the server never settled");
    }

    pub(crate) fn reconnect(&mut self) {
        self.server.disconnect(self.id);
        self.id = self.server.connect(self.now).unwrap();
        self.client.reconnect();
    }

    pub(crate) fn events(&mut self) -> Vec<ClientEvent> {
        iter::from_fn(|| self.client.poll_event()).collect()
    }

    pub(crate) fn digests_agree(&self) -> bool {
        let replicator = self.client.replicator();
        replicator.digest(&self.scene) == replicator.digest(&self.mirror)
    }
}
