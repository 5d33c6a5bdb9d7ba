//! The rules, and how a bot plays. Nothing here knows of a network.

use std::time::Duration;

use hierarchy::glam::Vec3;
use hierarchy::{Name, Transform, mark_teleported};
use renew_ecs::{Entity, Persist, World};

pub(crate) const TICK: Duration = Duration::from_millis(50);

/// In metres.
const RADIUS: f32 = 30.0;
const HIT_RADIUS: f32 = 1.2;
/// In metres or degrees a tick.
const THRUST: f32 = 0.05;
const SHOT_SPEED: f32 = 1.5;
const TURN_RATE: f32 = 12.0;
/// The share of its speed that a ship keeps from tick to tick.
const GLIDE: f32 = 0.9;
/// In ticks.
const RELOAD: u8 = 10;
const SHOT_LIFE: u8 = 20;

/// What a player does in one tick.
#[derive(Clone, Persist)]
#[persist(name = "arena.Controls")]
pub(crate) struct Controls {
    #[persist(range = -1.0..=1.0)]
    turn: f32,
    thrust: bool,
    fire: bool,
}

#[derive(Clone, Default, Persist)]
#[persist(name = "arena.Engine")]
pub(crate) struct Engine {
    speed: f32,
}

#[derive(Clone, Default, Persist)]
#[persist(name = "arena.Gun")]
pub(crate) struct Gun {
    reload: u8,
}

#[derive(Clone, Default, Persist)]
#[persist(name = "arena.Score")]
pub(crate) struct Score {
    pub(crate) kills: u32,
}

#[derive(Clone, Persist)]
#[persist(name = "arena.Shot")]
pub(crate) struct Shot {
    shooter: Entity,
    life: u8,
}

/// One ship has shot another.
#[derive(Clone, Persist)]
#[persist(name = "arena.Kill")]
pub(crate) struct Kill {
    pub(crate) shooter: Entity,
    pub(crate) victim: Entity,
}

pub(crate) fn spawn_ship(world: &mut World, name: &str) -> Entity {
    let ship =
        world.spawn_with((Name::new(name), Engine::default(), Gun::default(), Score::default()));
    respawn(world, ship);
    ship
}

/// Puts a ship on the rim, facing the middle.
fn respawn(world: &mut World, ship: Entity) {
    let pose = Transform::IDENTITY.with_rotation(Vec3::Y * (ship.index() % 360 * 137 % 360) as f32);
    _ = world.insert(ship, Transform { translation: -forward(&pose) * RADIUS / 2.0, ..pose });
    mark_teleported(world, ship);
}

fn forward(pose: &Transform) -> Vec3 {
    pose.quat() * Vec3::NEG_Z
}

/// Flies a ship for one tick.
pub(crate) fn steer(world: &mut World, ship: Entity, controls: &Controls) {
    let Some(Engine { speed }) = world.get_mut(ship) else { return };
    *speed = *speed * GLIDE + if controls.thrust { THRUST } else { 0.0 };
    let speed = *speed;
    let Some(pose) = world.get_mut::<Transform>(ship) else { return };
    pose.rotation.y = (pose.rotation.y + controls.turn * TURN_RATE).rem_euclid(360.0);
    pose.translation = (pose.translation + forward(pose) * speed).clamp_length_max(RADIUS);
}

/// Plays one tick, in which these ships do these things.
pub(crate) fn advance(world: &mut World, controls: &[(Entity, Controls)]) -> Vec<Kill> {
    for &(ship, ref controls) in controls {
        steer(world, ship, controls);
        let Some(&pose) = world.get::<Transform>(ship) else { continue };
        let Some(Gun { reload }) = world.get_mut(ship) else { continue };
        *reload = reload.saturating_sub(1);
        if controls.fire && *reload == 0 {
            *reload = RELOAD;
            world.spawn_with((pose, Shot { shooter: ship, life: SHOT_LIFE }));
        }
    }
    let shots: Vec<_> = world.query::<&Shot>().map(|(shot, _)| shot).collect();
    shots.into_iter().filter_map(|shot| fly(world, shot)).collect()
}

fn fly(world: &mut World, shot: Entity) -> Option<Kill> {
    let pose = world.get_mut::<Transform>(shot)?;
    pose.translation += forward(pose) * SHOT_SPEED;
    let place = pose.translation;
    let Shot { shooter, life } = world.get_mut(shot)?;
    *life -= 1;
    let (shooter, is_spent) = (*shooter, *life == 0);
    let victim = nearest_enemy(world, shooter, place).filter(|it| it.1.length() < HIT_RADIUS);
    if is_spent || victim.is_some() {
        world.despawn(shot);
    }
    let (victim, _) = victim?;
    respawn(world, victim);
    world.get_mut::<Score>(shooter)?.kills += 1;
    Some(Kill { shooter, victim })
}

/// Returns it with the way to it.
fn nearest_enemy(world: &World, ship: Entity, place: Vec3) -> Option<(Entity, Vec3)> {
    let enemies = world.query::<(&Score, &Transform)>().filter(|(other, _)| *other != ship);
    let ways = enemies.map(|(other, (_, pose))| (other, pose.translation - place));
    ways.min_by(|a, b| a.1.length().total_cmp(&b.1.length()))
}

/// A bot turns towards the nearest enemy, closes in, and keeps firing.
pub(crate) fn think(world: &World, ship: Entity) -> Controls {
    let pose = world.get::<Transform>(ship).unwrap_or(&Transform::IDENTITY);
    let way = nearest_enemy(world, ship, pose.translation).map_or(Vec3::ZERO, |(_, way)| way);
    let turn = (4.0 * forward(pose).cross(way.normalize_or_zero()).y).clamp(-1.0, 1.0);
    Controls { turn, thrust: way.length() > 3.0, fire: true }
}

pub(crate) fn is_calm(world: &World) -> bool {
    world.query::<&Shot>().next().is_none()
}

/// The players' names and kills, best first.
pub(crate) fn standings(world: &World) -> Vec<(String, u32)> {
    let players = world.query::<(&Name, &Score)>();
    let mut all: Vec<_> = players.map(|(_, (name, it))| (name.to_string(), it.kills)).collect();
    all.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    all
}
