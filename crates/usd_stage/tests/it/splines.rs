//! Splines. `cargo xtask usd differential` holds thousands more against Pixar.

use usd_stage::write::UsdaWriter;
use usd_stage::{Stage, Value};

use crate::files::{Files, single, stage, values};
use crate::layers::{error, fixture, parse, property};

const GAP: f64 = f64::NAN;

#[track_caller]
fn assert_close(stage: &Stage, expected: &[(f64, f64)]) {
    for &(time, expected) in expected {
        let found = values(stage, [time])[0].unwrap_or(GAP);
        let same = (found - expected).abs() < 1e-6 || (found.is_nan() && expected.is_nan());
        assert!(same, "{found} at {time}, and not {expected}");
    }
}

#[track_caller]
fn check(spline: &str, expected: &[(f64, f64)]) {
    assert_close(&single(&format!("def \"A\" {{ double v.spline = {{ {spline} }}\n}}")), expected);
}

#[test]
fn each_segment_has_its_own_shape() {
    check(
        "0: 1; post held, 2: 3; post linear, 4: 7 & 20; post none, 6: 9",
        &[(1.0, 1.0), (2.0, 3.0), (3.0, 5.0), (4.0, GAP), (5.0, GAP), (6.0, 9.0)],
    );
    check("", &[(0.0, GAP)]);
}

#[test]
fn curves_follow_their_tangents() {
    check("4: 3; post curve (1, 1), 10: 5; pre (2, 0)", &[(5.0, 3.693_397_175)]);
    check("hermite, 0: 0; post curve (3), 10: 5; pre (2)", &[(1.0, 2.39), (5.0, 3.75)]);
}

#[test]
fn tangents_that_would_turn_time_back_are_shortened() {
    check(
        "0: 0; post curve (9, 1), 10: 5; pre (30, 2)",
        &[(1.0, 0.303_968_4), (5.0, -4.199_631_9)],
    );
}

#[test]
fn automatic_tangents_ignore_the_numbers_that_they_are_given() {
    check(
        "0: 0; post curve (1, 1, autoEase), 4: 3; pre (1, 1, autoEase), 10: 5",
        &[(1.0, 0.363_125), (2.5, 1.720_703_125)],
    );
}

#[test]
fn each_extrapolation_goes_on_in_its_own_way() {
    for (mode, [before, end, after]) in [
        ("held", [1.0, 5.0, 5.0]),
        ("none", [GAP; 3]),
        ("linear", [0.0, 5.0, 6.0]),
        ("sloped(2)", [-1.0, 5.0, 7.0]),
        ("loop repeat", [0.0, 5.0, 6.0]),
        ("loop reset", [4.0, 1.0, 2.0]),
        ("loop oscillate", [2.0, 5.0, 4.0]),
        ("loop reset(2)", [2.0, 3.0, 4.0]),
        ("loop reset(3)", [GAP; 3]),
    ] {
        let spline =
            format!("pre: {mode}, post:{mode}, 0: 1; post linear, 2: 3; post linear, 4: 5");
        check(&spline, &[(-1.0, before), (4.0, end), (5.0, after)]);
    }
}

#[test]
fn an_inner_loop_hides_the_knots_under_its_echoes() {
    check(
        "loop: (0, 4, 1, 1, 10), 0: 0; post linear, 2: 8; post linear, 5: 99, 10: 0",
        &[(-9.0, -10.0), (-3.0, -6.0), (3.0, 9.0), (5.0, 14.0), (8.0, 20.0), (9.0, 10.0)],
    );
}

#[test]
fn billions_of_echoes_cost_no_more_than_one() {
    check("loop: (0, 1, 0, 2000000000, 3), 0: 0; post linear", &[(1e9 + 0.5, 3e9 + 1.5)]);
}

#[test]
fn a_spline_ranks_between_samples_and_the_default() {
    for (strong, expected) in [
        ("double v", 4.0),
        ("double v = 1", 1.0),
        ("double v = AnimationBlock", 7.0),
        ("double v = None; double v.spline = { 0: 2 }", 2.0),
        ("double v = 1; double v.spline = {}", GAP),
        ("double v.spline = { 0: 2 }; double v.timeSamples = { 0: 3 }", 3.0),
    ] {
        let stage = single(&format!(
            "def \"A\" (references = </M>) {{ {strong}\n}}
            def \"M\" {{ double v = 7; double v.spline = {{ 0: 4 }}\n}}"
        ));
        assert_close(&stage, &[(0.0, expected)]);
    }
}

#[test]
fn a_pose_of_one_knot_does_not_vary() {
    for (spline, varies) in [
        ("5: 1", false),
        ("pre: linear, 5: 1", false),
        ("post: sloped(1), 5: 1", true),
        ("pre: none, 5: 1", true),
        ("5: 1 & 2", true),
        ("5: 1, 6: 2", true),
    ] {
        let stage = single(&format!("def \"A\" {{ float v.spline = {{ {spline} }}\n}}"));
        assert_eq!(
            stage.prim("/A").unwrap().attribute("v").unwrap().may_vary(),
            varies,
            "{spline}"
        );
    }
}

fn offset(ty: &str, spline: &str) -> Stage {
    stage(&[
        ("root.usda", "(subLayers = [@sub.usda@ (offset = 100; scale = 2)])"),
        ("sub.usda", &format!("def \"A\" {{ {ty} v.spline = {{ {spline} }}\n}}")),
    ])
}

#[test]
fn a_value_has_its_types_precision_and_the_stages_clock() {
    for (ty, expected) in [
        ("double", 1.0 / 3.0),
        ("half", 0.333_251_953),
        ("timecode", 100.0 + 2.0 / 3.0),
        ("duration", 2.0 / 3.0),
    ] {
        assert_close(&offset(ty, "0: 0; post linear, 3: 1"), &[(102.0, expected)]);
    }
}

fn clipped(ty: &str, fields: &str) -> Stage {
    let root = format!(
        "def \"A\" (clips = {{ dictionary default = {{ string primPath = \"/C\"
            asset[] assetPaths = [@ramp.usda@, @empty.usda@]\n{fields}\n}} }}) {{ {ty} v\n}}"
    );
    let ramp = format!("over \"C\" {{ {ty} v.spline = {{ 0: 0; post linear, 4: 8 & 9 }}\n}}");
    stage(&[("root.usda", &root), ("ramp.usda", &ramp), ("empty.usda", "")])
}

#[test]
fn clips_play_their_splines_and_may_bridge_a_gap() {
    let fields = "double2[] active = [(0, 0), (4, 1), (8, 0)]
        double2[] times = [(0, 0), (4, 4), (8, 4), (8, 0), (16, 4)]\n";
    assert_close(&clipped("double", fields), &[(1.0, 2.0), (5.0, GAP), (10.0, 2.0)]);
    assert_close(&clipped("timecode", fields), &[(1.0, 2.0), (10.0, 12.0)]);
    let bridged = [fields, "bool interpolateMissingClipValues = true"].concat();
    assert_close(&clipped("double", &bridged), &[(5.0, 6.0)]);
}

#[test]
fn a_written_spline_gives_the_same_values_on_the_stages_clock() {
    let knots =
        "0: 1 & 2; post curve (1, 2), 3: 5; pre (4, -1, custom); post linear; { int n = 1 },
        4: 0; post curve (0, 0, autoEase), 7: 3; post none, 8: 1";
    for ty in ["double", "timecode", "duration"] {
        for shape in [
            "pre: sloped(3), post: loop oscillate(3)",
            "hermite, pre: linear, post: none, loop: (3, 6, 0, 2, 1.5)",
        ] {
            let source = offset(ty, &format!("{shape}, {knots}"));
            let mut writer = UsdaWriter::new(&[]);
            writer.def("", "A", &[]);
            assert!(writer.spline("v", source.prim("/A").unwrap().attribute("v").unwrap()));
            writer.close();
            let (files, text) = (Files::new(&[]), writer.finish());
            assert!(text.contains("int \"n\" = 1") && text.contains("autoEase"), "{text}");
            files.write("root.usda", text);
            let times = (180..280).map(|half| f64::from(half) / 2.0);
            let expected = times.map(|time| (time, values(&source, [time])[0].unwrap_or(GAP)));
            assert_close(&files.open(|_| ()).unwrap(), &Vec::from_iter(expected));
        }
    }
}

#[test]
fn a_binary_spline_is_evaluated() {
    let files = Files::new(&[]);
    files.write("root.usda", fixture("recent-0.16.usdc"));
    let stage = files.open(|_| ()).unwrap();
    let value = stage.prim("/A").unwrap().attribute("curve").unwrap().get(2.5).unwrap();
    assert_eq!(value.as_ref().and_then(Value::as_f64), Some(30.0));
}

#[test]
fn a_knot_may_span_lines_and_the_first_at_a_time_is_kept() {
    let spline = |text: &str| {
        let layer =
            parse(format!("#usda 1.0\ndef \"A\" {{ float v.spline = {{{text}}}\n}}")).unwrap();
        property(&layer, "/A.v").spline.clone()
    };
    assert_eq!(spline("\n4: 2\n post linear\n, 0: 1, 4: 3,\n"), spline("0: 1, 4: 2; post linear"));
}

#[test]
fn a_spline_that_makes_no_sense_is_refused_with_its_line() {
    for (statement, cause) in [
        ("int v.spline = { 0: 1 }", "one real number"),
        ("float[] v.spline = { 0: 1 }", "one real number"),
        ("half v.spline = { 0: 1e9 }", "not finite"),
        ("float v.spline = { nan: 1 }", "not finite"),
        ("float v.spline = { 0: 1; pre (-1, 0) }", "negative width"),
        ("float v.spline = { 0: 1; post smooth }", "`curve`, found `smooth`"),
        ("float v.spline = { loop: (0, 1, 0.5, 1, 0) }", "whole numbers"),
    ] {
        let error = error(format!("#usda 1.0\ndef \"A\" {{\n{statement}\n}}"));
        assert!(error.starts_with("file:3:") && error.contains(cause), "{error}");
    }
}
