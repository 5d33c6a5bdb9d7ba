//! Random edits, three clients and a bad network, in virtual time.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use hierarchy::{
    GeometryTable, IgnoreParentTransform, Keep, Name, Transform, Transient, Visibility,
};
use renew_ecs::{Assets, Entity, World, WorldSnapshot, persist};
use renew_scene::{Parent, SiblingOrder};
use renew_visual::{Holes, Indices};
use replicate::{
    Audience, Client, ClientEvent, ClientId, ComponentHash, ComponentSchema, ComponentTrustLevel,
    ExternalComponents, Owner, Property, PropertyType, SceneReplicator, Server, ServerOptions,
    component_schema,
};

use crate::oracle::{self, Ancestors, Choice};
use crate::session::{self, Aim, FRAME, Health, MTU, Party, drain, geometry};

const LOSS: f32 = 0.3;
const DUPLICATION: f32 = 0.1;
const EDITED_TICKS: u32 = 150;
const SECRET: ComponentHash = ComponentHash::of("test.Aim");
const SCORE: ComponentHash = ComponentHash::of("test.Score");

/// The entity's parent as a plain value, which shows when a value and the structure part company.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Witness {
    parent: u64,
}

persist!(Witness { parent });

fn replicator() -> SceneReplicator {
    let mut replicator = session::replicator();
    let witness = component_schema!(Witness, "test.Witness", 1, { parent });
    replicator.register_component::<Witness>(witness, ComponentTrustLevel::Builtin).unwrap();
    let points = Property::new("points", PropertyType::U8, 0, 1);
    replicator.register_external(ComponentSchema::new("test.Score", 1, &[0]).with(points)).unwrap();
    replicator.quantise(ComponentHash::of("renew.Transform"), "scale", 1.0).unwrap();
    replicator.make_private(SECRET).unwrap();
    replicator
}

/// The server's world, and whoever edits it.
struct Scene {
    world: World,
    replicator: SceneReplicator,
    snapshot: Option<WorldSnapshot>,
    /// Every handle ever made, so that edits also meet dead ones.
    handles: Vec<Entity>,
    ancestors: Ancestors,
    clients: [ClientId; 3],
}

impl Scene {
    fn new() -> Self {
        let mut world = World::new();
        renew_visual::register_components(&mut world).unwrap();
        world.register::<Party>("Party").unwrap();
        world.register::<Owner>("Owner").unwrap();
        world.register_local::<Audience>().unwrap();
        world.register::<Aim>("Aim").unwrap();
        world.register::<ExternalComponents>("External").unwrap();
        world.register::<Health>("Health").unwrap();
        world.register::<Witness>("Witness").unwrap();
        world.insert_resource(GeometryTable::new());
        let handles = (0..20).map(|_| world.spawn()).collect();
        Self {
            world,
            replicator: replicator(),
            snapshot: None,
            handles,
            ancestors: Ancestors::default(),
            clients: Default::default(),
        }
    }

    fn pick(&self, rng: &mut Rng) -> Entity {
        let living = self.world.entities().at(rng.u32(..self.world.entities().slot_count()));
        living.unwrap_or(self.handles[rng.usize(..self.handles.len())])
    }

    fn edit(&mut self, rng: &mut Rng) {
        let (entity, other, number) = (self.pick(rng), self.pick(rng), rng.u8(..));
        let (world, x) = (&mut self.world, f32::from(number));
        fn toggle<T: Send + Sync + 'static>(world: &mut World, entity: Entity, value: Option<T>) {
            match value {
                Some(value) => _ = world.insert(entity, value),
                None => _ = world.remove::<T>(entity),
            }
        }
        let often = number % 4 != 0;
        match rng.u32(..115) {
            0..14 => {
                let child = world.spawn();
                self.handles.push(child);
                toggle(world, child, often.then_some(Transform::IDENTITY));
                hierarchy::set_parent_local(world, child, rng.bool().then_some(other));
            }
            14..18 => _ = world.despawn(entity),
            18..20 => _ = hierarchy::despawn_recursive(world, entity),
            20..27 => _ = hierarchy::reparent(world, entity, often.then_some(other), Keep::World),
            27..31 => toggle(world, entity, often.then_some(Parent(other))),
            31..34 => _ = hierarchy::set_sibling_index(world, entity, usize::from(number % 3)),
            34..37 => {
                toggle(world, entity, often.then_some(SiblingOrder(rng.u32(..3).wrapping_neg())));
            }
            37..39 => toggle(world, entity, (!often).then_some(Transient)),
            39..43 => toggle(world, entity, often.then(|| Name::new(&"é".repeat(number.into())))),
            43..45 => toggle(world, entity, rng.bool().then_some(IgnoreParentTransform)),
            45..48 => toggle(world, entity, often.then_some(Visibility::new(rng.bool()))),
            48..54 => toggle(world, entity, often.then_some(Aim { target: other, range: 1 })),
            54..58 => toggle(world, entity, often.then_some(Health { current: x, max: f32::NAN })),
            58..61 => {
                let mesh = hierarchy::add_geometry(world, geometry(rng.u32(..6), 20));
                toggle(world, entity, often.then_some(mesh));
            }
            61..64 => _ = self.replicator.apply_component(world, entity, SCORE, &[number]),
            64 => _ = self.replicator.remove_component(world, entity, SCORE),
            65 if !often => world.save(self.snapshot.get_or_insert_default()).unwrap(),
            66 if !often => self.snapshot.iter().for_each(|saved| world.restore(saved).unwrap()),
            67 if !often => *world = world.try_clone().unwrap(),
            68 => {
                let used: Vec<_> =
                    world.query::<&hierarchy::Mesh>().map(|(_, mesh)| *mesh).collect();
                world.resource_mut::<GeometryTable>().unwrap().retain(|mesh| used.contains(&mesh));
            }
            69..73 => toggle(world, entity, often.then_some(Transform::from_xyz(x, 1.0, 2.0))),
            73..78 => {
                let (motto, members) =
                    ("é".repeat(usize::from(number) * 4), vec![other; rng.usize(..3)]);
                toggle(world, entity, often.then(|| Party { motto, members, ..Party::default() }));
            }
            78..80 => world.get_mut(entity).into_iter().for_each(|it: &mut Party| it.gold += 1),
            80..82 => {
                let faces = Indices(vec![rng.u32(..4); 300]);
                let faces = world.resource_or_default::<Assets<Indices>>().insert(faces);
                toggle(world, entity, often.then_some(Holes { faces }));
            }
            82 => _ = world.collect_assets().unwrap(),
            83..85 => _ = renew_tree::mark_teleported(world, entity),
            85..88 => {
                let client = self.clients[rng.usize(..3)];
                match rng.bool() {
                    true => toggle(world, entity, often.then_some(Owner(client))),
                    false => toggle(
                        world,
                        entity,
                        often.then(|| Audience::default().with(SECRET, [client])),
                    ),
                }
            }
            _ => {
                if let Some(Transform { translation, rotation, scale }) = world.get_mut(entity) {
                    [translation, rotation, scale][rng.usize(..3)].y = x * 8.0 + 1.0;
                }
            }
        }
    }

    fn update_witnesses(&mut self) {
        for entity in self.world.entities().iter().collect::<Vec<_>>() {
            let parent = oracle::parent(&self.world, entity).map_or(0, Entity::to_bits);
            // Every fourth entity is left free to have no components at all.
            if entity.index() % 4 != 0 && self.world.get(entity) != Some(&Witness { parent }) {
                self.world.insert(entity, Witness { parent }).unwrap();
            }
        }
    }
}

/// One direction of a reliable stream, on which a loss is a delay to all that follows.
#[derive(Default)]
struct Pipe(VecDeque<(Duration, Vec<u8>)>);

impl Pipe {
    /// Takes in a few chunks of any size, unless it is backed up.
    fn fill(&mut self, rng: &mut Rng, now: Duration, mut poll: impl FnMut(&mut [u8]) -> usize) {
        while self.0.len() < 16 {
            let mut chunk = vec![0; rng.usize(1..400)];
            let length @ 1.. = poll(&mut chunk) else { return };
            chunk.truncate(length);
            let delay = if rng.f32() < LOSS { rng.u32(2..8) } else { 1 };
            self.0.push_back((now + FRAME * delay, chunk));
        }
    }

    fn pop(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.0.pop_front_if(|(due, _)| *due <= now).map(|(_, chunk)| chunk)
    }
}

#[derive(Default)]
struct Network {
    up: Pipe,
    down: Pipe,
    datagrams: Vec<(Duration, Vec<u8>)>,
}

struct Player {
    id: ClientId,
    client: Client,
    world: World,
    choice: Choice,
    network: Network,
    /// Whether the player has edited the replicated scene behind the client's back.
    has_meddled: bool,
}

impl Player {
    fn new(server: &mut Server, rng: &mut Rng) -> Self {
        // Entities of its own and a shuffled free list, so that no handle matches by luck.
        let mut world = World::new();
        let mut own: Vec<_> = (0..rng.usize(..30)).map(|_| world.spawn()).collect();
        rng.shuffle(&mut own);
        for entity in own {
            world.insert(entity, Transient).unwrap();
            let _ = rng.bool() && world.despawn(entity);
        }
        let id = server.connect(Duration::ZERO).unwrap();
        Self {
            id,
            client: Client::new(replicator(), Default::default()),
            world,
            choice: Choice::of(id, ["test.Aim", "scale"]),
            network: Network::default(),
            has_meddled: false,
        }
    }

    fn misbehave(&mut self, scene: &Scene, server: &mut Server, rng: &mut Rng, now: Duration) {
        match rng.u32(..400) {
            0..4 => {
                server.disconnect(self.id);
                (self.id, self.network) = (server.connect(now).unwrap(), Network::default());
                self.client.reconnect();
            }
            4..12 => {
                let mut some = |most| (0..rng.usize(..most)).map(|_| scene.pick(rng)).collect();
                let (only, except): (Vec<_>, _) = (some(6), some(3));
                self.choice =
                    Choice { only: (only.len() > 2).then_some(only), except, ..self.choice };
            }
            12..16 => server.set_budget(self.id, [2_000, 20_000, u64::MAX][rng.usize(..3)]),
            17..22 => server.set_priority(self.id, scene.pick(rng), rng.u8(..4)),
            16 => {
                let Some(victim) = self.client.local_entity(scene.pick(rng)) else { return };
                self.has_meddled = true;
                match rng.u8(..3) {
                    0 => _ = self.world.despawn(victim),
                    1 => _ = self.world.remove::<Transform>(victim),
                    _ => _ = self.world.insert(victim, Health { current: -1.0, max: -1.0 }),
                }
            }
            _ => return,
        }
        self.choice.client = self.id;
        server.set_interest(self.id, self.choice.interest());
    }

    fn exchange(&mut self, server: &mut Server, rng: &mut Rng, now: Duration) {
        let Network { up, down, datagrams } = &mut self.network;
        up.fill(rng, now, |buffer| self.client.poll_stream(buffer));
        while let Some(chunk) = up.pop(now) {
            server.handle_stream(self.id, now, &chunk).unwrap();
        }
        down.fill(rng, now, |buffer| server.poll_stream(self.id, now, buffer));
        for datagram in drain(MTU, |buffer| server.poll_datagram(self.id, now, buffer)) {
            let copies = usize::from(rng.f32() >= LOSS) << usize::from(rng.f32() < DUPLICATION);
            for _ in 0..copies {
                let latest = if rng.u8(..20) == 0 { 60 } else { 6 };
                datagrams.push((now + FRAME * rng.u32(..latest), datagram.clone()));
            }
        }

        rng.shuffle(datagrams);
        for (_, datagram) in datagrams.extract_if(.., |(due, _)| *due <= now) {
            self.client.handle_datagram(&mut self.world, &datagram).unwrap();
        }
        while let Some(chunk) = down.pop(now) {
            self.client.handle_stream(&mut self.world, &chunk).unwrap();
        }
        self.client.end_batch(&mut self.world);
        while let Some(event) = self.client.poll_event() {
            assert!(event != ClientEvent::Diverged || self.has_meddled, "a false alarm");
            assert!(!matches!(event, ClientEvent::Refused(_)), "{event:?}");
        }
    }

    /// What the application may rely on between any two calls.
    fn assert_sound(&self) {
        let world = &self.world;
        for entity in world.entities().iter() {
            assert!(!oracle::is_in_a_loop(world, entity));
            if let Some(witness) = world.get::<Witness>(entity)
                && self.client.is_synced()
                && !self.has_meddled
            {
                let parent = self.client.local_entity(Entity::from_bits(witness.parent));
                assert_eq!(world.get::<Parent>(entity).map(|parent| parent.0), parent);
                assert_eq!(witness.parent == 0, parent.is_none());
            }
        }
    }
}

struct Simulation {
    rng: Rng,
    now: Duration,
    scene: Scene,
    server: Server,
    players: [Player; 3],
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (mut rng, scene) = (Rng::with_seed(seed), Scene::new());
        let mut options = ServerOptions::default();
        options.digest_interval = FRAME * 10;
        options.max_unacknowledged_bytes = [500, 1 << 20][rng.usize(..2)];
        options.first_tick = [1, u32::MAX - 50][rng.usize(..2)];
        let mut server = Server::new(&scene.replicator, options);
        let players = [(); 3].map(|()| Player::new(&mut server, &mut rng));
        Self { rng, now: Duration::ZERO, scene, server, players }
    }

    fn tick(&mut self, edited: bool) {
        let Self { rng, now, scene, server, players } = self;
        *now += FRAME;
        if edited {
            scene.clients = players.each_ref().map(|player| player.id);
            (0..rng.u32(..12)).for_each(|_| scene.edit(rng));
            scene.update_witnesses();
            scene.ancestors.update(&scene.world);
        }
        server.tick(&scene.world, *now);
        for player in players {
            if edited {
                player.misbehave(scene, server, rng, *now);
            }
            player.exchange(server, rng, *now);
            if edited {
                player.assert_sound();
            }
        }
    }

    /// Ticks, on the same bad network, until all has been quiet for long enough to pass a digest.
    fn converge(&mut self) {
        let mut quiet = 0;
        for _ in 0..5000 {
            self.tick(false);
            let is_quiet = |p: &Player| self.server.is_settled(p.id) && p.client.is_synced();
            let pending = |p: &Player| p.network.down.0.len() > 2;
            let all_quiet = self.players.iter().all(|player| is_quiet(player) && !pending(player));
            quiet = if all_quiet { quiet + 1 } else { 0 };
            if quiet == 20 {
                for Player { choice, client, world, .. } in &self.players {
                    let Scene { world: scene, ancestors, .. } = &self.scene;
                    oracle::assert_mirrors_after(scene, ancestors, choice, client, world);
                }
                return;
            }
        }
        panic!("the clients never settled");
    }
}

/// Returns the digest that the server and all its clients end on.
fn simulate(seed: u64) -> u64 {
    println!("seed {seed}");
    let mut simulation = Simulation::new(seed);
    (0..EDITED_TICKS).for_each(|_| simulation.tick(true));
    simulation.converge();

    // A digest knows no history, so it would count the orphans of transient entities.
    let Scene { world, ancestors, .. } = &mut simulation.scene;
    for entity in world.entities().iter().collect::<Vec<_>>() {
        if oracle::link(world, entity).is_none() {
            world.remove::<Parent>(entity);
        }
    }
    ancestors.update(world);
    for player in &mut simulation.players {
        player.choice = Choice::of(player.id, ["test.Aim", "scale"]);
        simulation.server.set_interest(player.id, player.choice.interest());
    }
    simulation.converge();
    let Scene { world, replicator, .. } = &simulation.scene;
    let digest = replicator.digest(world);
    assert_eq!(simulation.players.map(|player| replicator.digest(&player.world)), [digest; 3]);
    digest
}

fn assert_seeds_converge(seeds: u64) {
    let scenes: BTreeMap<_, _> = (0..seeds).map(|seed| (simulate(seed), seed)).collect();
    assert!(scenes.len() as u64 > seeds * 9 / 10, "the seeds should end on different scenes");
}

#[test]
fn a_few_seeds_converge() {
    assert_seeds_converge(12);
}

#[test]
#[ignore = "wants a release build: `cargo xtask simulation` runs it"]
fn a_thousand_seeds_converge() {
    assert_seeds_converge(1000);
}

#[test]
fn a_seed_always_ends_the_same_way() {
    assert_eq!(simulate(7), simulate(7));
}
