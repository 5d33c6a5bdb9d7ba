//! `renew edit --duplicate`, `--reference` and `--in-place`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::files::{renew, succeed};

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let scene = "#usda 1.0\n(metersPerUnit = 1)\ndef Xform 'Room' {\n def Xform 'Door' {\n\
        double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (5, 0, 0)}\n\
        uniform token[] xformOpOrder = ['xformOp:translate']\n def Cube 'Knob' {}\n}\n}";
    let lamp = "#usda 1.0\n(defaultPrim = 'Lamp')\ndef Xform 'Lamp' {\n def Sphere 'Bulb' {}\n}";
    fs::write(folder.path().join("scene.usda"), scene).unwrap();
    fs::write(folder.path().join("lamp.usda"), lamp).unwrap();
    fs::create_dir(folder.path().join("out")).unwrap();
    folder
}

#[track_caller]
fn edit(folder: &Path, args: &str) {
    succeed(folder, &Vec::from_iter(["edit"].into_iter().chain(args.split(' '))));
}

/// Returns each prim's path, with its X at time 10.
fn prims(folder: &Path) -> Vec<String> {
    let [json, _] = succeed(folder, &["tree", "out/e.usda", "--json", "--time", "10"]);
    let rows = json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let x = |row: &Value| row["world"][12].as_f64().unwrap();
    rows.map(|row| format!("{} {}", row["path"].as_str().unwrap(), x(&row))).collect()
}

#[test]
fn new_prims_keep_everything_and_can_be_edited_at_once_or_in_place() {
    let folder = folder();
    let folder = folder.path();
    edit(
        folder,
        "scene.usda -o out/e.usda --reference /Room/Lamp=lamp.usda --duplicate /Room/Door=/Gate \
         --duplicate /Room/Lamp=/Gate/Knob/Lamp --position /Gate=1,0,0 --remove /Room/Door",
    );
    let gate = ["/Gate 6", "/Gate/Knob 6", "/Gate/Knob/Lamp 6", "/Gate/Knob/Lamp/Bulb 6"];
    assert_eq!(
        prims(folder),
        [&["/Room 0", "/Room/Lamp 0", "/Room/Lamp/Bulb 0"][..], &gate].concat()
    );

    edit(folder, "out/e.usda --in-place --remove /Room/Lamp --move /Gate/Knob/Lamp=/");
    assert_eq!(prims(folder), ["/Room 0", "/Gate 6", "/Gate/Knob 6", "/Lamp 1", "/Lamp/Bulb 1"]);
    let layer = fs::read_to_string(folder.join("out/e.usda")).unwrap();
    assert_eq!(layer.matches("@../lamp.usda@").count(), 1, "{layer}");
}

#[test]
fn what_cannot_be_done_is_named_and_writes_nothing() {
    let folder = folder();
    let scene = fs::read(folder.path().join("scene.usda")).unwrap();
    for (args, cause) in [
        (
            "-o e.usda --duplicate /Room/Door=/Room",
            "cannot copy /Room/Door to /Room: that name is taken",
        ),
        ("-o e.usda --duplicate /Room/Door=/Hall/Door", "no prim at /Hall"),
        ("-o e.usda --reference /Lamp=missing.usda", "missing.usda"),
        ("-o e.usda --reference /Lamp=scene.usda", "no default prim"),
        ("-o lamp.usda --reference /Lamp=lamp.usda", "a file that one names"),
        ("--in-place --hide /Room", "not an override layer"),
        ("--in-place -o e.usda", "cannot be used with"),
    ] {
        let args = Vec::from_iter(["edit", "scene.usda"].into_iter().chain(args.split(' ')));
        let output = renew(folder.path(), &args);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && message.contains(cause), "{args:?}: {message}");
    }
    assert!(!folder.path().join("e.usda").exists());
    assert_eq!(fs::read(folder.path().join("scene.usda")).unwrap(), scene);
}

#[test]
fn a_moved_or_copied_prim_keeps_the_material_that_it_inherited_with_no_warning() {
    let folder = folder();
    let scene = "#usda 1.0\ndef Material 'Red' {}\n\
        def Xform 'Wall' {\n rel material:binding = </Red>\n def Cube 'Brick' {}\n}";
    fs::write(folder.path().join("scene.usda"), scene).unwrap();
    let args = "edit scene.usda -o e.usda --duplicate /Wall/Brick=/Copy --move /Wall/Brick=/";
    assert_eq!(succeed(folder.path(), &Vec::from_iter(args.split(' ')))[1], "");
    let [json, _] = succeed(folder.path(), &["tree", "e.usda", "--json", "--full"]);
    assert_eq!(json.matches(r#""material":"/Red""#).count(), 2, "{json}");
}
