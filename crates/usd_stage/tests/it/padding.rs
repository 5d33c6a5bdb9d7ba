//! A prim with many arcs or specs is composed by shortcuts, which must not change the stage.
//!
//! Each random stage is small enough to do without them, until it is padded with arcs and layers
//! that say nothing.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::files::Files;

const ROOTS: usize = 5;
const CHILDREN: [&str; 3] = ["a", "b", "c"];

/// An arc to a later root or its child, so that there are no loops.
#[derive(Clone, Debug)]
struct Arc {
    /// Its text, up to the path.
    opening: &'static str,
    skip: usize,
    below: &'static str,
}

#[derive(Clone, Debug)]
struct Root {
    arcs: Vec<Arc>,
    children: [Option<Vec<Arc>>; CHILDREN.len()],
}

fn arcs(openings: &'static [&'static str], most: usize) -> impl Strategy<Value = Vec<Arc>> {
    let arc = (select(openings), 0..ROOTS, select(&["", "", "/a", "/b"][..]));
    vec(arc.prop_map(|(opening, skip, below)| Arc { opening, skip, below }), 0..=most)
}

fn roots(openings: &'static [&'static str]) -> impl Strategy<Value = Vec<Root>> {
    let children = std::array::from_fn(|_| weighted(0.5, arcs(openings, 1)));
    let root = (arcs(openings, 3), children);
    vec(root.prop_map(|(arcs, children)| Root { arcs, children }), ROOTS)
}

/// The metadata of a prim in or under the root at `at`: its mark, and one arc of each kind at most.
fn metadata(mark: &str, at: usize, arcs: &[Arc]) -> String {
    let mut lines = vec![format!("%{mark}")];
    for Arc { opening, skip, below } in arcs.iter().filter(|_| at + 1 < ROOTS) {
        if !lines.iter().any(|line| line.starts_with(&opening[..7])) {
            lines.push(format!("{opening}</P{}{below}>", at + 1 + skip % (ROOTS - at - 1)));
        }
    }
    lines.join("\n")
}

fn layer(name: &str, roots: &[Root]) -> String {
    let mut text = String::new();
    for (at, root) in roots.iter().enumerate() {
        text +=
            &format!("def \"P{at}\" ({}) {{\n", metadata(&format!("{name}{at}"), at, &root.arcs));
        for (child, arcs) in CHILDREN.iter().zip(&root.children) {
            let Some(arcs) = arcs else { continue };
            let mark = format!("{name}{at}{child}");
            let metadata = metadata(&mark, at, arcs);
            text += &format!("def \"{child}\" ({metadata}) {{ def \"a\" (%{mark}a) {{}} }}\n");
        }
        text += "}\n";
    }
    text
}

/// Each prim's path, and the marks of its specs by strength.
fn compose(scene: &[Root], library: &[Root], padding: usize) -> Vec<String> {
    let list = |item: fn(usize) -> String| Vec::from_iter((0..padding).map(item)).join(", ");
    let (sublayers, payloads) =
        (list(|n| format!("@{n}.usda@")), list(|n| format!("@pad.usda@</T{n}>")));
    let files = Files::new(&[
        (
            "root.usda",
            &format!(
                "(subLayers = [@scene.usda@, {sublayers}])\nover \"P0\" (payload = [{payloads}]) {{}}"
            ),
        ),
        ("scene.usda", &layer("s", scene)),
        ("lib.usda", &layer("l", library)),
        ("pad.usda", &String::from_iter((0..padding).map(|n| format!("over \"T{n}\" {{}}\n")))),
    ]);
    for n in 0..padding {
        files.write(&format!("{n}.usda"), "#usda 1.0\nover \"P0\" {}\n");
    }
    let stage = files.open(|_| ()).unwrap();
    stage.prims().map(|prim| format!("{} {:?}", prim.path(), prim.metadata("apiSchemas"))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arcs_and_layers_that_say_nothing_change_nothing(
        scene in roots(&["references = @lib.usda@", "references = ", "inherits = ", "specializes = "]),
        library in roots(&["references = ", "inherits = ", "specializes = "]),
    ) {
        prop_assert_eq!(compose(&scene, &library, 0), compose(&scene, &library, 33));
    }
}
