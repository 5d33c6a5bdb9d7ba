//! The asset paths in one layer. Where the layer is not understood, too many are better than too few.

use std::collections::BTreeSet;

use crate::layer::{Layer, PrimSpec};
use crate::{Dictionary, Token, Value};

/// Longer text is no path.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    /// A sublayer, reference or payload.
    Arc,
    /// The template of a set of clips.
    Template,
    /// The value of an attribute or of metadata.
    Value,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mention {
    pub(super) asset: Token,
    pub(super) role: Role,
}

#[derive(Default)]
pub(super) struct Mentions {
    found: BTreeSet<Mention>,
    /// The expression variables of the root layer, and of this one.
    variables: [Dictionary; 2],
}

impl Mentions {
    /// Looks in every spec, whether or not it is composed, and at every time.
    pub(super) fn of_layer(layer: &Layer, root_variables: &Dictionary) -> Self {
        let variables = [root_variables.clone(), Self::variables(layer)];
        let mut mentions = Self { variables, ..Self::default() };
        layer.sublayers().iter().for_each(|it| mentions.add(&it.asset, Role::Arc));
        layer.specs().for_each(|(_, spec)| mentions.add_spec(spec));
        mentions
    }

    pub(super) fn of_broken_text(text: &str) -> Self {
        let mut mentions = Self::default();
        mentions.add_text(text);
        mentions
    }

    /// Takes each quoted file name, with and without the last `fileprefix`.
    pub(super) fn of_materialx(xml: &str) -> Self {
        let mut mentions = Self::default();
        let xml = xml.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        let mut prefix = "";
        for (key, value) in xml.split('=').zip(xml.split('=').skip(1)) {
            let Some(value) = quoted(value.trim_start()) else { continue };
            let extension = value.rsplit_once('.').map_or("", |(_, it)| it);
            if key.trim_end().ends_with("fileprefix") && value.len() <= LONGEST_PATH {
                prefix = value;
            } else if extension.starts_with(char::is_alphabetic) {
                mentions.add(value, Role::Value);
                mentions.add(&[prefix, value].concat(), Role::Value);
            }
        }
        mentions
    }

    pub(super) fn variables(layer: &Layer) -> Dictionary {
        let variables = layer.metadata().get("expressionVariables");
        variables.and_then(Value::as_dictionary).cloned().unwrap_or_default()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Mention> {
        self.found.iter()
    }

    fn add_spec(&mut self, spec: &PrimSpec) {
        let lists = spec.arcs.iter().flat_map(|arcs| [&arcs.references, &arcs.payloads]);
        for arc in lists.flat_map(|list| list.edits()).flat_map(|(_, arcs)| arcs) {
            self.add(&arc.asset, Role::Arc);
        }
        self.add_dictionary(&spec.metadata);
        for property in &spec.properties {
            let samples = property.time_samples.iter().flat_map(|samples| &samples.values);
            property.default.iter().chain(samples).for_each(|value| self.add_value(value));
            self.add_dictionary(&property.metadata);
        }
    }

    fn add_dictionary(&mut self, dictionary: &Dictionary) {
        for (key, value) in dictionary.iter() {
            match value.as_str() {
                Some(template) if key == "templateAssetPath" => self.add(template, Role::Template),
                _ => self.add_value(value),
            }
        }
    }

    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Asset(asset) => self.add(asset, Role::Value),
            Value::Assets(assets) => assets.iter().for_each(|it| self.add(it, Role::Value)),
            // The parsers bound its depth.
            Value::Dictionary(dictionary) => self.add_dictionary(dictionary),
            Value::Opaque(text) => self.add_text(text),
            _ => {}
        }
    }

    /// Takes all that lies between two `@` on a line, since a stray one would upset their pairing.
    fn add_text(&mut self, text: &str) {
        let inner = text.lines().filter_map(|line| line.split_once('@')?.1.rsplit_once('@'));
        inner.flat_map(|(inner, _)| inner.split('@')).for_each(|it| self.add(it, Role::Value));
    }

    fn add(&mut self, asset: &str, role: Role) {
        if asset.len() > LONGEST_PATH {
            return;
        }
        let Some(expression) = asset.strip_prefix('`').and_then(|it| it.strip_suffix('`')) else {
            return self.insert(asset, role);
        };
        // It is not evaluated, so any string in it may be the result.
        for stronger in [0, 1] {
            let Some(text) = self.substitute(expression, stronger) else { continue };
            text.split(['"', '\'']).for_each(|part| self.insert(part, role));
        }
    }

    /// Fills in each `${NAME}`, asking one of the two sets of variables first.
    fn substitute(&self, expression: &str, stronger: usize) -> Option<String> {
        let mut parts = expression.split("${");
        let mut text = parts.next()?.to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}')?;
            let value =
                [stronger, 1 - stronger].iter().find_map(|&it| self.variables[it].get(name));
            let value = value.and_then(Value::as_str).unwrap_or_default();
            if text.len() + value.len() > LONGEST_PATH {
                return None;
            }
            text.extend([value, rest]);
        }
        Some(text)
    }

    fn insert(&mut self, asset: &str, role: Role) {
        if !asset.is_empty() {
            self.found.insert(Mention { asset: asset.into(), role });
        }
        // A layer that was saved on Windows still means these files elsewhere.
        if asset.contains('\\') {
            self.insert(&asset.replace('\\', "/"), role);
        }
    }
}

/// Returns what lies between the quotes that `text` starts with.
fn quoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| Some(text.strip_prefix(quote)?.split_once(quote)?.0))
}
