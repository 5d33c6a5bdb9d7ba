//! Damaged and hostile layers. `xtask/fuzz/` searches further than these do.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use usd_stage::layer::{Layer, Package};
use usd_stage::{Limits, UsdErrorKind};
use zip::CompressionMethod;

use crate::layers::{error, fixture, parse, parse_within};
use crate::outline::outline;
use crate::usdz::zip;

static FIXTURES: LazyLock<[Vec<u8>; 8]> = LazyLock::new(|| {
    [
        "structure.usda",
        "recent.usda",
        "values-0.4.usdc",
        "values-0.7.usdc",
        "structure-0.4.usdc",
        "structure-0.8.usdc",
        "recent-0.16.usdc",
        "nested.usdz",
    ]
    .map(fixture)
});

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_bytes_give_a_layer_or_an_error_that_names_the_file(
        file in any::<Index>(),
        damage in prop::collection::vec(any::<(Index, u8)>(), 1..=3),
    ) {
        let mut bytes = file.get(&*FIXTURES).clone();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        match parse(bytes) {
            // This decodes every array.
            Ok(layer) => drop(outline(&layer)),
            Err(error) => prop_assert!(error.to_string().starts_with("file")),
        }
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    let bytes = fixture("structure-0.8.usdc");
    for len in (8..bytes.len()).step_by(7) {
        assert!(error(&bytes[..len]).contains("damaged"), "cut to {len}");
    }
    // A package can do without what follows its root layer.
    let bytes = fixture("nested.usdz");
    let whole = outline(&parse(&bytes).unwrap());
    for len in (8..bytes.len()).step_by(7) {
        match parse(&bytes[..len]) {
            Ok(layer) => assert_eq!(outline(&layer), whole),
            Err(error) => assert!(error.to_string().contains("damaged"), "cut to {len}"),
        }
    }
    let text = fixture("recent.usda");
    let inside_prim = text.windows(4).position(|w| w == b"def ").unwrap() + 1;
    for len in inside_prim..text.trim_ascii_end().len() {
        assert!(matches!(parse(&text[..len]).unwrap_err().kind(), UsdErrorKind::Syntax { .. }));
    }
}

#[test]
fn a_huge_number_anywhere_in_a_binary_layer_is_not_allocated() {
    let bytes = fixture("recent-0.16.usdc");
    for at in 16..bytes.len() - 8 {
        for count in [1u64 << 40, u64::MAX] {
            let mut bytes = bytes.clone();
            bytes[at..at + 8].copy_from_slice(&count.to_le_bytes());
            match parse(bytes) {
                Ok(layer) => assert!(outline(&layer).concat().len() < 1 << 16),
                Err(error) => assert_eq!(error.file(), "file"),
            }
        }
    }
}

#[track_caller]
fn check_limit(bytes: impl AsRef<[u8]>, name: &str, adjust: impl Fn(&mut Limits)) {
    let mut limits = Limits::default();
    adjust(&mut limits);
    let error = parse_within(bytes, &limits).map(drop).unwrap_err();
    assert!(error.to_string().contains(&format!("`{name}` limit")), "{error}");
}

#[test]
fn each_limit_holds_in_each_format() {
    for bytes in ["structure.usda", "structure-0.8.usdc", "nested.usdz"].map(fixture) {
        check_limit(&bytes, "file_bytes", |limits| limits.file_bytes = 1000);
        check_limit(&bytes, "prims", |limits| limits.prims = 7);
        check_limit(&bytes, "prim_nesting", |limits| limits.prim_nesting = 2);
        check_limit(&bytes, "value_nesting", |limits| limits.value_nesting = 1);
        let mut limits = Limits::default();
        (limits.prims, limits.prim_nesting, limits.value_nesting) = (8, 3, 3);
        parse_within(&bytes, &limits).unwrap();
    }
}

#[test]
fn deep_nesting_is_refused_or_read_without_recursion() {
    let nest = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    let prims = format!("#usda 1.0\n{}", nest("def 'A' {", "}"));
    check_limit(&prims, "prim_nesting", |_| {});
    let mut limits = Limits::default();
    limits.prim_nesting = usize::MAX;
    assert_eq!(parse_within(&prims, &limits).unwrap().spec_count(), 50_001);

    let dictionaries = format!("#usda 1.0\n(a = {{ {} }})", nest("dictionary d = {", "}"));
    check_limit(dictionaries, "value_nesting", |limits| limits.value_nesting = u8::MAX);
    parse(format!("#usda 1.0\n(unknown = {})", nest("[", "]"))).unwrap();

    let wrap = |bytes: Vec<u8>, _| zip(CompressionMethod::Stored, &[("a.usdz", &bytes)]);
    check_limit((0..65).fold(b"#usda 1.0".to_vec(), wrap), "value_nesting", |_| {});
}

#[test]
fn a_small_file_may_not_unpack_to_a_vast_one() {
    // Each relative path would copy the long name.
    let (name, targets) = ("A".repeat(1 << 20), "<B>,".repeat(100));
    let text = format!("#usda 1.0\ndef '{name}' {{ rel a = [{targets}] }}");
    check_limit(text, "expansion", |limits| limits.expansion = 1);

    // The size is in both the entry's header and the directory.
    let mut package = zip(CompressionMethod::Deflated, &[("a.usda", b"#usda 1.0")]);
    let directory = package.windows(4).position(|w| w == b"PK\x01\x02").unwrap();
    for at in [22, directory + 24] {
        package[at..at + 4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    }
    check_limit(package, "expansion", |_| {});
}

#[test]
fn all_that_comes_from_one_package_shares_one_allowance() {
    let (name, targets) = ("A".repeat(1 << 16), "<B>,".repeat(600));
    let text = format!("#usda 1.0\ndef '{name}' {{ rel a = [{targets}] }}");
    let inner = zip(CompressionMethod::Deflated, &[("a.usda", text.as_bytes())]);
    let outer = zip(CompressionMethod::Deflated, &[("1.usdz", &inner), ("2.usdz", &inner)]);
    let limits = Limits::default();
    let package = Package::open("file", outer.into(), &limits).unwrap();
    let read = |entry| Layer::parse(entry, package.read(entry, &limits)?, &limits).map(drop);
    read("1.usdz").unwrap();
    assert!(read("2.usdz").unwrap_err().to_string().contains("`expansion` limit"));
}
