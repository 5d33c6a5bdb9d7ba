//! No bytes from a peer may panic, hang or exhaust a client or a server. A message that is refused
//! changes nothing, and one that is accepted leaves no loop.
//!
//! The input is a script for a synced pair: steps of one byte of action, one of length, and data.

#![no_main]

use std::iter;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use replicate::hierarchy::{self, Geometry, Name, Transform};
use replicate::renew_ecs::{Entity, World};
use replicate::renew_scene::Parent;
use replicate::{
    Client, ClientId, ClientOptions, ComponentHash, ComponentSchema, Property, PropertyType,
    ProtocolError, SceneReplicator, Server,
};

const MAX_STEPS: usize = 24;

/// The built-ins, and a component that takes the checked path and holds a reference.
fn replicator() -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    let schema = ComponentSchema::new("Aim", 1, &[0; 16])
        .with(Property::new("target", PropertyType::Entity, 0, 8))
        .with(Property::new("range", PropertyType::F32, 8, 4).with_range(0.0..=9.0))
        .with(Property::new("tag", PropertyType::Text, 12, 4));
    replicator.register_external(schema).unwrap();
    replicator
}

struct Pair {
    scene: World,
    server: Server,
    id: ClientId,
    mirror: World,
    client: Client,
    now: Duration,
}

impl Pair {
    fn new() -> Self {
        let (mut replicator, mut scene) = (replicator(), World::new());
        let [root, child, other] = [(); 3].map(|()| scene.spawn());
        let mesh = hierarchy::add_geometry(&mut scene, Geometry::default());
        scene.insert(root, Transform::IDENTITY).unwrap();
        scene.insert(child, Parent(root)).unwrap();
        scene.insert(child, Name::new("child")).unwrap();
        scene.insert(child, mesh).unwrap();
        let aim = [child.to_bits().to_le_bytes(), [0; 8]].concat();
        replicator.apply_component(&mut scene, other, ComponentHash::of("Aim"), &aim).unwrap();

        let mut server = Server::new(&replicator, Default::default());
        let mut options = ClientOptions::default();
        options.max_entities = 1 << 12;
        let (client, now) = (Client::new(replicator, options), Duration::ZERO);
        let id = server.connect(now).unwrap();
        let mut pair = Self { scene, server, id, mirror: World::new(), client, now };
        pair.exchange(&[], &[]);
        assert!(pair.client.is_synced());
        pair
    }

    /// One honest tick, but for the damage to each side's stream.
    fn exchange(&mut self, up: &[u8], down: &[u8]) {
        self.now += Duration::from_millis(400);
        let root = self.scene.entities().at(0).unwrap();
        self.scene.get_mut::<Transform>(root).unwrap().translation.x += 1.0;
        self.server.tick(&self.scene, self.now);

        let mut buffer = [0; 4096];
        let length = self.client.poll_stream(&mut buffer);
        let _ = self.server.handle_stream(self.id, self.now, damaged(&mut buffer[..length], up));
        while let length @ 1.. = self.server.poll_stream(self.id, self.now, &mut buffer) {
            let _ =
                self.client.handle_stream(&mut self.mirror, damaged(&mut buffer[..length], down));
        }
        while let length @ 1.. = self.server.poll_datagram(self.id, self.now, &mut buffer) {
            let _ = self.client.handle_datagram(&mut self.mirror, &buffer[..length]);
        }
    }

    fn reconnect(&mut self) {
        self.server.disconnect(self.id);
        self.id = self.server.connect(self.now).unwrap();
        self.client.reconnect();
    }

    fn all_or_nothing(
        &mut self,
        deliver: impl FnOnce(&mut Client, &mut World) -> Result<(), ProtocolError>,
    ) {
        let before = self.contents();
        if deliver(&mut self.client, &mut self.mirror).is_err() {
            assert_eq!(self.contents(), before);
        }
    }

    fn contents(&self) -> Vec<(Entity, Option<Parent>, Vec<u8>)> {
        let (world, registry) = (&self.mirror, self.client.replicator().registry());
        let hashes: Vec<_> = registry.iter().map(ComponentSchema::hash).collect();
        let bytes = |e| hashes.iter().filter_map(move |&h| registry.component_bytes(world, e, h));
        let describe = |e| (e, world.get(e).copied(), bytes(e).collect::<Vec<_>>().concat());
        world.entities().iter().map(describe).collect()
    }

    fn assert_forest(&self) {
        let world = &self.mirror;
        for entity in world.entities().iter() {
            let chain = iter::successors(Some(entity), |&e| world.get::<Parent>(e).map(|p| p.0));
            let depth =
                chain.take(1 + world.entities().len()).inspect(|&e| assert!(world.is_alive(e)));
            assert!(depth.count() <= world.entities().len());
        }
    }
}

/// Each three bytes of `damage` are a position and the byte to put there.
fn damaged<'a>(bytes: &'a mut [u8], damage: &[u8]) -> &'a [u8] {
    for &[low, high, byte] in damage.as_chunks().0 {
        if let Some(at) = usize::from(u16::from_le_bytes([low, high])).checked_rem(bytes.len()) {
            bytes[at] = byte;
        }
    }
    bytes
}

fuzz_target!(|script: &[u8]| {
    let (mut script, mut pair) = (script, Pair::new());
    for _ in 0..MAX_STEPS {
        let [action, length, rest @ ..] = script else { break };
        let (data, rest) = rest.split_at(rest.len().min(usize::from(*length)));
        script = rest;
        // The top bit chooses the kinds that belong to features.
        let kind = (action / 8 % 8) | (action & 0x80);
        let message = [&(data.len() as u32).to_le_bytes()[..], &[kind], data].concat();
        match action % 8 {
            0 | 1 => pair.all_or_nothing(|client, world| client.handle_stream(world, &message)),
            2 => pair.all_or_nothing(|client, world| client.handle_datagram(world, data)),
            3 => _ = pair.server.handle_stream(pair.id, pair.now, &message),
            4 => pair.exchange(data, &[]),
            5 => pair.exchange(&[], data),
            6 => _ = pair.client.handle_stream(&mut pair.mirror, data),
            _ => pair.reconnect(),
        }
        pair.assert_forest();
    }
});
