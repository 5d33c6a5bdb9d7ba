//! Which entities a client gets.

use hierarchy::{GlobalTransform, Name, Transient, set_parent_local};
use renew_ecs::Entity;
use replicate::Interest;

use crate::session::Session;

fn has<const N: usize>(session: &mut Session, entities: [Entity; N]) -> [bool; N] {
    session.settle();
    entities.map(|entity| session.client.local_entity(entity).is_some())
}

#[test]
fn chosen_subtree_comes_with_its_ancestors_and_follows_the_tree() {
    let mut session = Session::new();
    let (top, other) = (session.spawn(1.0, None), session.spawn(0.0, None));
    let (chosen, sibling) = (session.spawn(2.0, Some(top)), session.spawn(0.0, Some(top)));
    let leaf = session.spawn(3.0, Some(chosen));
    let all = [top, other, chosen, sibling, leaf];
    session.server.set_interest(session.id, Interest::only([chosen]));
    assert_eq!(has(&mut session, all), [true, false, true, false, true]);
    assert_eq!(hierarchy::global_matrix(&session.mirror, session.local(leaf)).w_axis.x, 6.0);

    set_parent_local(&mut session.scene, chosen, Some(other));
    set_parent_local(&mut session.scene, sibling, Some(chosen));
    set_parent_local(&mut session.scene, leaf, Some(top));
    assert_eq!(has(&mut session, all), [false, true, true, true, false]);

    session.server.set_interest(session.id, Interest::only([chosen]).except([other]));
    assert_eq!(has(&mut session, all), [false; 5]);
}

#[test]
fn hidden_entities_never_reach_the_wire() {
    let mut session = Session::new();
    let [shown, hidden, transient] = [(); 3].map(|()| session.spawn(0.0, None));
    session.scene.insert(transient, Transient).unwrap();
    session.server.set_interest(session.id, Interest::all().except([hidden]));
    for (parent, name) in [(shown, "public"), (hidden, "secret"), (transient, "secret")] {
        let child = session.spawn(0.0, Some(parent));
        session.scene.insert(child, Name::new(name)).unwrap();
    }
    session.tick();
    let wire = String::from_utf8_lossy(&session.take_stream()).into_owned();
    assert!(wire.contains("public") && !wire.contains("secret"));
}

#[test]
fn subtree_leaves_and_returns_with_its_transient_mark() {
    let mut session = Session::new();
    let root = session.spawn(0.0, None);
    let both = [root, session.spawn(0.0, Some(root))];
    assert_eq!(has(&mut session, both), [true; 2]);
    session.scene.insert(root, Transient).unwrap();
    assert_eq!(has(&mut session, both), [false; 2]);
    session.scene.remove::<Transient>(root);
    assert_eq!(has(&mut session, both), [true; 2]);
}

#[test]
fn globals_are_derived_on_each_side_with_the_same_bits() {
    let mut session = Session::new();
    let root = session.spawn(0.1, None);
    let leaf = session.spawn(0.2, Some(root));
    let _ = hierarchy::update_globals(&mut session.scene);
    session.settle();
    let twin = session.local(leaf);
    assert!(session.mirror.get::<GlobalTransform>(twin).is_none());
    let _ = hierarchy::update_globals(&mut session.mirror);
    assert_eq!(session.mirror.get::<GlobalTransform>(twin), session.scene.get(leaf));
}
