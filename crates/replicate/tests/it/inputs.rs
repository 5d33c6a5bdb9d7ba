//! Inputs, which are sent many times and applied once.

use renew_ecs::Persist;
use replicate::{ProtocolError, SceneReplicator, SendError};

use crate::network::{Network, Path};

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "test.Press")]
struct Press {
    #[persist(range = 0..=100_000)]
    number: u32,
    padding: Vec<u8>,
}

fn replicator() -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    replicator.register_input::<Press>().unwrap();
    replicator
}

fn press(number: u32, padding: usize) -> Press {
    Press { number, padding: vec![0; padding] }
}

/// Each input's number is the count of those before it, over `repeat`.
#[derive(Default)]
struct Tally {
    sent: u32,
    applied: u32,
    /// The ticks that had no input.
    starved: u32,
}

impl Tally {
    fn frame(&mut self, network: &mut Network, repeat: u32, padding: usize) {
        let player = &mut network.players[0];
        for _ in 0..player.client.inputs_due() {
            player
                .client
                .send_input(&mut player.world, &press(self.sent / repeat, padding))
                .unwrap();
            self.sent += 1;
        }
        if network.is_tick_next() {
            match &network.server.next_inputs::<Press>()[..] {
                [] => self.starved += 1,
                [input] => {
                    assert_eq!(input.message.number, self.applied / repeat);
                    self.applied += 1;
                }
                more => panic!("{more:?}"),
            }
        }
    }
}

#[test]
fn each_input_is_applied_once_and_in_order_on_a_bad_network() {
    for (repeat, padding) in [(1, 0), (3, 0), (1, 244)] {
        let (mut network, mut tally) = (Network::new(replicator, 1, Path::BAD), Tally::default());
        network.play(20, |network| tally.frame(network, repeat, padding));
        assert!(tally.sent > 330 && tally.sent - tally.applied < 10, "{}", tally.applied);
    }
}

#[test]
fn lost_datagram_seldom_leaves_a_tick_without_its_input() {
    let mut network = Network::new(replicator, 1, Path { loss: 0.05, ..Path::ORDERED });
    let mut tally = Tally::default();
    network.play(2, |network| tally.frame(network, 1, 0));
    tally.starved = 0;
    network.play(50, |network| tally.frame(network, 1, 0));
    assert!(tally.starved <= 3, "{} of 1,000", tally.starved);
}

#[test]
fn backlog_from_an_outage_or_a_fast_clock_drains() {
    let (mut network, mut tally) = (Network::new(replicator, 1, Path::ORDERED), Tally::default());
    network.players[0].clock_rate = 1.05;
    for (loss, seconds) in [(0.0, 2), (1.0, 10), (0.0, 20)] {
        network.path.loss = loss;
        network.play(seconds, |network| tally.frame(network, 1, 0));
        let waiting = tally.sent - tally.applied;
        assert!(
            if loss == 0.0 { waiting <= 5 } else { (120..=128).contains(&waiting) },
            "{waiting}"
        );
    }
}

#[test]
fn client_that_sends_too_many_gets_no_further() {
    let mut network = Network::new(replicator, 1, Path::ORDERED);
    let player = &mut network.players[0];
    let mut send = |press| player.client.send_input(&mut player.world, &press);
    let too_large = SendError::TooLarge { name: "test.Press", bytes: 257, limit: 256 };
    assert_eq!(send(press(0, 245)), Err(too_large));
    (0..128).for_each(|number| send(press(number, 0)).unwrap());
    assert_eq!(send(press(128, 0)), Err(SendError::Full));
    network.run(1);
    let applied = (0..200).flat_map(|_| network.server.next_inputs::<Press>());
    assert!(applied.map(|it| it.message.number).eq(0..128));
}

#[test]
fn inputs_are_spoken_as_documented_and_checked() {
    let mut network = Network::new(replicator, 1, Path::ORDERED);
    network.run(1);
    let Network { server, players, now, tick, .. } = &mut network;
    let mut send = |before: u8, number: u32| {
        let first = [&[0, before, 99, 13][..], &number.to_le_bytes(), &[0; 8]].concat();
        let datagram = [&[0x80, 0, 3, 18][..], &first, &[0, 0]].concat();
        let result = server.handle_datagram(players[0].id, *now, &datagram);
        let applied = (0..5).flat_map(|_| server.next_inputs::<Press>());
        result.map(|()| applied.map(|it| (it.tick, it.message.number)).collect::<Vec<_>>())
    };
    assert_eq!(send(1, 7), Ok(vec![]));
    assert_eq!(send(0, 7), Ok(vec![(*tick, 7); 2]));
    assert_eq!(send(1, 8), Ok(vec![(*tick, 8)]));
    assert!(matches!(send(3, 100_001), Err(ProtocolError::InvalidMessage { .. })));
}
