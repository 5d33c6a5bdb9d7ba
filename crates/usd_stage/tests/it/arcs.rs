//! Which opinions reach a prim, and in what order.

use usd_stage::{Path, VariantSelection, WarningKind};

use crate::files::{Files, assert_warns, listing, single, stage, strength};

#[test]
fn arcs_rank_local_inherits_variants_references_payloads_specializes() {
    let root = r#"(subLayers = [@sub.usda@])
        def "A" (%local; specializes = </S>; payload = </P>; references = </R>; inherits = </I>
                 variantSets = "v"; variants = { string v = "x" }) {
            variantSet "v" = { "x" (%variant) {} }
        }
        class "S" (%specialize) {}
        class "P" (%payload) {}
        class "R" (%reference) {}
        class "I" (%inherit) {}"#;
    let stage = stage(&[("root.usda", root), ("sub.usda", r#"over "A" (%sublayer) {}"#)]);
    assert_eq!(
        strength(&stage, "/A"),
        "local sublayer inherit variant reference payload specialize"
    );
}

#[test]
fn sublayers_rank_depth_first() {
    let stage = stage(&[
        ("root.usda", "(subLayers = [@a.usda@, @b.usda@])"),
        ("a.usda", "(subLayers = [@c.usda@])\nover \"A\" (%a) {}"),
        ("b.usda", r#"def "A" (%b) {}"#),
        ("c.usda", r#"over "A" (%c) {}"#),
    ]);
    assert_eq!(strength(&stage, "/A"), "a c b");
}

#[test]
fn an_arc_on_the_prim_beats_one_on_its_ancestor() {
    let stage = single(
        r#"def "A" (references = </Far>) { def "B" (references = </Near>) {} }
        class "Far" { def "B" (%far) {} }
        class "Near" (%near) {}"#,
    );
    assert_eq!(strength(&stage, "/A/B"), "near far");
}

#[test]
fn list_edits_apply_from_the_weakest_layer_up() {
    let classes =
        ["a", "b", "c", "d", "e"].map(|name| format!("class \"{name}\" (%{name}) {{}}\n"));
    let weak = format!("def \"A\" (references = [</a>, </b>, </c>]) {{}}\n{}", classes.concat());
    for (edits, expected) in [
        ("prepend references = [</c>, </d>]", "c d a b"),
        ("append references = [</a>, </d>]", "b c a d"),
        ("add references = [</a>, </d>]", "a b c d"),
        ("delete references = </b>", "a c"),
        ("delete references = </b> (offset = 1)", "a b c"),
        ("reorder references = [</c>, </a>]", "c a b"),
        ("append references = </e>; delete references = [</e>, </a>]", "b c e"),
        ("references = </e>", "e"),
    ] {
        let root = format!("(subLayers = [@weak.usda@])\nover \"A\" ({edits}) {{}}");
        let stage = stage(&[("root.usda", &root), ("weak.usda", &weak)]);
        assert_eq!(strength(&stage, "/A"), expected, "{edits}");
    }
}

#[test]
fn a_reference_is_deleted_by_its_file_not_its_spelling() {
    let stage = stage(&[
        (
            "root.usda",
            r#"(subLayers = [@in/weak.usda@])
            over "A" (%root; delete references = @./in/m.usda@</M>) {}"#,
        ),
        ("in/weak.usda", r#"def "A" (references = @./m.usda@</M>) {}"#),
        ("in/m.usda", r#"def "M" (%model) {}"#),
    ]);
    assert_eq!(strength(&stage, "/A"), "root");
}

#[test]
fn a_reference_below_the_root_brings_its_ancestors_arcs_and_variants() {
    let model = r#"(defaultPrim = "M/Part")
        def "M" (references = </Base>; variantSets = "v"; variants = { string v = "x" }) {
            def "Part" (%part) {}
            variantSet "v" = { "x" { over "Part" (%variant) {} } }
        }
        def "Base" { over "Part" (%base) {} }"#;
    let stage = stage(&[("root.usda", r#"def "A" (references = @m.usda@) {}"#), ("m.usda", model)]);
    assert_eq!(strength(&stage, "/A"), "part variant base");
}

#[test]
fn a_class_is_implied_in_every_layer_stack_above_it() {
    let stage = stage(&[
        ("root.usda", "def \"A\" (references = @mid.usda@</B>) {}\nclass \"C\" (%root_class) {}"),
        ("mid.usda", "def \"B\" (%mid; references = @m.usda@</M>) {}\nclass \"C\" (%mid_class) {}"),
        ("m.usda", "def \"M\" (%model; inherits = </C>) {}\nclass \"C\" (%class) {}"),
    ]);
    assert_eq!(strength(&stage, "/A"), "root_class mid mid_class model class");
    let arcs: Vec<Path> = stage.prim("/A").unwrap().local_arcs().collect();
    assert_eq!(arcs, [Path::parse("/C").unwrap()]);
}

#[test]
fn a_class_inside_a_model_is_implied_at_the_models_new_path() {
    let stage = stage(&[
        ("root.usda", r#"def "A" (references = @m.usda@</M>) { over "Arm" (%override) {} }"#),
        (
            "m.usda",
            r#"def "M" {
                class "Arm" (%class) {}
                def "Left" (%left; inherits = </M/Arm>) {}
            }"#,
        ),
    ]);
    assert_eq!(strength(&stage, "/A/Left"), "override left class");
    assert_eq!(listing(&stage), "/A /A/Left");
}

#[test]
fn a_specialize_is_weaker_than_every_other_arc_wherever_it_is_authored() {
    let stage = stage(&[
        (
            "root.usda",
            r#"def "A" (references = [@m.usda@</M>, @m.usda@</N>]) {}
            class "S" (%root_base) {}"#,
        ),
        (
            "m.usda",
            r#"def "M" (%first; specializes = </S>) {}
            def "N" (%second) {}
            class "S" (%base) {}"#,
        ),
    ]);
    assert_eq!(strength(&stage, "/A"), "first second root_base base");
}

const CAR: &str = r#"def "Car" (variantSets = ["paint", "trim"]; variants = { string paint = "red" }) {
    variantSet "paint" = {
        "red" (%red) {}
        "blue" (%blue; variants = { string trim = "gold" }) {}
    }
    variantSet "trim" = { "gold" (%gold) { def "Badge" {} } }
}"#;

#[test]
fn the_strongest_selection_wins_and_a_variant_may_select_another() {
    let root = r#"def "A" (references = @car.usda@</Car>) {}
        def "B" (references = @car.usda@</Car>; variants = { string paint = "blue" }) {}
        def "C" (%none; references = @car.usda@</Car>; variants = { string paint = "" }) {}"#;
    let stage = stage(&[("root.usda", root), ("car.usda", CAR)]);
    assert_eq!(["/A", "/B", "/C"].map(|path| strength(&stage, path)), ["red", "blue gold", "none"]);
    assert_eq!(listing(&stage), "/A /B /B/Badge /C");
}

#[test]
fn the_callers_selection_beats_the_authored_one_and_warns_if_it_selects_nothing() {
    let select = |set, variant| VariantSelection::new(Path::parse("/Car").unwrap(), set, variant);
    let files = Files::new(&[("root.usda", CAR)]);
    let stage = files.open(|it| it.variants = vec![select("paint", "blue"), select("trim", "tin")]);
    let stage = stage.unwrap();
    assert_eq!(strength(&stage, "/Car"), "blue");
    assert_warns(&stage, &[(WarningKind::Selection, &["</Car>", "`tin`", "`trim`"])]);
}

#[test]
fn an_unloaded_payload_is_not_read_and_its_prim_stays() {
    let files = Files::new(&[
        ("root.usda", r#"def "A" (payload = @heavy.usda@</H>) { def "Own" {} }"#),
        ("heavy.usda", r#"def "H" { def "Big" {} }"#),
    ]);
    assert_eq!(listing(&files.open(|_| ()).unwrap()), "/A /A/Big /A/Own");
    let unloaded = files.open(|options| options.load_payloads = false).unwrap();
    assert_eq!(listing(&unloaded), "/A /A/Own");
    assert_eq!(unloaded.files(), [files.path("root.usda")]);
}

#[test]
fn a_payload_above_a_references_target_is_loaded_even_when_others_are_not() {
    let files = Files::new(&[
        ("root.usda", r#"def "A" (references = @m.usda@</M/Part>) {}"#),
        ("m.usda", "def \"M\" (payload = </H>) {}\ndef \"H\" { def \"Part\" (%part) {} }"),
    ]);
    let stage = files.open(|options| options.load_payloads = false).unwrap();
    assert_eq!(strength(&stage, "/A"), "part");
}

#[test]
fn an_arc_that_leads_nowhere_warns_once_however_often_it_is_used() {
    let root = r#"def "A" (references = @m.usda@</M>) {}
        def "B" (references = @m.usda@</M>) {}
        def "C" (references = @m.usda@) {}
        def "D" (references = @m.usda@</M> (scale = 0)) {}"#;
    let files = Files::new(&[("root.usda", root), ("m.usda", r#"def "M" (payload = </Gone>) {}"#)]);
    assert_warns(
        &files.open(|_| ()).unwrap(),
        &[
            (WarningKind::Invalid, &["m.usda: </M>", "</Gone>"]),
            (WarningKind::Invalid, &["root.usda: </C>", "defaultPrim"]),
            (WarningKind::Invalid, &["root.usda: </D>", "scale 0"]),
        ],
    );
}

#[test]
fn what_is_not_evaluated_gives_a_warning_that_names_its_place() {
    let root = r#"(relocates = { </A/Old>: </A/New> })
        def "A" (references = [@`"${SHOT}.usda"`@, @look.mtlx@</L>]
                 variantSets = "v"; variants = { string v = "`${LOD}`" }) {
            int[] ids = edit [append 3]
            asset skin = @`"${SKIN}.png"`@
        }"#;
    let words: [&[&str]; 6] = [
        &["root.usda", "relocates"],
        &["</A>", "expression", "SHOT"],
        &["</A>", "MaterialX", "look.mtlx"],
        &["</A>", "expression", "LOD"],
        &["</A>", "array edit", "`ids`"],
        &["</A>", "expression", "`skin`"],
    ];
    let stage = Files::new(&[("root.usda", root)]).open(|_| ()).unwrap();
    assert_warns(&stage, &words.map(|words| (WarningKind::Unsupported, words)));
}

/// Specializes do not rank transitively, so the graph has `/B/c/b` before `/C/c/b`, which outranks
/// it. Whichever has its variants chosen first brings the selection for `u`.
#[test]
fn variants_under_specializes_are_chosen_by_rank() {
    let root = r#"def "A" (specializes = [</C>, </B>]) {}
        def "C" {
            def "c" (payload = [@lib.usda@</D>, @lib.usda@</C>]) {}
            over "a" (specializes = [</C/c>, </C/c/a>]) {}
        }
        over "B" { over "c" (variants = { string v = "x" }; variantSets = "v") {
            variantSet "v" = { "x" {
                def "b" (variants = { string v = "x" }; variantSets = ["u", "v"]) {
                    variantSet "v" = { "x" (variants = { string u = "y" }) {} }
                }
            } }
        } }"#;
    let library = r#"over "C" (payload = </D>) { over "b" (variantSets = ["u", "v"]) {
            variantSet "v" = { "x" (payload = [</D>, </C/c>]) {} }
        } }
        over "D" {
            over "a" { def "b" (variantSets = "u") {
                variantSet "u" = { "x" (%x) {} "y" (%y) {} }
            } }
            def "c" (variants = { string u = "x" }) {}
        }"#;
    assert_eq!(strength(&stage(&[("root.usda", root), ("lib.usda", library)]), "/A/a/b"), "x");
}
