//! Peers whose schemas differ.

use std::iter;

use bytemuck::{Pod, Zeroable};
use replicate::{
    ClientEvent, ComponentSchema, ComponentTrustLevel, ProtocolError, SceneReplicator, ServerEvent,
    component_schema,
};

use crate::session::{Aim, Health, MTU, Session, drain, frame, replicator};

fn knowing<T: Pod + Send + Sync>(schema: ComponentSchema) -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    replicator.register_component::<T>(schema, ComponentTrustLevel::AppRegistered).unwrap();
    replicator
}

fn server_events(session: &mut Session) -> Vec<ServerEvent> {
    iter::from_fn(|| session.server.poll_event()).collect()
}

#[test]
fn added_moved_and_dropped_fields_and_unknown_components_still_connect() {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Newer {
        shield: u32,
        max: f32,
    }
    let schema =
        component_schema!(Newer = Newer { shield: 9, max: 0.0 }, "test.Health", 2, { max, shield });
    let mut session = Session::between(&replicator(), knowing::<Newer>(schema));
    let entity = session.spawn(0.0, None);
    session.scene.insert(entity, Aim { target: entity, range: 1 }).unwrap();
    for max in [5.0, 6.0] {
        session.scene.insert(entity, Health { current: max - 1.0, max }).unwrap();
        session.run(2);
        assert_eq!(session.mirror.get(session.local(entity)), Some(&Newer { shield: 9, max }));
    }
    assert_eq!(session.events(), [ClientEvent::Connected, ClientEvent::Synced]);
    let id = session.id;
    assert_eq!(server_events(&mut session), [ServerEvent::Joined(id), ServerEvent::Synced(id)]);
}

#[test]
fn changed_type_is_refused_by_name_on_both_sides() {
    #[derive(Clone, Copy, Default, Pod, Zeroable)]
    #[repr(C)]
    struct Integral {
        current: u32,
    }
    let schema = component_schema!(Integral, "test.Health", 2, { current });
    let mut session = Session::between(&replicator(), knowing::<Integral>(schema));
    session.spawn(0.0, None);
    session.server.tick(&session.scene, session.now);

    let hello = drain(MTU, |buffer| session.client.poll_stream(buffer)).concat();
    let error = session.server.handle_stream(session.id, session.now, &hello).unwrap_err();
    assert!(matches!(error, ProtocolError::SchemaMismatch { .. }));
    assert_eq!(server_events(&mut session), [ServerEvent::Closed { client: session.id, error }]);

    let answer = session.take_stream();
    assert_eq!(
        session.client.handle_stream(&mut session.mirror, &answer).unwrap_err().to_string(),
        "property \"current\" of \"test.Health\" is U32 (4 bytes, version 2) here, \
         but F32 (4 bytes, version 1) on the peer"
    );
    assert!(session.mirror.entities().is_empty());
}

#[test]
fn other_version_is_refused_and_told_why() {
    let mut session = Session::new();
    let result = session.server.handle_stream(session.id, session.now, &frame(0, b"RNEW\x02"));
    assert_eq!(result, Err(ProtocolError::VersionMismatch { ours: 1, theirs: 2 }));
    let answer = session.take_stream();
    let told = session.client.handle_stream(&mut session.mirror, &answer);
    assert_eq!(told, Err(ProtocolError::ClosedByPeer { reason: result.unwrap_err().to_string() }));
}

#[test]
fn silent_client_is_closed() {
    let mut session = Session::new();
    let silent = session.server.connect(session.now).unwrap();
    session.run(9);
    assert_eq!(server_events(&mut session).len(), 2);
    session.run(2);
    let closed = ServerEvent::Closed { client: silent, error: ProtocolError::HandshakeTimeout };
    assert_eq!(server_events(&mut session), [closed]);
}

/// Released peers must go on understanding these bytes.
#[test]
fn version_1_is_spoken_as_documented() {
    let mut session = Session::new();
    let entity = session.scene.spawn();
    session.scene.insert(entity, Health { current: 1.0, max: 2.0 }).unwrap();
    let hello =
        b"RNEW\x01\x00\x01\x0btest.Health\x01\x02\x07current\x09\x00\x04\x03max\x09\x00\x04";
    session.server.handle_stream(session.id, session.now, &frame(0, hello)).unwrap();
    assert_eq!(session.take_stream()[4..11], *b"\0RNEW\x01\0");
    let health =
        replicator().registry().iter().position(|s| s.name() == "test.Health").unwrap() as u8;

    session.server.tick(&session.scene, session.now);
    let header = [1, 1, 1, 0];
    let entry = [0, 2, 0, 0, 2 * health + 1, 0b11, 0, 0, 0x80, 0x3f, 0, 0, 0, 0x40, 0];
    let record = frame(4, &[&header[..], &entry].concat());
    assert_eq!(session.take_stream(), [frame(2, &[]), record].concat());

    session.scene.insert(entity, Health { current: 1.0, max: -2.0 }).unwrap();
    session.server.tick(&session.scene, session.now);
    assert_eq!(session.take_datagrams(), [[0, 2, 1, health + 1, 1, 0b10, 0, 0, 0, 0xc0, 0, 0]]);
    assert!(!session.server.is_settled(session.id));
    let extension_and_ack = [frame(200, b"skipped"), frame(6, &[0, 0])].concat();
    session.server.handle_stream(session.id, session.now, &extension_and_ack).unwrap();
    assert!(session.server.is_settled(session.id));
}
