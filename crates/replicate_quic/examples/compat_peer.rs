//! One side of `cargo xtask compat`, which builds this file against a release and against today's
//! code. So it may use only what the first release had.
//!
//! With no argument it prints a URL, and serves a scene that changes for a while once someone has
//! joined. With a URL it joins, and succeeds once it holds what those changes lead to.

use std::error::Error;
use std::time::{Duration, Instant};
use std::{env, thread};

use hierarchy::glam::Vec3;
use hierarchy::{Geometry, Name, Transform, add_geometry, set_parent_local, spawn_named};
use replicate::{Client, ClientEvent, Entity, SceneReplicator, Server, World};
use replicate_quic::{ConnectionEvent, JoinUrl, QuicClient, QuicServer};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const FRAME: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(120);
const STEPS: usize = 60;

struct Scene {
    world: World,
    /// It never changes.
    root: Entity,
    nodes: Vec<Entity>,
}

impl Scene {
    fn new() -> Self {
        let mut world = World::new();
        let root = spawn_named(&mut world, "root");
        let nodes = (0..200).map(|i| spawn_named(&mut world, &format!("n{i}"))).collect();
        Self { world, root, nodes }
    }

    /// Moves every node, and makes one of each change to the structure.
    fn change(&mut self, step: usize) -> Result {
        let Self { world, root, nodes } = self;
        world.despawn(nodes[step]);
        nodes[step] = spawn_named(world, "new");
        set_parent_local(world, nodes[100 + step], Some(nodes[step]));
        set_parent_local(world, nodes[step], Some(*root));
        world.insert(nodes[199 - step], Name::new(&format!("renamed {step}")))?;
        let points = vec![Vec3::splat(step as f32); 10 * step];
        let mesh = add_geometry(world, Geometry::new(points, Vec::new(), Vec::new()));
        world.insert(nodes[step], mesh)?;
        for &node in &*nodes {
            world.insert(node, Transform::from_xyz(step as f32, node.index() as f32, 0.0))?;
        }
        Ok(())
    }
}

fn serve() -> Result {
    let protocol = Server::new(&SceneReplicator::new(), Default::default());
    let mut server = QuicServer::listen(protocol, Default::default())?;
    println!("{}", server.url());
    let (mut scene, mut steps, mut is_watched, start) =
        (Scene::new(), 0..STEPS, false, Instant::now());
    while start.elapsed() < 2 * PATIENCE {
        let events = server.update(&scene.world);
        is_watched |= events.iter().any(|event| matches!(event, ConnectionEvent::Synced(_)));
        if is_watched && let Some(step) = steps.next() {
            scene.change(step)?;
        }
        thread::sleep(FRAME);
    }
    Ok(())
}

/// Updates until the mirror has this digest, and returns the events.
fn catch_up(client: &mut QuicClient, mirror: &mut World, digest: u64) -> Result<Vec<ClientEvent>> {
    let (start, mut events) = (Instant::now(), Vec::new());
    while start.elapsed() < PATIENCE {
        events.extend(client.update(mirror)?);
        if client.protocol().is_synced() && client.protocol().replicator().digest(mirror) == digest
        {
            return Ok(events);
        }
        thread::sleep(FRAME);
    }
    Err(format!("the mirror never matched the scene, after {events:?}").into())
}

fn join(url: &JoinUrl) -> Result {
    use ClientEvent::{Connected, Diverged, Synced};
    let mut last = Scene::new();
    (0..STEPS).try_for_each(|step| last.change(step))?;
    let digest = SceneReplicator::new().digest(&last.world);

    let (protocol, mut mirror) =
        (Client::new(SceneReplicator::new(), Default::default()), World::new());
    let mut client = QuicClient::connect(protocol, url, Default::default())?;
    assert_eq!(catch_up(&mut client, &mut mirror, digest)?, [Connected, Synced]);

    let root = client.protocol().local_entity(last.root).ok_or("the root is missing")?;
    mirror.insert(root, Name::new("a local edit"))?;
    assert_eq!(catch_up(&mut client, &mut mirror, digest)?, [Diverged, Synced]);

    client.reconnect(url)?;
    assert_eq!(catch_up(&mut client, &mut mirror, digest)?, [Connected, Synced]);
    assert_eq!(client.protocol().local_entity(last.root), Some(root));
    Ok(())
}

fn main() -> Result {
    env::args().nth(1).map_or_else(serve, |url| join(&url.parse()?))
}
