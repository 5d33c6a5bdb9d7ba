//! Which entities a client gets.

use hierarchy::{GlobalTransform, Name, Transient, set_parent_local};
use renew_ecs::Entity;
use renew_scene::Parent;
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

/// A chain of four, of which the second is hidden by the interest that is returned, or by its mark.
fn vault(transient: bool) -> (Session, [Entity; 4], Interest) {
    let mut session = Session::new();
    let mut parent = None;
    let chain @ [_, vault, ..] = [(); 4].map(|()| *parent.insert(session.spawn(0.0, parent)));
    if transient {
        session.scene.insert(vault, Transient).unwrap();
    }
    let interest = Interest::all().except((!transient).then_some(vault));
    session.server.set_interest(session.id, interest.clone());
    assert_eq!(has(&mut session, chain), [true, false, false, false]);
    (session, chain, interest)
}

#[test]
fn death_of_what_hid_an_entity_reveals_nothing() {
    // The deaths of each tick, as places in the chain.
    let histories: [&[&[usize]]; 6] =
        [&[&[1]], &[&[2]], &[&[1, 2]], &[&[1], &[2]], &[&[2], &[1]], &[&[0], &[1], &[2]]];
    for transient in [false, true] {
        for history in histories {
            let (mut session, chain @ [.., shelf, gold], interest) = vault(transient);
            for deaths in history {
                deaths.iter().for_each(|&place| assert!(session.scene.despawn(chain[place])));
                let heir = session.spawn(0.0, None);
                assert_eq!(has(&mut session, [heir, shelf, gold]), [true, false, false]);
            }
            session.reconnect();
            session.server.set_interest(session.id, interest);
            assert_eq!(has(&mut session, [shelf, gold]), [false; 2], "{history:?}");
        }
    }
}

#[test]
fn orphan_is_shown_once_it_is_moved_or_chosen() {
    let (mut session, [hall, vault, shelf, gold], interest) = vault(false);
    session.scene.despawn(shelf);
    assert_eq!(has(&mut session, [gold]), [false]);
    session.server.set_interest(session.id, Interest::all());
    assert_eq!(has(&mut session, [vault, gold]), [true; 2]);
    session.server.set_interest(session.id, interest);
    assert_eq!(has(&mut session, [vault, gold]), [false; 2]);
    set_parent_local(&mut session.scene, gold, Some(hall));
    assert_eq!(has(&mut session, [gold]), [true]);
}

#[test]
fn child_that_is_born_as_its_hidden_parent_dies_is_hidden() {
    let (mut session, [.., gold], _) = vault(false);
    let dust = session.spawn(0.0, Some(gold));
    session.scene.despawn(gold);
    assert_eq!(has(&mut session, [dust]), [false]);
}

#[test]
fn depth_does_not_wear_off_what_hid_an_orphan() {
    for transient in [false, true] {
        let (mut session, [.., gold], _) = vault(transient);
        let last = (0..2000).fold(gold, |parent, _| session.spawn(0.0, Some(parent)));
        let orphan = session.spawn(0.0, Some(last));
        session.settle();
        session.scene.despawn(last);
        assert_eq!(has(&mut session, [orphan]), [false]);
    }
}

#[test]
fn loop_through_what_hides_an_entity_reveals_nothing() {
    for transient in [false, true] {
        let (mut session, chain @ [hall, _, shelf, _], _) = vault(transient);
        session.scene.insert(hall, Parent(shelf)).unwrap();
        assert_eq!(has(&mut session, chain), [false; 4]);
    }
}
