//! Digests, syncing afresh and reconnecting.

use hierarchy::{Name, Transform, spawn_named};
use renew_ecs::{Entity, World};
use renew_scene::{Parent, SiblingOrder, mark_teleported};
use replicate::ClientEvent::{Connected, Diverged, Synced};
use replicate::Server;

use crate::session::{Aim, Health, Session, replicator};

/// A root, and a named child that aims at it.
fn family() -> (Session, Entity, Entity) {
    let mut session = Session::new();
    let root = session.spawn(1.0, None);
    let child = session.spawn(2.0, Some(root));
    session.scene.insert(child, Name::new("child")).unwrap();
    session.scene.insert(child, Aim { target: root, range: 3 }).unwrap();
    session.settle();
    assert_eq!(session.events(), [Connected, Synced]);
    (session, root, child)
}

const LOCAL_EDITS: [fn(&mut World, Entity); 8] = [
    |world, child| world.get_mut::<Transform>(child).unwrap().scale.z = 2.0,
    |world, child| world.get_mut::<Aim>(child).unwrap().target = child,
    |world, child| _ = world.insert(child, Name::new("other")),
    |world, child| _ = world.insert(child, Health::default()),
    |world, child| _ = world.remove::<Transform>(child),
    |world, child| _ = world.remove::<Parent>(child),
    |world, child| _ = world.despawn(world.get::<Parent>(child).unwrap().0),
    |world, child| _ = world.despawn(child),
];

#[test]
fn every_kind_of_local_edit_is_found_and_undone() {
    for edit in LOCAL_EDITS {
        let (mut session, _, child) = family();
        let twin = session.local(child);
        edit(&mut session.mirror, twin);
        assert!(!session.digests_agree());
        session.run(4);
        assert_eq!(session.events(), [Diverged, Synced]);
        assert!(session.digests_agree());
    }
}

#[test]
fn local_edit_of_an_entity_that_keeps_moving_is_undone() {
    for (edit, teleports) in LOCAL_EDITS.into_iter().flat_map(|edit| [(edit, false), (edit, true)])
    {
        let (mut session, root, child) = family();
        let twin = session.local(child);
        edit(&mut session.mirror, twin);
        for frame in 0..100 {
            for entity in [root, child] {
                session.place(entity, frame as f32);
                if teleports {
                    mark_teleported(&mut session.scene, entity);
                }
            }
            session.step();
        }
        assert_eq!(session.events(), [Diverged, Synced]);
        assert!(session.digests_agree());
    }
}

#[test]
fn local_edit_is_undone_though_values_always_overtake_the_stream() {
    let (mut session, _, child) = family();
    let twin = session.local(child);
    LOCAL_EDITS[0](&mut session.mirror, twin);
    let mut late = std::collections::VecDeque::from(vec![Vec::new(); 5]);
    for frame in 0..150 {
        session.place(child, frame as f32);
        session.tick();
        late.push_back(session.take_stream());
        let datagrams = session.take_datagrams();
        session.deliver(&late.pop_front().unwrap(), &datagrams);
    }
    assert!(session.digests_agree());
}

#[test]
fn only_the_entity_that_a_client_drags_is_sent_again() {
    let mut session = Session::new();
    let entities: Vec<_> = (0..1000).map(|_| session.spawn(0.0, None)).collect();
    let scene = session.settle();
    let (dragged, mut cursor) = (session.local(entities[700]), renew_ecs::Cursor::new());
    assert_eq!(session.mirror.changes::<Transform>(&mut cursor).count(), 1000);

    let mut bytes = 0;
    for _ in 0..500 {
        session.mirror.get_mut::<Transform>(dragged).unwrap().translation.x += 1.0;
        bytes += session.step();
        assert!(session.x(entities[700]) < 60.0);
        assert_eq!(session.mirror.changes::<Transform>(&mut cursor).count(), 1);
    }
    assert!(bytes < scene / 4, "{bytes} against {scene}");
}

#[test]
fn one_repair_hastens_the_search_for_more() {
    let mut session = Session::new();
    let entities: Vec<_> = (0..20_000).map(|_| session.scene.spawn()).collect();
    session.settle();
    for &entity in entities.iter().step_by(100) {
        session.mirror.despawn(session.local(entity));
    }
    session.run(3);
    assert_eq!(session.mirror.entities().len(), 20_000);
}

#[test]
fn digests_sweep_a_scene_larger_than_one_of_them() {
    let mut session = Session::new();
    let last = (0..5000).map(|_| session.scene.spawn()).last().unwrap();
    session.settle();
    session.mirror.insert(session.local(last), SiblingOrder(9)).unwrap();
    session.run(2);
    assert_eq!(session.events(), [Connected, Synced]);
    session.run(2);
    assert_eq!(session.events(), [Diverged, Synced]);
}

#[test]
fn local_components_and_entities_are_no_divergence_and_survive_a_reconnect() {
    struct Selected;
    let (mut session, root, child) = family();
    let (twin, gizmo) = (session.local(root), session.mirror.spawn());
    session.mirror.insert(twin, Selected).unwrap();
    hierarchy::set_parent_local(&mut session.mirror, gizmo, Some(twin));
    session.run(3);
    assert_eq!(session.events(), []);

    session.reconnect();
    assert!(!session.client.is_synced());
    session.scene.despawn(child);
    session.place(root, 7.0);
    session.settle();
    assert_eq!(session.events(), [Connected, Synced]);
    assert_eq!(session.mirror.entities().iter().collect::<Vec<_>>(), [twin, gizmo]);
    assert!(session.mirror.get::<Selected>(twin).is_some());
    assert_eq!(session.x(root), 7.0);
}

#[test]
fn client_follows_a_restarted_server_with_another_scene_and_earlier_ticks() {
    let (mut session, ..) = family();
    session.run(1);
    (session.server, session.scene) =
        (Server::new(&replicator(), Default::default()), World::new());
    session.reconnect();
    let (bare, moving) = (session.scene.spawn(), session.spawn(0.0, None));
    hierarchy::set_parent_local(&mut session.scene, bare, Some(moving));
    session.settle();
    session.place(moving, 5.0);
    session.settle();
    assert!(session.digests_agree());
}

/// Serves entities of these names from a new world and a new server, which the client turns to.
fn restart(session: &mut Session, server: Server, names: &[&str]) -> Vec<Entity> {
    (session.server, session.scene) = (server, World::new());
    session.reconnect();
    names.iter().map(|name| spawn_named(&mut session.scene, name)).collect()
}

#[test]
fn handle_names_the_same_thing_or_is_dead_after_the_server_restarts() {
    let (mut session, names) = (Session::new(), ["a", "b", "c", "d"]);
    let server = || Server::new(&replicator(), Default::default());
    let entities = restart(&mut session, server(), &names);
    session.settle();
    let handles: Vec<_> = entities.iter().map(|&entity| session.local(entity)).collect();

    restart(&mut session, server(), &names[1..]);
    session.settle();
    assert!(session.digests_agree());
    for (handle, name) in handles.into_iter().zip(names) {
        let is_same = session.mirror.get(handle) == Some(&Name::new(name));
        assert!(is_same || !session.mirror.is_alive(handle), "{name}");
    }
}

#[test]
fn handles_outlive_a_restart_of_a_server_that_keeps_its_scene_id() {
    let (mut session, mut options) = (Session::new(), replicate::ServerOptions::default());
    options.scene_id = Some(7);
    let [before, after] = [(); 2].map(|()| {
        let entities = restart(&mut session, Server::new(&replicator(), options.clone()), &["a"]);
        session.settle();
        session.local(entities[0])
    });
    assert_eq!(before, after);
}

#[test]
fn scene_digest_sees_sibling_order_but_not_handles() {
    let digest = |spare: usize, xs: [f32; 2]| {
        let mut session = Session::new();
        let freed: Vec<_> = (0..spare).map(|_| session.scene.spawn()).collect();
        freed.into_iter().for_each(|entity| assert!(session.scene.despawn(entity)));
        let root = session.spawn(0.0, None);
        let [first, second] = xs.map(|x| session.spawn(x, Some(root)));
        session.scene.insert(first, Aim { target: second, range: 0 }).unwrap();
        replicator().digest(&session.scene)
    };
    assert_eq!(digest(0, [1.0, 2.0]), digest(5, [1.0, 2.0]));
    assert_ne!(digest(0, [1.0, 2.0]), digest(0, [2.0, 1.0]));
}
