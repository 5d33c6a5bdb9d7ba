//! Prims with thousands of arcs, layers or list edits.
//!
//! Each stage must open within a number of steps that is linear in its size.

use usd_stage::{Path, Stage, VariantSelection};

use crate::files::{Files, listing, strength};

const MANY: usize = 2000;
/// A quadratic walk takes more than this for each item.
const STEPS_EACH: u64 = 800;

/// Joins copies of `text`, in which `#` counts up from 0.
fn each(count: usize, text: &str, separator: &str) -> String {
    Vec::from_iter((0..count).map(|n| text.replace('#', &n.to_string()))).join(separator)
}

fn backwards(text: &str) -> String {
    Vec::from_iter(text.rsplit(' ')).join(" ")
}

fn open_in_linear_work(files: &Files) -> Stage {
    let stage = files.open(|options| options.limits.work = MANY as u64 * STEPS_EACH).unwrap();
    assert_eq!(stage.warnings(), []);
    stage
}

#[test]
fn thousands_of_arcs_that_each_bring_a_child_take_linear_work() {
    for arc in ["references", "payload", "inherits", "specializes"] {
        for child_arc in ["", "; references = </K>", "; inherits = </K>"] {
            let root = format!(
                "def \"A\" ({arc} = [{}]) {{}}\nclass \"K\" (%k) {{}}\n{}",
                each(MANY, "</T#>", ", "),
                each(MANY, &format!("class \"T#\" {{ def \"c#\" (%t#{child_arc}) {{}} }}"), "\n"),
            );
            let stage = open_in_linear_work(&Files::new(&[("root.usda", &root)]));
            assert_eq!(listing(&stage), format!("/A {}", backwards(&each(MANY, "/A/c#", " "))));
            assert_eq!(strength(&stage, "/A/c7"), if child_arc.is_empty() { "t7" } else { "t7 k" });
        }
    }
}

#[test]
fn a_prim_may_have_as_many_arcs_as_the_limit_says() {
    let most = usd_stage::Limits::default().arcs;
    for arc in ["references", "inherits", "specializes"] {
        let (targets, classes) =
            (each(most, "</T#>", ", "), each(most, "class \"T#\" (%t#) {}", "\n"));
        let root = format!("def \"A\" ({arc} = [{targets}]) {{}}\n{classes}");
        let stage = Files::new(&[("root.usda", &root)]).open(|_| ()).unwrap();
        assert_eq!(strength(&stage, "/A"), each(most, "t#", " "));
    }
}

#[test]
fn thousands_of_sublayers_that_each_add_a_prim_and_an_arc_take_linear_work() {
    let root = format!("(subLayers = [{}])\ndef \"A\" {{}}", each(MANY, "@#.usda@", ", "));
    let files = Files::new(&[("root.usda", &root)]);
    let layer = r#"over "A" (prepend references = </T#>) {}
        def "T#" (prepend apiSchemas = ["t#"]) {}"#;
    for n in 0..MANY {
        let layer = layer.replace('#', &n.to_string());
        files.write(&format!("{n}.usda"), format!("#usda 1.0\n{layer}"));
    }
    let stage = open_in_linear_work(&files);
    assert_eq!(stage.prim_count(), MANY + 1);
    assert_eq!(strength(&stage, "/A"), each(MANY, "t#", " "));
}

#[test]
fn hundreds_of_references_each_have_their_class_implied() {
    let root = format!(
        "def \"A\" (references = [{}]) {{}}\n{}",
        each(500, "@lib.usda@</T#>", ", "),
        each(500, "class \"C#\" (%c#) {}", "\n"),
    );
    let library = each(500, "def \"T#\" (%t#; inherits = </C#>) {}", "\n");
    let stage = Files::new(&[("root.usda", &root), ("lib.usda", &library)]).open(|_| ()).unwrap();
    assert_eq!(strength(&stage, "/A"), [each(500, "c#", " "), each(500, "t#", " ")].join(" "));
}

#[test]
fn targets_and_dictionaries_gather_from_every_arc() {
    let class = r#"class "T#" (customData = { dictionary d = { int k# = 1; int same = # } }) {
        append rel r = </T#/x#>
    }"#;
    let root = format!(
        "def \"A\" (references = [{}]) {{ delete rel r = </A/x0>\n}}\n{}",
        each(100, "</T#>", ", "),
        each(100, class, "\n"),
    );
    let stage = open_in_linear_work(&Files::new(&[("root.usda", &root)]));
    let prim = stage.prim("/A").unwrap();
    let targets = Vec::from_iter(prim.targets("r").iter().map(Path::to_string)).join(" ");
    assert_eq!(targets + " /A/x0", backwards(&each(100, "/A/x#", " ")));
    let data = prim.metadata("customData").unwrap();
    let inner = data.as_dictionary().unwrap().get("d").unwrap().as_dictionary().unwrap();
    assert_eq!((inner.iter().len(), inner.get("same").unwrap().as_f64()), (101, Some(0.0)));
}

/// In each case an arc that has no spec of the child still decides what the child is made of.
#[test]
fn arcs_that_bring_nothing_do_not_change_a_child() {
    let library = r#"def "M" (references = </N>) { def "c" (%m; inherits = </N/c>) {} }
        def "N" {}
        def "V" (variantSets = "v") { variantSet "v" = { "y" (%y) {} } }"#;
    for (rest, expected) in [
        // A class that is there already is not implied.
        (
            r#"def "P" (references = @lib.usda@</M>) {}
            over "N" { over "c" (%implied) {} }"#,
            "m",
        ),
        // The selection for an ancestor of the target is found through another arc.
        (
            r#"def "P" (inherits = </Q>; variantSets = "v") {
                def "c" (%own; references = </P/s>) {}
                variantSet "v" = { "y" { def "s" (%ys) {} } }
            }
            class "Q" (variants = { string v = "y" }) {}"#,
            "own ys",
        ),
        // The caller selects at a site that has no spec.
        (r#"def "P" (references = </Chosen>) { def "c" (references = @lib.usda@</V>) {} }"#, "y"),
    ] {
        for padding in [0, 100] {
            let root = format!(
                "def \"A\" (references = [</P>{}]) {{ def \"other\" {{}} }}\n{}\n{rest}
                class \"Chosen\" {{}}",
                each(padding, ", </T#>", ""),
                each(padding, "class \"T#\" {}", "\n"),
            );
            let choice = VariantSelection::new(Path::parse("/Chosen/c").unwrap(), "v", "y");
            let files = Files::new(&[("root.usda", &root), ("lib.usda", library)]);
            let stage = files.open(|options| options.variants.push(choice)).unwrap();
            assert_eq!(strength(&stage, "/A/c"), expected, "{padding}: {rest}");
        }
    }
}
