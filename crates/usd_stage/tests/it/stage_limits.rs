//! Stages that loop, or ask for too much.

use usd_stage::{Limits, Stage, UsdError, UsdErrorKind};
use zip::CompressionMethod::Deflated;

use crate::files::{Files, single};
use crate::usdz::zip;

fn passed(result: Result<Stage, UsdError>) -> &'static str {
    match result.unwrap_err().kind() {
        UsdErrorKind::Limit { limit, .. } => limit,
        other => panic!("not a limit: {other}"),
    }
}

/// Root prims `L0` to `L{count}`. In `body`, `NEXT` stands for the path of the next one.
fn levels(count: usize, body: &str) -> Files {
    let level = |n| format!("def \"L{n}\" {}\n", body.replace("NEXT", &format!("/L{}", n + 1)));
    let text: String = (0..count).map(level).collect();
    Files::new(&[("root.usda", &format!("{text}def \"L{count}\" {{ def \"c\" {{}} }}"))])
}

#[test]
fn every_kind_of_loop_is_refused_by_name() {
    for (root, other) in [
        ("(subLayers = [@other.usda@])", "(subLayers = [@./root.usda@])"),
        (
            r#"def "A" (references = @other.usda@</B>) {}"#,
            r#"def "B" (payload = @root.usda@</A>) {}"#,
        ),
        ("def \"A\" (inherits = </B>) {}\ndef \"B\" (specializes = </A>) {}", ""),
        (r#"def "A" { def "B" (references = </A>) {} }"#, ""),
        (r#"def "A" (references = </A/B>) { def "B" {} }"#, ""),
        ("def \"A\" (references = </B/x>) {}\ndef \"B\" (references = </A/y>) {}", ""),
    ] {
        let error =
            Files::new(&[("root.usda", root), ("other.usda", other)]).open(|_| ()).unwrap_err();
        assert!(matches!(error.kind(), UsdErrorKind::Loop(_)), "{root}: {error}");
    }
}

#[test]
fn children_that_double_at_each_of_30_levels_are_refused_before_they_are_made() {
    for instanceable in [true, false] {
        for arc in ["references", "payload", "inherits", "specializes"] {
            let child = |name| {
                format!("def \"{name}\" (instanceable = {instanceable}; {arc} = <NEXT>) {{}}")
            };
            let files = levels(30, &format!("{{ {}\n{} }}", child("a"), child("b")));
            assert!(["prims", "work"].contains(&passed(files.open(|_| ()))), "{arc}");
        }
    }
}

#[test]
fn prototypes_that_double_at_each_of_30_levels_are_refused_before_they_are_made() {
    let child = |name, offset| {
        format!(
            "def \"{name}\" (instanceable = true; references = <NEXT> (offset = {offset}; scale = 2)) {{}}"
        )
    };
    let files = levels(30, &format!("{{ {}\n{} }}", child("a", 0), child("b", 1)));
    assert!(["prims", "work"].contains(&passed(files.open(|_| ()))));
}

#[test]
fn arcs_that_double_at_each_of_30_levels_are_refused() {
    let files = levels(30, "(references = [<NEXT>, <NEXT> (offset = 1)]) {}");
    assert_eq!(passed(files.open(|options| options.limits.arcs = 500)), "arcs");
}

#[test]
fn sublayers_that_double_at_each_of_30_levels_are_refused() {
    let files = Files::new(&[("root.usda", "(subLayers = [@0.usda@])"), ("30.usda", "")]);
    for n in 0..30 {
        let next = n + 1;
        files.write(
            &format!("{n}.usda"),
            format!("#usda 1.0\n(subLayers = [@{next}.usda@, @./{next}.usda@])"),
        );
    }
    assert_eq!(passed(files.open(|_| ())), "arcs");
}

#[test]
fn each_limit_admits_a_stage_of_its_size_and_refuses_a_larger_one() {
    type Set = fn(&mut Limits, u8);
    let files = levels(3, "{ def \"a\" (references = <NEXT>) {} }");
    let chain = levels(3, "(references = <NEXT>) {}");
    let cases: [(&str, &Files, u8, Set); 4] = [
        ("prims", &files, 14, |limits, n| limits.prims = n.into()),
        ("prim_nesting", &files, 5, |limits, n| limits.prim_nesting = n.into()),
        ("arcs", &chain, 3, |limits, n| limits.arcs = n.into()),
        ("arc_nesting", &chain, 3, |limits, n| limits.arc_nesting = n),
    ];
    for (name, files, size, set) in cases {
        assert!(files.open(|options| set(&mut options.limits, size)).is_ok(), "{name}");
        assert_eq!(passed(files.open(|options| set(&mut options.limits, size - 1))), name);
    }
    assert_eq!(passed(files.open(|options| options.limits.work = 100)), "work");
    assert_eq!(passed(chain.open(|options| options.limits.prim_work = 20)), "prim_work");
}

#[test]
fn a_limit_passed_in_any_layer_stops_the_stage() {
    let padded = format!("#{}", "-".repeat(1000));
    let root = "(subLayers = [@a.usda@, @b.usda@])";
    let files = Files::new(&[("root.usda", root), ("a.usda", &padded), ("b.usda", &padded)]);
    assert_eq!(passed(files.open(|options| options.limits.file_bytes = 1000)), "file_bytes");
    assert_eq!(passed(files.open(|options| options.limits.stage_bytes = 2000)), "stage_bytes");
}

#[test]
fn packages_nest_only_to_the_limit() {
    let innermost = zip(Deflated, &[("a.usda", b"#usda 1.0\n")]);
    let nested = (0..4).fold(innermost, |inner, _| zip(Deflated, &[("in.usdz", &inner)]));
    let files = Files::new(&[]);
    files.write("root.usda", nested);
    assert!(files.open(|options| options.limits.value_nesting = 5).is_ok());
    assert_eq!(passed(files.open(|options| options.limits.value_nesting = 4)), "value_nesting");
}

#[test]
fn a_clip_template_with_endless_frames_is_refused() {
    let root = r#"def "A" (clips = { dictionary default = {
        string primPath = "/C"; string templateAssetPath = "c.#.usda"
        double templateStartTime = 0; double templateEndTime = 1e300; double templateStride = 1
    } }) {}"#;
    assert_eq!(passed(Files::new(&[("root.usda", root)]).open(|_| ())), "work");
}

#[test]
fn the_deepest_stages_open_on_a_threads_default_stack() {
    let open = || {
        let deep = single(&format!("{}{}", "def \"a\" {".repeat(4000), "}".repeat(4000)));
        assert_eq!(deep.prims().next_back().unwrap().path().as_str(), "/a".repeat(4000));
        // Each of these arcs has its target composed from the top down, inside the last one's.
        let files = levels(300, "(references = <NEXT/c>) {}");
        assert_eq!(
            passed(files.open(|options| options.limits.arc_nesting = u8::MAX)),
            "arc_nesting"
        );
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(open).unwrap().join().unwrap();
}
