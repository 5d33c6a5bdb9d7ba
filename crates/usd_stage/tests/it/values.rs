//! The value of an attribute at a time.

use usd_stage::{Value, WarningKind};

use crate::files::{Files, assert_warns, single, stage, values};

/// Returns `/A.v` at `time`, given its type and its samples.
fn sampled(ty: &str, samples: &str, time: f64) -> Value {
    let stage = single(&format!("def \"A\" {{ {ty} v.timeSamples = {{ {samples} }}\n}}"));
    stage.prim("/A").unwrap().attribute("v").unwrap().get(time).unwrap().unwrap()
}

#[test]
fn the_strongest_spec_with_any_value_wins() {
    for (strong, expected) in [
        ("double v", Some(15.0)),
        ("double v = 1", Some(1.0)),
        ("double v = None", None),
        ("double v = AnimationBlock", Some(7.0)),
        ("double v = 1; double v.timeSamples = { 0: 2 }", Some(2.0)),
    ] {
        let stage = single(&format!(
            "def \"A\" (references = </M>) {{ {strong}\n}}
            def \"M\" {{ double v = 7; double v.timeSamples = {{ 0: 10, 10: 20 }}\n}}"
        ));
        assert_eq!(values(&stage, [5.0]), [expected], "{strong}");
        let attribute = stage.prim("/A").unwrap().attribute("v").unwrap();
        assert_eq!(attribute.may_vary(), strong == "double v");
    }
}

#[test]
fn the_default_value_passes_over_time_samples() {
    let stage = single(
        "def \"A\" (references = </M>) { double v.timeSamples = { 0: 1 }\n}
        def \"M\" { double v = 7\n}",
    );
    let attribute = stage.prim("/A").unwrap().attribute("v").unwrap();
    assert_eq!(attribute.default_value().unwrap().as_f64(), Some(7.0));
}

#[test]
fn an_attribute_names_what_it_rests_on_that_is_not_evaluated() {
    let edit = "int[] v = edit [append 3]";
    for (strong, weak, expected) in [
        (edit, "int[] v = [1]", Some("array edit")),
        ("int[] v", edit, Some("array edit")),
        ("int[] v.timeSamples = { 0: [1], 1: edit [append 3] }", "", Some("array edit")),
        ("int[] v = [1]", edit, None),
        ("int[] v = None", edit, None),
        ("asset v", "asset v = @`${SKIN}`@", Some("expression")),
        ("asset v = @skin.png@", "asset v = @`${SKIN}`@", None),
    ] {
        let stage = Files::new(&[(
            "root.usda",
            &format!("def \"A\" (references = </M>) {{ {strong}\n}}\ndef \"M\" {{ {weak}\n}}"),
        )]);
        let stage = stage.open(|_| ()).unwrap();
        let attribute = stage.prim("/A").unwrap().attribute("v").unwrap();
        assert_eq!(attribute.unevaluated(), expected, "{strong} over {weak}");
    }
}

#[test]
fn the_ends_are_held_and_a_blocked_sample_stops_interpolation() {
    let stage = single("def \"A\" { double v.timeSamples = { 0: 0, 2: 4, 4: None, 6: 8 }\n}");
    let found = values(&stage, [-1.0, 1.0, 3.0, 4.0, 5.0, 7.0]);
    assert_eq!(found, [Some(0.0), Some(2.0), Some(4.0), None, None, Some(8.0)]);
}

#[test]
fn only_real_numbers_and_arrays_of_one_length_are_interpolated() {
    assert_eq!(
        sampled("float3", "0: (0, 0, 0), 4: (4, 8, 0)", 1.0).as_f64s(),
        Some([1.0, 2.0, 0.0])
    );
    assert_eq!(sampled("int", "0: 0, 4: 4", 3.0).as_i64(), Some(0));
    assert_eq!(sampled("int2", "0: (0, 0), 4: (4, 4)", 3.0).as_f64s(), Some([0.0, 0.0]));
    assert_eq!(sampled("token", r#"0: "a", 4: "b""#, 3.0).as_str(), Some("a"));
    let array =
        |samples| sampled("float[]", samples, 1.0).as_array().unwrap().to_f32().unwrap().to_vec();
    assert_eq!(array("0: [0, 4], 4: [4, 0]"), [1.0, 3.0]);
    assert_eq!(array("0: [0, 4], 4: [4]"), [0.0, 4.0]);
}

#[test]
fn quaternions_turn_at_an_even_rate_the_short_way_round() {
    // 120 degrees about X, written with its sign flipped. A quarter of the way is 30.
    let turn = sampled("quatd", "0: (1, 0, 0, 0), 4: (-0.5, -0.8660254037844386, 0, 0)", 1.0);
    let [real, x, ..] = turn.as_f64s::<4>().unwrap();
    assert!((real - 0.965_925_826_289).abs() < 1e-9 && (x - 0.258_819_045_103).abs() < 1e-9);
}

#[test]
fn offsets_and_rates_compound_from_the_layer_to_the_stage() {
    let stage = stage(&[
        ("root.usda", "(subLayers = [@sub.usda@ (offset = 10; scale = 2)])"),
        ("sub.usda", r#"def "A" (references = @m.usda@</M> (offset = 5)) {}"#),
        (
            "m.usda",
            "(timeCodesPerSecond = 48)
            def \"M\" { double v.timeSamples = { 0: 0, 100: 100 }; timecode cue = 8\n}",
        ),
    ]);
    // A time t in the model is at 10 + 2 * (5 + t / 2) on the stage.
    assert_eq!(values(&stage, [20.0, 50.0]), [Some(0.0), Some(30.0)]);
    let cue = stage.prim("/A").unwrap().attribute("cue").unwrap().get(0.0).unwrap();
    assert_eq!(cue.unwrap().as_f64(), Some(28.0));
}

/// Clips 1 and 3 run from 0 to 10 and from 100 to 110. Clip 2 has no samples.
fn clipped(fields: &str, own: &str) -> Files {
    let root = format!(
        "def \"A\" (references = </Weak>; clips = {{ dictionary default = {{
            string primPath = \"/C\"\n{fields}\n}} }}) {{ {own}\n}}
        def \"Weak\" {{ double v = -1\n}}"
    );
    Files::new(&[
        ("root.usda", &root),
        ("c.01.usda", "over \"C\" { double v.timeSamples = { 0: 0, 10: 10 }\n}"),
        ("c.02.usda", "over \"C\" {}"),
        ("c.03.usda", "over \"C\" { double v.timeSamples = { 0: 100, 10: 110 }\n}"),
        ("empty.usda", "over \"C\" {}"),
        ("default.usda", "over \"C\" { double v = 42\n}"),
    ])
}

const CLIPS: &str = "asset[] assetPaths = [@c.01.usda@, @c.02.usda@, @c.03.usda@]\n";

fn clip_values<const N: usize>(fields: &str, times: [f64; N]) -> [Option<f64>; N] {
    values(&clipped(&[CLIPS, fields].concat(), "").open(|_| ()).unwrap(), times)
}

#[test]
fn clips_are_weaker_than_their_own_layer_and_stronger_than_a_reference() {
    let fields = [CLIPS, "double2[] active = [(0, 0)]"].concat();
    for (own, expected) in [("", 4.0), ("double v = 9", 9.0)] {
        assert_eq!(values(&clipped(&fields, own).open(|_| ()).unwrap(), [4.0]), [Some(expected)]);
    }
}

#[test]
fn clip_time_follows_its_curve_and_may_jump() {
    let fields = "double2[] active = [(0, 0), (20, 2)]
        double2[] times = [(0, 0), (20, 10), (20, 0), (30, 10)]";
    let found = clip_values(fields, [-5.0, 10.0, 20.0, 25.0, 40.0]).map(|v| v.unwrap().round());
    assert_eq!(found, [0.0, 5.0, 100.0, 105.0, 110.0]);
}

#[test]
fn a_sample_on_the_way_to_a_jump_takes_effect_at_its_own_time() {
    let fields = "double2[] active = [(0, 0)]; double2[] times = [(9, 5), (12, 11), (12, 3)]";
    for (samples, expected) in [
        ("double v.timeSamples = { 0: 1, 6: None }", [Some(1.0), None, None, Some(1.0)]),
        ("int v.timeSamples = { 0: 1, 6: 2 }", [Some(1.0), Some(2.0), Some(2.0), Some(1.0)]),
    ] {
        let files = clipped(&[CLIPS, fields].concat(), "");
        files.write("c.01.usda", format!("#usda 1.0\nover \"C\" {{ {samples}\n}}"));
        assert_eq!(values(&files.open(|_| ()).unwrap(), [9.25, 9.5, 11.0, 12.0]), expected);
    }
}

#[test]
fn a_clip_without_samples_gives_nothing_or_the_manifests_default_or_is_bridged() {
    let active = "double2[] active = [(0, 0), (12, 1), (20, 2)]\n";
    // At 15 the value is on its way to the third clip's first, 110 at 20.
    for (more, expected) in [
        ("", None),
        ("asset manifestAssetPath = @default.usda@", Some(67.5)),
        ("asset manifestAssetPath = @empty.usda@", Some(-1.0)),
        ("bool interpolateMissingClipValues = true", Some(60.0)),
    ] {
        assert_eq!(clip_values(&[active, more].concat(), [15.0]), [expected]);
    }
}

#[test]
fn clips_run_on_the_clock_of_the_layer_that_names_them() {
    let files = clipped(&[CLIPS, "double2[] active = [(0, 0)]"].concat(), "");
    std::fs::rename(files.path("root.usda"), files.path("shot.usda")).unwrap();
    files.write("root.usda", "#usda 1.0\n(subLayers = [@shot.usda@ (offset = 100; scale = 2)])");
    assert_eq!(values(&files.open(|_| ()).unwrap(), [106.0]), [Some(3.0)]);
}

#[test]
fn clips_reach_the_prims_below_but_not_those_of_a_prototype() {
    let root = r#"def "A" (references = </M>) {}
        def "B" (references = </M>; instanceable = true) {}
        def "M" (clips = { dictionary default = {
            string primPath = "/C"; asset[] assetPaths = [@c.usda@]; double2[] active = [(0, 0)]
        } }) { def "x" { double v
        } }"#;
    let clip = "over \"C\" { over \"x\" { double v.timeSamples = { 0: 5 }\n}\n}";
    let stage = stage(&[("root.usda", root), ("c.usda", clip)]);
    let value = |path| stage.prim(path).unwrap().attribute("v").unwrap().get(0.0).unwrap();
    assert_eq!(value("/A/x").unwrap().as_f64(), Some(5.0));
    assert_eq!(value("/B/x"), None);
}

#[test]
fn of_a_prims_own_clip_sets_the_one_anchored_higher_up_comes_first() {
    let clips = |name| {
        format!(
            "clips = {{ dictionary {name} = {{ string primPath = \"/C\"
                asset[] assetPaths = [@{name}.usda@]; double2[] active = [(0, 0)] }} }}"
        )
    };
    let root = format!(
        "def \"A\" (references = [</M/x>, </M>]) {{ double v\n}}
        def \"M\" ({}) {{ def \"x\" ({}) {{}}\n}}",
        clips("outer"),
        clips("inner"),
    );
    let outer = "over \"C\" { over \"x\" { double v.timeSamples = { 0: 1 }\n}\n}";
    let inner = "over \"C\" { double v.timeSamples = { 0: 2 }\n}";
    let stage = stage(&[("root.usda", &root), ("outer.usda", outer), ("inner.usda", inner)]);
    assert_eq!(values(&stage, [0.0]), [Some(1.0)]);
}

#[test]
fn a_template_finds_the_clips_that_exist() {
    let fields = r#"string templateAssetPath = "c.##.usda"
        double templateStartTime = 1; double templateEndTime = 7; double templateStride = 2"#;
    let stage = clipped(fields, "").open(|_| ()).unwrap();
    assert_eq!(values(&stage, [1.0, 2.0, 7.0]), [Some(1.0), Some(52.0), Some(103.0)]);
}

#[test]
fn clips_that_are_missing_or_make_no_sense_warn() {
    let missing = clipped("asset[] assetPaths = [@gone.usda@]; double2[] active = [(0, 0)]", "");
    assert_warns(&missing.open(|_| ()).unwrap(), &[(WarningKind::Layer, &["gone.usda"])]);
    for active in ["", "double2[] active = [(0, 3)]", "double2[] active = [(0, 0), (0, 1)]"] {
        let stage = clipped(&[CLIPS, active].concat(), "").open(|_| ()).unwrap();
        assert_warns(&stage, &[(WarningKind::Invalid, &["</A>", "`default`"])]);
        assert_eq!(values(&stage, [0.0]), [Some(-1.0)]);
    }
}
