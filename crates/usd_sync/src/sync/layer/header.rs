//! Stage metadata. It counts only in the root layer, which the override layer becomes, so all of it
//! is repeated there.

use std::path::Path;

use usd_stage::layer::{Bytes, Layer};
use usd_stage::write::{Literal, UsdaWriter};
use usd_stage::{Limits, Stage, Token, Value};

use super::Plan;
use crate::ImportedStage;
use crate::export::default_prim_text;
use crate::node::{DEFAULT_PRIM, default_prim};
use crate::sync::edit::Key;

const RENDER_SETTINGS: &str = "renderSettingsPrimPath";

impl Plan<'_> {
    /// `source_asset` is the path by which the layer finds the source.
    pub(super) fn header(&self, source_asset: &str) -> UsdaWriter {
        let anchor = Anchor { file: &self.service.structure.file, asset: source_asset };
        // A resumed layer has these already.
        let is_new = self.service.structure.resumed.is_none();
        let repeated: Vec<_> = repeated(&self.service.source.stage)
            .filter(|_| is_new)
            .map(|(key, value)| (key, anchor.value(value)))
            .filter(|(key, value)| reads_back(key, value))
            .collect();
        let (default_prim, settings) = (self.default_prim(), self.prim_named_by(RENDER_SETTINGS));
        let sublayers = [source_asset];

        let mut metadata = Vec::new();
        let default_prim = default_prim.as_deref().map(default_prim_text);
        metadata.extend(default_prim.map(|text| (DEFAULT_PRIM, Literal::Text(text))));
        metadata.extend(settings.as_deref().map(|path| (RENDER_SETTINGS, Literal::Text(path))));
        metadata.extend(repeated.iter().map(|(key, value)| (*key, literal(value))));
        metadata.extend(is_new.then_some(("subLayers", Literal::Assets(&sublayers))));
        UsdaWriter::new(&metadata)
    }

    /// Returns the path of the source's default prim or, failing that, of one that the world marked.
    pub(super) fn default_prim(&self) -> Option<String> {
        let service = self.service;
        let edit = default_prim(&service.source.stage)
            .and_then(|prim| service.edits.get(Key::Prim(prim.index())));
        let is_unmarked = edit.is_some_and(|edit| edit.is_default == Some(false));
        self.prim_named_by(DEFAULT_PRIM).filter(|_| !is_unmarked).or_else(|| {
            let mut marked = service.edits.iter().filter(|(_, it)| it.is_default == Some(true));
            marked.find_map(|(key, _)| service.path_of(key))
        })
    }

    /// Returns where the prim that the source's metadata names is now.
    fn prim_named_by(&self, key: &str) -> Option<String> {
        let text = self.service.source.stage.metadata().get(key)?.as_str()?.trim_start_matches('/');
        self.follow(&usd_stage::Path::parse(&format!("/{text}"))?).filter(|path| path != "/")
    }
}

/// Adds to the source's report the stage metadata that a text layer has no way to say.
pub(in crate::sync) fn report_unrepeatable(source: &mut ImportedStage) {
    for (key, _) in repeated(&source.stage).filter(|(key, value)| !reads_back(key, value)) {
        source.report.add(&format!("an override layer cannot repeat the metadata {key}"), || "/");
    }
}

/// The order of the root prims holds in any layer, and paths have to follow their prims.
fn repeated(stage: &Stage) -> impl Iterator<Item = (&str, &Value)> {
    let all = stage.metadata().iter().map(|(key, value)| (key.as_str(), value));
    all.filter(|(key, _)| ![DEFAULT_PRIM, RENDER_SETTINGS, "primOrder"].contains(key))
}

fn literal(value: &Value) -> Literal<'_> {
    match value {
        Value::Opaque(text) => Literal::Verbatim(text),
        _ => Literal::Value(value),
    }
}

/// A binary layer can hold any key, and any text as a value that no schema describes. This keeps such
/// text from becoming anything else.
fn reads_back(key: &str, value: &Value) -> bool {
    let text = UsdaWriter::new(&[(key, literal(value))]).finish();
    let layer = Layer::parse("", Bytes::from(text.into_bytes()), &Limits::default());
    layer.is_ok_and(|layer| match (layer.metadata().get(key), value) {
        (read, Value::Opaque(_)) => read == Some(value),
        (Some(Value::Opaque(text)), _) => text != "None",
        (read, _) => read.is_some(),
    })
}

/// The source's root layer, which relative asset paths start from.
struct Anchor<'a> {
    file: &'a Path,
    /// Its path from the override layer.
    asset: &'a str,
}

impl Anchor<'_> {
    /// Recurses no deeper than dictionaries nest, which the parsers limit.
    fn value(&self, value: &Value) -> Value {
        match value {
            Value::Asset(path) => Value::Asset(self.path(path)),
            Value::Assets(paths) => Value::Assets(paths.iter().map(|it| self.path(it)).collect()),
            Value::Dictionary(entries) => Value::Dictionary(
                entries.iter().map(|(key, value)| (key.clone(), self.value(value))).collect(),
            ),
            _ => value.clone(),
        }
    }

    /// Returns the path by which the override layer finds what the source does by `path`.
    fn path(&self, path: &Token) -> Token {
        let is_relative = !(path.is_empty() || path.starts_with(['/', '`']) || path.contains(':'));
        let is_package = self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("usdz"));
        let folder = self.asset.rsplit_once('/').map_or(".", |(folder, _)| folder);
        // Any other relative path is looked for in the search paths.
        let is_anchored = || {
            path.starts_with("./")
                || path.starts_with("../")
                || self.file.parent().is_some_and(|it| it.join(path.as_str()).exists())
        };
        let bare = path.trim_start_matches("./");
        if is_relative && is_package {
            format!("{}[{bare}]", self.asset).as_str().into()
        } else if is_relative && folder != "." && is_anchored() {
            format!("{folder}/{bare}").as_str().into()
        } else {
            path.clone()
        }
    }
}
