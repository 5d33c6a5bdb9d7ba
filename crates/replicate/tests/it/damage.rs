//! Real messages with random damage. The fuzz target `replicate` goes further.

use hierarchy::Name;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::oracle::is_in_a_loop;
use crate::session::{Aim, Health, MTU, Session, drain, frame, geometry};

/// A synced session, and a tick that has every kind of edit but is not yet polled for.
fn eventful() -> Session {
    let mut session = Session::new();
    let root = session.spawn(0.0, None);
    let [a, b, c, d] = [1.0, 2.0, 3.0, 4.0].map(|x| session.spawn(x, Some(root)));
    session.scene.insert(d, Aim { target: a, range: 1 }).unwrap();
    session.scene.insert(b, Health::default()).unwrap();
    let _audited = session.spawn(6.0, Some(root));
    session.settle();

    let mesh = hierarchy::add_geometry(&mut session.scene, geometry(1, 3));
    let new = session.spawn(5.0, Some(b));
    session.scene.insert(new, mesh).unwrap();
    session.scene.insert(new, Name::new("née")).unwrap();
    session.scene.remove::<Health>(b);
    session.scene.despawn(a);
    hierarchy::set_parent(&mut session.scene, c, Some(new));
    session.scene.insert(d, Aim { target: new, range: 2 }).unwrap();
    [root, d].into_iter().for_each(|entity| session.place(entity, 9.0));
    session.now *= 100;
    session.tick();
    session
}

/// Splits a stream into kinds and bodies.
fn messages(mut stream: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut messages = Vec::new();
    while let Some((&[a, b, c, d, kind], rest)) = stream.split_first_chunk() {
        let (body, rest) = rest.split_at(u32::from_le_bytes([a, b, c, d]) as usize);
        messages.push((kind, body.to_vec()));
        stream = rest;
    }
    messages
}

type Damage = Vec<(u8, Index, u8)>;

fn damage() -> impl Strategy<Value = Damage> {
    prop::collection::vec((0..6u8, any::<Index>(), prop_oneof![0..8u8, any::<u8>()]), 1..4)
}

fn damaged(mut bytes: Vec<u8>, damage: &Damage) -> Vec<u8> {
    for &(how, at, byte) in damage {
        let at = at.index(bytes.len() + 1);
        match how {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, byte),
            2 if at < bytes.len() => _ = bytes.remove(at),
            _ => bytes.iter_mut().skip(at).take(1).for_each(|old| *old = byte),
        }
    }
    bytes
}

/// Runs `deliver`, and checks that it leaves a sound world, and the same one if it fails.
fn check<E>(session: &mut Session, deliver: impl FnOnce(&mut Session) -> Result<(), E>) -> bool {
    let digest = |session: &Session| session.client.replicator().digest(&session.mirror);
    let before = digest(session);
    let accepted = deliver(session).is_ok();
    assert!(accepted || digest(session) == before);
    assert!(!session.mirror.entities().iter().any(|entity| is_in_a_loop(&session.mirror, entity)));
    accepted
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        cases: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_message_is_refused_whole_or_leaves_a_sound_world(which: Index, damage in damage()) {
        let mut session = eventful();
        let mut messages = messages(&session.take_stream());
        prop_assert_eq!(messages.iter().map(|(kind, _)| *kind).collect::<Vec<_>>(), [3, 4, 128]);
        let victim = &mut messages[[0, 1, 1, 1, 2][which.index(5)]].1;
        *victim = damaged(victim.clone(), &damage);
        for (kind, body) in messages {
            check(&mut session, |s| s.client.handle_stream(&mut s.mirror, &frame(kind, &body)));
        }
    }

    #[test]
    fn damaged_datagram_is_refused_whole_and_the_client_goes_on(damage in damage()) {
        let mut session = eventful();
        let stream = session.take_stream();
        session.deliver(&stream, &[]);
        let datagram = damaged(session.take_datagrams().remove(0), &damage);
        if !check(&mut session, |s| s.client.handle_datagram(&mut s.mirror, &datagram)) {
            session.settle();
            prop_assert!(session.digests_agree());
        }
    }

    #[test]
    fn damaged_greeting_closes_the_client_or_gets_it_a_scene(damage in damage()) {
        let mut session = Session::new();
        session.spawn(0.0, None);
        session.server.tick(&session.scene, session.now);
        let hello = drain(MTU, |buffer| session.client.poll_stream(buffer)).concat();
        let hello = frame(0, &damaged(hello[5..].to_vec(), &damage));
        let result = session.server.handle_stream(session.id, session.now, &hello);
        let answer = messages(&session.take_stream());
        let kinds: Vec<_> = answer.iter().map(|(kind, _)| *kind).filter(|kind| *kind < 128).collect();
        prop_assert_eq!(kinds, if result.is_ok() { vec![0, 2, 4] } else { vec![0, 1] });
    }
}

#[test]
fn every_prefix_of_a_datagram_is_truncated() {
    let mut session = eventful();
    let datagram = session.take_datagrams().remove(0);
    for length in 0..datagram.len() {
        let result = session.client.handle_datagram(&mut session.mirror, &datagram[..length]);
        assert_eq!(result, Err(replicate::ProtocolError::Truncated));
    }
}
