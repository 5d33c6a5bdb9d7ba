//! The text format. Where it is not obvious, the expected value is what Pixar 26.11 reads.

use usd_stage::layer::{LayerOffset, ListEdit, SpecId, Specifier};
use usd_stage::{Path, Value};

use crate::layers::{error, fixture, parse, property};
use crate::outline::outline;

/// Returns the default of `a`, as `statement` declares it.
#[track_caller]
fn value(statement: &str) -> Value {
    let layer = parse(format!("#usda 1.0\ndef \"A\" {{\n{statement}\n}}")).unwrap();
    property(&layer, "/A.a").default.clone().unwrap()
}

fn paths(texts: &[&str]) -> Vec<Path> {
    texts.iter().map(|text| Path::parse(text).unwrap()).collect()
}

#[test]
fn numbers_take_the_declared_type() {
    for (statement, expected) in [
        ("double a = .5", 0.5),
        ("double a = 1.", 1.0),
        ("double a = -.5E+3", -500.0),
        ("double a = 0.1234567890123456789", 0.123_456_789_012_345_68),
        ("float a = 0.1", f64::from(0.1f32)),
        ("half a = 0.1", 0.099_975_585_937_5),
        ("float a = 1e400", f64::INFINITY),
        ("float a = \"-inf\"", f64::NEG_INFINITY),
        ("int a = -1.9", -1.0),
    ] {
        assert_eq!(value(statement).as_f64(), Some(expected), "{statement}");
    }
    assert!(value("double a = -0").as_f64().unwrap().is_sign_negative());
    assert_eq!(value("uint64 a = 18446744073709551615"), Value::UInt(u64::MAX));
    for truth in ["true", "True", "2", "0.5", "\"yes\""] {
        assert_eq!(value(&format!("bool a = {truth}")), Value::Bool(true));
    }
}

#[test]
fn tuples_and_arrays_allow_old_names_comments_and_trailing_commas() {
    assert_eq!(value("PointFloat a = (1, /* x */ 2, // y\n 3,)"), value("float3 a = (1,2,3)"));
    assert_eq!(value("matrix2d a = ((1, 2), (3, 4))").as_f64s(), Some([1.0, 2.0, 3.0, 4.0]));
    let array = value("Vec2i [ ] a = [(1, 2), # first\n (3, 4),]");
    assert_eq!(array.as_array().unwrap().len(), 2);
    assert_eq!(*array.as_array().unwrap().to_i64().unwrap(), [1, 2, 3, 4]);
}

#[test]
fn strings_and_assets_are_unescaped() {
    for (statement, expected) in [
        (r#"string a = "\x41\101\q\t\\\"\xc3\xa9""#, "AAq\t\\\"é"),
        ("string a = '''it's\n\"so\"'''", "it's\n\"so\""),
        ("token a = '# not // a comment'", "# not // a comment"),
        (r"asset a = @C:\new dir\é.png@", r"C:\new dir\é.png"),
        (r"asset a = @@@a@b\@@@c@@@@", "a@b@@@c@"),
        ("asset a = \"quoted.png\"", "quoted.png"),
    ] {
        assert_eq!(value(statement).as_str(), Some(expected), "{statement}");
    }
}

#[test]
fn unknown_types_and_keywords_as_names_are_kept() {
    assert_eq!(value("future[] a = [(1, \"]\")]"), Value::Opaque("[(1, \"]\")]".into()));
    let layer = parse("#usda 1.0\ndef A.B \"A\" { int def = 1; rel add; int rel:over }").unwrap();
    let spec = &layer[layer.child(SpecId::ROOT, "A").unwrap()];
    assert_eq!(spec.type_name.as_deref(), Some("A.B"));
    assert!(spec.properties.iter().map(|p| p.name.as_str()).eq(["add", "def", "rel:over"]));
}

#[test]
fn lists_nested_in_an_array_are_flattened_if_they_are_alike() {
    let text = |statement: &str| format!("#usda 1.0\ndef \"A\" {{ {statement}\n}}");
    let read = |statement: &str| property(&parse(text(statement)).unwrap(), "/A.a").clone();
    for (nested, flat) in [
        ("int[] a = [[[1], [2]], [[3], [4],],]", "int[] a = [1, 2, 3, 4]"),
        ("float2[] a = [[(1, 2)], [(3, 4)]]", "float2[] a = [(1, 2), (3, 4)]"),
        ("token[] a = [['x'], ['y']]", "token[] a = ['x', 'y']"),
        ("asset[] a.timeSamples = { 0: [[@x@]] }", "asset[] a.timeSamples = { 0: [@x@] }"),
        ("int a (customData = { int[] b = [[1]] })", "int a (customData = { int[] b = [1] })"),
    ] {
        assert_eq!(read(nested), read(flat));
    }
    for (value, cause) in [
        ("[[1, 2], [3]]", "differ in length"),
        ("[[[1, 2]], [[3], [4]]]", "differ in length"),
        ("[[1], 2]", "expected `[`"),
        ("[1, [2]]", "expected a number"),
        (&"[".repeat(100_000), "`value_nesting`"),
    ] {
        assert!(error(text(&format!("int[] a = {value}"))).contains(cause), "{value:.20}");
    }
}

#[test]
fn time_samples_are_sorted_and_the_last_at_a_time_wins() {
    let layer =
        parse("#usda 1.0\ndef 'A' { int a.timeSamples = { 2: 1, -1: None, 2: 5 } }").unwrap();
    let samples = property(&layer, "/A.a").time_samples.as_ref().unwrap();
    assert_eq!(*samples.times, [-1.0, 2.0]);
    assert_eq!(*samples.values, [Value::Block, Value::Int(5)]);
}

#[test]
fn a_later_list_edit_replaces_its_own_kind_and_an_explicit_list() {
    let text = "#usda 1.0\ndef 'A' { rel a = </X>; add rel a = </B>; delete rel a = </D>; add rel a = </C> }";
    let layer = parse(text).unwrap();
    let edits: Vec<_> = property(&layer, "/A.a").targets.as_ref().unwrap().edits().collect();
    assert_eq!(edits, [(ListEdit::Delete, &*paths(&["/D"])), (ListEdit::Add, &*paths(&["/C"]))]);
}

#[test]
fn arcs_variants_and_relative_paths_are_read() {
    let layer = parse(fixture("structure.usda")).unwrap();
    assert_eq!(layer.sublayers()[0].offset, LayerOffset { offset: 10.0, scale: 0.5 });
    let world = layer.child(SpecId::ROOT, "World").unwrap();
    let children = layer[world].children.iter().map(|&id| (&*layer[id].name, layer[id].specifier));
    assert!(children.eq([("Zebra", Specifier::Def), ("Würfel", Specifier::Over)]));

    let arcs = layer[world].arcs.as_ref().unwrap();
    assert_eq!(arcs.specializes.items(ListEdit::Prepend), paths(&["/Base"]));
    let reference = &arcs.references.items(ListEdit::Prepend)[1];
    assert_eq!((&*reference.asset, reference.offset.offset), ("b.usda", -2.0));
    assert_eq!(reference.prim, Path::parse("/B/C"));

    let lit = property(&layer, "/World.lit").targets.as_ref().unwrap();
    assert_eq!(lit.items(ListEdit::Append), paths(&["/World/Zebra", "/World.gain"]));
    let big = layer.variant(world, "size", "big").unwrap();
    let part = layer[big].property("part").unwrap().targets.as_ref().unwrap();
    assert_eq!(part.items(ListEdit::Explicit), paths(&["/World/Part"]));
    assert!(layer.variant(big, "trim", "1-a").is_some());
}

#[test]
fn each_of_many_children_and_properties_is_found() {
    let body: String =
        (0..99).rev().map(|n| format!("int p{n} = {n}\ndef 'C{n}' {{}}\n")).collect();
    let layer = parse(format!("#usda 1.0\ndef 'A' {{\n{body}}}\ndef 'B' {{\n{body}}}")).unwrap();
    let parent = layer.child(SpecId::ROOT, "B").unwrap();
    for n in 0..99 {
        assert_eq!(layer.child(parent, &format!("C{n}")), Some(layer[parent].children[98 - n]));
        assert_eq!(property(&layer, &format!("/B.p{n}")).default, Some(Value::Int(n as i64)));
    }
    assert_eq!(layer.child(parent, "C99"), None);
}

#[test]
fn encodings_and_line_endings_do_not_change_a_layer() {
    let text = "#usda 1.0\n# note\ndef \"Würfel\" {\n    int a = 1\n    int b = 2 // note\n}\n";
    let marked = format!("\u{feff}{text}");
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("\n\n{text}").into_bytes(),
        [text.as_bytes(), b"# Latin-1: \xe9"].concat(),
    ] {
        assert_eq!(outline(&parse(bytes).unwrap()), outline(&parse(text).unwrap()));
    }
}

#[test]
fn syntax_errors_give_file_line_and_column() {
    for (body, expected) in [
        ("float é = 1.5f", "3:11: expected a number, found `1.5f`"),
        ("float a =", "3:10: expected a value, found the end of the line"),
        ("garbage", "3:8: expected a property name, found the end of the line"),
        ("float3 a = (1, 2)", "3:17: expected `,` and the rest of 3 components, found `)`"),
        ("int[] a = [1\r\n 2]", "4:2: expected `,` or `]`, found `2`"),
        ("uchar a = 256", "3:11: 256 is not between 0 and 255"),
        ("int a = 1 int b", "3:11: expected a new line, `;` or `}`, found `int`"),
        ("int a\nfloat a", "4:1: `a` already has the type `int`"),
        ("string a = \"open", "3:12: this string is never closed"),
        ("rel a = </1>", "3:9: </1> is not a valid path"),
        ("rel a = <../..>", "3:9: <../..> is not a valid path"),
        ("def 'a b' {}", "3:5: `a b` is not a valid prim name"),
        ("def 'B' {}\nover 'B' {}", "4:6: there is already a prim `B` here"),
        ("def 'B' (inherits = </C.d>) {}", "3:21: </C.d> is not the path of a prim"),
        ("def 'B' {", "4:2: expected a prim, a property or `}`, found the end of the file"),
        ("}", "4:1: expected `def`, `over` or `class`, found `}`"),
        (
            "/* open",
            "3:1: expected a prim, a property or `}`, found a comment that is never closed",
        ),
    ] {
        assert_eq!(error(format!("#usda 1.0\ndef 'A' {{\n{body}\n}}")), format!("file:{expected}"));
    }
}

#[test]
fn what_is_not_a_layer_is_named() {
    assert_eq!(error(""), "file: the file is empty");
    assert!(error("def 'A' {}").starts_with("file: not a USD file"));
    assert!(error("version https://git-lfs.github.com/spec/v1\n").contains("git lfs pull"));
    assert_eq!(error("#usda"), "file:1:6: expected a version, as in `#usda 1.0`");
    assert_eq!(error("#usda 2.0"), "file: usda version 2.0 is not supported");
}

#[test]
fn prefixes_end_at_whole_names() {
    let [root, a, b, below, sibling] = &paths(&["/", "/A", "/B/C", "/A/x.y", "/Ab"])[..] else {
        unreachable!()
    };
    assert_eq!(below.replace_prefix(a, b), Path::parse("/B/C/x.y"));
    assert_eq!(below.replace_prefix(root, a), Path::parse("/A/A/x.y"));
    assert_eq!(below.replace_prefix(a, root), Path::parse("/x.y"));
    assert_eq!(sibling.replace_prefix(a, b), None);
    assert_eq!((a.parent().as_ref(), root.parent()), (Some(root), None));
    assert_eq!(Path::parse("/A{v=x}B"), Path::parse("/A/B"));
}
