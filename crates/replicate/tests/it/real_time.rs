//! What is late holds up only what it concerns, and what matters most goes first.

use std::time::Duration;

use hierarchy::{Name, set_parent_local};
use renew_tree::{Parent, Teleport};

use crate::session::Session;
use crate::traffic_table::{bytes_a_mover, frozen_shares, longest_standstill, updates_a_second};

#[test]
fn mover_takes_under_eight_bytes_a_tick() {
    assert!((6.0..8.0).contains(&bytes_a_mover()));
}

#[test]
fn spawns_do_not_freeze_players() {
    let [players, _] = frozen_shares();
    assert!(players > 0.0 && players < 0.015, "{players}");
}

#[test]
fn own_avatar_comes_first_and_starves_nobody() {
    let [own, slowest] = updates_a_second();
    assert!(own >= 18.0 && (10.0..own).contains(&slowest), "{own}, {slowest}");
}

#[test]
fn teleport_overtakes_a_thousand_spawns() {
    for ticks_later in [0, 20] {
        assert!(longest_standstill(ticks_later) <= Duration::from_millis(500));
    }
}

#[test]
fn late_record_holds_up_only_its_own_entities() {
    let mut session = Session::new();
    let [bystander, child] = [0.0; 2].map(|x| session.spawn(x, None));
    session.settle();
    assert!(set_parent_local(&mut session.scene, child, Some(bystander)));
    session.tick();
    let late = session.take_stream();
    [bystander, child].into_iter().for_each(|entity| session.place(entity, 1.0));
    session.step();
    assert_eq!([bystander, child].map(|entity| session.x(entity)), [1.0, 0.0]);
    session.deliver(&late, &[]);
    assert_eq!(session.x(child), 1.0);
}

#[test]
fn rename_and_teleport_overtake_a_large_record_but_structure_does_not() {
    let mut session = Session::new();
    let [avatar, pet] = [0.0; 2].map(|x| session.spawn(x, None));
    session.scene.insert(avatar, Name::new("Before")).unwrap();
    session.settle();
    session.server.set_budget(session.id, 8_000);
    (0..1000).for_each(|_| _ = session.spawn(0.0, None));
    session.run(1);

    session.scene.insert(avatar, Name::new("After")).unwrap();
    session.place(avatar, 5.0);
    assert!(renew_tree::mark_teleported(&mut session.scene, avatar));
    assert!(set_parent_local(&mut session.scene, pet, Some(avatar)));
    let [avatar_there, pet_there] = [avatar, pet].map(|entity| session.local(entity));
    for _ in 0..10 {
        session.step();
        assert_eq!(
            session.mirror.get::<Teleport>(avatar_there).is_some(),
            session.x(avatar) == 5.0
        );
    }
    assert_eq!(session.mirror.get(avatar_there), Some(&Name::new("After")));
    assert_eq!(session.x(avatar), 5.0);
    assert_eq!(
        (session.mirror.entities().len(), session.mirror.get::<Parent>(pet_there)),
        (2, None)
    );
    session.settle();
    assert!(session.digests_agree());
}

#[test]
fn priorities_share_a_budget_in_proportion_and_leave_some_to_the_rest() {
    let mut session = Session::new();
    let entities: Vec<_> = (0..300).map(|_| session.spawn(0.0, None)).collect();
    session.settle();
    session.server.set_budget(session.id, 20_000);
    for (&entity, place) in entities.iter().zip(0..) {
        session.server.set_priority(session.id, entity, [4, 1, 0][place / 100]);
    }
    let mut updates = [0; 3];
    for frame in 1..=200 {
        entities.iter().for_each(|&entity| session.place(entity, frame as f32));
        session.step();
        let is_new = |place: &usize| session.x(entities[*place]) == frame as f32;
        (0..300).filter(is_new).for_each(|place| updates[place / 100] += 1);
    }
    let [high, low, rest] = updates;
    assert!(high > 2 * low && low > rest && rest >= 100, "{updates:?}");
}
