//! A value that was not edited is never written again.

use hierarchy::glam::{DMat4, DVec3, Vec3};
use hierarchy::{
    GeometryTable, Keep, Light, LightKind, Mesh, Name, Shape, Transform, add_geometry,
    despawn_recursive, geometry_of, reparent, spawn_named,
};
use usd_sync::usd_stage::{Prim, Stage};

use crate::random_edit::edit_in_place;
use crate::support::Session;

const FAR: f64 = 10_000_000.37;

/// The plain product of a prim's ops and its ancestors', in the stage's units.
fn world_matrix(prim: Prim<'_>, time: f64) -> DMat4 {
    let mut product = prim.parent().map_or(DMat4::IDENTITY, |parent| world_matrix(parent, time));
    let order = prim.attribute("xformOpOrder").and_then(|it| it.default_value()?.as_tokens());
    for op in order.unwrap_or_default() {
        let name = op.trim_start_matches("!invert!");
        let Some(attribute) = prim.attribute(name) else {
            product = DMat4::IDENTITY;
            continue;
        };
        let value = attribute.get(time).unwrap().unwrap();
        let vector = || DVec3::from_array(value.as_f64s().unwrap());
        let about = |axis: usize, degrees: f64| {
            DMat4::from_axis_angle(DVec3::AXES[axis], degrees.to_radians())
        };
        let euler = |axes: [usize; 3]| axes.map(|it| about(it, vector()[it])).iter().product();
        let matrix = match name.split(':').nth(1).unwrap() {
            "translate" => DMat4::from_translation(vector()),
            "translateX" => DMat4::from_translation(DVec3::X * value.as_f64().unwrap()),
            "rotateZ" => about(2, value.as_f64().unwrap()),
            "rotateXYZ" => euler([2, 1, 0]),
            "rotateZXY" => euler([1, 0, 2]),
            "scale" => DMat4::from_scale(vector()),
            _ => DMat4::from_cols_array(&value.as_f64s().unwrap()),
        };
        product *= if name == op.as_str() { matrix } else { matrix.inverse() };
    }
    product
}

pub(crate) fn origin(stage: &Stage, path: &str, time: f64) -> DVec3 {
    world_matrix(stage.prim(path).unwrap(), time).w_axis.truncate()
}

#[track_caller]
fn assert_at(s: &mut Session, path: &str, time: f64, want: [f64; 3]) {
    let got = origin(s.round_trip().1.stage(), path, time);
    assert!(got.abs_diff_eq(want.into(), 1e-6), "{got} is not {want:?}:\n{}", s.text());
}

fn transform<'s>(s: &'s mut Session, path: &str) -> &'s mut Transform {
    let entity = s.at(path);
    s.world.get_mut(entity).unwrap()
}

fn at(name: &str, x: f64, inside: &str) -> String {
    format!(
        r#"def Xform "{name}" {{; double3 xformOp:translate = ({x}, 0, 0)
        token[] xformOpOrder = ["xformOp:translate"]; {inside}; }};"#
    )
}

#[test]
fn only_the_ops_of_the_edited_part_are_replaced() {
    let mut s = Session::new(
        r#"def Xform "A" {; double3 xformOp:translate = (10000000.37, 0, 0)
        double xformOp:rotateZ = 10.0000001; double3 xformOp:scale = (1.00000001, 1, 1)
        token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ", "xformOp:scale"]; }"#,
    );
    transform(&mut s, "/A").rotation.y = 30.0;
    assert_at(&mut s, "/A", 0.0, [FAR, 0.0, 0.0]);
    let order = r#"["xformOp:translate", "xformOp:rotateZXY:renew", "xformOp:scale"]"#;
    assert!(s.text().contains(order) && !s.text().contains("double"), "{}", s.text());

    transform(&mut s, "/A").translation = Vec3::new(5.0, 0.1, 0.0);
    assert_at(&mut s, "/A", 0.0, [5.0, 0.1, 0.0]);
    transform(&mut s, "/A").translation.x = FAR as f32;
    assert!(s.text().contains("xformOp:translate:renew = (10000000.37, 0.1, 0)"), "{}", s.text());
}

#[test]
fn far_prims_stay_put_through_any_edits_that_do_not_move_them() {
    for seed in 0..100 {
        let files = [("root.usda", include_str!("../workshop/survey.usda"))];
        let mut s = Session::with(&files, Default::default());
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..=seed % 12 {
            edit_in_place(&mut s.world, &mut rng);
            s.sync.sync_world_to_stage(&s.world).unwrap();
        }
        let (text, (_, read), source) = (s.text(), s.round_trip(), s.sync.source());
        for prim in source.stage().prims().filter(|prim| prim.type_name() != "Scope") {
            let path = prim.path().to_string();
            let now = s.sync.layer_path(s.at(&path)).unwrap();
            let miss = origin(read.stage(), &now, 2.0).distance(origin(source.stage(), &path, 2.0));
            assert!(miss < 1e-5, "seed {seed}: {path} moved by {miss}:\n{text}");
        }
    }
}

#[test]
fn a_reparent_is_exact_whatever_else_happens_before_the_sync() {
    let scene = at("Old", FAR, &at("A", 1.0, "")) + &at("New", 10_000_000.12, "");
    let moved = |change: fn(&mut Session)| {
        let mut s = Session::new(&scene);
        let (a, new) = (s.at("/Old/A"), s.at("/New"));
        reparent(&mut s.world, a, Some(new), Keep::World).unwrap();
        change(&mut s);
        s
    };
    let mut s = moved(|s| transform(s, "/Old/A").translation.y = 2.0);
    assert_at(&mut s, "/New/A", 0.0, [FAR + 1.0, 2.0, 0.0]);
    let mut s = moved(|s| transform(s, "/New").translation.x = 100.0);
    assert_at(&mut s, "/New/A", 0.0, [101.25, 0.0, 0.0]);
    let mut s = moved(|s| {
        let old = s.at("/Old");
        despawn_recursive(&mut s.world, old);
    });
    assert_at(&mut s, "/New/A", 0.0, [FAR + 1.0, 0.0, 0.0]);
}

#[test]
fn a_prim_keeps_its_place_under_a_new_group_and_its_local_one_on_request() {
    let mut s = Session::new(&(at("A", FAR, "") + &at("B", FAR, "")));
    let (a, b, group) = (s.at("/A"), s.at("/B"), spawn_named(&mut s.world, "Group"));
    s.world.insert(group, Transform::from_xyz(1_234_567.9, 0.0, 0.0)).unwrap();
    reparent(&mut s.world, a, Some(group), Keep::World).unwrap();
    reparent(&mut s.world, b, Some(group), Keep::Local).unwrap();
    s.world.insert(a, Name::new("Far")).unwrap();
    assert_at(&mut s, "/Group/Far", 0.0, [FAR, 0.0, 0.0]);
    assert_at(&mut s, "/Group/B", 0.0, [FAR + 1_234_567.9, 0.0, 0.0]);
}

#[test]
fn an_offset_on_a_far_animation_is_exact() {
    let mut s = Session::new(
        r#"def Xform "A" {; token[] xformOpOrder = ["xformOp:translate"]
        double3 xformOp:translate.timeSamples = { 0: (10000000.37, 0, 0), 4: (10000000.37, 4, 0) };}"#,
    );
    transform(&mut s, "/A").rotation.y = 90.0;
    assert_at(&mut s, "/A", 4.0, [FAR, 4.0, 0.0]);
    s.sync.set_time(&mut s.world, 2.0).unwrap();
    transform(&mut s, "/A").translation.x = 5.0;
    s.sync.set_time(&mut s.world, 3.0).unwrap();
    assert_eq!(transform(&mut s, "/A").translation, Vec3::new(5.0, 3.0, 0.0));
    assert_at(&mut s, "/A", 4.0, [5.0, 4.0, 0.0]);
}

#[test]
fn a_move_keeps_a_spline_even_while_the_scale_is_zero() {
    let mut s = Session::new(
        r#"def Cube "Box" {; double xformOp:translateX.spline = { 0: 3, 8: 19 }
        float3 xformOp:scale.timeSamples = { 0: (0, 0, 0), 8: (1, 1, 1) }
        token[] xformOpOrder = ["xformOp:translateX", "xformOp:scale"];}
        def Xform "Van" {; double3 xformOp:translate = (0, 2, 0); float xformOp:rotateZ = 40
        token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ"];}"#,
    );
    let (cargo, van) = (s.at("/Box"), s.at("/Van"));
    reparent(&mut s.world, cargo, Some(van), Keep::World).unwrap();
    assert!(s.sync.sync_world_to_stage(&s.world).unwrap().report.is_empty());
    assert_at(&mut s, "/Van/Box", 0.0, [3.0, 0.0, 0.0]);
    assert_at(&mut s, "/Van/Box", 8.0, [19.0, 0.0, 0.0]);
}

#[test]
fn a_new_type_leaves_the_shared_attributes_alone() {
    let mut s = Session::new(
        r#"def Cylinder "C" {; double height = 10000000.37;}
        def SphereLight "L" {; float inputs:intensity.timeSamples = { 0: 1, 4: 5 };}"#,
    );
    let (cylinder, light) = (s.at("/C"), s.at("/L"));
    s.world.get_mut::<Shape>(cylinder).unwrap().radius_top = 0.5;
    s.world.get_mut::<Light>(light).unwrap().kind = LightKind::DISK;
    assert_eq!(s.round_trip().0.query::<&Shape>().next().unwrap().1.radius_top, 0.5);
    let text = s.text();
    assert!(!text.contains("height") && !text.contains("intensity"), "{text}");
}

#[test]
fn a_mesh_keeps_its_unedited_arrays_even_if_the_old_geometry_is_freed() {
    let mut s = Session::new(
        r#"def Mesh "M" {; point3f[] points.timeSamples = { 0: [(0, 0, 0)], 1: [(1, 0, 0)] }
        texCoord2f[] primvars:st = [(nan, 0)];}"#,
    );
    let entity = s.at("/M");
    let old = *s.world.get::<Mesh>(entity).unwrap();
    let mut geometry = (**geometry_of(&s.world, entity).unwrap()).clone();
    geometry.double_sided = true;
    let new = add_geometry(&mut s.world, geometry);
    s.world.insert(entity, new).unwrap();
    s.world.resource_mut::<GeometryTable>().unwrap().remove(old);
    let text = s.text();
    assert!(text.contains("doubleSided") && !text.contains("[]"), "{text}");
}
