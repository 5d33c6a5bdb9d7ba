//! No bytes from a peer may panic, hang or exhaust a client or a server. A message that is refused
//! changes nothing, and one that is accepted leaves no loop. Whatever the application is handed from a
//! client has passed the checks, and a stranger is sent nothing.
//!
//! The input is a script for a synced pair: steps of a byte each of action, kind and length, and data.

#![no_main]

use std::iter;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use renew_fuzz::damaged;
use replicate::hierarchy::{self, Geometry, Name, Transform};
use replicate::renew_ecs::{self, Entity, Persist, World};
use replicate::renew_scene::Parent;
use replicate::{
    Client, ClientId, ClientOptions, ComponentHash, ComponentSchema, Credential, Delivery,
    InterpolationBuffer, Owner, Prediction, Property, PropertyType, ProtocolError, Recipients,
    SceneReplicator, Server, ServerEvent, ServerOptions,
};

const MAX_STEPS: usize = 24;

#[derive(Clone, Persist)]
#[persist(name = "Order")]
enum Order {
    Say(String),
    Move(Vec<Entity>, Option<Transform>),
}

#[derive(Clone, Persist)]
#[persist(name = "Push")]
struct Push(#[persist(range = -1.0..=1.0)] f32);

/// The built-ins, a component that takes the checked path and holds a reference, one that is
/// described, a quantised field, and messages.
fn replicator() -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    let schema = ComponentSchema::new("Aim", 1, &[0; 16])
        .with(Property::new("target", PropertyType::Entity, 0, 8))
        .with(Property::new("range", PropertyType::F32, 8, 4).with_range(0.0..=9.0))
        .with(Property::new("tag", PropertyType::Text, 12, 4));
    replicator.register_external(schema).unwrap();
    let described = renew_ecs::Descriptor::of::<Order>();
    replicator.register_described(described, replicate::ComponentTrustLevel::External).unwrap();
    replicator.quantise(ComponentHash::of("renew.Transform"), "translation", 0.01).unwrap();
    replicator.register_message::<Order>().unwrap();
    replicator.register_input::<Push>().unwrap();
    replicator
}

/// Which bytes of an honest tick are damaged.
#[derive(Clone, Copy, PartialEq)]
enum Damage {
    None,
    StreamUp,
    StreamDown,
    DatagramsUp,
    DatagramsDown,
}

struct Pair {
    scene: World,
    server: Server,
    id: ClientId,
    is_admitted: bool,
    mirror: World,
    client: Client,
    poses: InterpolationBuffer<Transform>,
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
        let image = replicate::renew_visual::Image(vec![0; 6000]);
        let mut texture = replicate::renew_visual::Texture::default();
        texture.image = Some(replicate::renew_visual::add_asset(&mut scene, image));
        scene.insert(other, texture).unwrap();
        scene.insert(other, Order::Move(vec![child], None)).unwrap();
        let aim = [child.to_bits().to_le_bytes(), [0; 8]].concat();
        replicator.apply_component(&mut scene, other, ComponentHash::of("Aim"), &aim).unwrap();

        let mut options = ServerOptions::default();
        options.judges_credentials = true;
        let mut server = Server::new(&replicator, options);
        let mut options = ClientOptions::default();
        (options.max_entities, options.credential) = (1 << 12, Some(Credential::new("key")));
        let (mut client, mut mirror) = (Client::new(replicator, options), World::new());
        let push = |world: &mut World, entity, push: &Push| {
            world.get_mut::<Transform>(entity).unwrap().translation.y += push.0;
        };
        client
            .set_prediction(&mut mirror, Some(Prediction::new(push).with::<Transform>()))
            .unwrap();
        let (poses, now) = (InterpolationBuffer::new(), Duration::ZERO);
        let id = server.connect(now).unwrap();
        let mut pair = Self { scene, server, id, is_admitted: false, mirror, client, poses, now };
        (0..2).for_each(|_| pair.exchange(Damage::None, &[]));
        assert!(pair.client.is_synced());
        pair
    }

    /// One honest tick, but for the `damage` to one channel.
    fn exchange(&mut self, channel: Damage, damage: &[u8]) {
        self.now += Duration::from_millis(400);
        self.play();
        self.server.tick(&self.scene, self.now);

        let (id, now, mut buffer) = (self.id, self.now, [0; 4096]);
        let on = |it| if it == channel { damage } else { &[] };
        let length = self.client.poll_stream(&mut buffer);
        let _ = self.server.handle_stream(
            id,
            now,
            damaged(&mut buffer[..length], on(Damage::StreamUp)),
        );
        while let length @ 1.. = self.client.poll_datagram(now, &mut buffer) {
            let _ = self.server.handle_datagram(
                id,
                now,
                damaged(&mut buffer[..length], on(Damage::DatagramsUp)),
            );
        }
        self.judge();
        while let length @ 1.. = self.server.poll_stream(id, now, &mut buffer) {
            assert!(self.is_admitted || buffer[4] == 1, "a stranger is only told to go");
            let bytes = damaged(&mut buffer[..length], on(Damage::StreamDown));
            let _ = self.client.handle_stream(&mut self.mirror, bytes);
        }
        while let length @ 1.. = self.server.poll_datagram(id, now, &mut buffer) {
            assert!(self.is_admitted);
            let bytes = damaged(&mut buffer[..length], on(Damage::DatagramsDown));
            let _ = self.client.handle_datagram(&mut self.mirror, bytes);
        }
        self.client.end_batch(&mut self.mirror);
    }

    fn judge(&mut self) {
        while let Some(event) = self.server.poll_event() {
            let ServerEvent::Asked { client, credential, .. } = event else { continue };
            self.is_admitted = credential.as_bytes() == b"key";
            match self.is_admitted {
                true => _ = self.server.admit(client),
                false => self.server.kick(client, "no"),
            }
        }
    }

    /// What the applications do in a tick.
    fn play(&mut self) {
        let root = self.scene.entities().at(0).unwrap();
        self.scene.get_mut::<Transform>(root).unwrap().translation.x += 1.0;
        self.scene.insert(root, Order::Say(format!("{:?}", self.now))).unwrap();
        self.scene.insert(root, Owner(self.id)).unwrap();
        for input in self.server.next_inputs::<Push>() {
            assert!(input.message.0.abs() <= 1.0);
        }
        for order in self.server.receive::<Order>() {
            if let Order::Move(entities, to) = &order.message {
                assert!(entities.iter().all(|&it| it == Entity::NULL || self.scene.is_alive(it)));
                assert!(to.is_none_or(|to| to.is_finite()));
            }
            self.server.send(Recipients::All, &order.message, Delivery::Reliable).unwrap();
        }
        let order = Order::Move(vec![root], None);
        self.server.send(Recipients::All, &order, Delivery::Unreliable).unwrap();

        self.client.receive::<Order>();
        self.client.inputs_due();
        let tick = self.client.clock().map_or(0.0, |clock| clock.arriving_tick);
        self.poses.update(&self.client, &self.mirror, tick);
        self.poses.draw(&mut self.mirror, |_| {});
        let order = Order::Move(
            self.client.local_entity(root).into_iter().collect(),
            Some(Transform::IDENTITY),
        );
        let _ = self.client.send(&order, Delivery::Reliable);
        let _ = self.client.send(&Order::Say("é".into()), Delivery::Unreliable);
        let _ = self.client.send_input(&mut self.mirror, &Push(0.5));
    }

    fn reconnect(&mut self) {
        self.server.disconnect(self.id);
        (self.id, self.is_admitted) = (self.server.connect(self.now).unwrap(), false);
        self.client.reconnect();
    }

    fn all_or_nothing(
        &mut self,
        deliver: impl FnOnce(&mut Client, &mut World) -> Result<(), ProtocolError>,
    ) {
        // A batch starts by putting the predicted values aside.
        _ = self.client.handle_stream(&mut self.mirror, &[]);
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

fuzz_target!(|script: &[u8]| {
    let (mut script, mut pair) = (script, Pair::new());
    for _ in 0..MAX_STEPS {
        let [action, kind, length, rest @ ..] = script else { break };
        let (data, rest) = rest.split_at(rest.len().min(usize::from(*length)));
        script = rest;
        let framed = |kind| [&(data.len() as u32).to_le_bytes()[..], &[kind], data].concat();
        // The kinds of the first release, and those from 128 that belong to features.
        let message = framed(if kind & 0x80 == 0 { kind % 8 } else { kind & 0x9f });
        let envelope = [&(data.len() as u32 + 5).to_le_bytes()[..], &[145], &framed(146)].concat();
        let item = [&[0x80, 0, kind % 5, data.len().min(127) as u8], data].concat();
        match action % 14 {
            // A part may hold several messages, of which the first are sound.
            0 if message[4] == 136 => _ = pair.client.handle_stream(&mut pair.mirror, &message),
            0 => pair.all_or_nothing(|client, world| client.handle_stream(world, &message)),
            1 => pair.all_or_nothing(|client, world| client.handle_stream(world, &envelope)),
            2 => pair.all_or_nothing(|client, world| client.handle_datagram(world, data)),
            3 => pair.all_or_nothing(|client, world| client.handle_datagram(world, &item)),
            4 => _ = pair.server.handle_stream(pair.id, pair.now, &message),
            5 => _ = pair.server.handle_stream(pair.id, pair.now, &envelope),
            6 => _ = pair.server.handle_datagram(pair.id, pair.now, &item),
            7 => pair.exchange(Damage::StreamUp, data),
            8 => pair.exchange(Damage::StreamDown, data),
            9 => pair.exchange(Damage::DatagramsUp, data),
            10 => pair.exchange(Damage::DatagramsDown, data),
            11 => _ = pair.client.handle_stream(&mut pair.mirror, data),
            12 => _ = pair.server.handle_datagram(pair.id, pair.now, data),
            _ => pair.reconnect(),
        }
        pair.assert_forest();
    }
});
