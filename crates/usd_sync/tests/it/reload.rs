use std::time::Instant;
use std::{fs, thread};

use hierarchy::glam::Vec3;
use hierarchy::{
    DefaultPrim, GeometryTable, Keep, Kind, Light, Shape, Transform, Visibility, World, is_visible,
    reparent, set_parent_local, set_sibling_index, spawn_named, world_position,
};
use usd_sync::{ImportOptions, Synced, UsdSyncService, export_world_to_usd};

use crate::random_edit::random_edit;
use crate::support::{Session, assert_near, assert_same_scene, layer, names};

fn at_x(name: &str, x: i32, more: &str) -> String {
    format!(
        r#"def Xform "{name}" {{; double3 xformOp:translate = ({x}, 0, 0)
        token[] xformOpOrder = ["xformOp:translate"]; {more}; }};"#
    )
}

fn reload(s: &mut Session, prims: &str) -> Synced {
    s.rewrite(prims);
    let synced = s.sync.sync_stage_to_world(&mut s.world).unwrap();
    s.round_trip();
    synced
}

#[test]
fn changes_on_disk_keep_handles_and_the_users_components() {
    let mut s = Session::new(&[at_x("A", 1, ""), at_x("B", 2, ""), at_x("C", 3, "")].concat());
    let [a, b, c] = ["/A", "/B", "/C"].map(|path| s.at(path));
    s.world.insert(a, 42_u32).unwrap();
    assert!(!s.sync.source_changed());

    let prims = [at_x("C", 3, ""), at_x("New", 4, ""), at_x("A", 50, "")].concat();
    s.rewrite(&prims);
    assert!(s.sync.source_changed());
    assert!(reload(&mut s, &prims).report.is_empty() && !s.sync.source_changed());
    assert_eq!(names(&s.world), ["C", "New", "A"]);
    assert_eq!((s.at("/A"), s.at("/C"), s.world.get(a)), (a, c, Some(&42_u32)));
    assert_near(world_position(&s.world, a), [50.0, 0.0, 0.0]);
    assert!(!s.world.is_alive(b) && !s.text().contains("over"));
}

#[test]
fn the_world_wins_a_conflict_value_by_value() {
    let lamp = |n| {
        format!(
            r#"def SphereLight "L" {{; float inputs:intensity = {n}; float inputs:radius = {n};}};"#
        )
    };
    let mut s = Session::new(&(at_x("A", 1, "") + &lamp(1)));
    let (a, light) = (s.at("/A"), s.at("/L"));
    s.world.insert(a, Transform::from_translation(Vec3::Y)).unwrap();
    s.world.get_mut::<Light>(light).unwrap().intensity = 9.0;

    let synced = reload(&mut s, &(at_x("A", 2, r#"token visibility = "invisible""#) + &lamp(2)));
    assert_near(world_position(&s.world, a), [0.0, 1.0, 0.0]);
    assert!(!is_visible(&s.world, a));
    let light = s.world.get::<Light>(light).unwrap();
    assert_eq!((light.intensity, light.radius), (9.0, 2.0));
    assert_eq!(Vec::from_iter(synced.report.notes().iter().map(|it| &it.subject)), ["/A", "/L"]);
}

#[test]
fn the_default_prim_and_kinds_are_synced_both_ways() {
    let stage = |default, kind| {
        format!(
            "#usda 1.0\n(defaultPrim = {default:?})\ndef \"A\" (kind = {kind:?}) {{}}\ndef \"B\" {{}}"
        )
    };
    let mut s = Session::with(&[("root.usda", &stage("A", "group"))], Default::default());
    let (a, b) = (s.at("/A"), s.at("/B"));
    fs::write(s.file("root.usda"), stage("B", "assembly")).unwrap();
    s.sync.sync_stage_to_world(&mut s.world).unwrap();
    assert_eq!(s.world.get(a), Some(&Kind::new("assembly")));
    assert_eq!([a, b].map(|it| s.world.remove(it)), [None, Some(DefaultPrim)]);

    s.world.insert(a, DefaultPrim).unwrap();
    s.world.remove::<Kind>(a);
    let (read, imported) = s.round_trip();
    assert_eq!(read.get(imported.entity("/A").unwrap()), Some(&DefaultPrim));
}

#[test]
fn the_worlds_order_and_removals_stand() {
    let mut s = Session::new(r#"def "A" {;}; def "B" {;}; def "C" {;}"#);
    let (b, c) = (s.at("/B"), s.at("/C"));
    set_sibling_index(&mut s.world, b, 0).unwrap();
    s.world.despawn(c);
    reload(&mut s, r#"def "New" {;}; def "A" {;}; def "B" {;}; def "C" {; def "D" {;};}"#);
    assert_eq!(names(&s.world), ["B", "A", "New"]);
}

#[test]
fn what_the_world_put_under_a_dropped_prim_survives_in_place() {
    let mut s = Session::new(&at_x("A", 1, &at_x("B", 2, "")));
    let (b, mine) = (s.at("/A/B"), spawn_named(&mut s.world, "Mine"));
    set_parent_local(&mut s.world, mine, Some(b));
    s.world.insert(b, Visibility::HIDDEN).unwrap();
    let synced = reload(&mut s, &at_x("A", 1, &at_x("Mine", 7, "")));
    assert_eq!(s.sync.layer_path(mine).unwrap(), "/A/Mine_1");
    assert_near(world_position(&s.world, mine), [3.0, 0.0, 0.0]);
    assert_eq!(synced.report.notes()[0].subject, "/A/B");
}

#[test]
fn an_animation_under_a_dropped_prim_plays_on_in_place() {
    let ball = r#"def Sphere "Ball" {; uniform token[] xformOpOrder = ["xformOp:translate"]
        double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (10, 0, 0)};}"#;
    let shelf = r#"def Xform "Shelf" {; uniform token[] xformOpOrder = ["xformOp:translate"]
        double3 xformOp:translate = (0, 3, 0);}"#;
    let mut s = Session::new(&format!("{ball}; {shelf}"));
    let (moved, parent) = (s.at("/Ball"), s.at("/Shelf"));
    reparent(&mut s.world, moved, Some(parent), Keep::WorldWithShear).unwrap();
    s.rewrite(ball);
    s.sync.sync_stage_to_world(&mut s.world).unwrap();
    s.sync.set_time(&mut s.world, 5.0).unwrap();
    assert_near(world_position(&s.world, moved), [5.0, 0.0, 0.0]);
    s.round_trip();
}

#[test]
fn a_half_written_file_leaves_the_world_as_it_was() {
    let mut s = Session::workshop();
    let before = export_world_to_usd(&s.world).unwrap();
    for name in ["root.usda", "fittings.usda", "table.usda"] {
        let whole = fs::read(s.file(name)).unwrap();
        for length in [Some(0), Some(whole.len() / 2), Some(whole.len() - 3), None] {
            match length {
                Some(length) => fs::write(s.file(name), &whole[..length]).unwrap(),
                None => fs::remove_file(s.file(name)).unwrap(),
            }
            let error = s.sync.sync_stage_to_world(&mut s.world).unwrap_err();
            assert!(error.to_string().contains(name), "{error}");
            assert!(!s.sync.source_changed());
            assert_eq!(export_world_to_usd(&s.world).unwrap(), before);
        }
        fs::write(s.file(name), whole).unwrap();
        assert!(s.sync.source_changed());
        assert_eq!(s.sync.sync_stage_to_world(&mut s.world).unwrap().changed, 0);
    }
}

#[test]
fn replaced_content_leaves_nothing_behind() {
    let mut s = Session::new(r#"def Mesh "A" {; point3f[] points = [(1, 2, 3)];}"#);
    reload(&mut s, r#"def Mesh "A" {; point3f[] points = [(4, 5, 6)];}"#);
    assert_eq!(s.world.resource::<GeometryTable>().unwrap().len(), 1);
    reload(&mut s, r#"def Cube "A" {;}"#);
    assert!(s.world.resource::<GeometryTable>().unwrap().is_empty());
    assert!(s.world.get::<Shape>(s.at("/A")).is_some());
}

#[test]
fn point_instances_are_respawned_only_when_they_change() {
    let cloud =
        |indices| format!(r#"def PointInstancer "P" {{; int[] protoIndices = {indices};}}"#);
    let mut options = ImportOptions::default();
    options.point_instances = true;
    let mut s = Session::with(&[("root.usda", &layer(&cloud("[0, 0]")))], options);
    let before: Vec<_> = s.world.entities().iter().collect();
    reload(&mut s, &cloud("[0, 0]"));
    assert_eq!(Vec::from_iter(s.world.entities().iter()), before);
    reload(&mut s, &cloud("[0, 0, 0]"));
    assert_eq!(s.world.entities().len(), 4);
}

#[test]
fn any_change_on_disk_merges_with_any_edits() {
    for seed in 0..60 {
        let (mut theirs, mut rng) = (Session::workshop().world, fastrand::Rng::with_seed(seed));
        let first = export_world_to_usd(&theirs).unwrap();
        let mut s = Session::with(&[("root.usda", &first)], ImportOptions::default());
        let our_edits = seed % 3 * 5;
        for _ in 0..2 {
            (0..our_edits).for_each(|_| random_edit(&mut s.world, &mut rng));
            (0..10).for_each(|_| random_edit(&mut theirs, &mut rng));
            fs::write(s.file("root.usda"), export_world_to_usd(&theirs).unwrap()).unwrap();
            s.sync.sync_stage_to_world(&mut s.world).unwrap();
            s.round_trip();
            if our_edits == 0 {
                assert_same_scene(&theirs, &s.world);
                assert!(!s.text().contains("over"));
            }
        }
    }
}

fn with_sublayer(asset: &str, prims: &str) -> String {
    format!("#usda 1.0\n(subLayers = [@{asset}@])\n{prims}\n")
}

/// Reloads, as a watcher does when it sees a change.
#[track_caller]
fn follow(s: &mut Session) -> Result<Vec<&str>, String> {
    assert!(s.sync.source_changed());
    let synced = s.sync.sync_stage_to_world(&mut s.world);
    assert!(!s.sync.source_changed());
    synced.map(|_| names(&s.world)).map_err(|error| error.to_string())
}

#[test]
fn a_new_layer_that_is_missing_or_broken_is_taken_once_it_is_saved() {
    for first in [None, Some(""), Some("#usda 1.0\ndef 'Late' {")] {
        let mut s = Session::new("def 'A' {}");
        first.inspect(|text| fs::write(s.file("late.usda"), text).unwrap());
        fs::write(s.file("root.usda"), with_sublayer("late.usda", "def 'B' {}")).unwrap();
        assert_eq!(follow(&mut s).unwrap(), ["B"]);
        assert_eq!(s.sync.source().stage().warnings().len(), 1);
        fs::write(s.file("late.usda"), layer("def 'Late' {}")).unwrap();
        assert_eq!(follow(&mut s).unwrap(), ["Late", "B"]);
    }
}

#[test]
fn a_new_layer_that_keeps_the_stage_from_opening_is_watched() {
    let mut s = Session::new("def 'A' {}");
    fs::write(s.file("late.usda"), with_sublayer("./root.usda", "")).unwrap();
    fs::write(s.file("root.usda"), with_sublayer("./late.usda", "")).unwrap();
    assert!(follow(&mut s).unwrap_err().contains("loop"));
    fs::write(s.file("late.usda"), layer("def 'Late' {}")).unwrap();
    assert_eq!(follow(&mut s).unwrap(), ["Late"]);
}

#[test]
fn a_lost_layer_is_given_up_at_the_next_save_unless_the_world_has_edits() {
    for is_edited in [false, true] {
        let root = with_sublayer("./part.usda", "def 'A' {}");
        let files = [("root.usda", &*root), ("part.usda", &layer("def Xform 'Part' {}"))];
        let mut s = Session::with(&files, ImportOptions::default());
        if is_edited {
            s.world.insert(s.at("/Part"), Visibility::HIDDEN).unwrap();
        }
        fs::remove_file(s.file("part.usda")).unwrap();
        assert!(follow(&mut s).unwrap_err().contains("part.usda"));
        assert!(s.sync.sync_stage_to_world(&mut s.world).is_err());
        fs::write(s.file("root.usda"), root.replace("'A'", "'Next'")).unwrap();
        assert_eq!(follow(&mut s).ok(), (!is_edited).then_some(vec!["Next"]));
    }
}

#[test]
fn a_layer_that_is_saved_during_the_load_is_never_missed() {
    // The sublayer is read first, and the many prims then keep the load busy.
    let prims: String = (0..3000).map(|n| format!("def Xform 'N{n}' {{}}\n")).collect();
    let root = with_sublayer("./part.usda", &prims);
    let files = [("root.usda", &*root), ("part.usda", &layer(""))];
    let start = Instant::now();
    let s = Session::with(&files, ImportOptions::default());
    let load = start.elapsed();
    for step in 0..16 {
        let name = format!("P{}", "x".repeat(step as usize));
        let sync = thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(load * step / 16);
                fs::write(s.file("part.usda"), layer(&format!("def '{name}' {{}}"))).unwrap();
            });
            UsdSyncService::open(&mut World::new(), s.file("root.usda"), &s.options).unwrap()
        });
        assert!(sync.source().entity(&format!("/{name}")).is_some() || sync.source_changed());
    }
}
