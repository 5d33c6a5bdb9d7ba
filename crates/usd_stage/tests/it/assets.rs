//! Where layers are looked for, and what happens when one is not there.

use usd_stage::{Escaped, OpenOptions, Stage, UsdErrorKind, WarningKind};
use zip::CompressionMethod::Stored;

use crate::files::{Files, assert_warns, listing, stage, strength};
use crate::usdz::zip;

pub(crate) fn layer(text: &str) -> Vec<u8> {
    format!("#usda 1.0\n{text}\n").into_bytes()
}

#[test]
fn a_bare_path_is_tried_beside_its_layer_and_then_beside_the_root() {
    let stage = stage(&[
        ("root.usda", "(subLayers = [@pièces d'été/Sub.USDA@])"),
        (
            "pièces d'été/Sub.USDA",
            r#"def "A" (references = [@both.usda@</M>, @top.usda@</M>, @../x/../both.usda@</M>]) {}"#,
        ),
        ("pièces d'été/both.usda", r#"def "M" (%near) {}"#),
        ("both.usda", r#"def "M" (%far) {}"#),
        ("top.usda", r#"def "M" (%top) {}"#),
    ]);
    assert_eq!(strength(&stage, "/A"), "near top far");
}

#[test]
fn a_missing_or_broken_layer_warns_and_is_still_among_the_files() {
    let files = Files::new(&[
        ("root.usda", "(subLayers = [@./gone.usda@, @./bad.usda@, @./in@])\ndef \"A\" {}"),
        ("bad.usda", "def \"B\" {"),
        ("in/any.usda", ""),
    ]);
    let stage = files.open(|_| ()).unwrap();
    assert_eq!(listing(&stage), "/A");
    let words: [&[&str]; 3] = [&["gone.usda"], &["bad.usda:3:1"], &["not a regular file"]];
    assert_warns(&stage, &words.map(|words| (WarningKind::Layer, words)));
    assert_eq!(
        stage.files(),
        ["root.usda", "gone.usda", "bad.usda", "in"].map(|it| files.path(it))
    );
}

#[test]
fn a_root_layer_that_cannot_be_read_is_an_error_that_names_it() {
    let files = Files::new(&[]);
    assert!(matches!(files.open(|_| ()).unwrap_err().kind(), UsdErrorKind::Io(_)));
    files.write("root.usda", "hello");
    let error = files.open(|_| ()).unwrap_err();
    assert!(matches!(error.kind(), UsdErrorKind::NotUsd) && error.file().ends_with("root.usda"));
}

#[test]
fn bytes_take_their_assets_from_beside_the_file_that_they_stand_for() {
    let files = Files::new(&[("m.usda", r#"def "M" {}"#)]);
    let bytes = layer("(subLayers = [@./m.usda@])");
    let stage = Stage::from_bytes(bytes, files.path("new.usda"), &OpenOptions::default()).unwrap();
    assert_eq!(listing(&stage), "/M");
    assert_eq!(stage.files(), [files.path("m.usda")]);
}

#[test]
fn paths_in_a_package_stay_in_it_and_may_enter_a_nested_one() {
    let inner = zip(
        Stored,
        &[("first.usda", &layer("def \"First\" {}")), ("second.usda", &layer("def \"Second\" {}"))],
    );
    let sublayers =
        "(subLayers = [@../in.usdz@, @../in.usdz[second.usda]@, @beside.usda@, @./x.usda@])";
    let outer = zip(
        Stored,
        &[
            ("main.usda", &layer("(subLayers = [@./parts/part.usda@])")),
            ("parts/part.usda", &layer(sublayers)),
            ("beside.usda", &layer("def \"Beside\" {}")),
            ("in.usdz", &inner),
        ],
    );
    let files =
        Files::new(&[("root.usda", "(subLayers = [@out.usdz@])"), ("x.usda", "def \"X\" {}")]);
    files.write("out.usdz", &outer);
    let from_bytes = Stage::from_bytes(outer, files.path("out.usdz"), &OpenOptions::default());
    for stage in [files.open(|_| ()).unwrap(), from_bytes.unwrap()] {
        assert_eq!(listing(&stage), "/Beside /Second /First");
        assert_warns(&stage, &[(WarningKind::Layer, &["out.usdz[parts/x.usda]"])]);
    }
}

#[cfg(unix)]
#[test]
fn confinement_keeps_out_parents_absolute_paths_and_links() {
    let files =
        Files::new(&[("secret.usda", r#"def "Secret" {}"#), ("in/ok.usda", r#"def "Ok" {}"#)]);
    let secret = files.path("secret.usda");
    std::os::unix::fs::symlink(&secret, files.path("in/link.usda")).unwrap();
    let assets =
        format!("@ok.usda@, @../secret.usda@, @{}@, @link.usda@, @../no.usda@", secret.display());
    files.write("in/root.usda", layer(&format!("(subLayers = [{assets}])")));

    let mut options = OpenOptions::default();
    assert_eq!(
        listing(&Stage::open_with(files.path("in/root.usda"), &options).unwrap()),
        "/Secret /Ok"
    );
    options.confine_to = Some(files.path("in"));
    let stage = Stage::open_with(files.path("in/root.usda"), &options).unwrap();
    assert_eq!(listing(&stage), "/Ok");
    assert_warns(&stage, &[(WarningKind::Layer, &["confined"][..]); 4]);
}

#[cfg(unix)]
#[test]
fn a_root_is_found_as_the_system_finds_it_and_its_assets_by_their_spelling() {
    let files = Files::new(&[
        ("proj/a.usda", "(subLayers = [@./s.usda@])"),
        ("proj/shots/b.usda", "(subLayers = [@../s.usda@])"),
        ("proj/s.usda", "def 'Inner' {}"),
        ("s.usda", "def 'Outer' {}"),
    ]);
    std::os::unix::fs::symlink("proj/shots", files.path("cur")).unwrap();
    assert_eq!(listing(&Stage::open(files.path("cur/../a.usda")).unwrap()), "/Inner");
    assert_eq!(listing(&Stage::open(files.path("cur/b.usda")).unwrap()), "/Outer");
}

#[test]
fn a_watch_sees_what_was_looked_for_even_if_the_stage_did_not_open() {
    let root = "(subLayers = [@./gone.usda@, @sub/part.usda@, @./loop.usda@])";
    let files = Files::new(&[
        ("root.usda", root),
        ("sub/part.usda", "(subLayers = [@searched.usda@])"),
        ("loop.usda", "(subLayers = [@./root.usda@])"),
    ]);
    for name in ["gone.usda", "searched.usda", "sub/searched.usda", "loop.usda"] {
        let (stage, watch) = Stage::open_watched(files.path("root.usda"), &OpenOptions::default());
        assert!(matches!(stage.unwrap_err().kind(), UsdErrorKind::Loop(_)));
        files.write("other.usda", layer(name));
        assert_eq!(watch.changed().count(), 0);
        files.write(name, layer(""));
        assert_eq!(Vec::from_iter(watch.changed()), [files.path(name)]);
    }
}

#[test]
fn errors_and_warnings_print_on_one_line_whatever_the_file_says() {
    let files = Files::new(&[("root.usda", "(subLayers = [@./\u{202e}\u{2028}error: forged@])")]);
    let warning = files.open(|_| ()).unwrap().warnings()[0].to_string();
    assert!(warning.contains(r"@./\u{202e}\u{2028}error: forged@"), "{warning}");
    assert!(!warning.contains(['\u{202e}', '\u{2028}']), "{warning}");

    let error = Stage::from_bytes("?", "é\\\x1b[2J\n\u{9b}.usda", &OpenOptions::default());
    let shown = error.unwrap_err().to_string();
    assert!(shown.starts_with(r"é\\u{1b}[2J\n\u{9b}.usda: "), "{shown}");
    assert_eq!(Escaped(&shown).to_string(), shown);
}
