//! Variants, payloads and references on a live world.

use std::fs;

use hierarchy::glam::Vec3;
use hierarchy::{
    Entity, Keep, Name, Shape, Transform, Visibility, children, clone_subtree, despawn_recursive,
    global_matrix, is_visible, name_of, reparent, spawn_named,
};
use renew_ecs::{History, WorldSnapshot};
use usd_sync::{SyncError, export_world_to_usd};

use crate::support::{Session, assert_near, layer, names};

fn below(s: &Session, parent: Entity) -> Vec<&str> {
    hierarchy::ordered_children(&s.world, parent).map(|it| name_of(&s.world, it)).collect()
}

#[track_caller]
fn select(s: &mut Session, entity: Entity, variant: &str) {
    let synced = s.sync.select_variant(&mut s.world, entity, "body", variant).unwrap();
    assert!(synced.report.is_empty(), "{:?}", synced.report);
    s.round_trip();
}

#[test]
fn a_switch_keeps_the_handles_and_edits_of_what_remains() {
    let mut s = Session::showroom();
    let [car, wheel, roof] = ["", "/Wheel", "/Roof"].map(|it| s.at(&format!("/Room/Car{it}")));
    s.world.get_mut::<Shape>(wheel).unwrap().double_sided = true.into();
    select(&mut s, car, "van");
    let set = &s.sync.prim(car).unwrap().variant_sets()[0];
    assert_eq!((&*set.name, set.selection.as_deref()), ("body", Some("van")));
    assert_eq!(set.variants, ["coupe", "van"]);
    assert!(!s.world.is_alive(roof) && below(&s, car) == ["Box", "Wheel"]);
    let shape = s.world.get::<Shape>(wheel).unwrap();
    assert_eq!((shape.height, shape.double_sided.get()), (3.0, true));
    assert!(!s.text().contains("height"));
}

#[test]
fn edits_under_a_variant_come_back_with_it_even_in_another_sitting() {
    for is_resumed in [false, true] {
        let mut s = Session::showroom();
        let [car, roof, aerial] =
            ["", "/Roof", "/Roof/Aerial"].map(|it| s.at(&format!("/Room/Car{it}")));
        s.world.insert(roof, Transform::from_xyz(0.0, 0.0, 7.0)).unwrap();
        s.world.despawn(aerial);
        let rack = spawn_named(&mut s.world, "Rack");
        reparent(&mut s.world, rack, Some(roof), Keep::Local).unwrap();
        select(&mut s, car, "van");
        assert!(!names(&s.world).contains(&"Rack"));
        if is_resumed {
            s.sit_again();
        }
        let car = s.at("/Room/Car");
        select(&mut s, car, "coupe");
        let roof = s.at("/Room/Car/Roof");
        assert_eq!(s.world.get::<Transform>(roof).unwrap().translation.z, 7.0);
        assert_eq!(below(&s, roof), ["Rack"]);
    }
}

#[test]
fn a_duplicate_and_its_original_choose_apart() {
    let mut s = Session::showroom();
    let car = s.at("/Room/Car");
    let copy = clone_subtree(&mut s.world, car).unwrap();
    select(&mut s, car, "van");
    assert_eq!(below(&s, copy), ["Roof", "Wheel"]);
    select(&mut s, copy, "van");
    select(&mut s, car, "coupe");
    let third = clone_subtree(&mut s.world, copy).unwrap();
    s.round_trip();
    assert!(below(&s, third) == ["Box", "Wheel"] && !s.text().contains("Box"));
}

#[test]
fn a_choice_that_would_lose_something_is_refused_and_changes_nothing() {
    let mut s = Session::showroom();
    let [car, roof] = ["/Room/Car", "/Room/Car/Roof"].map(|it| s.at(it));
    let refusal = |s: &mut Session, variant| {
        let before = (export_world_to_usd(&s.world).unwrap(), s.text());
        let error = s.sync.select_variant(&mut s.world, car, "body", variant).unwrap_err();
        assert_eq!((export_world_to_usd(&s.world).unwrap(), s.text()), before);
        error.to_string()
    };
    assert_eq!(refusal(&mut s, "bus"), "/Room/Car: there is no variant `bus` in `body`");
    let copy = clone_subtree(&mut s.world, roof).unwrap();
    assert!(refusal(&mut s, "van").starts_with("/Room/Car/Roof_1: it is made of"));
    despawn_recursive(&mut s.world, copy);
    s.world.insert(roof, Name::new("Hood")).unwrap();
    assert!(refusal(&mut s, "van").starts_with("/Room/Car/Roof: it has been moved"));
}

#[test]
fn an_unloaded_payload_keeps_its_edits_and_stays_so_when_resumed() {
    let mut s = Session::showroom();
    let desk = s.at("/Room/Desk");
    let (first, count) = (children(&s.world, desk)[0], children(&s.world, desk).len());
    let path = s.sync.layer_path(first).unwrap();
    s.world.insert(first, Visibility::HIDDEN).unwrap();
    s.sync.set_payload_loaded(&mut s.world, desk, false).unwrap();
    assert!(children(&s.world, desk).is_empty());
    s.sit_again();
    let desk = s.at("/Room/Desk");
    assert_eq!(s.sync.prim(desk).unwrap().payload_is_loaded(), Some(false));
    s.sync.set_payload_loaded(&mut s.world, desk, true).unwrap();
    assert!(children(&s.world, desk).len() == count && !is_visible(&s.world, s.at(&path)));
    s.round_trip();
}

#[test]
fn references_are_added_and_removed_whoever_authored_them() {
    let mut s = Session::showroom();
    let (bench, ball, table) = (s.at("/Room/Bench"), s.at("/Room/Ball"), s.file("table.usda"));
    let parts = below(&s, bench).len();
    s.sync.add_reference(&mut s.world, ball, &table, None).unwrap();
    assert_eq!(below(&s, ball).len(), parts);
    for path in ["/Room/Bench", "/Room/Ball"] {
        s.sit_again();
        let entity = s.at(path);
        let references = s.sync.prim(entity).unwrap().references();
        assert_eq!(references[0].asset, "./table.usda");
        s.sync.remove_reference(&mut s.world, entity, &references[0]).unwrap();
        assert!(below(&s, entity).is_empty());
    }
    assert!(!s.sit_again().contains("Ball"));
    let (ball, missing) = (s.at("/Room/Ball"), s.file("missing.usda"));
    assert!(matches!(
        s.sync.add_reference(&mut s.world, ball, missing, None),
        Err(SyncError::Import(_))
    ));
}

#[test]
fn a_new_reference_keeps_its_size_and_stands_upright() {
    let mut s = Session::showroom();
    let asset =
        "#usda 1.0\n(defaultPrim = 'P'; metersPerUnit = 0.01; upAxis = 'Y')\ndef Xform 'P' {}";
    fs::write(s.file("post.usda"), asset).unwrap();
    for parent in [None, Some(s.at("/Room"))] {
        let (post, file) = (s.world.spawn_with((Name::new("Post"),)), s.file("post.usda"));
        reparent(&mut s.world, post, parent, Keep::Local).unwrap();
        s.sync.add_reference(&mut s.world, post, file, None).unwrap();
        assert_near(
            global_matrix(&s.world, post).transform_vector3(Vec3::Y * 100.0),
            [0.0, 1.0, 0.0],
        );
        s.round_trip();
    }
}

#[test]
fn a_choice_inside_an_instance_is_that_instances_alone() {
    let prims = r#"class "Kit" {; def "Car" (variantSets = "body") {; variantSet "body" = {
        "van" {; def "Box" {;};};};};};
        def "A" (instanceable = true; references = </Kit>) {;}
        def "B" (instanceable = true; references = </Kit>) {;}"#;
    let mut s = Session::with(&[("root.usda", &layer(prims))], Default::default());
    let car = s.at("/A/Car");
    select(&mut s, car, "van");
    assert_eq!(names(&s.world), ["A", "Car", "Box", "B", "Car"]);
}

#[test]
fn a_plain_history_or_a_snapshot_takes_a_choice_back() {
    let mut s = Session::showroom();
    hierarchy::register_components(&mut s.world).unwrap();
    let (car, roof, empty) = (s.at("/Room/Car"), s.at("/Room/Car/Roof"), s.text());
    let mut snapshot = WorldSnapshot::new();
    s.world.save(&mut snapshot).unwrap();
    select(&mut s, car, "van");
    s.world.restore(&snapshot).unwrap();
    assert_eq!(s.text(), empty);

    let mut history = History::new(&mut s.world);
    select(&mut s, car, "van");
    let switched = s.text();
    history.undo(&mut s.world).unwrap();
    assert!(s.text() == empty && s.at("/Room/Car/Roof") == roof);
    history.redo(&mut s.world).unwrap();
    assert_eq!(s.text(), switched);
}

#[test]
fn a_new_reference_names_the_links_that_it_leaves_behind() {
    let mut s = Session::new(r#"def Xform "Room" {}"#);
    let asset = r#"def Material "Red" {}; def Xform "Toy" { def Material "Blue" {}
        def Cube "A" { rel material:binding = </Red>; }
        def Cube "B" { rel material:binding = </Toy/Blue>; }; }"#;
    let (file, room) = (s.file("toy.usda"), s.at("/Room"));
    fs::write(&file, crate::support::layer(asset)).unwrap();
    let report = s.sync.add_reference(&mut s.world, room, &file, Some("/Toy")).unwrap().report;
    let notes = Vec::from_iter(report.notes().iter().map(ToString::to_string));
    let want =
        format!("/Toy/A: loses material:binding, which leads out of /Toy in {}", file.display());
    assert_eq!(notes, [want]);
}
