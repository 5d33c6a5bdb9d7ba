//! Digests, syncing afresh and reconnecting.

use hierarchy::{Name, Transform};
use renew_ecs::{Entity, World};
use renew_scene::{Parent, SiblingOrder};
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

#[test]
fn every_kind_of_local_edit_is_found_and_undone() {
    let edits: [fn(&mut World, Entity); 8] = [
        |world, child| world.get_mut::<Transform>(child).unwrap().scale.z = 2.0,
        |world, child| world.get_mut::<Aim>(child).unwrap().target = child,
        |world, child| _ = world.insert(child, Name::new("other")),
        |world, child| _ = world.insert(child, Health::default()),
        |world, child| _ = world.remove::<Transform>(child),
        |world, child| _ = world.remove::<Parent>(child),
        |world, child| _ = world.despawn(world.get::<Parent>(child).unwrap().0),
        |world, child| _ = world.despawn(child),
    ];
    for edit in edits {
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
