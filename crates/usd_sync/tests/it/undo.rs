//! Undo, by an `Editor`, a plain history or snapshots, makes no false edits.

use std::fs;

use hierarchy::{
    Keep, Light, Parent, Shape, Transform, World, despawn_recursive, parent_of,
    register_components, reparent, spawn_named, world_position,
};
use renew_ecs::{History, WorldSnapshot};
use usd_sync::{Editor, ImportOptions, SyncError, UsdSyncService, import_usd_into_world};

use crate::random_edit::{random_choice, random_edit};
use crate::support::{Session, assert_near, assert_same_scene, layer, names, seeds};

const SHOWROOM: &str = include_str!("../workshop/showroom.usda");

fn snapshot(s: &mut Session) -> WorldSnapshot {
    register_components(&mut s.world).unwrap();
    let mut snapshot = WorldSnapshot::new();
    s.world.save(&mut snapshot).unwrap();
    snapshot
}

fn is_empty(layer: &str) -> bool {
    !layer.contains("over ") && !layer.contains("def ")
}

#[test]
fn a_restore_after_a_scrub_leaves_what_is_animated_alone() {
    let mut s = Session::showroom();
    let (before, ball, door) = (snapshot(&mut s), s.at("/Room/Ball"), s.at("/Room/Door"));
    s.world.get_mut::<Transform>(ball).unwrap().translation.y = 1.0;
    s.sync.set_time(&mut s.world, 15.0).unwrap();
    s.world.restore(&before).unwrap();
    assert!(is_empty(&s.text()), "{}", s.text());
    s.sync.set_time(&mut s.world, 10.0).unwrap();
    assert_near(world_position(&s.world, door), [10.5, 1.5, -1.0]);
    assert!(is_empty(&s.text()));
}

#[test]
fn a_restore_after_a_reload_is_an_error_until_the_world_is_refreshed() {
    let mut s = Session::new(r#"def Cube "A" {;}; def "Old" {;}"#);
    let before = snapshot(&mut s);
    s.rewrite(r#"def Cube "A" {; double size = 7;}; def "New" {; def "Inner" {;};}"#);
    s.sync.sync_stage_to_world(&mut s.world).unwrap();
    s.world.restore(&before).unwrap();
    // It takes the handle that the new prim had.
    spawn_named(&mut s.world, "Mine");
    let error = s.sync.sync_world_to_stage(&s.world).unwrap_err();
    assert!(matches!(error, SyncError::Behind(_)) && error.to_string().contains("history"));
    assert!(is_empty(&s.sync.override_layer(s.file("edits.usda")).unwrap()));

    s.sync.refresh(&mut s.world).unwrap();
    assert_eq!(names(&s.world), ["Mine", "A", "New", "Inner"]);
    assert_eq!(s.world.get::<Shape>(s.at("/A")).unwrap().size, 7.0);
    assert!(!s.text().contains("over"), "{}", s.text());
}

#[test]
fn a_restore_from_before_a_scrub_and_a_new_animation_is_an_error() {
    let mut s = Session::showroom();
    s.sync.set_time(&mut s.world, 5.0).unwrap();
    let before = snapshot(&mut s);
    s.sync.set_time(&mut s.world, 15.0).unwrap();
    fs::write(s.file("root.usda"), SHOWROOM.replace("20: (40, 0, 0)", "20: (8, 0, 0)")).unwrap();
    s.sync.sync_stage_to_world(&mut s.world).unwrap();
    s.world.restore(&before).unwrap();
    assert!(matches!(s.sync.sync_world_to_stage(&s.world), Err(SyncError::Behind(_))));
    s.sync.refresh(&mut s.world).unwrap();
    assert!(is_empty(&s.text()), "{}", s.text());
}

#[test]
fn an_undo_gives_the_animation_that_the_source_has_now() {
    for (deletes, reloaded_at) in [(true, 0.0), (true, 15.0), (false, 0.0), (false, 15.0)] {
        let s = Session::showroom();
        let [door, lamp] = ["/Room/Door", "/Room/Door/Lamp"].map(|it| s.at(it));
        let (root, layer) = (s.file("root.usda"), s.file("edits.usda"));
        let world = &mut { s.world };
        let mut editor = Editor::new(world, s.sync);
        editor.set_time(world, 5.0).unwrap();
        match deletes {
            true => _ = despawn_recursive(world, door),
            false => world.get_mut::<Light>(lamp).unwrap().intensity = 70.0,
        }
        editor.commit(world, "Edit", None).unwrap();
        editor.set_time(world, reloaded_at).unwrap();
        fs::write(root, SHOWROOM.replace("20: (40,", "20: (8,").replace("20: 5", "20: 9")).unwrap();
        editor.reload(world).unwrap();
        editor.undo(world).unwrap();
        editor.set_time(world, 10.0).unwrap();
        assert_eq!(world.get::<Transform>(door).unwrap().translation.x, 4.0);
        assert_eq!(world.get::<Light>(lamp).unwrap().intensity, 5.0);
        assert!(is_empty(&editor.sync().override_layer(layer).unwrap()));
    }
}

#[test]
fn a_step_whose_time_cannot_be_played_waits_until_it_can() {
    let forest = |first: &str| {
        layer(&format!(
            "def PointInstancer 'F' {{; int[] protoIndices.timeSamples = {{ 0: [{first}], 9: [0] }};}}"
        ))
    };
    let mut options = ImportOptions::default();
    (options.point_instances, options.stage.limits.prims) = (true, 4);
    let s = Session::with(&[("root.usda", &forest("0"))], options);
    let (root, world) = (s.file("root.usda"), &mut { s.world });
    let mut editor = Editor::new(world, s.sync);
    let mine = spawn_named(world, "Mine");
    editor.commit(world, "Spawn", None).unwrap();
    editor.set_time(world, 9.0).unwrap();

    fs::write(&root, forest("0, 0, 0, 0, 0")).unwrap();
    editor.reload(world).unwrap();
    for _ in 0..2 {
        assert!(matches!(editor.undo(world), Err(SyncError::Import(_))));
    }
    fs::write(&root, forest("0, 0")).unwrap();
    editor.reload(world).unwrap();
    assert!(editor.undo(world).unwrap().is_some() && !world.is_alive(mine));
}

#[test]
fn a_plain_history_revives_what_is_animated_with_no_edit() {
    let mut s = Session::showroom();
    register_components(&mut s.world).unwrap();
    let (mut history, door) = (History::new(&mut s.world), s.at("/Room/Door"));
    despawn_recursive(&mut s.world, door);
    history.outside(&mut s.world, |world| s.sync.set_time(world, 15.0)).unwrap();
    history.undo(&mut s.world).unwrap();
    assert!(is_empty(&s.text()), "{}", s.text());
}

#[test]
fn an_editor_undoes_and_redoes_edits_that_playback_and_reloads_wrote_over() {
    let s = Session::showroom();
    let [door, lamp, ball] = ["/Room/Door", "/Room/Door/Lamp", "/Room/Ball"].map(|it| s.at(it));
    let (root, layer) = (s.file("root.usda"), s.file("edits.usda"));
    let world = &mut { s.world };
    let mut editor = Editor::new(world, s.sync);
    for y in [1.0, 2.0] {
        world.get_mut::<Transform>(door).unwrap().translation.y = y;
        world.get_mut::<Light>(lamp).unwrap().intensity = 40.0 * y;
        world.get_mut::<Transform>(ball).unwrap().translation.x = 9.0 * y;
        editor.commit(world, "Drag", Some(1)).unwrap();
    }
    let edited = editor.sync().override_layer(&layer).unwrap();
    editor.set_time(world, 10.0).unwrap();
    fs::write(root, SHOWROOM.replace("(1, 0, 0)", "(55, 0, 0)")).unwrap();
    editor.reload(world).unwrap();

    let state = |world: &World| {
        let [door, ball] = [door, ball].map(|it| world.get::<Transform>(it).unwrap().translation);
        (door.x, door.y, world.get::<Light>(lamp).unwrap().intensity, ball.x)
    };
    editor.undo(world).unwrap();
    assert_eq!(state(world), (20.0, 0.0, 3.0, 55.0));
    assert!(is_empty(&editor.sync().override_layer(&layer).unwrap()));
    editor.set_time(world, 5.0).unwrap();
    editor.redo(world).unwrap();
    assert_eq!(state(world), (10.0, 2.0, 80.0, 18.0));
    assert_eq!(editor.sync().override_layer(&layer).unwrap(), edited.replace("(17,", "(-37,"));
}

#[test]
fn a_drag_that_pushes_a_step_out_of_the_budget_is_not_taken_to_be_as_old_as_that() {
    let source = |x| format!(r#"def Cube "A" {{}}; def Cube "B" {{ double size = {x};}}"#);
    let s = Session::new(&source(1));
    let ([a, b], root) = (["/A", "/B"].map(|it| s.at(it)), s.file("root.usda"));
    let world = &mut { s.world };
    let mut editor = Editor::new(world, s.sync);
    editor.history_mut().set_budget(world, 0);
    world.get_mut::<Shape>(a).unwrap().size = 9.0;
    editor.commit(world, "Drag", Some(1)).unwrap();
    fs::write(&root, layer(&source(22))).unwrap();
    editor.reload(world).unwrap();
    for size in [1.0, 7.0] {
        world.get_mut::<Shape>(b).unwrap().size = size;
        editor.commit(world, "Drag", Some(size as u64 + 1)).unwrap();
    }
    editor.undo(world).unwrap();
    assert_eq!(world.get::<Shape>(b).unwrap().size, 1.0);
}

#[test]
fn what_a_reload_moved_up_from_under_a_dropped_prim_stays_there_after_an_undo() {
    let s = Session::new(r#"def Xform "A" {; def Xform "Shelf" {;};}; def Cube "B" {;}"#);
    let [a, shelf, b] = ["/A", "/A/Shelf", "/B"].map(|it| s.at(it));
    s.rewrite(r#"def Xform "A" {;}; def Cube "B" {;}"#);
    let world = &mut { s.world };
    let mut editor = Editor::new(world, s.sync);
    reparent(world, b, Some(shelf), Keep::Local).unwrap();
    editor.commit(world, "Move", None).unwrap();
    editor.reload(world).unwrap();
    editor.undo(world).unwrap();
    assert_eq!(parent_of(world, b), Some(a));
}

/// The source's root layer, as one of several saves has left it.
fn revision(rng: &mut fastrand::Rng, keeps_prims: bool) -> String {
    let changes = [
        ("(1, 0, 0)", "(2, 5, 0)"),
        ("radius = 2", "radius = 2.5"),
        ("20: (40, 0, 0)", "20: (10, 10, 0)"),
        ("{0: 1, 20: 5}", "{0: 1, 20: 9}"),
        ("def Cube \"Handle\" {}", "def Cube \"Handle\" {}\ndef Cone \"Bell\" {}"),
        ("def Cube \"Box\" {}", "def Cube \"Box\" {}\ndef Cone \"Horn\" {}"),
        ("height = 3", "height = 4"),
    ];
    let chosen =
        changes.into_iter().filter(|it| rng.bool() || keeps_prims && it.1.contains("Cone"));
    chosen.fold(SHOWROOM.to_owned(), |text, (old, new)| text.replace(old, new))
}

#[test]
fn undoing_everything_gives_the_source_and_redoing_it_the_last_scene() {
    for seed in seeds(30).chain([273]) {
        println!("seed {seed}");
        let (s, mut rng) = (Session::showroom(), fastrand::Rng::with_seed(seed));
        let [root, table, layer] = ["root.usda", "table.usda", "edits.usda"].map(|it| s.file(it));
        let world = &mut { s.world };
        let mut editor = Editor::new(world, s.sync);
        // What a reload moves up from under a dropped prim is its doing, and has a test of its own.
        let mut keeps_prims = false;
        for _ in 0..25 {
            keeps_prims |= world.query::<&Parent>().any(|(_, parent)| {
                let path = editor.sync().source().path(parent.0).unwrap_or_default();
                path.ends_with("/Bell") || path.ends_with("/Horn")
            });
            match rng.u8(..12) {
                0 | 1 => _ = editor.set_time(world, rng.f64() * 20.0).unwrap(),
                2 => {
                    fs::write(&root, revision(&mut rng, keeps_prims)).unwrap();
                    editor.reload(world).unwrap();
                }
                3 => _ = editor.undo(world).unwrap(),
                4..=6 => random_choice(world, editor.sync_mut(), &table, &mut rng),
                _ => random_edit(world, &mut rng),
            }
            editor.commit(world, "Edit", None).unwrap();
        }
        let (last, steps) = (world.try_clone().unwrap(), editor.history().undo_names().len());
        let mut options = s.options.clone();
        options.time = Some(editor.sync().source().time());

        while editor.undo(world).unwrap().is_some() {}
        let mut first = World::new();
        import_usd_into_world(&mut first, &root, &options).unwrap();
        let text = editor.sync().override_layer(&layer).unwrap();
        assert!(is_empty(&text), "{text}");
        assert_same_scene(&first, world);

        (0..steps).for_each(|_| assert!(editor.redo(world).unwrap().is_some()));
        assert_same_scene(&last, world);
        if editor.sync().save(&layer).is_ok() {
            let mut read = World::new();
            UsdSyncService::resume(&mut read, &layer, &options).unwrap();
            assert_same_scene(world, &read);
        }
    }
}

#[test]
fn patches_carry_every_kind_of_edit_to_another_sync() {
    for seed in seeds(12) {
        println!("seed {seed}");
        let (s, mut rng) = (Session::showroom(), fastrand::Rng::with_seed(seed));
        let [root, table, layer] = ["root.usda", "table.usda", "edits.usda"].map(|it| s.file(it));
        let (world, theirs) = (&mut { s.world }, &mut World::new());
        let mut editor = Editor::new(world, s.sync);
        let mut server = UsdSyncService::open(theirs, root, &s.options).unwrap();
        usd_sync::register_components(theirs);
        theirs.assign_ids();
        for _ in 0..12 {
            match rng.bool() {
                true => random_choice(world, editor.sync_mut(), &table, &mut rng),
                false => random_edit(world, &mut rng),
            }
            let (patch, _) = editor.commit(world, "Edit", None).unwrap();
            patch.apply(theirs).unwrap();
            server.refresh(theirs).unwrap();
            assert_same_scene(world, theirs);
        }
        if server.save(&layer).is_ok() {
            let mut read = World::new();
            UsdSyncService::resume(&mut read, &layer, &s.options).unwrap();
            assert_same_scene(world, &read);
        }
    }
}
