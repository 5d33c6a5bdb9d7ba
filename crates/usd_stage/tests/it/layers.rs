//! What the tests of the three formats share.

use usd_stage::layer::{Bytes, Layer, PropertySpec};
use usd_stage::{Limits, Path, UsdError};

/// Pixar wrote the binary ones from the text beside them: see `xtask/python/usd_formats.py`.
pub(crate) fn fixture(name: &str) -> Vec<u8> {
    let file = format!("{}/tests/data/formats/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(file).unwrap()
}

pub(crate) fn parse(bytes: impl AsRef<[u8]>) -> Result<Layer, UsdError> {
    parse_within(bytes, &Limits::default())
}

pub(crate) fn parse_within(bytes: impl AsRef<[u8]>, limits: &Limits) -> Result<Layer, UsdError> {
    Layer::parse("file", Bytes::from(bytes.as_ref().to_vec()), limits)
}

#[track_caller]
pub(crate) fn error(bytes: impl AsRef<[u8]>) -> String {
    parse(bytes).map(drop).unwrap_err().to_string()
}

#[track_caller]
pub(crate) fn property<'a>(layer: &'a Layer, path: &str) -> &'a PropertySpec {
    let path = Path::parse(path).unwrap();
    layer[layer.find(&path).unwrap()].property(path.property_name().unwrap()).unwrap()
}
