//! Our side: `replicate`'s two state machines, with default options but no byte budget.

use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use renew_ecs::{Entity, World};
use replicate::{
    Client, ClientId, ComponentTrustLevel, SceneReplicator, Server, ServerOptions, component_schema,
};

use crate::contender::{Contender, Cost, Fields, MTU, timed};

/// The stream is polled in pieces of this size, as by `replicate_quic`.
const PIECE: usize = 16 << 10;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Pose {
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
}

fn replicator() -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    let schema = component_schema!(Pose, "bench.Pose", 1, { translation, rotation, scale });
    replicator
        .register_component::<Pose>(schema, ComponentTrustLevel::AppRegistered)
        .expect("the schema is valid");
    replicator
}

pub struct Renew {
    server: Server,
    client: Client,
    id: ClientId,
    scene: World,
    mirror: World,
    entities: Vec<Entity>,
    now: Duration,
    stream: Wire,
    datagrams: Wire,
    replies: Wire,
}

impl Renew {
    pub fn new() -> Self {
        let mut options = ServerOptions::default();
        options.bytes_per_second = u64::MAX;
        let mut server = Server::new(&replicator(), options);
        let mut pair = Self {
            id: server.connect(Duration::ZERO).expect("the server is empty"),
            server,
            client: Client::new(replicator(), Default::default()),
            scene: World::new(),
            mirror: World::new(),
            entities: Vec::new(),
            now: Duration::ZERO,
            stream: Wire::default(),
            datagrams: Wire::default(),
            replies: Wire::default(),
        };
        pair.tick(&mut Cost::default());
        pair
    }

    /// One round trip. Returns whether anything was sent.
    fn exchange(&mut self, cost: &mut Cost) -> bool {
        let Self { server, client, mirror, stream, datagrams, replies, .. } = self;
        let (id, now) = (self.id, self.now);
        let bytes = timed(&mut cost.server, || {
            stream.fill(PIECE, |buffer| server.poll_stream(id, now, buffer))
                + datagrams.fill(MTU, |buffer| server.poll_datagram(id, now, buffer))
        });
        cost.bytes += bytes;
        let replied = timed(&mut cost.client, || {
            for piece in stream.messages() {
                client.handle_stream(mirror, piece).expect("the stream is valid");
            }
            for datagram in datagrams.messages() {
                client.handle_datagram(mirror, datagram).expect("the datagram is valid");
            }
            client.end_batch(mirror);
            replies.fill(PIECE, |buffer| client.poll_stream(buffer))
        });
        timed(&mut cost.server, || {
            for piece in replies.messages() {
                server.handle_stream(id, now, piece).expect("the reply is valid");
            }
        });
        bytes + replied > 0
    }
}

impl Contender for Renew {
    fn spawn(&mut self, scene: &[Fields]) {
        for &fields in scene {
            let entity = self.scene.spawn();
            self.scene.insert(entity, bytemuck::cast::<_, Pose>(fields)).expect("it is alive");
            self.entities.push(entity);
        }
    }

    fn write(&mut self, changes: &[(usize, Fields)]) {
        for &(index, fields) in changes {
            let pose = self.scene.get_mut::<Pose>(self.entities[index]).expect("it was spawned");
            *pose = bytemuck::cast(fields);
        }
    }

    fn tick(&mut self, cost: &mut Cost) {
        self.now += Duration::from_secs(1) / crate::TICKS;
        timed(&mut cost.server, || self.server.tick(&self.scene, self.now));
        while self.exchange(cost) {}
    }

    fn mirrored(&self, index: usize) -> Option<Fields> {
        let entity = self.client.local_entity(self.entities[index])?;
        self.mirror.get::<Pose>(entity).map(|&pose| bytemuck::cast(pose))
    }
}

/// Messages in flight, in one reused buffer.
#[derive(Default)]
struct Wire {
    bytes: Vec<u8>,
    messages: Vec<Range<usize>>,
}

impl Wire {
    /// Replaces the messages with those that `source` writes, and returns their total length.
    fn fill(&mut self, size: usize, mut source: impl FnMut(&mut [u8]) -> usize) -> usize {
        self.messages.clear();
        let mut end = 0;
        loop {
            if self.bytes.len() < end + size {
                self.bytes.resize(end + size, 0);
            }
            match source(&mut self.bytes[end..end + size]) {
                0 => return end,
                length => {
                    self.messages.push(end..end + length);
                    end += length;
                }
            }
        }
    }

    fn messages(&self) -> impl Iterator<Item = &[u8]> {
        self.messages.iter().map(|range| &self.bytes[range.clone()])
    }
}
