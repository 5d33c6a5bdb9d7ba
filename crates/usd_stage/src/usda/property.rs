//! Statements about attributes and relationships.

use std::sync::Arc;

use super::metadata::list_edit;
use super::types::ValueType;
use super::{Parser, Result};
use crate::layer::{ListEdit, ListOp, PropertySpec};
use crate::{Path, Token};

impl<'a> Parser<'a> {
    /// Reads the rest of a statement that began with `word`.
    pub(super) fn property(&mut self, mut word: &'a str) -> Result<PropertySpec> {
        let mut property = PropertySpec::default();
        let edit = list_edit(word);
        if edit.is_some() {
            word = self.text.word("a type name")?;
        }
        if word == "custom" {
            (property.custom, word) = (true, self.text.word("a type name")?);
        }
        let varying = word == "varying";
        if varying || word == "uniform" || word == "config" {
            (property.uniform, word) = (!varying, self.text.word("a type name")?);
        }
        let edit = edit.unwrap_or(ListEdit::Explicit);
        if word == "rel" {
            property.uniform = !varying;
            self.relationship(&mut property, edit)?;
        } else {
            self.attribute(&mut property, word, edit)?;
        }
        Ok(property)
    }

    fn property_name(&mut self) -> Result<Token> {
        self.text.same_line("a property name")?;
        let name = self.text.word("a property name")?;
        Ok(self.intern(name))
    }

    fn attribute(
        &mut self,
        property: &mut PropertySpec,
        element: &str,
        edit: ListEdit,
    ) -> Result<()> {
        let ty = ValueType::named(element, self.array_suffix()?);
        property.type_name = Some(self.type_name(element, ty.array));
        property.name = self.property_name()?;
        let dotted = self.text.eat(b'.');
        if dotted && self.text.eat_word("connect") {
            self.text.equals()?;
            property.targets = self.targets(edit)?;
        } else if edit != ListEdit::Explicit {
            return Err(self.text.expected("`.connect` after a list edit of an attribute"));
        } else if !dotted {
            if self.text.peek() == b'=' {
                self.text.equals()?;
                property.default = Some(self.attribute_value(ty)?);
            }
            property.metadata = self.property_metadata()?;
        } else if self.text.eat_word("timeSamples") {
            self.text.equals()?;
            property.time_samples = self.time_samples(ty)?;
        } else if self.text.eat_word("spline") {
            self.text.equals()?;
            property.spline = Some(Arc::new(self.spline(ty)?));
        } else {
            return Err(self.text.expected("`timeSamples`, `connect` or `spline`"));
        }
        Ok(())
    }

    fn type_name(&mut self, element: &str, array: bool) -> Token {
        if array { self.intern(&[element, "[]"].concat()) } else { self.intern(element) }
    }

    fn relationship(&mut self, property: &mut PropertySpec, edit: ListEdit) -> Result<()> {
        property.name = self.property_name()?;
        let untyped = ValueType { element: None, array: false };
        if self.text.eat(b'.') {
            // Relics of early USD, which have no effect on a stage.
            if self.text.eat_word("default") {
                self.text.equals()?;
                property.default = Some(self.attribute_value(untyped)?);
            } else if self.text.eat_word("timeSamples") {
                self.text.equals()?;
                property.time_samples = self.time_samples(untyped)?;
            } else {
                return Err(self.text.expected("`default` or `timeSamples`"));
            }
        } else if self.text.peek() == b'[' {
            self.list(Self::path)?;
        } else {
            if self.text.peek() == b'=' {
                self.text.equals()?;
                property.targets = self.targets(edit)?;
            }
            property.metadata = self.property_metadata()?;
        }
        Ok(())
    }

    fn targets(&mut self, edit: ListEdit) -> Result<Option<Arc<ListOp<Path>>>> {
        let mut targets = ListOp::NONE;
        targets.set(edit, self.list(Self::path)?);
        Ok((!targets.is_empty()).then(|| Arc::new(targets)))
    }

    /// Makes one spec of the statements about each name. Each comes with its place in the text.
    pub(super) fn merge_properties(
        &self,
        statements: &mut Vec<(usize, PropertySpec)>,
        first: usize,
    ) -> Result<Box<[PropertySpec]>> {
        statements[first..].sort_by(|a, b| a.1.name.cmp(&b.1.name));
        let groups = statements[first..].chunk_by(|a, b| a.1.name == b.1.name);
        let mut properties: Vec<PropertySpec> = Vec::with_capacity(groups.count());
        let mut metadata = Vec::new();
        let mut statements = statements.drain(first..).peekable();
        while let Some((_, mut property)) = statements.next() {
            while let Some((at, later)) = statements.next_if(|(_, next)| next.name == property.name)
            {
                if property.type_name != later.type_name {
                    let earlier = property.type_name.as_deref().unwrap_or("rel");
                    let message = format!("`{}` already has the type `{earlier}`", property.name);
                    return Err(self.text.error_at(at, message));
                }
                metadata.extend(later.metadata.iter().map(|(k, v)| (k.clone(), v.clone())));
                merge(&mut property, later);
            }
            if !metadata.is_empty() {
                let earlier = property.metadata.iter().map(|(k, v)| (k.clone(), v.clone()));
                property.metadata = earlier.chain(metadata.drain(..)).collect();
            }
            properties.push(property);
        }
        Ok(properties.into())
    }
}

fn merge(property: &mut PropertySpec, later: PropertySpec) {
    property.custom |= later.custom;
    property.spline = later.spline.or(property.spline.take());
    property.default = later.default.or(property.default.take());
    property.time_samples = later.time_samples.or(property.time_samples.take());
    for (edit, items) in later.targets.iter().flat_map(|targets| targets.edits()) {
        Arc::make_mut(property.targets.get_or_insert_default()).set(edit, items.to_vec());
    }
}
