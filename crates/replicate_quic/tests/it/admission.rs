use bytemuck::{Pod, Zeroable};
use replicate::{ComponentTrustLevel, SceneReplicator, Server, ServerOptions, component_schema};
use replicate_quic::{DisconnectError, ListenOptions, QuicServer};

use crate::rig::{Peer, Rig};

/// Joins with one digit changed in a part of the URL, counted from its end.
fn join_with_wrong(part: usize) -> DisconnectError {
    let mut rig = Rig::new(10);
    let url = rig.server.url().to_string();
    let right = url.rsplit('/').nth(part).unwrap();
    let (head, last) = right.split_at(right.len() - 1);
    let wrong = format!("{head}{}", if last == "0" { 1 } else { 0 });
    rig.peers.push(Peer::new(&rig.url_with(right, &wrong)));

    let (world, reason) = rig.last_peers_end();
    assert_eq!(world.entities().len(), 0);
    assert!(rig.events.is_empty(), "{:?}", rig.events);
    rig.join();
    rig.converge();
    reason
}

#[test]
fn wrong_token_gets_nothing() {
    let reason = join_with_wrong(0);
    assert!(matches!(reason, DisconnectError::WrongToken), "{reason:?}");
}

#[test]
fn wrong_fingerprint_gets_nothing() {
    let reason = join_with_wrong(1);
    assert!(matches!(reason, DisconnectError::WrongFingerprint), "{reason:?}");
}

#[test]
fn each_server_is_on_loopback_with_secrets_of_its_own() {
    let [a, b] = [Rig::new(0), Rig::new(0)].map(|rig| {
        assert!(rig.server.local_address().ip().is_loopback());
        rig.server.url().to_string()
    });
    assert!(a.rsplit('/').zip(b.rsplit('/')).take(2).all(|(a, b)| a != b));
}

#[test]
fn names_do_not_show_on_the_wire() {
    let mut rig = Rig::new(0);
    hierarchy::spawn_named(&mut rig.world, &"confidential".repeat(10));
    let relay = rig.dial_through(Default::default(), Default::default());
    rig.converge();
    assert!(!relay.seen().windows(12).any(|bytes| bytes == b"confidential"));
}

#[test]
fn host_may_be_a_name() {
    let mut rig = Rig::new(3);
    rig.peers.push(Peer::new(&rig.url_with("127.0.0.1", "localhost")));
    rig.converge();
}

#[test]
fn full_server_refuses_until_a_client_leaves() {
    let mut options = ServerOptions::default();
    options.max_clients = 1;
    let mut rig = Rig::with(3, Server::new(&SceneReplicator::new(), options));
    rig.join();
    rig.converge();
    rig.join();
    let (_, reason) = rig.last_peers_end();
    assert!(matches!(&reason, DisconnectError::Refused(why) if why.contains("full")), "{reason:?}");

    rig.peers.clear();
    rig.run_until(|rig| rig.departure().is_some());
    rig.join();
    rig.converge();
}

#[test]
fn changed_field_type_is_named_on_both_sides() {
    macro_rules! replicator_with {
        ($field:ty) => {{
            #[derive(Clone, Copy, Default, Pod, Zeroable)]
            #[repr(C)]
            struct Health {
                current: $field,
            }
            let mut replicator = SceneReplicator::new();
            let schema = component_schema!(Health, "game.Health", 1, { current });
            let trust = ComponentTrustLevel::AppRegistered;
            replicator.register_component::<Health>(schema, trust).unwrap();
            replicator
        }};
    }
    let mut rig = Rig::with(3, Server::new(&replicator_with!(f32), Default::default()));
    rig.peers.push(Peer::with(rig.server.url(), replicator_with!(u32), Default::default()));
    rig.run_until(|rig| rig.departure().is_some());
    for reason in [&rig.last_peers_end().1, rig.departure().unwrap()] {
        let text = reason.to_string();
        assert!(text.contains("game.Health") && text.contains("current"), "{text}");
    }
}

#[test]
fn address_in_use_is_named() {
    let rig = Rig::new(0);
    let mut options = ListenOptions::default();
    options.address = rig.server.local_address();
    let protocol = Server::new(&SceneReplicator::new(), Default::default());
    let error = QuicServer::listen(protocol, options).unwrap_err();
    assert_eq!(error.to_string(), format!("cannot listen on {}", rig.server.local_address()));
    assert_eq!(error.source.kind(), std::io::ErrorKind::AddrInUse);
}
