//! The application's own messages, both ways.

use std::iter;

use hierarchy::Transform;
use renew_ecs::{Encoder, Entity, Persist};
use replicate::Delivery::{Reliable, Unreliable};
use replicate::ProtocolError::{self, LimitExceeded, Malformed};
use replicate::{
    Client, ClientEvent, FromServer, Interest, Recipients, SceneReplicator, SendError, ServerEvent,
};

use crate::network::{Network, Path};
use crate::session::{self, Health, MTU, Session, drain, frame};

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "test.Note")]
struct Note(u32);

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "test.Hit")]
struct Hit {
    targets: Vec<Entity>,
    #[persist(range = 0.0..=1000.0)]
    damage: f32,
    from: Option<Transform>,
}

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "test.Blob")]
struct Blob(String);

fn replicator() -> SceneReplicator {
    let mut replicator = session::replicator();
    replicator.register_message::<Note>().unwrap();
    replicator.register_message::<Hit>().unwrap();
    replicator.register_message::<Blob>().unwrap();
    replicator
}

fn hit(targets: &[Entity], damage: f32) -> Hit {
    Hit { targets: targets.into(), damage, from: None }
}

fn session() -> Session {
    let mut session = Session::between(&replicator(), replicator());
    session.settle();
    session
}

fn notes(client: &mut Client) -> Vec<u32> {
    client.receive::<Note>().into_iter().map(|it| it.message.0).collect()
}

/// A reliable message from a client, as `docs/protocol.md` lays it out.
fn piece(ty: u8, value: &[u8]) -> Vec<u8> {
    frame(145, &frame(146, &[&[ty, 0, 0], value].concat()))
}

#[test]
fn message_goes_to_one_some_or_all_with_its_tick() {
    let mut network = Network::new(replicator, 3, Path::ORDERED);
    let ids: Vec<_> = network.players.iter().map(|player| player.id).collect();
    let some = [ids[2], ids[0], ids[2]];
    let recipients =
        [ids[1].into(), some[..].into(), Recipients::AllExcept(ids[0]), Recipients::All];
    let counts = (0..).zip(recipients).map(|(n, to)| network.server.send(to, &Note(n), Reliable));
    assert_eq!(counts.collect::<Vec<_>>(), [Ok(1), Ok(2), Ok(2), Ok(3)]);
    network.run(1);
    let got: Vec<_> = network.players.iter_mut().map(|it| notes(&mut it.client)).collect();
    assert_eq!(got, [vec![1, 3], vec![0, 2, 3], vec![1, 2, 3]]);

    network.server.send(ids[0], &Note(9), Unreliable).unwrap();
    let tick = network.tick + 1;
    network.run(1);
    let [FromServer { tick: got, .. }] = network.players[0].client.receive::<Note>()[..] else {
        panic!("one message was sent")
    };
    assert_eq!(got, tick);
}

#[test]
fn reliable_ones_arrive_once_and_in_order_and_unreliable_ones_never_twice_or_late() {
    for delivery in [Reliable, Unreliable] {
        let mut network = Network::new(replicator, 1, Path::BAD);
        let (mut sent, mut up, mut down) = (0..300, Vec::new(), Vec::new());
        network.play(5, |Network { server, players, .. }| {
            if let Some(number) = sent.next() {
                server.send(Recipients::All, &Note(number), delivery).unwrap();
                players[0].client.send(&Note(number), delivery).unwrap();
            }
            up.extend(server.receive::<Note>().into_iter().map(|it| it.message.0));
            down.extend(notes(&mut players[0].client));
        });
        for got in [up, down] {
            assert!(got.is_sorted_by(|a, b| a < b), "{got:?}");
            assert!(got.len() > 100 && (got.len() == 300) == (delivery == Reliable), "{got:?}");
        }
    }
}

#[test]
fn message_waits_for_the_structure_and_the_values_that_it_names_and_for_no_others() {
    for delivery in [Reliable, Unreliable] {
        let mut session = session();
        let [old, other] = [1.0, 1.0].map(|x| session.spawn(x, None));
        session.settle();
        let new = session.spawn(5.0, None);
        session.place(old, 2.0);
        session.place(other, 2.0);
        session.server.send(session.id, &Note(0), delivery).unwrap();
        session.server.send(session.id, &hit(&[old, new], 1.0), delivery).unwrap();
        session.tick();
        let (stream, datagrams) = (session.take_stream(), session.take_datagrams());
        let (items, values): (Vec<_>, Vec<_>) =
            datagrams.into_iter().partition(|it| it.starts_with(&[0x80, 0]));

        session.deliver(&[], &items);
        assert_eq!(session.client.receive::<Hit>(), []);
        session.deliver(&stream, &[]);
        assert_eq!(notes(&mut session.client), [0]);
        assert_eq!(session.client.receive::<Hit>(), []);
        session.deliver(&[], &values);
        let got = session.client.receive::<Hit>().remove(0).message;
        assert_eq!(got, hit(&[session.local(old), session.local(new)], 1.0));
        assert_eq!([old, new].map(|it| session.x(it)), [2.0, 5.0]);
    }
}

#[test]
fn message_never_outruns_its_entity_under_loss_and_a_budget() {
    let mut network = Network::with(replicator, 1, Path::BAD, |it| it.bytes_per_second = 6000);
    let mut all: Vec<_> =
        (0..300).map(|_| network.scene.spawn_with((Health::default(),))).collect();
    let (mut sent, mut got) = (0, [0; 2]);
    network.play(30, |network| {
        let Network { server, scene, players, rng, .. } = network;
        if sent < 600 && sent % 4 == 0 {
            all.push(scene.spawn_with((Health::default(),)));
        }
        if sent < 600 {
            let target = all[all.len() - 1 - rng.usize(..40)];
            sent += 1;
            scene.get_mut::<Health>(target).unwrap().current = sent as f32;
            let delivery = [Reliable, Unreliable][sent % 2];
            server.send(Recipients::All, &hit(&[target], sent as f32), delivery).unwrap();
        }
        for FromServer { message, .. } in players[0].client.receive::<Hit>() {
            let health = players[0].world.get::<Health>(message.targets[0]).unwrap();
            assert!(health.current >= message.damage, "{health:?} is older than {message:?}");
            got[message.damage as usize % 2] += 1;
        }
    });
    assert!(got[0] == 300 && got[1] > 30, "{got:?}");
}

#[test]
fn entity_that_the_other_side_must_not_or_cannot_know_is_null() {
    let mut session = session();
    let [seen, hidden, dead] = [0.0; 3].map(|x| session.spawn(x, None));
    session.settle();
    let own = session.mirror.spawn();
    let locals = [session.local(seen), session.local(hidden), session.local(dead), own];
    session.server.set_interest(session.id, Interest::all().except([hidden]));
    session.scene.despawn(dead);
    session.server.send(session.id, &hit(&[seen, hidden, dead], 0.0), Reliable).unwrap();
    session.tick();
    session.client.send(&hit(&locals, 0.0), Reliable).unwrap();
    let seen_tick = session.client.last_tick();
    session.settle();

    let null = Entity::NULL;
    assert_eq!(session.client.receive::<Hit>()[0].message.targets, [locals[0], null, null]);
    let got = session.server.receive::<Hit>().remove(0);
    assert_eq!((got.client, got.tick), (session.id, seen_tick));
    assert_eq!(got.message.targets, [seen, null, null, null]);

    // The next server may have another entity under the same handle.
    session.reconnect();
    session.client.send(&hit(&locals[..1], 0.0), Reliable).unwrap();
    session.run(1);
    assert_eq!(session.server.receive::<Hit>()[0].message.targets, [null]);
}

#[test]
fn megabytes_pass_both_ways_on_one_ordered_stream_and_hold_up_no_spawn() {
    let mut network = Network::with(replicator, 1, Path::ORDERED, |options| {
        (options.max_message_bytes, options.bytes_per_second) = (8 << 20, 2 << 20);
    });
    let blob = Blob("0123456789".repeat(600_000));
    network.players[0].client.send(&blob, Reliable).unwrap();
    network.server.send(Recipients::All, &blob, Reliable).unwrap();
    network.run(1);
    let spawned = network.scene.spawn();
    network.run(1);
    assert!(network.players[0].client.local_entity(spawned).is_some());
    assert!(network.players[0].client.receive::<Blob>().is_empty());
    network.run(5);
    assert!(network.players[0].client.receive::<Blob>()[0].message == blob);
    assert!(network.server.receive::<Blob>()[0].message == blob);
    assert_eq!(network.players[0].client.unsent_bytes(), 0);
}

#[test]
fn unreliable_message_may_be_larger_than_a_datagram() {
    let mut network = Network::new(replicator, 1, Path::ORDERED);
    network.run(1);
    let blob = Blob("x".repeat(5000));
    network.players[0].client.send(&blob, Unreliable).unwrap();
    network.server.send(Recipients::All, &blob, Unreliable).unwrap();
    network.run(1);
    assert_eq!(network.players[0].client.receive::<Blob>()[0].message, blob);
    assert_eq!(network.server.receive::<Blob>()[0].message, blob);
}

#[test]
fn honest_burst_is_paced_and_an_unread_one_waits_on_the_client() {
    let mut network = Network::new(replicator, 1, Path::ORDERED);
    (0..30_000).for_each(|n| network.players[0].client.send(&Note(n), Reliable).unwrap());
    network.run(2);
    let mut got = network.server.receive::<Note>();
    assert!((1000..=2500).contains(&got.len()), "{}", got.len());
    network.run(25);
    let unread = network.server.receive::<Note>();
    assert!((10_000..17_000).contains(&unread.len()), "{}", unread.len());
    got.extend(unread);
    network.play(15, |network| got.extend(network.server.receive::<Note>()));
    assert!(got.iter().map(|it| it.message.0).eq(0..30_000));
}

#[test]
fn flood_of_unreliable_messages_is_cut_to_the_limit_and_starves_no_value() {
    let mut network = Network::with(replicator, 1, Path::ORDERED, |options| {
        (options.max_messages_per_second, options.bytes_per_second) = (100, 8000);
    });
    let mover = network.scene.spawn_with((Transform::IDENTITY,));
    network.run(1);
    let mut count = 0;
    network.play(3, |Network { server, scene, players, .. }| {
        scene.get_mut::<Transform>(mover).unwrap().translation.x += 1.0;
        server.send(Recipients::All, &Blob("x".repeat(500)), Unreliable).unwrap();
        (0..10).for_each(|n| players[0].client.send(&Note(n), Unreliable).unwrap());
        count += server.receive::<Note>().len();
    });
    assert!((200..=400).contains(&count), "{count}");
    let player = &network.players[0];
    let drawn = player.world.get::<Transform>(player.client.local_entity(mover).unwrap());
    assert!(drawn.unwrap().translation.x > 250.0, "{drawn:?}");
}

#[test]
fn bad_message_costs_only_its_sender() {
    let invalid = |reason: &str| ProtocolError::InvalidMessage {
        name: "test.Hit".into(),
        reason: reason.into(),
    };
    let from_nowhere = Hit { from: Some(Transform::from_xyz(f32::NAN, 0.0, 0.0)), ..hit(&[], 0.0) };
    let too_long = frame(145, &[0xff, 0xff, 0xff, 0x7f, 146]);
    let no_credit = Malformed("more messages than the server gave credit for");
    for (bytes, error) in [
        (
            piece(1, &Encoder::bytes_of(&hit(&[], -1.0))),
            invalid(r#"in "damage": it is out of its range"#),
        ),
        (
            piece(1, &Encoder::bytes_of(&from_nowhere)),
            invalid(r#"in "from": in "translation": it is not finite"#),
        ),
        (piece(1, &[0xff; 9]), invalid(r#"in "targets": the data ends too soon"#)),
        (piece(3, &[]), Malformed("a type that is not in the catalogue")),
        (too_long, LimitExceeded { what: "bytes in a message", limit: (1 << 20) + 22 }),
        (piece(0, &[0; 4]).repeat(501), no_credit.clone()),
        (frame(145, &vec![0; 600_000]), no_credit),
    ] {
        let mut network = Network::new(replicator, 2, Path::ORDERED);
        network.run(1);
        while network.server.poll_event().is_some() {}
        let client = network.players.remove(0).id;
        assert_eq!(network.server.handle_stream(client, network.now, &bytes), Err(error.clone()));
        network.players[0].client.send(&hit(&[], 3.0), Reliable).unwrap();
        network.run(1);
        let events: Vec<_> = iter::from_fn(|| network.server.poll_event()).collect();
        assert_eq!(events, [ServerEvent::Closed { client, error }]);
        let got: Vec<_> =
            network.server.receive::<Hit>().into_iter().map(|it| it.message).collect();
        assert_eq!(got, [hit(&[], 3.0)]);
    }
}

#[test]
fn sender_is_told_what_would_be_refused() {
    #[derive(Clone, Persist)]
    #[persist(name = "test.Extra")]
    struct Extra;

    let mut knowing_more = replicator();
    knowing_more.register_message::<Extra>().unwrap();
    let mut session = Session::between(&replicator(), knowing_more);
    let not_taken = SendError::NotTaken { name: "test.Extra" };
    session.client.send(&Extra, Reliable).unwrap();
    session.client.send(&Note(1), Reliable).unwrap();
    session.run(1);
    assert_eq!(session.events()[1], ClientEvent::Unsent(not_taken.clone()));
    assert_eq!(session.server.receive::<Note>().len(), 1);

    assert_eq!(session.client.send(&Extra, Reliable), Err(not_taken));
    let unregistered = Err(SendError::Unregistered { name: "test.Extra" });
    assert_eq!(session.server.send(session.id, &Extra, Reliable), unregistered);
    let error = session.client.send(&hit(&[], f32::INFINITY), Unreliable).unwrap_err();
    assert_eq!(error.to_string(), r#""test.Hit" is not valid: in "damage": it is not finite"#);
    let mut send_blob = |bytes: usize| session.client.send(&Blob("x".repeat(bytes - 8)), Reliable);
    let (name, limit) = ("test.Blob", 1 << 20);
    assert_eq!(send_blob(limit + 1), Err(SendError::TooLarge { name, bytes: limit + 1, limit }));
    assert_eq!((0..64).map(|_| send_blob(limit)).find(Result::is_err), Some(Err(SendError::Full)));
    session.run(1);
    assert_eq!(session.server.receive::<Blob>().len(), 1);
}

#[test]
fn types_that_cannot_be_messages_or_that_differ_are_named() {
    #[derive(Clone, Persist)]
    #[persist(name = "test.Note")]
    struct Wider(u64);

    let mut other = SceneReplicator::new();
    other.register_message::<Wider>().unwrap();
    let error = other.register_message::<Note>().unwrap_err();
    assert_eq!(error.to_string(), r#"message "test.Note" is already registered"#);
    let error = other.register_message::<hierarchy::Teleport>().unwrap_err();
    assert!(error.to_string().contains("local field"), "{error}");

    let mut session = Session::between(&replicator(), other);
    session.tick();
    let stream = session.take_stream();
    let error = session.client.handle_stream(&mut session.mirror, &stream);
    assert_eq!(error, Err(ProtocolError::MessageMismatch { name: "test.Note".into() }));
    assert_eq!(session.client.send(&Wider(0), Reliable), Err(SendError::Closed));
}

#[test]
fn client_that_falls_too_far_behind_is_closed_and_the_others_are_served() {
    let mut network = Network::with(replicator, 2, Path::ORDERED, |it| it.max_queued_bytes = 5000);
    network.run(1);
    let (stalled, mut counts) = (network.players.remove(0).id, Vec::new());
    for _ in 0..4 {
        counts
            .push(network.server.send(Recipients::All, &Blob("x".repeat(2000)), Reliable).unwrap());
        network.run(1);
    }
    assert_eq!(counts, [2, 2, 1, 1]);
    let last = iter::from_fn(|| network.server.poll_event()).last();
    assert!(matches!(last, Some(ServerEvent::Closed { client, .. }) if client == stalled));
    assert_eq!(network.players[0].client.receive::<Blob>().len(), 4);
}

#[test]
fn last_words_of_a_client_that_left_are_kept_for_one_frame() {
    for (ticks, kept) in [(1, 1), (2, 0)] {
        let mut session = session();
        session.client.send(&Note(1), Reliable).unwrap();
        session.reply();
        session.server.disconnect(session.id);
        (0..ticks).for_each(|_| _ = session.server.tick(&session.scene, session.now));
        assert_eq!(session.server.receive::<Note>().len(), kept);
    }
}

#[test]
fn first_release_is_sent_no_message_in_either_direction() {
    let mut session = Session::between(&replicator(), replicator());
    let hello = frame(0, b"RNEW\x01\x00\x00");
    session.server.send(session.id, &Note(0), Reliable).unwrap();
    session.server.handle_stream(session.id, session.now, &hello).unwrap();
    assert_eq!(session.server.send(session.id, &Note(1), Reliable), Ok(0));
    session.server.tick(&session.scene, session.now);
    let stream = session.take_stream();
    assert!(stream.ends_with(&[frame(2, &[]), frame(4, &[1, 1, 0, 0])].concat()));
    assert!(session.server.is_settled(session.id));

    // That is also just what a server of the first release says.
    session.client.send(&Note(2), Reliable).unwrap();
    drain(MTU, |buffer| session.client.poll_stream(buffer));
    session.deliver(&stream, &[]);
    let not_taken = SendError::NotTaken { name: "test.Note" };
    assert!(session.events().contains(&ClientEvent::Unsent(not_taken.clone())));
    assert_eq!(session.client.send(&Note(3), Unreliable), Err(not_taken));
    assert_eq!(session.client.poll_stream(&mut [0; MTU]), 0);
    assert_eq!(session.client.poll_datagram(session.now, &mut [0; MTU]), 0);
}

#[test]
fn messages_are_spoken_as_documented() {
    let mut session = session();
    session.server.handle_stream(session.id, session.now, &piece(0, &[7, 0, 0, 0])).unwrap();
    let datagram = [0x80, 0, 99, 1, 0, 0, 7, 0, 0, 1, 8, 0, 0, 0];
    session.server.handle_datagram(session.id, session.now, &datagram).unwrap();
    let got: Vec<_> = session.server.receive::<Note>().into_iter().map(|it| it.message).collect();
    assert_eq!(got, [Note(7), Note(8)]);

    session.server.send(session.id, &Note(5), Reliable).unwrap();
    session.server.send(session.id, &Note(6), Unreliable).unwrap();
    let tick = session.server.tick(&session.scene, session.now) as u8;
    assert_eq!(session.take_stream(), frame(145, &frame(146, &[0, tick, 0, 0, 5, 0, 0, 0])));
    assert_eq!(session.take_datagrams(), [[0x80, 0, 0, 8, 0, tick, 1, 0, 6, 0, 0, 0]]);
}

#[test]
fn one_client_can_be_held_to_smaller_messages() {
    let mut session = session();
    session.server.limit_messages(session.id, 1000);
    session.client.send(&Blob("x".repeat(900)), Reliable).unwrap();
    session.run(1);
    assert_eq!(session.server.receive::<Blob>().len(), 1);
    let large = piece(2, &Encoder::bytes_of(&Blob("x".repeat(1100))));
    let refused = session.server.handle_stream(session.id, session.now, &large);
    assert!(matches!(refused, Err(LimitExceeded { .. })), "{refused:?}");
}

#[test]
fn client_held_to_smaller_messages_cannot_pile_up_the_longest_unread() {
    let mut network = Network::with(replicator, 1, Path::ORDERED, |options| {
        options.max_message_bytes = 64 << 20;
    });
    network.server.limit_messages(network.players[0].id, 100_000);
    let blob = Blob("x".repeat(100_000 - 8));
    (0..40).for_each(|_| network.players[0].client.send(&blob, Reliable).unwrap());
    network.run(6);
    // A mebibyte, and the half second of credit that it had then.
    let unread = network.server.receive::<Blob>().len();
    assert!((10..=16).contains(&unread), "{unread}");
}
