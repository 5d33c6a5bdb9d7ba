//! `renew tree`, `renew export` and `renew edit`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/samples/orrery.usda");
const MOON: &str = "/Orrery/MiddleArm/Planet/MoonArm/Moon";

pub(crate) fn renew(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_renew")).current_dir(folder).args(args).output().unwrap()
}

/// Returns stdout and stderr.
#[track_caller]
pub(crate) fn succeed(folder: &Path, args: &[&str]) -> [String; 2] {
    let output = renew(folder, args);
    assert!(output.status.success(), "{output:?}");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// Returns whether the prim is visible, and its position to the millimetre.
#[track_caller]
fn state(folder: &Path, file: &str, path: &str) -> (bool, [i64; 3]) {
    let [json, _] = succeed(folder, &["tree", file, "--json", "--subtree", path, "--depth", "1"]);
    let row: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(row["path"], path);
    let millimetres = |at: usize| (row["world"][at].as_f64().unwrap() * 1e3).round() as i64;
    (row["visible"] == true, [12, 13, 14].map(millimetres))
}

#[test]
fn tree_lists_a_subtree_to_a_depth_with_a_summary() {
    let args = ["tree", SAMPLE, "--time", "30", "--subtree", "/Orrery/OuterArm", "--depth", "2"];
    let [text, messages] = succeed(Path::new("."), &args);
    let want = "\
OuterArm  Xform     at (0, 0.45, 0)  turned (0, -155, 0)
  Rod     Cylinder  at (-1.224, 0.45, 0.571)  turned (0, -155, 0)
  Post    Cylinder  at (-2.447, 0.975, 1.141)  turned (0, -155, 0)
  Planet  Xform     at (-2.447, 1.5, 1.141)  turned (0, -155, 0)  [2 below]
6 prims, 3 deep, 4 shapes
";
    assert_eq!((text.as_str(), messages.as_str()), (want, ""));
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let prims: String = (0..5000).map(|n| format!("def Xform \"N{n}\" {{\n}}\n")).collect();
    let file = folder.path().join("many.usda");
    fs::write(&file, format!("#usda 1.0\n{prims}")).unwrap();
    let mut tree = Command::new(env!("CARGO_BIN_EXE_renew"));
    tree.args(["tree", "--json"]).arg(file).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = tree.spawn().unwrap();
    BufReader::new(tree.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = tree.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn export_keeps_the_scene_and_says_what_it_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    let [_, messages] = succeed(here, &["export", SAMPLE, "-o", "flat.usda", "--time", "7"]);
    let want = "\
left out: transforms and visibility at times other than 7
left out: /Orrery/Pennant/Spine/Wave: the animation of rotations
left out: /: the metadata documentation
left out: /: the metadata endTimeCode
left out: /: the metadata startTimeCode
left out: /: the metadata timeCodesPerSecond
";
    assert_eq!(messages, want);
    let want = succeed(here, &["tree", SAMPLE, "--json", "--time", "7"]);
    assert_eq!(succeed(here, &["tree", "flat.usda", "--json"]), want);
}

#[test]
fn export_keeps_the_units_or_names_what_they_measure() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join("cm.usda"), "#usda 1.0\ndef Camera \"Eye\" {\n}\n").unwrap();
    let [_, messages] = succeed(here, &["export", "cm.usda", "-o", "m.usda"]);
    assert!(messages.starts_with("without --keep-units: /Eye: the camera's clippingRange"));
    let [_, messages] = succeed(here, &["export", "cm.usda", "-o", "kept.usda", "--keep-units"]);
    let text = fs::read_to_string(here.join("kept.usda")).unwrap();
    assert!(text.contains("metersPerUnit = 0.01") && !text.contains("xformOp"), "{text}");
    assert_eq!(messages, "");
}

#[test]
fn an_edit_opens_from_another_folder_and_can_be_edited_again() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::copy(SAMPLE, here.join("scene @1.usda")).unwrap();
    fs::create_dir(here.join("out")).unwrap();
    let (_, moon) = state(here, SAMPLE, MOON);
    let to_sun = format!("--move={MOON}=/Orrery/Sun");
    let first = ["edit", "scene @1.usda", "-o", "out/1.usda", &to_sun, "--hide", MOON];
    succeed(here, &[&first[..], &["--remove", "/Orrery/MiddleArm"]].concat());
    assert_eq!(state(here, "out/1.usda", "/Orrery/Sun/Moon"), (false, moon));

    let edits = ["--move=/Orrery/Sun=/", "--position=/Orrery/Sun/Moon=-1,2,3"];
    succeed(here, &[&["edit", "out/1.usda", "-o", "2.usda"][..], &edits].concat());
    assert_eq!(state(&here.join("out"), "../2.usda", "/Sun/Moon"), (false, [-1000, 2000, 3000]));
    assert!(!succeed(here, &["tree", "2.usda"])[0].contains("MiddleArm"));
}

/// A folder with `in/car.usda`, whose parts come from a variant, a payload and a file outside `in`.
fn garage() -> tempfile::TempDir {
    let car = r#"def Xform "Car" (variantSets = "roof"; variants = { string roof = "hard" }
        payload = @./parts.usda@</Inside>; references = @../parts.usda@</Outside>) {
        variantSet "roof" = { "hard" { def Xform "Hard" {} } "soft" { def Xform "Soft" {} } }
    }
    def Xform "Ramp" {}"#;
    let parts =
        "def \"Inside\" { def Xform \"Seat\" {} }\ndef \"Outside\" { def Xform \"Horn\" {} }";
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    for (name, text) in [("in/car.usda", car), ("in/parts.usda", parts), ("parts.usda", parts)] {
        fs::write(folder.path().join(name), format!("#usda 1.0\n{text}\n")).unwrap();
    }
    folder
}

/// Returns the paths that `renew tree` lists with the options in `words`.
pub(crate) fn paths(folder: &Path, words: &str) -> String {
    let args = Vec::from_iter(["tree", "--json"].into_iter().chain(words.split(' ')));
    let [json, _] = succeed(folder, &args);
    Vec::from_iter(json.lines().map(|line| line.split('"').nth(3).unwrap())).join(" ")
}

#[test]
fn options_choose_variants_skip_payloads_and_confine_assets() {
    let folder = garage();
    let here = folder.path();
    for (option, want) in [
        ("--time=0", "/Car /Car/Seat /Car/Horn /Car/Hard /Ramp"),
        ("--variant=/Car:roof=soft", "/Car /Car/Seat /Car/Horn /Car/Soft /Ramp"),
        ("--variant=/Car:roof=", "/Car /Car/Seat /Car/Horn /Ramp"),
        ("--no-payloads", "/Car /Car/Horn /Car/Hard /Ramp"),
        ("--confine-to=in", "/Car /Car/Seat /Car/Hard /Ramp"),
    ] {
        assert_eq!(paths(here, &format!("in/car.usda {option}")), want);
        succeed(here, &["export", "in/car.usda", "-o", "flat.usda", option]);
        assert_eq!(paths(here, "flat.usda"), want);
    }
}

#[test]
fn an_edit_keeps_its_variants_and_opens_under_the_same_confinement() {
    let folder = garage();
    let here = folder.path();
    let edit = "edit in/car.usda -o in/out.usda --variant /Car:roof=soft --move /Car=/Ramp";
    succeed(here, &Vec::from_iter(edit.split(' ').chain(["--confine-to=in"])));
    let want = "/Ramp /Ramp/Car /Ramp/Car/Seat /Ramp/Car/Soft";
    assert_eq!(paths(here, "in/out.usda --confine-to=in"), want);
}

#[test]
fn a_failure_names_its_cause_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(SAMPLE, folder.path().join("a.usda")).unwrap();
    for (command, cause) in [
        ("tree gone.usda", "gone.usda: "),
        ("tree a.usda --subtree /Orrery/Key", "a.usda: no prim at /Orrery/Key"),
        ("tree a.usda --time nan", "not a finite number"),
        ("tree a.usda --variant /Orrery=red", "expected PATH:SET=NAME"),
        ("tree a.usda --variant Orrery:paint=red", "`Orrery` is not the path of a prim"),
        ("export a.usda -o b.usda --variant /Orrery:paint=red", "no variant `red` to select"),
        ("edit a.usda -o b.usda --variant /Nope:paint=red", "a.usda: </Nope>: there is no variant"),
        ("tree a.usda --confine-to nowhere", "nowhere: "),
        ("tree a.usda --confine-to a.usda", "a.usda: not a"),
        ("edit a.usda -o b.usda --no-payloads", "edit needs the payloads"),
        ("export a.usda -o ./a.usda", "a.usda: the scene is read from it"),
        ("export a.usda -o nowhere/b.usda", "nowhere/b.usda: "),
        ("edit a.usda -o a.usda", "a.usda: it is a layer of the source"),
        ("edit a.usda -o b.usda --hide /Nope", "a.usda: no prim at /Nope"),
        ("edit a.usda -o b.usda --move /Orrery=/Orrery/Sun", "cannot move /Orrery under"),
        ("edit a.usda -o b.usda --position /Key=1,2", "expected PATH=X,Y,Z"),
    ] {
        let output = renew(folder.path(), &Vec::from_iter(command.split(' ')));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(cause), "{command}: {message}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert_eq!(fs::read(folder.path().join("a.usda")).unwrap(), fs::read(SAMPLE).unwrap());
    }
}

#[test]
fn full_json_gives_materials_surfaces_and_posed_bounds_also_from_a_package() {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), &["export", SAMPLE, "-o", "a.usdz", "--time", "60"]);
    for file in [SAMPLE, "a.usdz"] {
        let [json, _] = succeed(folder.path(), &["tree", file, "--json", "--full", "--time", "60"]);
        let rows: Vec<Value> = json.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        let row = |path: &Value| rows.iter().find(|row| row["path"] == *path).unwrap();
        let cloth = row(&"/Orrery/Pennant/Cloth".into());
        assert_eq!(cloth["purpose"], "default");
        assert_eq!(row(&cloth["material"])["surface"]["diffuseColor"][0], 0.7);
        // It is flat at rest.
        assert!(cloth["bounds"][5].as_f64().unwrap() > 0.1, "{cloth}");
    }
}
