//! What a game's traffic costs, in virtual time: 20 ticks and 100 frames a second, and a round trip
//! of 100 ms. `cargo xtask bench game` prints these figures, and the tests of `real_time` bound them.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use hierarchy::Transform;
use hierarchy::glam::Vec3;
use renew_ecs::Entity;
use replicate::{ComponentHash, InterpolationBuffer, Owner, SceneReplicator};

use crate::network::{FRAME, Network, Path, Player, TICK};

/// 64 kbit/s.
const NARROW: u64 = 8_000;
const SECONDS: u32 = 60;
/// How far behind the newest values remote entities are drawn: 100 ms.
const BUFFER_TICKS: f64 = 2.0;

fn quantised() -> SceneReplicator {
    let (mut replicator, pose) = (SceneReplicator::new(), ComponentHash::of("renew.Transform"));
    replicator.quantise(pose, "translation", 0.01).unwrap();
    replicator.quantise(pose, "rotation", 0.5).unwrap();
    replicator
}

/// Goes at 10 m/s on all three axes, and yaws, anywhere in a cube of 2 km.
struct Mover {
    entity: Entity,
    velocity: Vec3,
    degrees_a_second: f32,
}

/// One client, who owns the first of the movers.
struct Game {
    network: Network,
    movers: Vec<Mover>,
    /// With the tick that each was fired in.
    shots: VecDeque<(Mover, u64)>,
    rng: Rng,
}

impl Game {
    fn new(movers: usize, loss: f32, budget: u64) -> Self {
        let network = Network::new(quantised, 1, Path { loss, ..Path::ORDERED });
        let mut game =
            Self { network, movers: Vec::new(), shots: VecDeque::new(), rng: Rng::with_seed(17) };
        game.movers = (0..movers).map(|_| game.spawn()).collect();
        let id = game.player().id;
        game.network.scene.insert(game.movers[0].entity, Owner(id)).unwrap();
        game.network.server.set_budget(id, budget);
        (0..300).for_each(|_| game.frame());
        assert!(game.player().client.is_synced());
        game
    }

    fn player(&self) -> &Player {
        &self.network.players[0]
    }

    fn spawn(&mut self) -> Mover {
        let mut vector = || Vec3::from([(); 3].map(|()| self.rng.f32() * 2.0 - 1.0));
        let (place, heading, spin) = (vector() * 1000.0, vector().normalize(), vector().x);
        let entity = self.network.scene.spawn_with((Transform::from_translation(place),));
        Mover {
            entity,
            velocity: heading * 10.0,
            degrees_a_second: 180.0 * spin + 30.0 * spin.signum(),
        }
    }

    fn frame(&mut self) {
        let all = self.movers.iter_mut().chain(self.shots.iter_mut().map(|shot| &mut shot.0));
        for Mover { entity, velocity, degrees_a_second } in all.filter(|_| self.network.tick != 0) {
            let pose = self.network.scene.get_mut::<Transform>(*entity).unwrap();
            let is_leaving = (pose.translation * velocity.signum()).cmpgt(Vec3::splat(1000.0));
            *velocity = Vec3::select(is_leaving, -*velocity, *velocity);
            pose.translation += *velocity * FRAME.as_secs_f32();
            let yaw = pose.rotation.y + *degrees_a_second * FRAME.as_secs_f32();
            pose.rotation.y = (yaw + 180.0).rem_euclid(360.0) - 180.0;
        }
        self.network.frame();
    }

    /// The client's copy of an entity's pose.
    fn seen(&self, entity: Entity) -> Option<Transform> {
        self.player().world.get(self.player().client.local_entity(entity)?).copied()
    }
}

/// All that the server sends for 16 movers, headers, audits and the clock included, in bytes a mover a
/// tick. What is lost on the way counts too.
pub(crate) fn bytes_a_mover() -> f64 {
    let mut game = Game::new(16, 0.05, u64::MAX);
    let before = game.network.sent_down;
    (0..SECONDS * 100).for_each(|_| game.frame());
    let ticks = Duration::from_secs(SECONDS.into()).div_duration_f64(TICK);
    (game.network.sent_down - before) as f64 / 16.0 / ticks
}

/// The shares of frames in which a player, and a shot, is drawn just where it was in the frame before.
/// Each of 16 players fires twice a second, and a shot flies for a second.
pub(crate) fn frozen_shares() -> [f64; 2] {
    let (mut game, mut buffer) =
        (Game::new(16, 0.05, u64::MAX), InterpolationBuffer::<Transform>::new());
    let (mut last, mut counts) = (std::collections::BTreeMap::new(), [[0; 2]; 2]);
    for _ in 0..SECONDS * 100 {
        for _ in (0..16).filter(|_| game.rng.f32() < 2.0 * FRAME.as_secs_f32()).collect::<Vec<_>>()
        {
            let shot = (game.spawn(), game.network.tick + 1);
            game.shots.push_back(shot);
        }
        while let Some((shot, _)) = game.shots.pop_front_if(|shot| shot.1 + 20 < game.network.tick)
        {
            game.network.scene.despawn(shot.entity);
        }
        game.frame();

        let Player { client, world, .. } = game.player();
        let tick = client.clock().unwrap().arriving_tick - BUFFER_TICKS;
        buffer.update(client, world, tick);
        let players = game.movers.iter().map(|mover| (0, mover));
        let shots =
            game.shots.iter().filter(|shot| (shot.1 as f64) < tick).map(|shot| (1, &shot.0));
        for (kind, Mover { entity, .. }) in players.chain(shots) {
            let drawn = client.local_entity(*entity).and_then(|local| buffer.get(world, local));
            if let Some((now, before)) =
                drawn.and_then(|now| Some((now, last.insert(*entity, now)?)))
            {
                counts[kind][usize::from(now == before)] += 1;
            }
        }
    }
    counts.map(|[moved, frozen]| f64::from(frozen) / f64::from(moved + frozen))
}

/// How often a second the client's own avatar changes, and how often the slowest of 63 others does, at
/// 64 kbit/s.
pub(crate) fn updates_a_second() -> [f64; 2] {
    let (mut game, mut counts) = (Game::new(64, 0.05, NARROW), [0; 64]);
    for _ in 0..SECONDS * 100 {
        let before: Vec<_> = game.movers.iter().map(|mover| game.seen(mover.entity)).collect();
        game.frame();
        for ((mover, before), count) in game.movers.iter().zip(before).zip(&mut counts) {
            *count += u32::from(game.seen(mover.entity) != before);
        }
    }
    [counts[0], *counts[1..].iter().min().unwrap()]
        .map(|count| f64::from(count) / f64::from(SECONDS))
}

/// The longest that the client's avatar stands still, at 64 kbit/s with no loss, when 1,000 entities
/// are spawned and it is teleported `ticks_later`.
pub(crate) fn longest_standstill(ticks_later: u32) -> Duration {
    let mut game = Game::new(16, 0.0, NARROW);
    let (avatar, mut still, mut longest) = (game.movers[0].entity, Duration::ZERO, Duration::ZERO);
    (0..1000).for_each(|_| _ = game.spawn());
    for frame in 0..1500 {
        if frame == ticks_later * 5 {
            game.network.scene.get_mut::<Transform>(avatar).unwrap().translation = Vec3::ZERO;
            assert!(renew_tree::mark_teleported(&mut game.network.scene, avatar));
        }
        let before = game.seen(avatar);
        game.frame();
        still = if game.seen(avatar) == before { still + FRAME } else { Duration::ZERO };
        longest = longest.max(still + FRAME);
        assert!(
            matches!(game.player().world.entities().len(), 16 | 1016),
            "the spawns come together"
        );
    }
    assert_eq!(game.player().world.entities().len(), 1016);
    longest
}
