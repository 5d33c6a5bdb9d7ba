//! Turns a set of fields into a prim spec or a property spec.

use std::sync::Arc;

use super::cursor::Cursor;
use super::rep::kind;
use super::tables::{Node, SpecKind};
use super::{Reader, Rep, Result, damaged};
use crate::layer::{
    Arcs, LayerOffset, ListEdit, ListOp, PrimSpec, PropertySpec, Reference, Specifier, SubLayer,
};
use crate::{Path, Token, Value};

impl<'a> Reader<'a> {
    fn fields(
        &mut self,
        node: &Node,
    ) -> Result<impl Iterator<Item = Result<(&'a Token, Rep)>> + use<'a>> {
        let tables = self.tables;
        let fields = tables.field_set(node)?;
        self.budget.spend(fields.len() as u64, size_of::<(Token, Value)>())?;
        Ok(fields.iter().map(|&field| tables.field(field)))
    }

    /// Fills in all but the name, children, properties and variants. Returns the children's names.
    pub(super) fn prim(&mut self, node: &Node, spec: &mut PrimSpec) -> Result<&'a [[u8; 4]]> {
        let mut children = &[][..];
        let mut metadata = Vec::new();
        for field in self.fields(node)? {
            let (key, rep) = field?;
            match key.as_str() {
                "specifier" => {
                    spec.specifier = match (rep.kind(), rep.inline()) {
                        (kind::SPECIFIER, 0) => Specifier::Def,
                        (kind::SPECIFIER, 1) => Specifier::Over,
                        (kind::SPECIFIER, 2) => Specifier::Class,
                        _ => return Err(damaged("a specifier is not `def`, `over` or `class`")),
                    }
                }
                "typeName" => {
                    spec.type_name = Some(self.name_in(rep)?).filter(|name| !name.is_empty());
                }
                "primChildren" => {
                    let mut cursor = self.expect(rep, kind::TOKEN_VECTOR)?;
                    let count = cursor.count(4)?;
                    children = cursor.take(count * 4)?.as_chunks().0;
                }
                "properties" | "variantSetChildren" | "subLayers" | "subLayerOffsets" => {}
                "inheritPaths" => self.arcs(spec)?.inherits = self.path_list(rep)?,
                "specializes" => self.arcs(spec)?.specializes = self.path_list(rep)?,
                "references" => self.arcs(spec)?.references = self.references(rep)?,
                "payload" => self.arcs(spec)?.payloads = self.payloads(rep)?,
                "variantSetNames" => {
                    let cursor = &mut self.expect(rep, kind::STRING_LIST_OP)?;
                    self.arcs(spec)?.variant_set_names = self.list_op(cursor, Self::string)?;
                }
                "variantSelection" => self.arcs(spec)?.variant_selections = self.selections(rep)?,
                "relocates" | "layerRelocates" => {
                    self.arcs(spec)?.has_relocates = rep.is_inline() || self.at(rep)?.u64()? != 0;
                }
                _ => metadata.push((self.text(key)?, self.value(rep)?)),
            }
        }
        spec.metadata = metadata.into_iter().collect();
        Ok(children)
    }

    pub(super) fn arcs<'s>(&mut self, spec: &'s mut PrimSpec) -> Result<&'s mut Arcs> {
        if spec.arcs.is_none() {
            self.budget.spend(1, size_of::<Arcs>())?;
        }
        Ok(spec.arcs.get_or_insert_default())
    }

    /// Fills in all but the name.
    pub(super) fn property(&mut self, node: &Node) -> Result<PropertySpec> {
        let mut spec = PropertySpec::default();
        let mut metadata = Vec::new();
        for field in self.fields(node)? {
            let (key, rep) = field?;
            match key.as_str() {
                "typeName" => spec.type_name = Some(self.name_in(rep)?),
                "default" => spec.default = Some(self.value(rep)?),
                "custom" => spec.custom = self.value(rep)?.as_bool() == Some(true),
                "variability" => {
                    spec.uniform = rep.kind() == kind::VARIABILITY && rep.inline() != 0;
                }
                "timeSamples" => spec.time_samples = self.time_samples(rep)?,
                "spline" => spec.spline = Some(Arc::new(self.spline(rep)?)),
                "targetPaths" | "connectionPaths" => {
                    spec.targets =
                        Some(self.path_list(rep)?).filter(|op| !op.is_empty()).map(Arc::new);
                }
                "targetChildren" | "connectionChildren" => {}
                _ => metadata.push((self.text(key)?, self.value(rep)?)),
            }
        }
        spec.metadata = metadata.into_iter().collect();
        spec.type_name =
            (node.kind == SpecKind::Attribute).then(|| spec.type_name.take().unwrap_or_default());
        Ok(spec)
    }

    pub(super) fn sublayers(&mut self, root: &Node) -> Result<Vec<SubLayer>> {
        let (mut assets, mut offsets) = (Vec::new(), Vec::new());
        for field in self.fields(root)? {
            let (key, rep) = field?;
            if key == "subLayers" {
                assets =
                    self.vector(&mut self.expect(rep, kind::STRING_VECTOR)?, 4, Self::string)?;
            } else if key == "subLayerOffsets" {
                let cursor = &mut self.expect(rep, kind::LAYER_OFFSET_VECTOR)?;
                offsets = self.vector(cursor, 16, |_, cursor| layer_offset(cursor))?;
            }
        }
        offsets.resize(assets.len(), LayerOffset::IDENTITY);
        Ok(assets
            .into_iter()
            .zip(offsets)
            .map(|(asset, offset)| SubLayer { asset, offset })
            .collect())
    }

    fn name_in(&self, rep: Rep) -> Result<Token> {
        match rep.kind() {
            kind::TOKEN if rep.is_inline() => self.tables.token(rep.inline()).cloned(),
            kind::STRING if rep.is_inline() => self.tables.string(rep.inline()).cloned(),
            _ => Err(damaged("a type name is not text")),
        }
    }

    fn path_list(&mut self, rep: Rep) -> Result<ListOp<Path>> {
        self.list_op(&mut self.expect(rep, kind::PATH_LIST_OP)?, Self::path)
    }

    fn selections(&mut self, rep: Rep) -> Result<Vec<(Token, Token)>> {
        let cursor = &mut self.expect(rep, kind::VARIANT_SELECTIONS)?;
        let mut selections =
            self.vector(cursor, 8, |r, cursor| Ok((r.string(cursor)?, r.string(cursor)?)))?;
        selections.sort();
        selections.dedup_by(|a, b| a.0 == b.0);
        Ok(selections)
    }

    fn references(&mut self, rep: Rep) -> Result<ListOp<Reference>> {
        self.list_op(&mut self.expect(rep, kind::REFERENCE_LIST_OP)?, |reader, cursor| {
            let reference = reader.reference(cursor, true)?;
            reader.dictionary(cursor, 1).map(|_| reference)
        })
    }

    /// Before version 0.8, a prim had at most one payload, and that had no offset.
    fn payloads(&mut self, rep: Rep) -> Result<ListOp<Reference>> {
        let has_offset = self.tables.version >= 8;
        if rep.kind() != kind::PAYLOAD {
            let cursor = &mut self.expect(rep, kind::PAYLOAD_LIST_OP)?;
            return self.list_op(cursor, |reader, cursor| reader.reference(cursor, has_offset));
        }
        let payload = self.reference(&mut self.at(rep)?, has_offset)?;
        let mut op = ListOp::NONE;
        op.set(ListEdit::Explicit, if payload.asset.is_empty() { vec![] } else { vec![payload] });
        Ok(op)
    }

    fn reference(&mut self, cursor: &mut Cursor<'a>, has_offset: bool) -> Result<Reference> {
        let (asset, prim) = (self.string(cursor)?, self.optional_path(cursor)?);
        let offset = if has_offset { layer_offset(cursor)? } else { LayerOffset::IDENTITY };
        Ok(Reference { asset, prim, offset })
    }
}

fn layer_offset(cursor: &mut Cursor) -> Result<LayerOffset> {
    Ok(LayerOffset { offset: cursor.f64()?, scale: cursor.f64()? })
}
