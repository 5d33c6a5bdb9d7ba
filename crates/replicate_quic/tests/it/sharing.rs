//! Slow, lossy and reordering paths. These count bytes and frames, so a slow machine only makes them
//! take longer.

use std::time::Duration;

use hierarchy::{Transform, spawn_named};

use crate::relay::Shape;
use crate::rig::{Rig, wait_for};

const MILLISECOND: Duration = Duration::from_millis(1);

/// Joins a scene that, once all of it moves, has far more values than the path carries.
fn join_over_a_slow_path(rate: u32) -> (Rig, crate::relay::Relay) {
    let mut rig = Rig::new(4000);
    let relay = rig.dial_through(Shape::default(), Default::default());
    rig.converge();
    let (queue, delay) = (100 * MILLISECOND, 10 * MILLISECOND);
    relay.shape(Shape { rate: Some(rate), queue, delay, ..Shape::default() });
    (rig, relay)
}

/// Moves everything in each frame until `done`, and returns the bytes that the client got meanwhile.
fn play_until(rig: &mut Rig, mut done: impl FnMut(&Rig) -> bool) -> u64 {
    let received = |rig: &Rig| rig.peers[0].client.protocol().progress().bytes;
    let before = received(rig);
    wait_for(|| {
        rig.move_everything();
        rig.step();
        assert_eq!(rig.peers[0].ended, None);
        done(rig)
    });
    received(rig) - before
}

#[test]
fn structure_and_values_each_get_their_share_of_a_slow_path() {
    // More than QUIC may hold of the stream, so that no value has to wait for it.
    const MESH: u64 = 1_500_000;
    let (mut rig, _relay) = join_over_a_slow_path(400_000);
    let heavy = rig.add_mesh(MESH as usize);
    let bytes =
        play_until(&mut rig, |rig| rig.peers[0].client.protocol().local_entity(heavy).is_some());
    let percent = 100 * MESH / bytes;
    assert!((30..=85).contains(&percent), "the mesh was {percent}% of the bytes");
}

#[test]
fn spawn_does_not_wait_for_values_to_end() {
    let (mut rig, _relay) = join_over_a_slow_path(100_000);
    let last = rig.peers[0].client.protocol().local_entity(rig.nodes[1999]).unwrap();
    play_until(&mut rig, |rig| {
        rig.peers[0].world.get::<Transform>(last).unwrap().translation.x > 9.0
    });
    for _ in 0..3 {
        let new = spawn_named(&mut rig.world, "new");
        let bytes =
            play_until(&mut rig, |rig| rig.peers[0].client.protocol().local_entity(new).is_some());
        assert!(bytes < 300_000, "{bytes} bytes of values went first");
    }
}

#[test]
fn moving_scene_is_joined_over_a_path_that_is_slow_and_loses_and_reorders() {
    let mut rig = Rig::new(2000);
    // So large that values are sent while it is under way.
    rig.add_mesh(1_500_000);
    let [queue, delay, jitter] = [100, 20, 10].map(|millis| millis * MILLISECOND);
    let shape = Shape { rate: Some(600_000), queue, delay, jitter, loss: 0.02 };
    let _relay = rig.dial_through(shape, Default::default());
    let bytes = play_until(&mut rig, |rig| rig.peers[0].client.protocol().is_synced());
    assert!(bytes < 3 * 1_650_000, "{bytes}");
    rig.converge();
}
