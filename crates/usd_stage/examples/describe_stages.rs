//! Prints everything that a stage says, for `cargo xtask usd` to compare with Pixar.
//!
//! Each line of input is a `Request` of `xtask/python/random_stage.py` in JSON, and gets one line
//! of output.

use std::error::Error;
use std::io;

use serde_json::{Map, Value as Json, from_value, json};
use usd_stage::{OpenOptions, Path, Prim, Stage, UsdError, Value, VariantSelection};

fn main() -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lines() {
        let mut request: Json = serde_json::from_str(&line?)?;
        let file: String = from_value(request["file"].take())?;
        let times: Vec<f64> = from_value(request["times"].take())?;
        let mut options = OpenOptions::default();
        options.load_payloads = from_value(request["load_payloads"].take())?;
        options.limits.arcs = from_value(request["most_arcs"].take())?;
        for [prim, set, variant] in from_value::<Vec<[String; 3]>>(request["variants"].take())? {
            let prim = Path::parse(&prim).ok_or("a selection's prim is not a path")?;
            options.variants.push(VariantSelection::new(prim, set, variant));
        }
        let described = Stage::open_with(file, &options).and_then(|stage| {
            let prims: Result<Vec<_>, _> =
                stage.prims().map(|prim| describe(prim, &times)).collect();
            Ok(json!({ "prims": prims? }))
        });
        println!("{}", described.unwrap_or_else(|error| json!({ "error": error.to_string() })));
    }
    Ok(())
}

fn describe(prim: Prim<'_>, times: &[f64]) -> Result<Json, UsdError> {
    let mut properties = Map::new();
    for name in prim.properties() {
        let targets: Vec<String> = prim.targets(name).iter().map(Path::to_string).collect();
        let mut values = Vec::new();
        if let Some(attribute) = prim.attribute(name) {
            for &time in times {
                values.push(plain(attribute.get(time)?.as_ref())?);
            }
        }
        properties.insert(name.to_owned(), json!([targets, values]));
    }
    Ok(json!({
        "path": prim.path().as_str(),
        "type": prim.type_name(),
        "instance": prim.is_instance(),
        "proxy": prim.is_instance_proxy(),
        "apiSchemas": plain(prim.metadata("apiSchemas").as_ref())?,
        "customData": plain(prim.metadata("customData").as_ref())?,
        "properties": properties,
    }))
}

/// Returns text, a list of text, or a flat list of numbers.
fn plain(value: Option<&Value>) -> Result<Json, UsdError> {
    let Some(value) = value else { return Ok(Json::Null) };
    Ok(match value {
        Value::Bool(flag) => json!([u8::from(*flag)]),
        Value::Int(_) | Value::UInt(_) => json!([value.as_f64()]),
        Value::Numbers(numbers) => json!(numbers.as_slice()),
        Value::Array(array) => json!(array.to_f64()?),
        Value::Dictionary(entries) => {
            let entry =
                |(key, item): (&usd_stage::Token, _)| Ok((key.to_string(), plain(Some(item))?));
            Json::Object(entries.iter().map(entry).collect::<Result<_, UsdError>>()?)
        }
        _ => match value.as_tokens() {
            Some(tokens) => tokens.iter().map(|token| token.as_str()).collect(),
            None => json!(value.as_str()),
        },
    })
}
