//! What the USD targets share.

use usd_stage::layer::{Format, Layer};
use usd_stage::{Dictionary, Limits, Value};

/// Reads `bytes` as fully as a user could, if they are in `format`. Returns whether they were.
pub fn read_usd(bytes: &[u8], format: Format) -> bool {
    if Format::of(bytes) != Some(format) {
        return false;
    }
    match Layer::parse("fuzz", bytes.to_vec().into(), &Limits::default()) {
        Ok(layer) => decode_layer(&layer),
        Err(error) => assert!(error.to_string().starts_with("fuzz")),
    }
    true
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
