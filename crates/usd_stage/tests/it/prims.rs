//! The composed tree: order, instances, metadata and targets.

use usd_stage::{Path, Stage};

use crate::files::{listing, single, stage, strength};

fn targets(stage: &Stage, prim: &str, name: &str) -> Vec<String> {
    stage.prim(prim).unwrap().targets(name).iter().map(Path::to_string).collect()
}

#[test]
fn weaker_children_come_first_and_a_reorder_takes_followers_along() {
    let stage = single(
        r#"reorder rootPrims = ["B", "A"]
        def "A" (references = </M>) { def "d" {}
                                      over "a" {} }
        def "B" (references = </A>) { reorder nameChildren = ["d", "b"]
        }
        class "M" { def "a" {}
                    def "b" {}
                    def "c" {} }"#,
    );
    assert_eq!(listing(&stage), "/B /B/a /B/d /B/b /B/c /A /A/a /A/b /A/c /A/d");
}

#[test]
fn inactive_undefined_and_abstract_prims_are_found_but_not_listed() {
    let stage = single(
        r#"def "Off" (active = false) { def "Child" {} }
        over "Over" { def "Child" {} }
        class "Class" { def "Child" {} }
        over "Heir" (inherits = </Class>; references = </On>) {}
        def "On" {}"#,
    );
    assert_eq!(listing(&stage), "/Heir /Heir/Child /On");
    assert!(stage.prims().map(|prim| prim.index()).eq(1..=stage.prim_count()));
    assert!(stage.prims().all(|prim| prim.is_listed()));
    for path in ["/Off", "/Over", "/Over/Child", "/Class/Child"] {
        let prim = stage.prim(path).unwrap();
        assert_eq!((prim.path().as_str(), prim.is_listed()), (path, false));
        assert_eq!(prim.is_active(), path != "/Off");
    }
    for path in ["/Off/Child", "/Nowhere", "On", "//On"] {
        assert!(stage.prim(path).is_none(), "{path}");
    }
}

const FOREST: &str = r#"
    def "A" (instanceable = true; references = </Tree>) { over "Trunk" (%ignored) {}
                                                          def "Extra" {} }
    def "B" (instanceable = true; references = </Tree>) {}
    def "C" (instanceable = true; references = </Tree> (offset = 1)) {}
    def "Plain" (instanceable = true) {}
    class "Tree" {
        def "Trunk" (%trunk) { rel to = </Tree/Twig/Leaf>
        }
        def "Twig" (instanceable = true; references = </Twig>) {}
    }
    class "Twig" { def "Leaf" { rel to = </Twig/Leaf.colour>
    } }"#;

#[test]
fn instances_with_the_same_arcs_share_their_prims() {
    let stage = single(FOREST);
    let source = |path| stage.prim(path).unwrap().source();
    assert_eq!(source("/A/Twig/Leaf"), source("/B/Twig/Leaf"));
    assert_ne!(source("/A"), source("/B"));
    assert_ne!(source("/A/Trunk"), source("/C/Trunk"));
    let flags = ["/B", "/B/Twig", "/B/Twig/Leaf", "/Plain"].map(|path| {
        let prim = stage.prim(path).unwrap();
        (prim.is_instance(), prim.is_instance_proxy())
    });
    assert_eq!(flags, [(true, false), (true, true), (false, true), (false, false)]);
}

#[test]
fn an_instance_has_no_say_in_the_prims_below_it() {
    let stage = single(FOREST);
    assert_eq!(strength(&stage, "/A/Trunk"), "trunk");
    assert!(stage.prim("/A/Extra").is_none());
    assert_eq!(
        ["/A", "/B"].map(|it| stage.prim(it).unwrap().hides_child_opinions()),
        [true, false]
    );
}

#[test]
fn targets_lead_into_the_instance_that_is_asked() {
    let stage = single(FOREST);
    assert_eq!(targets(&stage, "/B/Trunk", "to"), ["/B/Twig/Leaf"]);
    assert_eq!(targets(&stage, "/B/Twig/Leaf", "to"), ["/B/Twig/Leaf.colour"]);
}

#[test]
fn a_class_override_reaches_inside_an_instance() {
    let stage = stage(&[
        (
            "root.usda",
            r#"def "A" (instanceable = true; references = @m.usda@</M>) {}
            class "C" (%override) {}"#,
        ),
        ("m.usda", r#"def "M" { def "Part" (%part; inherits = </C>) {} }"#),
    ]);
    assert_eq!(strength(&stage, "/A/Part"), "override part");
}

#[test]
fn targets_are_mapped_across_arcs_and_then_edited() {
    let root = r#"def "A" (references = @m.usda@</M>) {
        delete rel to = </A/Dropped>
        prepend rel to = </Other>
    }"#;
    let model = r#"def "M" {
        rel to = [</M/Kept>, </M/Dropped>, </Outside>]
        float in.connect = </M/Node.out>
    }"#;
    let stage = stage(&[("root.usda", root), ("m.usda", model)]);
    assert_eq!(targets(&stage, "/A", "to"), ["/Other", "/A/Kept"]);
    assert_eq!(targets(&stage, "/A", "in"), ["/A/Node.out"]);
    let prim = stage.prim("/A").unwrap();
    assert_eq!(prim.properties(), ["in", "to"]);
    assert!(prim.is_relationship("to") && prim.attribute("to").is_none());
    assert!(!prim.is_relationship("in") && prim.attribute("in").is_some());
}

#[test]
fn dictionaries_merge_at_every_level_and_other_metadata_does_not() {
    let stage = single(
        r#"def "A" (references = </M>; kind = "group"; customData = { dictionary d = { int a = 1 } }) {}
        def Mesh "M" (kind = "component"; customData = { dictionary d = { int a = 2; int b = 3 } }) {}"#,
    );
    let prim = stage.prim("/A").unwrap();
    assert_eq!(prim.type_name(), "Mesh");
    assert_eq!(prim.metadata("kind").unwrap().as_str(), Some("group"));
    let data = prim.metadata("customData").unwrap();
    let inner = data.as_dictionary().unwrap().get("d").unwrap().as_dictionary().unwrap();
    assert_eq!(["a", "b"].map(|key| inner.get(key).unwrap().as_i64()), [Some(1), Some(3)]);
}

#[test]
fn stage_metadata_comes_from_the_root_layer_alone() {
    let root = r#"(subLayers = [@sub.usda@]; startTimeCode = 3; framesPerSecond = 30
        fallbackPrimTypes = { token[] Gizmo = ["Widget", "Xform"] })
        def Gizmo "A" {}"#;
    let stage = stage(&[("root.usda", root), ("sub.usda", r#"(upAxis = "Z"; endTimeCode = 9)"#)]);
    assert_eq!((stage.start_time(), stage.end_time()), (3.0, 0.0));
    assert_eq!(stage.time_codes_per_second(), 30.0);
    assert!(stage.metadata().get("upAxis").is_none());
    assert_eq!(stage.prim("/A").unwrap().fallback_types(), ["Widget", "Xform"]);
}

#[test]
fn a_repeat_of_a_big_subtree_keeps_its_place_and_its_own_targets() {
    let parts: String =
        (0..1000).map(|n| format!("def \"P{n}\" (inherits = </M/C>) {{}}\n")).collect();
    let stage = stage(&[
        (
            "root.usda",
            r#"def "A" (references = @m.usda@</M>) {}
            def "B" (references = @m.usda@</M>) {}
            def "C" (references = @m.usda@</M>; instanceable = true) {}
            def "D" (references = @m.usda@</M>; instanceable = true) {}
            def "Z" {}"#,
        ),
        ("m.usda", &format!("def \"M\" {{ class \"C\" {{ rel to = </M/P0>\n}}\n{parts} }}")),
    ]);
    assert_eq!(stage.prim_count(), 4005);
    assert_eq!(stage.prim("/B/P999").unwrap().index(), 2002);
    assert_eq!(targets(&stage, "/B/P999", "to"), ["/B/P0"]);
    assert_eq!(targets(&stage, "/D/P999", "to"), ["/D/P0"]);
    assert_eq!(stage.prim("/C/P0").unwrap().source(), stage.prim("/D/P0").unwrap().source());
}

#[test]
fn a_stage_can_be_shared_between_threads() {
    let stage = single(r#"def "A" {}"#);
    std::thread::scope(|scope| assert_eq!(scope.spawn(|| listing(&stage)).join().unwrap(), "/A"));
}

#[test]
fn instances_share_a_prototype_only_if_they_select_alike() {
    let root = r#"class "M" { def "x" {} }
        def "A" (instanceable = true; references = </M>) {}
        def "B" (instanceable = true; references = </M>) {}
        def "C" (instanceable = true; references = </M>; variants = { string unused = "a" }) {}"#;
    let stage = single(root);
    let [a, b, c] = ["/A/x", "/B/x", "/C/x"].map(|path| stage.prim(path).unwrap().source());
    assert_eq!((a == b, a == c), (true, false));
}
