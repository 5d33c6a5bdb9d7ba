//! Packages.

use std::io::{Cursor, Write};

use usd_stage::layer::{Layer, Package};
use usd_stage::{Limits, OpenOptions, Stage, WarningKind};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::assets::layer;
use crate::files::{Files, assert_warns, listing};
use crate::layers::{error, fixture, parse};
use crate::outline::outline;

pub(crate) fn zip(method: CompressionMethod, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_package_reads_as_its_first_file() {
    let text = fixture("structure.usda");
    let expected = outline(&parse(&text).unwrap());
    let entries = [("folder/", &[][..]), ("z.usda", &text), ("a.usda", b"#usda 1.0")];
    let deflated = zip(CompressionMethod::Deflated, &entries);
    let nested = zip(CompressionMethod::Stored, &[("inner.usdz", &deflated)]);
    for bytes in [fixture("nested.usdz"), deflated, nested] {
        assert_eq!(outline(&parse(bytes).unwrap()), expected);
    }
}

#[test]
fn a_nested_package_is_opened_and_named_as_in_pixar() {
    let limits = Limits::default();
    let outer = Package::open("a.usdz", fixture("nested.usdz").into(), &limits).unwrap();
    let entry = "pièces/inner.usdz";
    let bytes = outer.read(entry, &limits).unwrap();
    let layer = Layer::parse(&outer.entry_name(entry), bytes, &limits).unwrap();
    assert_eq!(layer.name(), "a.usdz[pièces/inner.usdz[recent.usdc]]");
    let missing = outer.read("b.usda", &limits).map(drop).unwrap_err();
    assert_eq!(missing.to_string(), "a.usdz[b.usda]: not in the package");
}

#[test]
fn errors_name_the_entry() {
    let stored = |name, bytes| zip(CompressionMethod::Stored, &[(name, bytes)]);
    assert!(error(stored("a.usda", b"#usda 1.0\n}")).starts_with("file[a.usda]:2:1: "));
    assert!(error(stored("a.png", b"picture")).starts_with("file[a.png]: not a USD file"));
    let empty = zip(CompressionMethod::Stored, &[]);
    assert_eq!(error(empty), "file: damaged file: the package holds no file");
}

/// Each layer has one prim, and the root brings in two more.
fn kit(method: CompressionMethod) -> Vec<u8> {
    let inner =
        zip(method, &[("i.usda", &layer("def 'I' {}")), ("j[2].usda", &layer("def 'J' {}"))]);
    let entries: [(&str, &[u8]); 7] = [
        ("r.usda", &layer("(subLayers = [@./sub/b.usda@])\ndef 'R' {}")),
        ("sub/b.usda", &layer("(subLayers = [@top.usda@])\ndef 'B' {}")),
        ("n[1].usdz", &inner),
        ("x[1].usda", &layer("(subLayers = [@./o[.usda@])\ndef 'X' {}")),
        ("o[.usda", &layer("def 'O' {}")),
        ("top.usda", &layer("def 'Top' {}")),
        ("wood.png", b"grain"),
    ];
    zip(method, &entries)
}

fn open(bytes: &[u8]) -> Stage {
    Stage::from_bytes(bytes, "kit.usdz", &OpenOptions::default()).unwrap()
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).rposition(|window| window == part).unwrap()
}

#[test]
fn an_entry_opens_as_a_root_and_as_an_asset_with_brackets_spelt_as_in_pixar() {
    let files = Files::new(&[]);
    files.write("k[1].usdz", kit(CompressionMethod::Stored));
    for (entry, want) in [
        ("sub/b.usda", "/Top /B"),
        ("", "/Top /B /R"),
        (r"x\[1\].usda", "/O /X"),
        ("x[1].usda", "/O /X"),
        (r"o\[.usda", "/O"),
        ("n[1].usdz", "/I"),
        (r"n\[1\].usdz[j\[2\].usda]", "/J"),
    ] {
        let path = files.path(&format!("k[1].usdz[{entry}]"));
        let direct = Stage::open(path).unwrap();
        assert_eq!(direct.files(), [files.path("k[1].usdz")]);
        let respelt = direct.asset_path_from(files.path("root.usda")).unwrap();
        for asset in [format!("./k[1].usdz[{entry}]"), respelt] {
            files.write("root.usda", layer(&format!("(subLayers = [@{asset}@])")));
            for stage in [&direct, &files.open(|_| ()).unwrap()] {
                assert_eq!((listing(stage).as_str(), stage.warnings()), (want, &[][..]), "{asset}");
            }
        }
    }
    let error = Stage::open(files.path("k[1].usdz[no.usda]")).unwrap_err().to_string();
    assert!(error.ends_with("k[1].usdz[no.usda]: not in the package"), "{error}");

    files.write("k[1].usdz[top.usda]", layer("def 'Plain' {}"));
    assert_eq!(listing(&Stage::open(files.path("k[1].usdz[top.usda]")).unwrap()), "/Plain");
}

#[test]
fn a_wrong_checksum_is_a_warning() {
    let mut bytes = kit(CompressionMethod::Stored);
    let name = find(&bytes, b"'Top'");
    bytes[name + 2] = b'i';
    let stage = open(&bytes);
    assert_eq!(listing(&stage), "/Tip /B /R");
    assert_warns(&stage, &[(WarningKind::Damaged, &["kit.usdz[top.usda]", "checksum"])]);
}

#[test]
fn a_missing_or_wrong_directory_is_a_warning() {
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let whole = kit(method);
        assert_warns(&open(&whole), &[]);
        let directory = find(&whole, b"r.usda") - 46;
        let mut misnamed = whole.clone();
        misnamed[find(&whole, b"top.usda")] = b'm';
        let padded = [&whole[..directory], &[0; 999]].concat();
        let cut =
            [directory - 2, directory, directory + 70, whole.len() - 1].map(|it| &whole[..it]);
        for bytes in cut.into_iter().chain([&misnamed[..], &padded]) {
            let stage = open(bytes);
            assert_eq!(listing(&stage), "/Top /B /R");
            assert_warns(&stage, &[(WarningKind::Damaged, &["kit.usdz: ", "directory"])]);
        }
    }
}

#[test]
fn a_package_that_is_cut_short_gives_the_layers_that_are_whole() {
    let whole = kit(CompressionMethod::Stored);
    let stage = open(&whole[..find(&whole, b"'Top'")]);
    assert_eq!(listing(&stage), "/B /R");
    let lost = (WarningKind::Layer, &["kit.usdz[top.usda]", "cut short"][..]);
    assert_warns(&stage, &[lost, (WarningKind::Damaged, &["cut short"])]);
    assert!(error(&whole[..find(&whole, b"'R'")]).contains("cut short"));
}

#[test]
fn a_package_that_was_written_to_a_pipe_is_read_by_its_directory() {
    let mut writer = ZipWriter::new_stream(Vec::new());
    for (name, text) in [("z.usda", "(subLayers = [@a.usda@])"), ("a.usda", "def 'A' {}")] {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(&layer(text)).unwrap();
    }
    let stage = open(&writer.finish().unwrap().into_inner());
    assert_eq!((listing(&stage).as_str(), stage.warnings()), ("/A", &[][..]));
}
