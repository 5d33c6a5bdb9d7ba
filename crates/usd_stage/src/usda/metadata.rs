//! What stands in round brackets after a layer's header, a prim or a property.

use std::sync::Arc;

use super::types::metadata_type;
use super::{Parser, Result};
use crate::layer::{Arcs, LayerOffset, ListEdit, ListOp, Reference, SubLayer};
use crate::{Dictionary, Path, Scalar, Token, Value};

/// The metadata of one spec, while it is read.
#[derive(Default)]
pub(super) struct Metadata {
    pub fields: Vec<(Token, Value)>,
    pub arcs: Option<Box<Arcs>>,
    // Each of these may be built by several statements.
    pub api_schemas: ListOp<Token>,
    clip_sets: ListOp<Token>,
    inactive_ids: ListOp<i64>,
}

impl Metadata {
    pub(super) fn arcs(&mut self) -> &mut Arcs {
        self.arcs.get_or_insert_default()
    }
}

pub(super) fn list_edit(word: &str) -> Option<ListEdit> {
    Some(match word {
        "delete" => ListEdit::Delete,
        "add" => ListEdit::Add,
        "prepend" => ListEdit::Prepend,
        "append" => ListEdit::Append,
        "reorder" => ListEdit::Reorder,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Reads a block of metadata, if one is here.
    #[inline]
    pub(super) fn metadata(&mut self) -> Result<Metadata> {
        if self.text.eat(b'(') { self.fields() } else { Ok(Metadata::default()) }
    }

    fn fields(&mut self) -> Result<Metadata> {
        let mut metadata = Metadata::default();
        self.lines(b')', |parser| parser.field(&mut metadata))?;
        let Metadata { fields, api_schemas, clip_sets, inactive_ids, .. } = &mut metadata;
        for (key, edits) in [("apiSchemas", api_schemas), ("clipSets", clip_sets)] {
            if !edits.is_empty() {
                fields
                    .push((self.intern(key), Value::TokenListOp(Arc::new(std::mem::take(edits)))));
            }
        }
        if !inactive_ids.is_empty() {
            let edits = Arc::new(std::mem::take(inactive_ids));
            fields.push((self.intern("inactiveIds"), Value::IntListOp(edits)));
        }
        Ok(metadata)
    }

    pub(super) fn property_metadata(&mut self) -> Result<Dictionary> {
        if self.text.peek() != b'(' {
            return Ok(Dictionary::default());
        }
        self.metadata_start = Some(self.text.position());
        Ok(self.metadata()?.fields.into_iter().collect())
    }

    pub(super) fn field(&mut self, metadata: &mut Metadata) -> Result<()> {
        if self.text.at_string() {
            metadata.fields.push((self.intern("comment"), Value::String(self.token()?)));
            return Ok(());
        }
        let mut key = self.text.word("a metadata name or `)`")?;
        let mut edit = ListEdit::Explicit;
        if let Some(kind) = list_edit(key).filter(|_| self.text.peek() != b'=') {
            (edit, key) = (kind, self.text.word("a metadata name")?);
        }
        if key == "symmetryFunction" {
            // The one field whose value may be left out.
            self.text.expect(b'=')?;
            let empty = self.text.on_new_line() || self.text.peek_word().is_empty();
            let name = if empty { "" } else { self.text.word("a name")? };
            metadata.fields.push((self.intern(key), Value::Token(self.intern(name))));
            return Ok(());
        }
        self.text.equals()?;
        match key {
            "inherits" => metadata.arcs().inherits.set(edit, self.list(Self::prim_path)?),
            "specializes" => metadata.arcs().specializes.set(edit, self.list(Self::prim_path)?),
            "references" => metadata.arcs().references.set(edit, self.list(Self::reference)?),
            "payload" => metadata.arcs().payloads.set(edit, self.list(Self::reference)?),
            "variantSets" => metadata.arcs().variant_set_names.set(edit, self.list(Self::token)?),
            "variants" => metadata.arcs().variant_selections = self.variant_selections()?,
            "relocates" => metadata.arcs().has_relocates = self.relocates()?,
            "apiSchemas" => metadata.api_schemas.set(edit, self.list(Self::token)?),
            "clipSets" => metadata.clip_sets.set(edit, self.list(Self::token)?),
            "inactiveIds" => {
                metadata.inactive_ids.set(edit, self.list(|p| p.integer(Scalar::Int64))?);
            }
            "subLayers" if self.specs.is_empty() => self.sublayers = self.list(Self::sublayer)?,
            _ => {
                let key = if key == "doc" { "documentation" } else { key };
                metadata.fields.push((self.intern(key), self.field_value(key)?));
            }
        }
        Ok(())
    }

    fn field_value(&mut self, key: &str) -> Result<Value> {
        match (key, metadata_type(key)) {
            (_, Some(ty)) => self.value(ty),
            ("permission" | "displayUnit", _) => {
                let word = self.text.word("a name")?;
                Ok(Value::Token(self.intern(word)))
            }
            ("prefixSubstitutions" | "suffixSubstitutions", _) => {
                let mut entries = Vec::new();
                self.text.expect(b'{')?;
                self.commas(b'}', |parser| {
                    let key = parser.token()?;
                    parser.text.expect(b':')?;
                    entries.push((key, Value::String(parser.token()?)));
                    Ok(())
                })?;
                Ok(Value::Dictionary(entries.into_iter().collect()))
            }
            _ if self.text.peek() == b'{' => self.dictionary(1).map(Value::Dictionary),
            _ => self.opaque(),
        }
    }

    fn prim_path(&mut self) -> Result<Path> {
        let at = self.text.position();
        let path = self.path()?;
        if path.is_root() || path.property_name().is_some() {
            return Err(self.text.error_at(at, format!("<{path:.200}> is not the path of a prim")));
        }
        Ok(path)
    }

    pub(super) fn reference(&mut self) -> Result<Reference> {
        let asset = if self.text.peek() == b'<' { Token::default() } else { self.asset()? };
        let prim = match self.text.bytes() {
            [b'<', b'>', ..] => self.text.path_text().map(|_| None)?,
            [b'<', b'/', ..] => Some(self.prim_path()?),
            [b'<', ..] => {
                let message = "the path of a reference or payload must start with `/`";
                return Err(self.text.error_at(self.text.position(), message));
            }
            _ => None,
        };
        Ok(Reference { asset, prim, offset: self.layer_offset()? })
    }

    fn sublayer(&mut self) -> Result<SubLayer> {
        Ok(SubLayer { asset: self.asset()?, offset: self.layer_offset()? })
    }

    fn layer_offset(&mut self) -> Result<LayerOffset> {
        let mut offset = LayerOffset::IDENTITY;
        if self.text.eat(b'(') {
            self.lines(b')', |parser| {
                let key = parser.text.peek_word();
                if !matches!(key, "offset" | "scale" | "customData") {
                    return Err(parser.text.expected("`offset`, `scale`, `customData` or `)`"));
                }
                parser.text.advance(key.len());
                parser.text.equals()?;
                match key {
                    "offset" => offset.offset = parser.text.real()?,
                    "scale" => offset.scale = parser.text.real()?,
                    _ => drop(parser.dictionary(1)?),
                }
                Ok(())
            })?;
        }
        Ok(offset)
    }

    fn variant_selections(&mut self) -> Result<Vec<(Token, Token)>> {
        let at = self.text.position();
        let selections = self.dictionary(1)?;
        let selections = selections.iter().map(|(set, choice)| match choice.as_token() {
            Some(choice) => Ok((set.clone(), choice.clone())),
            None => {
                Err(self.text.error_at(at, format!("the selection of `{set}` is not a string")))
            }
        });
        selections.collect()
    }

    /// Returns whether there are any.
    fn relocates(&mut self) -> Result<bool> {
        let mut any = false;
        self.text.expect(b'{')?;
        self.commas(b'}', |parser| {
            any = true;
            parser.text.path_text()?;
            parser.text.expect(b':')?;
            parser.text.path_text().map(drop)
        })?;
        Ok(any)
    }
}
