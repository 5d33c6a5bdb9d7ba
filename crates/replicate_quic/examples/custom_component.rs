//! A server with a component of its own, and a client that mirrors it.
//!
//! With no argument it runs both, on two threads. To run them as two programs, give `serve` to one
//! and the URL that it prints to the other.

use std::error::Error;
use std::thread;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use hierarchy::{Name, spawn_named};
use renew_ecs::World;
use replicate::{Client, ComponentTrustLevel, SceneReplicator, Server, component_schema};
use replicate_quic::{ConnectionEvent, JoinUrl, QuicClient, QuicServer};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const FRAME: Duration = Duration::from_millis(16);

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Health {
    current: u32,
    max: u32,
}

/// Both sides register the same schema. The built-in components are there already.
fn replicator() -> Result<SceneReplicator> {
    let mut replicator = SceneReplicator::new();
    let schema = component_schema!(Health, "game.Health", 1, { current, max });
    replicator.register_component::<Health>(schema, ComponentTrustLevel::AppRegistered)?;
    Ok(replicator)
}

/// Wears a tank down while a client watches, and stops when the client leaves.
fn serve(mut server: QuicServer) -> Result<()> {
    let mut world = World::new();
    let tank = spawn_named(&mut world, "tank");
    world.insert(tank, Health { current: 100, max: 100 })?;
    let mut watched = false;
    loop {
        for event in server.update(&world) {
            match event {
                ConnectionEvent::Synced(_) => watched = true,
                ConnectionEvent::Left(..) => return Ok(()),
                _ => {}
            }
        }
        if watched && let Some(health) = world.get_mut::<Health>(tank) {
            health.current = health.current.saturating_sub(10);
        }
        thread::sleep(FRAME);
    }
}

/// Prints each change of health until something has none left.
fn join(url: &JoinUrl) -> Result<()> {
    let protocol = Client::new(replicator()?, Default::default());
    let mut client = QuicClient::connect(protocol, url, Default::default())?;
    let mut world = World::new();
    let mut cursor = renew_ecs::Cursor::new();
    loop {
        client.update(&mut world)?;
        let changed = world.changes::<Health>(&mut cursor).filter_map(|change| change.occupant);
        for (entity, health) in changed {
            let name = world.get::<Name>(entity).map_or("something", Name::as_str);
            println!("{name}: {} of {}", health.current, health.max);
            if health.current == 0 {
                return Ok(());
            }
        }
        thread::sleep(FRAME);
    }
}

fn listen() -> Result<QuicServer> {
    let protocol = Server::new(&replicator()?, Default::default());
    Ok(QuicServer::listen(protocol, Default::default())?)
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("serve") => {
            let server = listen()?;
            println!("{}", server.url());
            serve(server)
        }
        Some(url) => join(&url.parse()?),
        None => {
            let server = listen()?;
            let url = server.url().clone();
            let serving = thread::spawn(|| serve(server));
            join(&url)?;
            serving.join().map_err(|_| "the server panicked")?
        }
    }
}
