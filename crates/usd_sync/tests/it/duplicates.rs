use std::fs;

use hierarchy::glam::Vec3;
use hierarchy::{
    Interpolation, Keep, Light, Name, Shape, Transform, Visibility, add_geometry, children,
    clone_subtree, despawn_recursive, geometry_of, reparent, world_position,
};
use renew_ecs::History;
use usd_sync::import_usd_into_world;

use crate::support::{Session, assert_near, assert_refused, layer};

#[test]
fn a_duplicate_is_a_reference_and_keeps_everything() {
    let mut s = Session::showroom();
    for path in ["/Room/Ball", "/Room/Door"] {
        let original = s.at(path);
        clone_subtree(&mut s.world, original).unwrap();
    }
    let text = s.text();
    assert!(text.contains("prepend references = </Room/Door>"), "{text}");
    assert!(!text.contains("xformOp") && !text.contains("Handle"), "{text}");

    s.sync.set_time(&mut s.world, 15.0).unwrap();
    let (read, imported) = s.round_trip();
    let ball = imported.stage().prim("/Room/Ball_1").unwrap();
    assert_eq!(ball.targets("material:binding")[0].as_str(), "/Looks/Red");
    assert!(ball.attribute("maker").is_some());
    assert_near(world_position(&read, imported.entity("/Room/Door_1").unwrap()), [15.5, 1.5, -1.0]);
    assert_eq!(s.text(), text);
}

#[test]
fn a_duplicate_stays_as_it_is_when_its_original_is_edited_or_removed() {
    let mut s = Session::showroom();
    let [door, lamp, handle] = ["", "/Lamp", "/Handle"].map(|it| s.at(&format!("/Room/Door{it}")));
    let copy = clone_subtree(&mut s.world, door).unwrap();
    s.world.insert(door, Visibility::HIDDEN).unwrap();
    s.world.get_mut::<Transform>(door).unwrap().translation.y = 4.0;
    s.world.get_mut::<Light>(lamp).unwrap().intensity = 70.0;
    s.world.remove::<Shape>(handle);
    s.world.insert(handle, Light::default()).unwrap();
    for time in [5.0, 15.0] {
        s.sync.set_time(&mut s.world, time).unwrap();
        let (read, imported) = s.round_trip();
        let at = |path| imported.entity(path).unwrap();
        assert_eq!(
            read.get::<Light>(at("/Room/Door_1/Lamp")).unwrap().intensity,
            1.0 + time as f32 / 5.0
        );
        assert!(read.get::<Shape>(at("/Room/Door_1/Handle")).is_some());
    }
    despawn_recursive(&mut s.world, door);
    s.round_trip();
    assert_eq!(children(&s.world, copy).len(), 2);
}

#[test]
fn a_duplicate_has_its_originals_edits_and_can_be_taken_apart() {
    let mut s = Session::showroom();
    let [car, roof, ball] = ["/Room/Car", "/Room/Car/Roof", "/Room/Ball"].map(|it| s.at(it));
    s.world.insert(roof, Visibility::HIDDEN).unwrap();
    reparent(&mut s.world, ball, Some(roof), Keep::WorldWithShear).unwrap();
    let copy = clone_subtree(&mut s.world, car).unwrap();
    let second = clone_subtree(&mut s.world, copy).unwrap();
    s.round_trip();
    let part = children(&s.world, copy)[0];
    reparent(&mut s.world, part, None, Keep::WorldWithShear).unwrap();
    reparent(&mut s.world, second, Some(part), Keep::Local).unwrap();
    s.round_trip();
    despawn_recursive(&mut s.world, copy);
    s.round_trip();
}

#[test]
fn a_duplicate_under_its_own_original_is_refused_by_name() {
    let mut s = Session::showroom();
    let door = s.at("/Room/Door");
    let copy = clone_subtree(&mut s.world, door).unwrap();
    s.world.insert(copy, Name::new("Hatch")).unwrap();
    reparent(&mut s.world, copy, Some(door), Keep::Local).unwrap();
    assert_refused(&mut s, "/Room/Door/Hatch");
}

#[test]
fn undoing_and_redoing_a_duplicate_keeps_its_path() {
    let mut s = Session::showroom();
    let (ball, empty) = (s.at("/Room/Ball"), s.text());
    hierarchy::register_components(&mut s.world).unwrap();
    let mut history = History::new(&mut s.world);
    let copy = clone_subtree(&mut s.world, ball).unwrap();
    history.commit(&mut s.world, "Duplicate").unwrap();
    for _ in 0..3 {
        s.round_trip();
        assert_eq!(s.sync.layer_path(copy).unwrap(), "/Room/Ball_1");
        history.undo(&mut s.world).unwrap();
        assert_eq!(s.text().trim(), empty.trim());
        history.redo(&mut s.world).unwrap();
    }
}

#[test]
fn a_second_import_is_saved_as_references_to_its_file() {
    let mut s = Session::new(r#"def Xform "Room" {;}"#);
    fs::write(s.file("other.usda"), include_str!("../workshop/showroom.usda")).unwrap();
    fs::write(s.file("table.usda"), include_str!("../workshop/table.usda")).unwrap();
    let file = s.file("other.usda");
    let other = import_usd_into_world(&mut s.world, file, &s.options).unwrap();
    let text = s.text();
    assert!(text.contains("@./other.usda@</Room>") && !text.contains("Handle"), "{text}");

    s.sync.set_time(&mut s.world, 10.0).unwrap();
    assert_near(world_position(&s.world, other.entity("/Room/Door").unwrap()), [10.5, 1.5, -1.0]);
    let (_, imported) = s.round_trip();
    let ball = imported.stage().prim("/Room_1/Ball").unwrap();
    assert_eq!(ball.targets("material:binding")[0].as_str(), "/Looks/Red");
}

#[test]
fn a_second_import_at_another_frame_rate_is_no_edit_to_its_animation() {
    let mut s = Session::new(r#"def Xform "Room" {;}"#);
    let door = r#"def Cube "Door" { double size.timeSamples = {0: 1, 60: 61}
        double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 60: (60, 0, 0)}
        token[] xformOpOrder = ["xformOp:translate"]; }"#;
    let header = "startTimeCode = 7\ntimeCodesPerSecond = 60\nmetersPerUnit";
    let file = s.file("other.usda");
    fs::write(&file, layer(door).replace("metersPerUnit", header)).unwrap();
    let other = import_usd_into_world(&mut s.world, file, &s.options).unwrap();
    let text = s.text();
    assert!(!text.contains("xformOp") && !text.contains("size"), "{text}");
    s.sync.set_time(&mut s.world, 12.0).unwrap();
    assert_near(world_position(&s.world, other.entity("/Door").unwrap()), [30.0, 0.0, 0.0]);
}

#[test]
fn a_duplicate_follows_its_original_through_a_reload() {
    let cube = |size| format!(r#"def Cube "A" {{; double size = {size};}}"#);
    let mut s = Session::new(&cube(1));
    let original = s.at("/A");
    let copy = clone_subtree(&mut s.world, original).unwrap();
    s.world.insert(copy, Transform::from_translation(Vec3::X)).unwrap();
    fs::write(s.file("root.usda"), layer(&cube(22))).unwrap();
    assert!(!s.text().contains("size") && s.sync.source_changed());
    s.sync.sync_stage_to_world(&mut s.world).unwrap();
    assert_eq!(s.world.get::<Shape>(copy).unwrap().size, 22.0);
    s.round_trip();
}

#[test]
fn a_duplicate_from_inside_an_instance_outlasts_edits_to_its_original() {
    for (copied, is_resumed) in [("/I/Top", false), ("/I/Top", true), ("/I/Top/Leaf", true)] {
        let mut s = Session::new(
            r#"class "P" { def Xform "Top" { def Cube "Leaf" {};};}
            def Xform "I" (instanceable = true; references = </P>) {}"#,
        );
        let original = s.at(copied);
        let copy = clone_subtree(&mut s.world, original).unwrap();
        reparent(&mut s.world, copy, None, Keep::Local).unwrap();
        if is_resumed {
            s.sit_again();
        }
        let leaf = s.at("/I/Top/Leaf");
        s.world.insert(leaf, Visibility::HIDDEN).unwrap();
        s.round_trip();
        despawn_recursive(&mut s.world, leaf);
        s.round_trip();
    }
}

#[test]
fn a_duplicate_keeps_the_interpolation_that_its_source_left_unstated() {
    let mut s = Session::new(
        r#"def Mesh "M" { point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
            int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]
            color3f[] primvars:displayColor = [(1, 0, 0)]; }"#,
    );
    let original = s.at("/M");
    clone_subtree(&mut s.world, original).unwrap();
    let mut geometry = (**geometry_of(&s.world, original).unwrap()).clone();
    let colors = geometry.colors.as_mut().unwrap();
    (colors.values, colors.interpolation) = (vec![Vec3::Y; 3], Interpolation::Vertex);
    let mesh = add_geometry(&mut s.world, geometry);
    s.world.insert(original, mesh).unwrap();
    s.round_trip();
}
