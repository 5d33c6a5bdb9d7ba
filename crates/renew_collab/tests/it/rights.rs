//! What a user may edit, in virtual time.

use hierarchy::{Name, clone_subtree, despawn_recursive, set_parent_local, spawn_named};
use renew_collab::{Refusal, User};

use crate::rig::{Editor, Pump, Rig, world_of};

/// Ann has two subtrees and a place that is yet to be filled. Bob has all, and Cy nothing.
fn rig() -> Rig {
    let world = world_of(&["/W", "/W/Mine", "/W/Mine/Cup", "/W/Mine2", "/W/Also", "/W/Theirs"]);
    let ann = User::new("ann", ["/W/Mine", "/W/Also", "/W/Later"]);
    Rig::new(world, 2, &[ann, User::new("bob", ["/"]), User::new("cy", [""; 0])], 1)
}

fn spawn(editor: &mut Editor, name: &str, under: &str) {
    let (parent, new) = (editor.at(under), spawn_named(&mut editor.world, name));
    assert!(set_parent_local(&mut editor.world, new, Some(parent)));
}

fn rename(editor: &mut Editor, path: &str, name: &str) {
    editor.world.insert(editor.at(path), Name::new(name)).unwrap();
}

fn remove(editor: &mut Editor, path: &str) {
    let entity = editor.at(path);
    despawn_recursive(&mut editor.world, entity);
}

fn copy(editor: &mut Editor, path: &str) {
    let entity = editor.at(path);
    clone_subtree(&mut editor.world, entity).unwrap();
}

#[test]
fn an_edit_must_be_within_reach_before_and_after() {
    let cases: [(fn(&mut Editor), _); 16] = [
        (|it| it.pose("/W/Mine").translation.x = 1.0, None),
        (|it| it.put("/W/Mine/Cup", "/W/Also"), None),
        (|it| spawn(it, "New", "/W/Mine/Cup"), None),
        (|it| spawn(it, "Later", "/W"), None),
        (|it| rename(it, "/W/Mine/Cup", "Mug"), None),
        (|it| remove(it, "/W/Mine"), None),
        (|it| it.pose("/W").translation.x = 1.0, Some("/W")),
        (|it| it.pose("/W/Mine2").translation.x = 1.0, Some("/W/Mine2")),
        (|it| it.put("/W/Mine/Cup", "/W/Theirs"), Some("/W/Theirs/Cup")),
        (|it| it.put("/W/Theirs", "/W/Mine"), Some("/W/Theirs")),
        (|it| it.put("/W/Mine", "/"), Some("/Mine")),
        (|it| spawn(it, "New", "/W"), Some("/W/New")),
        (|it| rename(it, "/W/Mine", "Other"), Some("/W/Other")),
        (|it| rename(it, "/W/Theirs", "Later"), Some("/W/Theirs")),
        (|it| copy(it, "/W/Also"), Some("/W/Also")),
        (|it| remove(it, "/W/Theirs"), Some("/W/Theirs")),
    ];
    let mut rig = rig();
    for (edit, beyond) in cases {
        edit(&mut rig.editors[0]);
        let edit = rig.editors[0].commit();
        rig.settle();
        let refusal = beyond.map(|path| Refusal::Forbidden(format!("you may not edit {path}")));
        assert_eq!(rig.editors[0].verdict(edit).err(), refusal);
        if let Some(undo) = rig.editors[0].undo() {
            rig.settle();
            assert_eq!((rig.editors[0].verdict(undo), beyond), (Ok(()), None));
        }
    }
}

#[test]
fn rights_are_judged_where_the_edit_falls_in_the_journal() {
    let mut rig = rig();
    rig.nodes[0].is_reading = false;
    rig.editors[1].put("/W/Mine/Cup", "/W/Theirs");
    rig.editors[1].commit();
    rig.run(20);
    rig.editors[0].pose("/W/Mine/Cup").translation.x = 1.0;
    let edit = rig.editors[0].commit();
    rig.run(20);
    rig.nodes[0].is_reading = true;
    rig.settle();
    assert!(matches!(rig.editors[0].verdict(edit), Err(Refusal::Forbidden(_))));
}

#[test]
fn a_reader_reaches_neither_the_journal_nor_others_screens() {
    let mut rig = rig();
    rig.editors[0].pose("/W/Theirs").translation.x = 1.0;
    rig.editors[2].pose("/W").translation.x = 1.0;
    rig.run(40);
    assert_eq!([rig.editors[1].x("/W"), rig.editors[1].x("/W/Theirs")], [0.0; 2]);
    let edit = rig.editors[2].commit();
    rig.run(20);
    assert!(matches!(rig.editors[2].verdict(edit), Err(Refusal::Forbidden(_))));
    assert!(rig.entries.is_empty() && rig.editors[2].x("/W") == 0.0);
}

#[test]
fn a_readers_edit_is_refused_however_large() {
    let mut rig = rig();
    let pump = Pump { tags: vec!["x".repeat(2 << 20)], ..Pump::default() };
    let cup = rig.editors[2].at("/W/Mine/Cup");
    rig.editors[2].world.insert(cup, pump).unwrap();
    let edit = rig.editors[2].commit();
    rig.run(40);
    assert!(rig.is_connected(2) && rig.editors[2].world.get::<Pump>(cup).is_none());
    assert!(matches!(rig.editors[2].verdict(edit), Err(Refusal::Forbidden(_))));
}
