//! What an editor asks of a prim.

use std::fs;

use usd_stage::{OpenOptions, Path, Stage, VariantSelection};

use crate::files::stage;

#[test]
fn variant_sets_come_from_every_arc_with_the_strongest_selection() {
    let text = r#"#usda 1.0
        def "Car" (references = </Base>; variantSets = "paint"; variants = { string body = "van" }) {
            variantSet "paint" = { "red" {} }
            variantSet "body" = { "bus" {} }
        }
        class "Base" (variantSets = "body"; variants = { string body = "coupe" }) {
            variantSet "body" = {
                "van" (variantSets = "doors") { variantSet "doors" = { "two" {} } }
                "coupe" {}
            }
        }"#;
    let sets = |options: &OpenOptions| {
        let stage = Stage::from_bytes(text, "car.usda", options).unwrap();
        let sets = stage.prim("/Car").unwrap().variant_sets().into_iter();
        let mut sets = Vec::from_iter(
            sets.map(|it| format!("{} {:?} {:?}", it.name, it.variants, it.selection)),
        );
        sets.sort();
        sets
    };
    let mut options = OpenOptions::default();
    let paint = r#"paint ["red"] None"#;
    assert_eq!(
        sets(&options),
        [r#"body ["bus", "coupe", "van"] Some("van")"#, r#"doors ["two"] None"#, paint]
    );
    options.variants.push(VariantSelection::new(Path::parse("/Car").unwrap(), "body", "coupe"));
    assert_eq!(sets(&options), [r#"body ["bus", "coupe", "van"] Some("coupe")"#, paint]);
}

#[test]
fn the_nearest_rule_decides_whether_a_payload_is_loaded() {
    let text = r#"#usda 1.0
        def "A" (payload = </P>) {}
        def "B" { def "C" (payload = </P>) {} }
        class "P" { def "In" {} }"#;
    for default in [false, true] {
        let mut options = OpenOptions::default();
        options.load_payloads = default;
        options.payloads.insert(Path::parse("/B").unwrap(), !default);
        let stage = Stage::from_bytes(text, "p.usda", &options).unwrap();
        let loaded = ["/A", "/B", "/B/C"].map(|it| stage.prim(it).unwrap().payload_is_loaded());
        assert_eq!(loaded, [Some(default), None, Some(!default)]);
        assert_eq!(["/A/In", "/B/C/In"].map(|it| stage.prim(it).is_some()), [default, !default]);
    }
}

#[test]
fn references_are_named_as_the_root_layer_would() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    for (name, text) in [
        (
            "root.usda",
            "(subLayers = [@sub/a.usda@])\nover 'A' (delete references = @./sub/b.usda@</Y>) {}",
        ),
        (
            "sub/a.usda",
            "def 'A' (references = [@./b.usda@</X> (offset = 2), @./b.usda@</Y>, </B>]) {}\ndef 'B' {}",
        ),
        ("sub/b.usda", "def 'X' {}\ndef 'Y' {}"),
    ] {
        fs::write(folder.path().join(name), format!("#usda 1.0\n{text}")).unwrap();
    }
    let stage = Stage::open(folder.path().join("root.usda")).unwrap();
    let references = stage.prim("/A").unwrap().references();
    assert_eq!(
        Vec::from_iter(references.iter().map(ToString::to_string)),
        ["@./sub/b.usda@</X> (offset = 2; scale = 1)"]
    );
}

#[test]
fn sample_times_are_on_the_stages_clock() {
    let root = r#"def "A" (references = </B> (offset = 10; scale = 2)) {}
        def "B" {
            float sampled.timeSamples = { 1: 0, 3: 1 }
            float still = 1
            float curved.spline = { 0: 0, 1: 1 }
        }"#;
    let stage = stage(&[("root.usda", root)]);
    let times = |name| stage.prim("/A").unwrap().attribute(name).unwrap().sample_times();
    assert_eq!(
        ["sampled", "still", "curved"].map(times),
        [Some(vec![12.0, 16.0]), Some(vec![]), None]
    );
}
