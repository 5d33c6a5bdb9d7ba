//! Messages, inputs and the clock over QUIC.

use std::thread;
use std::time::Duration;

use renew_ecs::Persist;
use replicate::Delivery::{Reliable, Unreliable};
use replicate::{Recipients, SceneReplicator, Server, ServerOptions};

use crate::relay::Relay;
use crate::rig::{Peer, Rig, wait_for};

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "test.Text")]
struct Text(String);

#[derive(Clone, Persist)]
#[persist(name = "test.Press")]
struct Press(u32);

fn replicator() -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    replicator.register_message::<Text>().unwrap();
    replicator.register_input::<Press>().unwrap();
    replicator
}

fn rig() -> (Rig, Relay) {
    let mut options = ServerOptions::default();
    options.max_message_bytes = 4 << 20;
    let mut rig = Rig::with(3, Server::new(&replicator(), options));
    let relay = Relay::new(rig.server.local_address());
    relay.lose_one_in(20);
    let url = rig.url_with(rig.server.url().address(), &relay.address.to_string());
    rig.peers.push(Peer::with(&url, replicator(), Default::default()));
    (rig, relay)
}

#[test]
fn messages_and_inputs_pass_both_ways_under_loss() {
    let (mut rig, _relay) = rig();
    rig.converge();
    let (mut sent, mut applied, mut echoes) = (0, 0, 0);
    wait_for(|| {
        let Peer { client, world, .. } = &mut rig.peers[0];
        let client = client.protocol_mut();
        sent += u32::from(client.send_input(world, &Press(sent)).is_ok());
        client.send(&Text("here".into()), Unreliable).unwrap();
        echoes += client.receive::<Text>().len();
        let has_clock = client.clock().is_some();

        let server = rig.server.protocol_mut();
        for input in server.next_inputs::<Press>() {
            assert_eq!(input.message.0, applied);
            applied += 1;
        }
        for text in server.receive::<Text>() {
            server.send(Recipients::All, &text.message, Unreliable).unwrap();
        }
        rig.step();
        applied > 100 && echoes > 50 && has_clock
    });
}

#[test]
fn client_that_closes_has_first_delivered_its_megabytes() {
    let (mut rig, _relay) = rig();
    let text = Text("0123456789".repeat(250_000));
    let Peer { mut client, mut world, .. } = rig.peers.remove(0);
    client.protocol_mut().send(&text, Reliable).unwrap();
    let closing = thread::spawn(move || client.close(&mut world, Duration::from_secs(60)));
    let mut got = Vec::new();
    wait_for(|| {
        rig.step();
        got.extend(rig.server.protocol_mut().receive::<Text>());
        rig.departure().is_some()
    });
    assert!(got.len() == 1 && got[0].message == text);
    assert!(closing.join().unwrap());
}
