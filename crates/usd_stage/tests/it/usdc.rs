//! The binary format, against the text that Pixar wrote it from.

use usd_stage::Value;

use crate::layers::{error, fixture, parse, property};
use crate::outline::outline;

#[track_caller]
fn check_same_as_text(name: &str, version: u8) {
    let bytes = fixture(&format!("{name}-0.{version}.usdc"));
    assert_eq!(bytes[9], version, "Pixar wrote a later version than it was asked to");
    let binary = outline(&parse(bytes).unwrap());
    let text = outline(&parse(fixture(&format!("{name}.usda"))).unwrap());
    binary.iter().zip(&text).for_each(|(binary, text)| assert_eq!(binary, text));
    assert_eq!(binary.len(), text.len());
}

#[test]
fn every_value_type_reads_as_in_text() {
    (4..=7).for_each(|version| check_same_as_text("values", version));
}

#[test]
fn every_spec_and_arc_reads_as_in_text() {
    check_same_as_text("structure", 4);
    check_same_as_text("structure", 8);
}

#[test]
fn the_newest_version_reads_as_in_text() {
    check_same_as_text("recent", 16);
    let layer = parse(fixture("recent-0.16.usdc")).unwrap();
    assert!(property(&layer, "/A.curve").spline.is_some());
    assert_eq!(property(&layer, "/A.edited").default, Some(Value::ArrayEdit));
}

#[test]
fn an_owned_copy_of_an_array_is_the_same_before_and_after_it_is_kept() {
    let layer = parse(fixture("values-0.7.usdc")).unwrap();
    let defaults = layer.specs().flat_map(|(_, spec)| &spec.properties).flat_map(|it| &it.default);
    let arrays = Vec::from_iter(defaults.filter_map(Value::as_array));
    assert!(arrays.len() > 10);
    for array in arrays {
        let before = format!("{:?}", array.to_elements());
        assert_eq!(before, format!("{:?}", array.elements()));
        assert_eq!(before, format!("{:?}", array.to_elements()));
    }
}

#[test]
fn an_array_that_the_file_shares_stays_shared() {
    let layer = parse(fixture("values-0.7.usdc")).unwrap();
    let values = &property(&layer, "/Special.points").time_samples.as_ref().unwrap().values;
    let identity = |at: usize| values[at].as_array().unwrap().identity();
    assert_eq!(identity(0), identity(2));
    assert_ne!(identity(0), identity(1));
}

#[test]
fn damage_inside_an_array_shows_only_when_it_is_read() {
    let mut bytes = fixture("values-0.7.usdc");
    // The table of `doubleFew` has three values. Its packed indices follow their length.
    let table = bytes.windows(5).position(|w| w == b"t\x03\0\0\0").unwrap();
    bytes[table + 5 + 3 * 8 + 8] = 0x7f;
    let layer = parse(bytes).unwrap();
    let failures = ["doubleFew", "floatFew", "halfFew"].map(|name| {
        let value = property(&layer, &format!("/Compressed.{name}")).default.as_ref().unwrap();
        assert_eq!(value.as_array().unwrap().len(), 18);
        value.as_array().unwrap().elements().err().map(|error| error.to_string())
    });
    assert!(failures[0].as_ref().unwrap().starts_with("file: damaged file"));
    assert_eq!(failures[1..], [None, None]);
}

#[test]
fn other_versions_are_refused_by_number() {
    let mut bytes = fixture("structure-0.8.usdc");
    for version in [3, 17] {
        bytes[9] = version;
        assert_eq!(error(&bytes), format!("file: usdc version 0.{version}.0 is not supported"));
    }
}
