//! `--origin`, and the warning without it.

use std::fs;

use hierarchy::glam::{DVec3, Vec3};
use hierarchy::{World, set_origin, update_globals};
use renew_visual::DrawList;
use serde_json::Value;
use usd_sync::{ImportOptions, Precision, import_usd_into_world};

use crate::files::succeed;

/// A camera at `x`, and a pump of 2 cm that stands 0.277 m beside it and 1 m ahead.
fn plant(x: f64) -> String {
    let at = |x: f64, z: f64| {
        format!(
            "double3 xformOp:translate = ({x}, 0, {z})\ntoken[] xformOpOrder = ['xformOp:translate']"
        )
    };
    let (eye, pump) = (at(x, 0.0), at(x + 0.277, -1.0));
    format!(
        "#usda 1.0\n(metersPerUnit = 1)\ndef Scope 'Plant' {{\ndef Camera 'Eye' {{\n{eye}\n\
        float2 clippingRange = (0.1, 10)\nfloat focalLength = 20\n}}\n\
        def Cube 'Pump' {{\n{pump}\ndouble size = 0.02\n}}\n}}"
    )
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, x) in [("near.usda", 0.0), ("far.usda", -1e7)] {
        fs::write(folder.path().join(name), plant(x)).unwrap();
    }
    folder
}

/// Returns the X of each prim, and the messages.
fn listed(folder: &tempfile::TempDir, args: &[&str]) -> (Vec<f64>, String) {
    let [json, messages] = succeed(folder.path(), &[&["tree", "--json"], args].concat());
    let x = |line| serde_json::from_str::<Value>(line).unwrap()["world"][12].as_f64().unwrap();
    (json.lines().map(x).collect(), messages)
}

#[test]
fn a_far_scene_is_exact_about_an_origin_and_warned_of_without_one() {
    let folder = folder();
    assert_eq!(listed(&folder, &["near.usda"]).1, "");
    let warning = listed(&folder, &["far.usda"]).1;
    assert!(
        ["/Plant/Pump", "277.0 mm", "--origin"].iter().all(|it| warning.contains(it)),
        "{warning}"
    );
    let about = |file| listed(&folder, &[file, "--origin", "-1e7,0,0"]);
    assert_eq!(about("far.usda"), (vec![1e7, 0.0, 0.277], String::new()));

    succeed(
        folder.path(),
        &["edit", "far.usda", "-o", "e.usda", "--position", "/Plant/Eye=-9999999.9,0,0"],
    );
    succeed(folder.path(), &["export", "e.usda", "-o", "flat.usda"]);
    assert_eq!(about("flat.usda").0, [1e7, 0.1, 0.277]);
}

#[test]
fn a_far_scene_is_drawn_and_picked_like_a_near_one() {
    let folder = folder();
    let draw = |args: &[&str]| {
        let common = ["draw", "-o", "out.png", "--camera", "Eye", "--size", "64x40"];
        succeed(folder.path(), &[&common, args].concat());
        fs::read(folder.path().join("out.png")).unwrap()
    };
    let near = draw(&["near.usda"]);
    assert!(draw(&["far.usda", "--origin", "-1e7,0,0"]) == near && draw(&["far.usda"]) != near);

    let (mut world, mut options, mut list) =
        (World::new(), ImportOptions::default(), DrawList::new());
    options.precision = Precision::Double;
    import_usd_into_world(&mut world, folder.path().join("far.usda"), &options).unwrap();
    for eye in [0.0, 0.2] {
        set_origin(&mut world, DVec3::X * (eye - 1e7));
        update_globals(&mut world);
        list.update(&world);
        let hits = |x: f64| list.pick(Vec3::X * (x - eye) as f32, Vec3::NEG_Z).is_some();
        assert_eq!([0.2669, 0.2671, 0.2869, 0.2871].map(hits), [false, true, true, false]);
    }
}
