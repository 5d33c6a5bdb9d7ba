use std::time::Duration;

use hierarchy::{geometry_of, set_parent_local, spawn_named};
use replicate::{ClientEvent, Interest, SceneReplicator, World};
use replicate_quic::{ConnectOptions, ConnectionEvent, DisconnectError, QuicServer};

use crate::relay::{Relay, Shape};
use crate::rig::{Peer, Rig, wait_for};

fn join_through_relay(rig: &mut Rig) -> Relay {
    let relay = rig.dial_through(Shape::default(), ConnectOptions::default());
    rig.converge();
    relay
}

/// Serves a client that does not update, until it has been sent the scene.
fn serve_a_sleeper() -> (Rig, Peer) {
    let mut rig = Rig::new(20);
    let peer = Peer::new(rig.server.url());
    rig.run_until(|rig| rig.events.len() >= 2);
    assert!(matches!(rig.events[..], [_, ConnectionEvent::Synced(_)]), "{:?}", rig.events);
    (rig, peer)
}

#[test]
fn edits_reach_early_and_late_joiners() {
    let mut rig = Rig::new(500);
    rig.join();
    rig.converge();
    rig.move_everything();
    assert!(set_parent_local(&mut rig.world, rig.nodes[7], Some(rig.nodes[200])));
    rig.world.despawn(rig.nodes[300]);
    rig.join();
    rig.converge();
    assert!(rig.peers.iter().all(|peer| peer.world.entities().len() == 499));
}

#[test]
fn lossy_path_converges() {
    let mut rig = Rig::new(500);
    let relay = join_through_relay(&mut rig);
    relay.lose_one_in(5);
    for _ in 0..10 {
        rig.move_everything();
        spawn_named(&mut rig.world, "new");
        rig.step();
    }
    rig.converge();
}

#[test]
fn client_that_stops_reading_stalls_nobody_and_catches_up() {
    let mut rig = Rig::new(100);
    rig.join();
    rig.join();
    rig.converge();
    let asleep = rig.peers.pop().unwrap();

    // Ten megabytes are more than every buffer on the way holds.
    let heavy = rig.add_mesh(12 * 850_000);
    rig.move_everything();
    rig.converge();

    rig.peers = vec![asleep];
    rig.converge();
    let peer = &rig.peers[0];
    let node = peer.client.protocol().local_entity(heavy).unwrap();
    assert_eq!(geometry_of(&peer.world, node).unwrap().points.len(), 850_000);
}

#[test]
fn interest_set_on_joining_holds_from_the_first_byte() {
    let mut rig = Rig::new(50);
    let shown = spawn_named(&mut rig.world, "shown");
    rig.join();
    rig.run_until(|rig| !rig.events.is_empty());
    let [ConnectionEvent::Joined(client, _)] = rig.events[..] else { panic!("{:?}", rig.events) };
    rig.server.set_interest(client, Interest::only([shown]));
    rig.run_until(|rig| rig.peers[0].client.protocol().is_synced());
    assert!(matches!(rig.events[..], [_, ConnectionEvent::Synced(_)]));
    assert_eq!(rig.peers[0].world.entities().slot_count(), 1);
}

#[test]
fn client_hears_at_once_that_the_server_has_stopped() {
    let mut rig = Rig::new(20);
    rig.join();
    rig.converge();
    let mut peer = rig.peers.pop().unwrap();
    drop(rig);
    wait_for(|| peer.client.update(&mut peer.world).is_err());
    peer.update();
    assert!(matches!(peer.ended, Some(DisconnectError::Closed)), "{:?}", peer.ended);
    assert_eq!(peer.world.entities().len(), 20);
}

#[test]
fn client_need_not_update_to_greet_the_server_in_time() {
    let (mut rig, peer) = serve_a_sleeper();
    rig.peers.push(peer);
    rig.converge();
}

#[test]
fn events_that_come_with_the_end_of_the_connection_are_not_lost() {
    let (Rig { server, world, .. }, mut peer) = serve_a_sleeper();
    let mut events = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| server.close(&world, Duration::from_secs(30)));
        // Most likely, one update then finds the scene and the end together.
        std::thread::sleep(Duration::from_millis(200));
        wait_for(|| peer.client.update(&mut peer.world).map(|new| events.extend(new)).is_err());
    });
    assert_eq!(events, [ClientEvent::Connected, ClientEvent::Synced]);
    assert_eq!(peer.client.update(&mut peer.world), Err(DisconnectError::Closed));
}

#[test]
fn closing_delivers_the_last_edits_over_a_lossy_path() {
    let mut rig = Rig::new(500);
    let relay = join_through_relay(&mut rig);
    relay.lose_one_in(7);
    rig.move_everything();
    spawn_named(&mut rig.world, &"last".repeat(200));
    let Rig { server, world, mut peers, .. } = rig;
    let Peer { client, world: mirror, .. } = &mut peers[0];
    std::thread::scope(|scope| {
        scope.spawn(|| server.close(&world, Duration::from_secs(30)));
        wait_for(|| client.update(mirror).is_err());
    });
    assert!(matches!(client.update(mirror), Err(DisconnectError::Closed)));
    assert_eq!(SceneReplicator::new().digest(mirror), SceneReplicator::new().digest(&world));
}

#[test]
fn client_that_slept_through_the_last_changes_is_told_so() {
    let stops: [fn(QuicServer, &World); 2] = [
        |server, world| assert!(!server.close(world, Duration::from_millis(100))),
        |server, _| drop(server),
    ];
    for stop in stops {
        let mut rig = Rig::new(20);
        rig.join();
        rig.converge();
        let mut peer = rig.peers.pop().unwrap();
        // It is more than the client's buffer holds.
        rig.add_mesh(2 << 20);
        rig.step();
        stop(rig.server, &rig.world);
        wait_for(|| peer.client.update(&mut peer.world).is_err());
        peer.update();
        let reason = peer.ended.unwrap().to_string();
        assert!(reason.contains("last changes"), "{reason}");
    }
}

#[test]
fn cut_path_times_out_on_both_sides() {
    let mut options = ConnectOptions::default();
    options.timeout = Duration::from_secs(2);
    // A busy machine can use up so short a timeout before the path is cut.
    let attempt = |_| {
        let mut rig = Rig::new(20);
        let relay = rig.dial_through(Shape::default(), options.clone());
        rig.run_until(|rig| {
            rig.peers[0].ended.is_some() || rig.peers[0].client.protocol().is_synced()
        });
        (rig.peers[0].ended.is_none() && rig.departure().is_none()).then_some((rig, relay))
    };
    let (mut rig, relay) = (0..10).find_map(attempt).unwrap();
    relay.lose_one_in(1);
    rig.run_until(|rig| rig.departure().is_some());
    for reason in [&rig.last_peers_end().1, rig.departure().unwrap()] {
        assert!(matches!(reason, DisconnectError::TimedOut), "{reason:?}");
    }
    assert_eq!(rig.server.protocol().clients().count(), 0);
}

#[test]
fn reconnecting_keeps_handles_and_catches_up() {
    let mut rig = Rig::new(50);
    rig.join();
    rig.converge();
    let handle = rig.peers[0].client.protocol().local_entity(rig.nodes[9]).unwrap();
    let client = rig.server.protocol().clients().next().unwrap();
    assert!(rig.server.disconnect(client));
    assert!(!rig.server.disconnect(client));
    rig.run_until(|rig| matches!(rig.peers[0].ended, Some(DisconnectError::Closed)));

    rig.move_everything();
    rig.peers[0].client.reconnect(rig.server.url()).unwrap();
    rig.converge();
    assert_eq!(rig.peers[0].client.protocol().local_entity(rig.nodes[9]), Some(handle));
}

#[test]
fn reconnecting_leaves_the_old_connection_to_end_by_itself() {
    let mut rig = Rig::new(5);
    let relay = join_through_relay(&mut rig);
    let url = rig.server.url().clone();
    // A farewell to a peer that never answered takes its full time, so each call would wait that long.
    relay.lose_one_in(1);
    let quickest = (0..6).map(|_| {
        let slow = rig.url_with(url.address(), &relay.address.to_string());
        let start = std::time::Instant::now();
        rig.peers[0].client.reconnect(&slow).unwrap();
        start.elapsed()
    });
    assert!(quickest.skip(1).min().unwrap() < Duration::from_millis(300));
    rig.peers[0].client.reconnect(&url).unwrap();
    rig.converge();
}

/// As a resource of an engine's world must be.
#[test]
fn both_ends_can_be_shared_between_threads() {
    let mut rig = Rig::new(5);
    rig.join();
    rig.converge();
    let (server, client) = (&rig.server, &rig.peers[0].client);
    let seen = std::thread::scope(|scope| {
        let look = || (server.protocol().clients().count(), client.protocol().progress().entities);
        scope.spawn(look).join().unwrap()
    });
    assert_eq!(seen, (1, 5));
}
