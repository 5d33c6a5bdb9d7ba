//! Reading USD, as fully as a user could.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use usd_stage::layer::{Format, Layer};
use usd_stage::{Dictionary, Limits, OpenOptions, Prim, Stage, Value};
use usd_sync::ImportOptions;

/// Assets are confined to this empty folder, so that no input depends on the files of a machine.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join("renew-fuzz-assets");
    fs::create_dir_all(&folder).expect("the temporary folder is writable");
    folder
});

/// Returns the reader's test files, in every format.
pub fn fixtures() -> impl Iterator<Item = Vec<u8>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/usd_stage/tests/data/formats");
    fs::read_dir(folder).unwrap().filter_map(|entry| fs::read(entry.ok()?.path()).ok())
}

/// Reads `bytes` as fully as a user could, if they are in `format`. Returns whether they were.
pub fn read_usd(bytes: &[u8], format: Format) -> bool {
    if Format::of(bytes) != Some(format) {
        return false;
    }
    match Layer::parse("fuzz", bytes.to_vec().into(), &Limits::default()) {
        Ok(layer) => {
            decode_layer(&layer);
            compose(bytes);
        }
        Err(error) => assert!(error.to_string().starts_with("fuzz")),
    }
    true
}

/// Composes `bytes`, within limits that fit the fuzzer's memory cap.
pub fn open(bytes: &[u8]) -> Option<Stage> {
    let mut options = OpenOptions::default();
    options.confine_to = Some(FOLDER.clone());
    // A few references can honestly make more prims than that.
    options.limits.prims = 100_000;
    options.limits.work = 10_000_000;
    Stage::from_bytes(bytes.to_vec(), FOLDER.join("fuzz.usd"), &options).ok()
}

/// Asks for all that an import can make.
pub fn import_options() -> ImportOptions {
    let mut options = ImportOptions::default();
    (options.point_instances, options.images) = (true, true);
    (options.joints, options.abstract_prims) = (true, true);
    options
}

fn compose(bytes: &[u8]) {
    if let Some(stage) = open(bytes) {
        assert_eq!(stage.prims().count(), stage.prim_count());
        stage.prims().take(1000).for_each(|prim| read_prim(&stage, prim));
    }
}

fn read_prim(stage: &Stage, prim: Prim) {
    assert_eq!(stage.prim(prim.path().as_str()).map(Prim::index), Some(prim.index()));
    for key in ["apiSchemas", "customData", "inactiveIds", "kind"] {
        prim.metadata(key);
    }
    for name in prim.properties() {
        prim.targets(name);
        let Some(attribute) = prim.attribute(name) else { continue };
        attribute.may_vary();
        for time in [stage.start_time(), -1.0, 1.5, 2.5, f64::INFINITY, f64::NAN] {
            attribute.get(time).iter().flatten().for_each(decode);
        }
    }
}

fn decode_layer(layer: &Layer) {
    for (_, spec) in layer.specs() {
        decode_all(&spec.metadata);
        for property in &spec.properties {
            let samples = property.time_samples.iter().flat_map(|samples| &samples.values);
            property.default.iter().chain(samples).for_each(decode);
            decode_all(&property.metadata);
        }
    }
}

fn decode_all(dictionary: &Dictionary) {
    dictionary.iter().for_each(|(_, value)| decode(value));
}

fn decode(value: &Value) {
    match value {
        Value::Dictionary(dictionary) => decode_all(dictionary),
        Value::Array(array) => {
            if let Ok(components) = array.to_f32() {
                assert_eq!(components.len(), array.len() * array.ty().shape.components());
            }
        }
        _ => {}
    }
}
