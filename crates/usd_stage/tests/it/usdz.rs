//! Packages.

use std::io::{Cursor, Write};

use usd_stage::Limits;
use usd_stage::layer::{Layer, Package};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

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

    let mut bytes = stored("a.usda", b"#usda 1.0\n# ~");
    let comment = bytes.windows(3).position(|w| w == b"# ~").unwrap();
    bytes[comment + 2] = b'!';
    assert!(error(bytes).starts_with("file[a.usda]: damaged file"));
}
