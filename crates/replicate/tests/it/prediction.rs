//! Owned entities, run ahead of the server.

use hierarchy::{Transform, mark_teleported};
use renew_ecs::{Entity, Persist, World};
use replicate::{
    ClientEvent, ComponentHash, InterpolationBuffer, Owner, Prediction, SceneReplicator,
};

use crate::network::{Network, Path};
use crate::session::{self, Health};

#[derive(Clone, Persist)]
#[persist(name = "test.Walk")]
struct Walk(f32);

/// Walking tires, and nobody walks with no health.
fn step(world: &mut World, entity: Entity, &Walk(distance): &Walk) {
    let health = world.get_mut::<Health>(entity).unwrap();
    if health.current > 0.0 {
        health.current -= 1.0;
        world.get_mut::<Transform>(entity).unwrap().translation.x += distance;
    }
}

fn replicator() -> SceneReplicator {
    let mut replicator = session::replicator();
    replicator.register_input::<Walk>().unwrap();
    replicator
}

fn prediction() -> Prediction {
    Prediction::new(step).with::<Transform>().with::<Health>()
}

struct Game {
    network: Network,
    avatar: Entity,
    /// The sum of all the inputs.
    walked: f32,
}

impl Game {
    fn new(replicator: fn() -> SceneReplicator, path: Path) -> Self {
        let mut network = Network::new(replicator, 1, path);
        let (player, health) = (&mut network.players[0], Health { current: 1e6, max: 1e6 });
        player.client.set_prediction(&mut player.world, Some(prediction())).unwrap();
        let avatar = network.scene.spawn_with((Transform::IDENTITY, health, Owner(player.id)));
        network.run(2);
        Self { network, avatar, walked: 0.0 }
    }

    /// Plays with inputs of `stride` or twice that, and returns the worst that the client strays from
    /// their sum.
    fn walk(&mut self, seconds: u32, stride: Option<f32>) -> f32 {
        let (Self { network, avatar, walked }, mut worst) = (self, 0.0_f32);
        network.play(seconds, |network| {
            let player = &mut network.players[0];
            for stride in (0..player.client.inputs_due()).filter_map(|_| stride) {
                let walk = Walk(stride * f32::from(network.rng.u8(1..=2)));
                player.client.send_input(&mut player.world, &walk).unwrap();
                *walked += walk.0;
            }
            let pose = player.world.get::<Transform>(player.client.local_entity(*avatar).unwrap());
            worst = worst.max((pose.unwrap().translation.x - *walked).abs());
            if network.is_tick_next() {
                for input in network.server.next_inputs() {
                    step(&mut network.scene, *avatar, &input.message);
                }
            }
        });
        worst
    }

    /// On the server and on the client.
    fn places(&self) -> [f32; 2] {
        let Network { scene, players, .. } = &self.network;
        let local = players[0].client.local_entity(self.avatar).unwrap();
        let poses = [scene.get::<Transform>(self.avatar), players[0].world.get(local)];
        poses.map(|pose| pose.unwrap().translation.x)
    }

    #[track_caller]
    fn assert_ends_in_agreement(mut self) {
        self.walk(4, None);
        let Network { scene, players, .. } = &mut self.network;
        let replicator = players[0].client.replicator();
        assert_eq!(replicator.digest(&players[0].world), replicator.digest(scene));
        assert!(!players[0].client.is_ahead());
        assert!(!players[0].events().contains(&ClientEvent::Diverged));
    }
}

#[test]
fn input_shows_at_once_and_is_never_taken_back_whatever_the_network_does() {
    for path in [Path::ORDERED, Path::BAD] {
        let mut game = Game::new(replicator, path);
        for stride in [Some(1.0), Some(0.0), None, Some(-3.0)] {
            assert_eq!(game.walk(5, stride), 0.0);
        }
        let [server, client] = game.places();
        assert!(client < server && game.network.players[0].client.is_ahead());
        game.assert_ends_in_agreement();
    }
}

#[test]
fn rounded_state_strays_by_half_a_step_at_most() {
    let quantised = || {
        let mut replicator = replicator();
        replicator.quantise(ComponentHash::of("renew.Transform"), "translation", 0.25).unwrap();
        replicator
    };
    let mut game = Game::new(quantised, Path::BAD);
    let worst = game.walk(20, Some(1.0 / 32.0));
    assert!(worst > 0.0 && worst <= 0.125, "{worst}");
    game.assert_ends_in_agreement();
}

#[test]
fn what_only_the_server_knows_corrects_the_prediction() {
    let mut game = Game::new(replicator, Path::BAD);
    game.walk(2, Some(1.0));
    game.network.scene.get_mut::<Transform>(game.avatar).unwrap().translation.x += 500.0;
    mark_teleported(&mut game.network.scene, game.avatar);
    game.walked += 500.0;
    game.walk(2, Some(1.0));
    assert_eq!(game.walk(2, Some(1.0)), 0.0);

    game.network.scene.get_mut::<Health>(game.avatar).unwrap().current = 0.0;
    game.walk(2, Some(1.0));
    let [server, client] = game.places();
    assert_eq!(server, client);
    game.assert_ends_in_agreement();
}

#[test]
fn inputs_that_the_server_ignores_do_not_carry_the_avatar_away() {
    let mut game = Game::new(replicator, Path::ORDERED);
    game.network.play(5, |network| {
        let player = &mut network.players[0];
        for _ in 0..player.client.inputs_due() {
            player.client.send_input(&mut player.world, &Walk(1.0)).unwrap();
        }
        network.server.next_inputs::<Walk>();
    });
    let [server, client] = game.places();
    assert!(server == 0.0 && (1.0..=4.0).contains(&client), "{client}");
    game.assert_ends_in_agreement();
}

#[test]
fn entity_that_is_no_longer_owned_or_predicted_follows_the_server() {
    for is_owned in [false, true] {
        let mut game = Game::new(replicator, Path::ORDERED);
        game.walk(1, Some(1.0));
        let player = &mut game.network.players[0];
        match is_owned {
            true => player.client.set_prediction(&mut player.world, None).unwrap(),
            false => _ = game.network.scene.remove::<Owner>(game.avatar),
        }
        game.walk(1, Some(1.0));
        let [server, client] = game.places();
        assert!(client <= server && server < game.walked);
        game.assert_ends_in_agreement();
    }
}

#[test]
fn predicted_entity_is_drawn_where_it_is_and_not_in_the_past() {
    let (mut game, mut buffer) = (Game::new(replicator, Path::ORDERED), InterpolationBuffer::new());
    for _ in 0..3 {
        game.walk(1, Some(1.0));
        let player = &game.network.players[0];
        buffer.update(&player.client, &player.world, player.client.clock().unwrap().tick - 5.0);
        let drawn: Option<Transform> =
            buffer.get(&player.world, player.client.local_entity(game.avatar).unwrap());
        assert_eq!(drawn.unwrap().translation.x, game.walked);
    }
}

#[test]
fn prediction_of_what_is_not_registered_is_refused() {
    let mut network = Network::new(replicator, 1, Path::ORDERED);
    let player = &mut network.players[0];
    let mut refusal = |it| player.client.set_prediction(&mut player.world, Some(it)).unwrap_err();
    let error = refusal(prediction().with::<u8>());
    assert_eq!(error.to_string(), r#"component "u8" is predicted, but not replicated"#);
    let error = refusal(Prediction::new(|_, _, _: &Transform| {}).with::<Health>());
    assert_eq!(error.to_string(), r#"message "renew.Transform" is not the registered input"#);
}
