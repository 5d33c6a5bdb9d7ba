//! Messages that are well formed in their parts but break a rule or a limit.

use hierarchy::{Name, TypeName, add_geometry, set_parent_local, spawn_named};
use replicate::ProtocolError::{self, LimitExceeded, Malformed, ServerFull, Truncated};

use crate::session::{MTU, Session, drain, frame, geometry, replicator};

/// Hands a synced client, which has entity 0 and its child 1, a record with these entries.
fn record(entries: &[u8]) -> Result<(), ProtocolError> {
    let mut session = Session::with_options(|_, client| client.max_entities = 100);
    let root = session.spawn(1.0, None);
    session.spawn(2.0, Some(root));
    session.settle();
    // A sound entry comes first, to show that it is not applied either.
    let body = [&[9, 1, 3, 0], &[50, 2, 0, 0, 0][..], entries].concat();
    let result = session.client.handle_stream(&mut session.mirror, &frame(4, &body));
    assert_eq!(session.digests_agree(), result.is_err());
    result
}

#[test]
fn unsound_record_changes_nothing() {
    let own_ancestor = Err(Malformed("an entity would be its own ancestor"));
    let no_parent = Err(Malformed("a parent that does not exist"));
    assert_eq!(record(&[]), Ok(()));
    assert_eq!(record(&[0, 1, 2, 0, 0]), own_ancestor);
    assert_eq!(record(&[5, 2, 7, 0, 0, 6, 2, 6, 0, 0]), own_ancestor);
    assert_eq!(record(&[5, 2, 2, 0, 0, 0, 1, 6, 0, 0]), own_ancestor);
    assert_eq!(record(&[1, 1, 9, 0, 0]), no_parent);
    assert_eq!(record(&[0, 0, 1, 1, 1, 0, 0]), no_parent);
    assert_eq!(record(&[7, 0]), Err(Malformed("an entity that was never spawned")));
    assert_eq!(record(&[1, 0, 1, 0]), Err(Malformed("an entity is listed twice")));
    assert_eq!(record(&[100, 2, 0, 0, 0]), Err(LimitExceeded { what: "entities", limit: 100 }));
    assert_eq!(
        record(&[0, 1, 0, 0, 99, 0, 0]),
        Err(Malformed("a component that was not agreed on"))
    );
    assert_eq!(record(&[0, 1, 0, 0, 1, 8, 0]), Err(Malformed("a property that was not agreed on")));
    assert_eq!(record(&[5, 2, 0, 0, 1, 0, 0]), Err(Malformed("a new component lacks a property")));
    assert_eq!(record(&[0, 1, 0, 0, 2, 2, 0]), Err(Malformed("components are out of order")));
    assert_eq!(record(&[0, 1, 0, 0, 1, 1, 0, 0]), Err(Truncated));

    let name = replicator().registry().iter().position(|s| s.name() == "renew.Name").unwrap() as u8;
    assert_eq!(
        record(&[0, 1, 0, 0, 2 * name + 1, 1, 1, 0xff, 0]),
        Err(Malformed("text is not UTF-8"))
    );
}

#[test]
fn oversized_message_is_refused_at_its_header() {
    let header = [0xff, 0xff, 0xff, 0x7f, 4];
    let mut session = Session::new();
    session.settle();
    let what = "bytes in a message";
    let allocations = allocation_counter::measure(|| {
        let result = session.client.handle_stream(&mut session.mirror, &header);
        assert_eq!(result, Err(LimitExceeded { what, limit: 256 << 20 }));
        let result = session.server.handle_stream(session.id, session.now, &header);
        assert_eq!(result, Err(LimitExceeded { what, limit: 1 << 20 }));
    });
    assert!(allocations.bytes_total < 4096, "{allocations:?}");
}

#[test]
fn geometry_beyond_the_limit_is_refused_however_small_its_pieces() {
    for points in [100, 1] {
        let mut session = Session::with_options(|_, client| client.max_geometry_bytes = 2000);
        session.settle();
        let results = [1, 1, 2].map(|seed| {
            let message = frame(3, &geometry(seed, points).to_bytes());
            session.client.handle_stream(&mut session.mirror, &message)
        });
        let too_much = LimitExceeded { what: "bytes of geometry", limit: 2000 };
        assert_eq!(results, [Ok(()), Ok(()), Err(too_much)]);
    }
}

#[test]
fn limit_that_a_geometry_hits_names_it_on_both_sides() {
    for what in ["bytes in a message", "bytes of geometry"] {
        let mut session = Session::with_options(|_, client| match what {
            "bytes in a message" => client.max_message_bytes = 10_000,
            _ => client.max_geometry_bytes = 10_000,
        });
        let [world, hill] = ["World", "Hill\x1b"].map(|name| spawn_named(&mut session.scene, name));
        set_parent_local(&mut session.scene, hill, Some(world));
        let mesh = add_geometry(&mut session.scene, geometry(1, 1000));
        session.scene.insert(hill, mesh).unwrap();
        session.tick();
        let stream = session.take_stream();
        let error = session.client.handle_stream(&mut session.mirror, &stream).unwrap_err();
        let words =
            "the geometry of \"/World/Hill\\u{1b}\" has 12052 bytes, which exceeds the limit";
        assert_eq!(error.to_string(), format!("{words} of 10000 {what}"));

        let close = drain(MTU, |buffer| session.client.poll_stream(buffer)).concat();
        let told = session.server.handle_stream(session.id, session.now, &close);
        assert_eq!(told, Err(ProtocolError::ClosedByPeer { reason: error.to_string() }));
    }
}

#[test]
fn text_counts_against_its_limit_for_as_long_as_it_is_held() {
    let mut session = Session::with_options(|_, client| client.max_text_bytes = 100);
    let name = |length| Name::from("n".repeat(length));
    let [a, b] = [(); 2].map(|()| session.scene.spawn());
    // Each step leaves exactly the limit: by a spawn, a write, a removal, a despawn and a resync.
    session.scene.insert(a, name(60)).unwrap();
    session.scene.insert(b, name(40)).unwrap();
    session.settle();
    session.scene.insert(a, name(90)).unwrap();
    session.scene.insert(b, name(10)).unwrap();
    session.settle();
    session.scene.remove::<Name>(a);
    session.scene.insert(b, name(100)).unwrap();
    session.settle();
    session.scene.despawn(b);
    session.scene.insert(a, name(100)).unwrap();
    session.settle();
    session.reconnect();
    session.settle();
    assert!(session.digests_agree());

    session.scene.insert(a, TypeName::from("X")).unwrap();
    session.tick();
    let record = session.take_stream();
    let result = session.client.handle_stream(&mut session.mirror, &record);
    assert_eq!(result, Err(LimitExceeded { what: "bytes of text", limit: 100 }));
    assert_eq!(session.mirror.get::<TypeName>(session.local(a)), None);
}

#[test]
fn datagrams_with_no_room_to_wait_are_sent_again() {
    let mut session = Session::with_options(|_, client| client.max_waiting_bytes = 0);
    session.settle();
    let entity = session.spawn(1.0, None);
    session.tick();
    let record = session.take_stream();
    session.place(entity, 2.0);
    session.step();
    session.deliver(&record, &[]);
    assert_eq!(session.x(entity), 1.0);
    session.settle();
    assert_eq!(session.x(entity), 2.0);
}

#[test]
fn server_takes_only_so_many_clients() {
    let mut session = Session::with_options(|server, _| server.max_clients = 1);
    assert_eq!(session.server.connect(session.now), Err(ServerFull { limit: 1 }));
    let old = session.id;
    session.reconnect();
    assert_eq!(session.server.clients().collect::<Vec<_>>(), [session.id]);
    assert_eq!(
        session.server.handle_stream(old, session.now, &[]),
        Err(ProtocolError::UnknownClient)
    );
    assert_eq!([old, session.id].map(|id| session.server.disconnect(id)), [false, true]);
}

#[test]
fn client_that_floods_or_lies_is_closed() {
    let flood = frame(200, &[0; 5000]);
    let too_fast = LimitExceeded { what: "bytes a second from a client", limit: 5000 };
    let never_sent = Malformed("an acknowledgement of what was never sent");
    let out_of_turn = Malformed("a message out of turn");
    for (bytes, error) in
        [(flood, too_fast), (frame(6, &[0, 0]), never_sent), (frame(4, &[]), out_of_turn)]
    {
        let mut session =
            Session::with_options(|server, _| server.max_incoming_bytes_per_second = 5000);
        session.settle();
        assert_eq!(
            session.server.handle_stream(session.id, session.now, &bytes),
            Err(error.clone())
        );
        assert_eq!(session.server.handle_stream(session.id, session.now, &[]), Err(error));
    }
}

#[test]
fn client_gets_the_scene_afresh_at_most_once_a_second() {
    let mut session = Session::new();
    (0..100).for_each(|_| _ = session.spawn(0.0, None));
    let scene = session.settle();
    let bytes: usize = (0..110)
        .map(|_| {
            session.server.handle_stream(session.id, session.now, &frame(7, &[])).unwrap();
            session.step()
        })
        .sum();
    assert!((scene..2 * scene).contains(&bytes), "{bytes} against {scene}");
}
