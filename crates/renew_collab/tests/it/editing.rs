//! What editors see, in virtual time.

use hierarchy::glam::Vec3;
use hierarchy::{
    Geometry, Mesh, Transient, add_geometry, clone_subtree, despawn_recursive, geometry_of,
    parent_loops, spawn_named,
};
use renew_collab::{Refusal, User};
use renew_ecs::StableId;

use crate::rig::{Outcome, Pump, Rig, find, paths, world_of};

struct Selected;

/// Ann and Bob, each on a host of their own.
fn pair() -> Rig {
    let mut world = world_of(&["/A", "/A/Leaf", "/B", "/C"]);
    let feeds = find(&world, "/A/Leaf").unwrap();
    world.insert(find(&world, "/C").unwrap(), Pump { feeds, ..Pump::default() }).unwrap();
    Rig::new(world, 2, &["ann", "bob"].map(|name| User::new(name, ["/"])), 1)
}

fn listing(rig: &Rig) -> Vec<String> {
    paths(rig.scene()).into_iter().map(|it| it.0).collect()
}

#[test]
fn the_last_write_to_a_field_wins_and_other_fields_merge() {
    let mut rig = pair();
    rig.editors[0].pose("/B").translation.x = 1.0;
    rig.editors[0].pose("/B").scale = Vec3::splat(2.0);
    rig.editors[0].commit();
    rig.cut(1);
    rig.run(20);
    rig.editors[1].pose("/B").translation.x = 5.0;
    rig.editors[1].commit();
    rig.settle();
    let pose = *rig.editors[0].pose("/B");
    assert_eq!((pose.translation.x, pose.scale.x), (5.0, 2.0));
}

#[test]
fn pending_edits_never_flicker_under_others() {
    let mut rig = pair();
    (rig.loss, rig.delay) = (0.3, 8);
    for step in 1..80 {
        rig.editors[0].pose("/B").translation.x = step as f32;
        rig.editors[0].commit();
        rig.editors[1].pose("/B").rotation.y = step as f32;
        rig.editors[1].commit();
        rig.step();
        assert_eq!(rig.editors[0].x("/B"), step as f32);
    }
    while rig.editors[0].guest.unanswered() > 0 {
        rig.step();
        assert_eq!(rig.editors[0].x("/B"), 79.0);
    }
    rig.settle();
    assert_eq!(rig.editors[0].pose("/B").rotation.y, 79.0);
}

#[test]
fn a_new_entity_keeps_its_handle_and_what_is_only_local() {
    let mut rig = pair();
    let ann = &mut rig.editors[0];
    ann.world.register_local::<Selected>().unwrap();
    let new = spawn_named(&mut ann.world, "New");
    ann.world.insert(new, Selected).unwrap();
    ann.world.insert(new, Pump { heat: 9, ..Pump::default() }).unwrap();
    let gizmo = spawn_named(&mut ann.world, "Gizmo");
    ann.world.insert(gizmo, Transient).unwrap();
    ann.commit();
    rig.settle();
    let bob = &mut rig.editors[1];
    bob.world.get_mut::<Pump>(bob.at("/New")).unwrap().pressure = 3.0;
    bob.commit();
    rig.connect(0, 1);
    rig.settle();

    let ann = &rig.editors[0];
    assert!(ann.at("/New") == new && ann.world.get::<Selected>(new).is_some());
    assert_eq!(ann.world.get(new), Some(&Pump { pressure: 3.0, heat: 9, ..Pump::default() }));
    assert!(ann.world.is_alive(gizmo) && rig.scene().entities().len() == 5);
}

#[test]
fn of_two_moves_that_would_close_a_loop_one_is_refused() {
    let mut rig = pair();
    rig.editors[0].put("/A", "/B");
    rig.editors[1].put("/B", "/A/Leaf");
    let edits = [0, 1].map(|editor| rig.editors[editor].commit());
    for _ in 0..30 {
        rig.step();
        assert!(rig.editors.iter().all(|editor| parent_loops(&editor.world).is_empty()));
    }
    rig.settle();
    let refusals: Vec<_> =
        (0..2).filter_map(|it| rig.editors[it].verdict(edits[it]).err()).collect();
    assert!(matches!(&refusals[..], [Refusal::Conflict(it)] if it.contains("its own ancestor")));
    let steps = rig.editors.iter().map(|editor| editor.guest.history().undo_names().len());
    assert_eq!(steps.sum::<usize>(), 1);
}

#[test]
fn a_removal_that_would_lose_an_unseen_child_is_rolled_back_to_the_same_handles() {
    let mut rig = pair();
    let [top, leaf, pump] = ["/A", "/A/Leaf", "/C"].map(|path| rig.editors[0].at(path));
    rig.cut(0);
    despawn_recursive(&mut rig.editors[0].world, top);
    let removal = rig.editors[0].commit();
    rig.editors[1].put("/B", "/A");
    rig.editors[1].commit();
    rig.run(20);
    rig.settle();

    let ann = &rig.editors[0];
    assert_eq!(ann.verdict(removal).unwrap_err().to_string(), "B would be left without its parent");
    assert_eq!([ann.at("/A"), ann.at("/A/Leaf")], [top, leaf]);
    assert_eq!(ann.world.get::<Pump>(pump).unwrap().feeds, leaf);
}

#[test]
fn a_value_out_of_range_is_refused_by_name_and_later_edits_stand() {
    let mut rig = pair();
    let ann = &mut rig.editors[0];
    ann.world.get_mut::<Pump>(ann.at("/C")).unwrap().pressure = 11.0;
    ann.pose("/A").translation.x = 1.0;
    let bad = ann.commit();
    ann.pose("/B").translation.x = 2.0;
    let good = ann.commit();
    rig.settle();
    let ann = &rig.editors[0];
    assert!(matches!(ann.verdict(bad), Err(Refusal::Invalid(it)) if it.contains("pressure")));
    assert_eq!((ann.verdict(good), ann.x("/A"), ann.x("/B")), (Ok(()), 0.0, 2.0));
}

#[test]
fn undo_takes_back_only_what_is_still_its_users() {
    let mut rig = pair();
    rig.editors[0].pose("/A").translation.x = 1.0;
    rig.editors[0].pose("/B").translation.x = 1.0;
    rig.editors[0].commit();
    rig.settle();
    rig.editors[1].pose("/B").translation.x = 2.0;
    rig.editors[1].commit();
    rig.settle();
    rig.editors[0].undo().unwrap();
    rig.settle();
    assert_eq!([rig.editors[1].x("/A"), rig.editors[1].x("/B")], [0.0, 2.0]);
    assert_eq!(rig.editors[0].undo(), None);
}

#[test]
fn an_undone_removal_has_its_place_and_its_references_again_after_a_restart() {
    let mut rig = pair();
    let (before, ann) = (listing(&rig), &mut rig.editors[0]);
    let top = ann.at("/A");
    despawn_recursive(&mut ann.world, top);
    ann.commit();
    rig.settle();
    rig.take_checkpoint(0);
    rig.crash(0);
    rig.editors[0].undo().unwrap();
    rig.settle();
    assert!(listing(&rig) == before && rig.editors[0].at("/A") == top);
    for editor in &rig.editors {
        assert_eq!(editor.world.get::<Pump>(editor.at("/C")).unwrap().feeds, editor.at("/A/Leaf"));
    }
}

#[test]
fn twins_get_paths_of_their_own_and_the_original_keeps_its() {
    let mut rig = pair();
    let id = *rig.scene().get::<StableId>(find(rig.scene(), "/A/Leaf").unwrap()).unwrap();
    for editor in &mut rig.editors {
        let leaf = editor.at("/A/Leaf");
        let copy = clone_subtree(&mut editor.world, leaf).unwrap();
        hierarchy::set_sibling_index(&mut editor.world, copy, 0).unwrap();
        editor.commit();
    }
    rig.settle();
    assert_eq!(listing(&rig)[1..4], ["/A/Leaf_1", "/A/Leaf_2", "/A/Leaf"]);
    assert_eq!(rig.nodes[1].host.scene().entity("/A/Leaf"), rig.scene().entity_with_id(id));
}

#[test]
fn a_mesh_travels_once_however_often_it_is_copied() {
    let mut rig = pair();
    let ann = &mut rig.editors[0];
    let (entity, mut geometry) = (ann.at("/B"), Geometry::default());
    geometry.points = (0..5000).map(|n| Vec3::splat(n as f32)).collect();
    let mesh: Mesh = add_geometry(&mut ann.world, geometry.clone());
    ann.world.insert(entity, mesh).unwrap();
    ann.commit();
    rig.settle();
    let bob = &mut rig.editors[1];
    let original = bob.at("/B");
    clone_subtree(&mut bob.world, original).unwrap();
    bob.commit();
    rig.settle();
    assert!(rig.entries[0].len() > 60_000 && rig.entries[1].len() < 2000);
    let ann = &rig.editors[0];
    assert_eq!(
        geometry_of(&ann.world, ann.at("/B_1")).map(|it| &it.points),
        Some(&geometry.points)
    );
}

#[test]
fn others_see_a_drag_and_a_selection_and_the_journal_only_its_end() {
    let mut rig = pair();
    rig.delay = 5;
    let ann = &mut rig.editors[0];
    ann.guest.select(&ann.world, &[ann.at("/B")]);
    ann.pose("/B").translation.x = 3.0;
    rig.run(40);
    let bob = &rig.editors[1];
    let [colleague] = bob.guest.colleagues() else { panic!("{:?}", bob.guest.colleagues()) };
    assert_eq!((&*colleague.user, bob.x("/B"), rig.entries.len()), ("ann", 3.0, 0));
    assert_eq!(bob.world.entity_with_id(colleague.selection[0]), Some(bob.at("/B")));

    rig.editors[0].commit();
    for _ in 0..60 {
        rig.step();
        assert_eq!(rig.editors[1].x("/B"), 3.0);
    }
    let ann = &mut rig.editors[0];
    ann.pose("/B").translation.x = 4.0;
    rig.run(40);
    assert_eq!(rig.editors[1].x("/B"), 4.0);
    let ann = &mut rig.editors[0];
    ann.guest.cancel(&mut ann.world).unwrap();
    rig.settle();
    assert_eq!((rig.editors[1].x("/B"), rig.entries.len()), (3.0, 1));
}

#[test]
fn a_drag_goes_with_its_host() {
    let mut rig = pair();
    rig.editors[0].pose("/B").translation.x = 3.0;
    rig.run(30);
    rig.crash(0);
    rig.run(600);
    assert!(rig.editors[1].x("/B") == 0.0 && rig.editors[1].guest.colleagues().is_empty());
}

#[test]
fn a_drag_goes_when_its_guest_falls_silent() {
    let mut rig = pair();
    // Its host learns of only some of these cuts.
    for _ in 0..4 {
        rig.connect(0, 0);
        rig.editors[0].pose("/B").translation.x = 3.0;
        rig.run(30);
        assert_eq!(rig.editors[1].x("/B"), 3.0);
        rig.cut(0);
        rig.run(450);
        assert_eq!(rig.editors[1].x("/B"), 0.0);
    }
}

#[test]
fn an_edit_is_applied_once_whenever_its_connection_is_cut() {
    for steps in 0..12 {
        let mut rig = pair();
        rig.editors[0].pose("/B").translation.x = 1.0;
        let edit = rig.editors[0].commit();
        rig.run(steps);
        rig.cut(0);
        rig.run(20);
        let was_applied = rig.editors[1].x("/B") == 1.0;
        rig.editors[1].pose("/B").translation.x = 2.0;
        rig.editors[1].commit();
        rig.run(20);
        rig.connect(0, 1);
        rig.settle();
        assert_eq!((rig.editors[0].verdict(edit), rig.nodes[0].host.scene().edits()), (Ok(()), 2));
        assert_eq!(rig.editors[0].x("/B"), if was_applied { 2.0 } else { 1.0 });
    }
}

#[test]
fn a_failing_journal_refuses_only_what_cannot_be_in_it() {
    let mut rig = pair();
    let mut edit = |journal, x| {
        rig.nodes[0].journal = journal;
        rig.editors[0].pose("/B").translation.x = x;
        let edit = rig.editors[0].commit();
        rig.run(10);
        edit
    };
    let edits =
        [edit(Outcome::NotStored, 1.0), edit(Outcome::Doubtful, 2.0), edit(Outcome::Doubtful, 3.0)];
    rig.nodes[0].journal = Outcome::Stored;
    rig.settle();
    let verdicts = edits.map(|edit| rig.editors[0].verdict(edit));
    assert!(matches!(
        verdicts,
        [Err(Refusal::Unavailable(_)), Ok(()), Err(Refusal::Unavailable(_))]
    ));
    assert_eq!((rig.editors[1].x("/B"), rig.nodes[1].host.scene().edits()), (2.0, 1));
}

#[test]
fn a_host_that_is_behind_does_not_take_an_edit_back_from_its_author() {
    let mut rig = pair();
    rig.nodes[1].is_reading = false;
    rig.editors[0].pose("/B").translation.x = 1.0;
    rig.editors[0].commit();
    rig.run(20);
    rig.connect(0, 1);
    rig.run(20);
    assert!(!rig.is_connected(0) && rig.editors[0].x("/B") == 1.0);
}

#[test]
fn no_added_type_takes_a_built_in_name() {
    let mut names = vec!["renew.StableId"];
    renew_visual::built_ins(&mut |it: renew_ecs::Descriptor| names.push(it.name()));
    for name in names {
        let added =
            renew_collab::Components::new().with(renew_ecs::Descriptor::named::<Pump>(name));
        assert!(added.is_err(), "{name}");
    }
}
