//! The server's time and tick, as a client sees them.

use std::time::Duration;

use replicate::SceneReplicator;

use crate::network::{FRAME, Network, Path, TICK};

#[test]
fn clock_follows_the_server_smoothly_through_loss_jitter_and_drift() {
    for clock_rate in [0.999, 1.001] {
        let path = Path { delay: 4 * FRAME, jitter: 2 * FRAME, loss: 0.05, duplication: 0.05 };
        let mut network = Network::with(SceneReplicator::new, 1, path, |it| it.first_tick = 1000);
        network.players[0].clock_rate = clock_rate;
        assert_eq!(network.players[0].client.clock(), None);
        network.run(2);
        let mut last = network.players[0].client.clock().unwrap();
        network.frame();
        network.play(60, |network| {
            let (clock, now) = (network.players[0].client.clock().unwrap(), network.now - FRAME);
            assert!(clock.server_time.abs_diff(now) < FRAME * 3 / 2, "{clock:?} at {now:?}");
            assert!((clock.tick - 1000.0 - now.div_duration_f64(TICK)).abs() < 0.3, "{clock:?}");
            assert!((0.9..1.3).contains(&(clock.tick - clock.arriving_tick)), "{clock:?}");
            assert!((0.179..0.221).contains(&(clock.arriving_tick - last.arriving_tick)));
            assert_eq!(clock.tick_interval, TICK);
            last = clock;
        });
        // Each way is 40 ms, and then 10 or 20 more until a frame finds the packet.
        for round_trip in
            [last.round_trip, network.server.round_trip(network.players[0].id).unwrap()]
        {
            assert!(round_trip.abs_diff(Duration::from_millis(110)) < FRAME, "{round_trip:?}");
        }
    }
}

#[test]
fn clock_catches_up_with_a_server_that_has_stood_still() {
    let mut network = Network::new(SceneReplicator::new, 1, Path::ORDERED);
    network.run(2);
    network.now += Duration::from_secs(8);
    network.run(6);
    let clock = network.players[0].client.clock().unwrap();
    assert!((clock.tick - network.tick as f64 - 0.8).abs() < 0.1, "{clock:?}, {}", network.tick);
}
