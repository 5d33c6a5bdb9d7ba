//! Splits text that is known to parse into the statements of a [`Draft`].

use super::metadata::{Metadata, list_edit};
use super::scanner::Scanner;
use super::{Parser, Result, decode};
use crate::budget::Budget;
use crate::draft::{Draft, Spec, Statement};
use crate::layer::{ListEdit, Specifier};
use crate::write::Literal;
use crate::{Path, Reference, UsdErrorKind};

pub(crate) fn parse_draft(
    bytes: &[u8],
    budget: Budget,
) -> std::result::Result<Draft, UsdErrorKind> {
    let text = decode(bytes);
    let (version, rest) = text.trim_start().split_once(['\n', '\r']).unwrap_or((&text, ""));
    let mut draft = Parser::new(rest, budget).draft().map_err(|kind| *kind)?;
    version.clone_into(&mut draft.version);
    Ok(draft)
}

impl<'a> Parser<'a> {
    fn draft(&mut self) -> Result<Draft> {
        let mut draft = Draft::default();
        self.header(draft.entry(""))?;
        loop {
            let spec = draft.entry(&self.anchor);
            spec.body.extend(self.comments());
            if self.text.at_end() {
                return Ok(draft);
            }
            let specifier = match self.text.peek_word() {
                "def" => Specifier::Def,
                "over" => Specifier::Over,
                "class" => Specifier::Class,
                _ => {
                    if self.text.eat(b'}') {
                        self.anchor.truncate(self.anchor.rfind('/').unwrap_or(0));
                    } else if !self.text.eat(b';') {
                        spec.body.push(self.body_statement()?);
                    }
                    continue;
                }
            };
            self.text.word("a specifier")?;
            let start = self.text.position();
            while !self.text.at_string() {
                self.text.word("a type name")?;
                self.text.eat(b'.');
            }
            let type_name = self.text.since(start).to_owned();
            self.anchor.extend(["/", &self.text.string()?]);
            let spec = draft.entry(&self.anchor);
            (spec.specifier, spec.type_name) = (specifier, type_name);
            self.header(spec)?;
            spec.body.extend(self.comments());
            self.text.expect(b'{')?;
        }
    }

    /// Returns those before the next token, unless they have been returned before.
    fn comments(&mut self) -> Option<Statement> {
        let text = self.text.take_gap().trim();
        (!text.is_empty()).then(|| Statement { text: text.to_owned(), ..Statement::default() })
    }

    fn header(&mut self, spec: &mut Spec) -> Result<()> {
        spec.body.extend(self.comments());
        if !self.text.eat(b'(') {
            return Ok(());
        }
        loop {
            spec.metadata.extend(self.comments());
            if self.text.eat(b')') {
                return Ok(());
            }
            if !self.text.eat(b';') {
                self.header_field(spec)?;
            }
        }
    }

    fn header_field(&mut self, spec: &mut Spec) -> Result<()> {
        let (start, mut ahead) = (self.text.position(), Scanner::new(self.text.rest()));
        let edit = list_edit(ahead.peek_word());
        if edit.is_some() {
            ahead.word("a list edit")?;
        }
        let (key, edit) = (ahead.peek_word(), edit.unwrap_or(ListEdit::Explicit));
        if key == "references" {
            self.text.advance(ahead.position() + key.len());
            self.text.equals()?;
            let items = self.list(|parser| {
                let start = parser.text.position();
                let reference = Reference::authored(&parser.reference()?);
                let spelt = parser.text.since(start);
                Ok(if spelt.contains("customData") {
                    spelt.to_owned()
                } else {
                    reference.to_string()
                })
            })?;
            spec.references.set(edit, items);
            return Ok(());
        }
        let mut read = Metadata::default();
        self.field(&mut read)?;
        match key {
            "apiSchemas" => {
                let items = read.api_schemas.items(edit).iter();
                spec.schemas.set(edit, items.map(|it| Literal::Text(it).to_text()).collect());
            }
            "variants" => {
                let selections = read.arcs().variant_selections.iter();
                spec.selections.extend(selections.map(|it| (it.0.to_string(), it.1.to_string())));
            }
            _ => {
                let key = read.fields.first().map_or(key, |(key, _)| key).to_owned();
                let text = self.absolute(self.text.since(start));
                spec.metadata.push(Statement { key, text, metadata: Vec::new() });
            }
        }
        Ok(())
    }

    fn body_statement(&mut self) -> Result<Statement> {
        let start = self.text.position();
        let word = self.text.word("a property")?;
        let key = match (word, self.text.peek_word()) {
            ("variantSet", _) => format!("variantSet {}", self.token()?),
            ("reorder", "nameChildren" | "rootPrims") => Spec::ORDER.to_owned(),
            ("reorder", "properties") => "reorder properties".to_owned(),
            _ => return self.property_statement(start, word),
        };
        self.text.advance(self.text.peek_word().len());
        self.text.equals()?;
        self.text.skip_value()?;
        Ok(Statement { key, text: self.text.since(start).to_owned(), metadata: Vec::new() })
    }

    fn property_statement(&mut self, start: usize, word: &'a str) -> Result<Statement> {
        self.metadata_start = None;
        let property = self.property(word)?;
        let (end, mut metadata) = (self.text.position(), Vec::new());
        let mut text = self.text.since(start);
        if let Some(at) = self.metadata_start {
            text = text[..at - start].trim_end();
            self.text.seek(at + 1);
            while !self.text.eat(b')') {
                let start = self.text.position();
                if !self.text.eat(b';') {
                    let mut read = Metadata::default();
                    self.field(&mut read)?;
                    let key = read.fields.first().map(|it| it.0.to_string()).unwrap_or_default();
                    let text = self.text.since(start).to_owned();
                    metadata.push(Statement { key, text, metadata: Vec::new() });
                }
            }
            debug_assert_eq!(self.text.position(), end);
        }
        // An attribute's value and its connections do not replace one another.
        let is_connection = property.type_name.is_some() && property.targets.is_some();
        let key = format!("{}{}", property.name, if is_connection { ".connect" } else { "" });
        Ok(Statement { key, text: self.absolute(text), metadata })
    }

    /// A relative path would lead elsewhere once its prim has moved.
    fn absolute(&self, text: &str) -> String {
        let mut text = text.to_owned();
        map_paths(&mut text, |path| Some(Path::anchored(path, &self.anchor)?.to_string()));
        text
    }
}

/// Replaces the paths in a statement, but for those that belong to an asset.
pub(crate) fn map_paths(text: &mut String, mut map: impl FnMut(&str) -> Option<String>) {
    if text.contains('<') {
        rewrite(text, |scanner| match scanner.peek() {
            b'<' => Some(format!("<{}>", map(scanner.path_text().ok()?)?)),
            _ => {
                scanner.asset().ok()?;
                scanner.path_text().ok().and(None)
            }
        });
    }
}

/// Replaces the asset paths in a statement.
pub(crate) fn map_assets(text: &mut String, map: impl Fn(&str) -> String) {
    if text.contains('@') {
        rewrite(text, |scanner| Some(Literal::Asset(&map(&scanner.asset().ok()?)).to_text()));
    }
}

/// Offers `replace` each path and asset path that is not in a string or a comment, to read.
fn rewrite(text: &mut String, mut replace: impl FnMut(&mut Scanner<'_>) -> Option<String>) {
    let (mut scanner, mut out, mut copied) = (Scanner::new(text), String::new(), 0);
    while !scanner.at_end() {
        let start = scanner.position();
        if scanner.at_string() {
            _ = scanner.string();
        } else if matches!(scanner.peek(), b'<' | b'@')
            && let Some(new) = replace(&mut scanner)
        {
            out.extend([&text[copied..start], &new]);
            copied = start + scanner.since(start).len();
        }
        if scanner.position() == start {
            scanner.advance(scanner.rest().chars().next().map_or(0, char::len_utf8));
        }
    }
    *text = out + &text[copied..];
}

#[cfg(test)]
mod tests {
    use crate::Limits;
    use crate::draft::Draft;

    #[test]
    fn value_replaces_samples_that_spell_connect_and_spares_connections() {
        let draft = |body: &str| {
            let text = format!("#usda 1.0\nover \"A\" {{\n{body}\n}}");
            Draft::parse("a.usda", text.as_bytes(), &Limits::default()).unwrap()
        };
        let mut layer =
            draft("asset f.timeSamples = {0: @a.connector.png@}\nasset f.connect = None");
        layer.fold("", draft("asset f = @b.png@"));
        let texts = Vec::from_iter(layer.get("/A").unwrap().body.iter().map(|it| &*it.text));
        assert_eq!(texts, ["asset f = @b.png@", "asset f.connect = None"]);
    }
}
