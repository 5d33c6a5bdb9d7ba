//! Writes a planned override layer.

use usd_stage::write::{Literal, UsdaWriter};
use usd_stage::{Path, Prim, Value};

use super::links::{BINDING, BINDING_STRENGTH, is_forceful};
use super::{Plan, ROOT, Spec, SpecId, refusal};
use crate::SyncError;
use crate::content::api_schemas;
use crate::export::{write_real_name, write_visibility};
use crate::names::{REAL_NAME, numbered};
use crate::node::VISIBILITY;
use crate::pose::Pose;
use crate::sync::edit::{Key, Offset, Opinions, Ops};
use crate::xform::{OpNames, RESET, op_order, write_order, write_pose};

/// Stage metadata counts only in the root layer, which the override layer becomes.
const REPEATED: [&str; 14] = [
    "colorManagementSystem",
    "customLayerData",
    "endFrame",
    "endTimeCode",
    "expressionVariables",
    "fallbackPrimTypes",
    "framePrecision",
    "framesPerSecond",
    "kilogramsPerUnit",
    "metersPerUnit",
    "startFrame",
    "startTimeCode",
    "timeCodesPerSecond",
    "upAxis",
];
const OFFSET_OP: &str = "xformOp:transform:offset";

impl<'a> Plan<'a> {
    pub(super) fn text(&self, source_asset: &str) -> Result<String, SyncError> {
        let mut writer = self.header(source_asset);
        self.specs[ROOT].order.iter().for_each(|names| writer.reorder(names));
        // `None` closes a prim.
        let mut pending: Vec<_> = self.children_backwards(ROOT).collect();
        while let Some(next) = pending.pop() {
            let Some(id) = next else {
                writer.close();
                continue;
            };
            self.write_spec(&mut writer, &self.specs[id])?;
            pending.push(None);
            pending.extend(self.children_backwards(id));
        }
        Ok(writer.finish())
    }

    fn header(&self, source_asset: &str) -> UsdaWriter {
        let stage = &self.service.source.stage;
        let own = stage.metadata();
        let path = |key| {
            let text = own.get(key)?.as_str()?.trim_start_matches('/');
            self.follow(&Path::parse(&format!("/{text}"))?).filter(|path| path != "/")
        };
        let (default_prim, settings) = (path("defaultPrim"), path("renderSettingsPrimPath"));
        let default_prim = default_prim
            .as_deref()
            .map(|path| Some(&path[1..]).filter(|name| !name.contains('/')).unwrap_or(path));

        let mut metadata = Vec::new();
        metadata.extend(default_prim.map(|name| ("defaultPrim", Literal::Text(name))));
        metadata
            .extend(settings.as_deref().map(|it| ("renderSettingsPrimPath", Literal::Text(it))));
        for key in REPEATED {
            let value = own.get(key).filter(|it| !matches!(it, Value::Opaque(_) | Value::Block));
            metadata.extend(value.map(|value| (key, Literal::Value(value))));
        }
        let sublayers = [source_asset];
        metadata.push(("subLayers", Literal::Assets(&sublayers)));
        UsdaWriter::new(&metadata)
    }

    /// New prims take their order from the text, so it follows the world's.
    fn children_backwards(&self, parent: SpecId) -> impl Iterator<Item = Option<SpecId>> + use<> {
        let mut children = self.specs[parent].children.clone();
        children.sort_by_key(|&child| self.specs[child].key.map(|key| self.rank(key)));
        children.into_iter().rev().map(Some)
    }

    /// Opens a prim, and writes all but its children.
    fn write_spec(&self, writer: &mut UsdaWriter, spec: &Spec<'a>) -> Result<(), SyncError> {
        let edit = spec.key.and_then(|key| self.service.edits.get(key));
        let none = Opinions::default();
        let opinions = edit.map_or(&none, |edit| &edit.opinions);
        let place = edit.and_then(|edit| edit.place.as_ref());
        let prim = spec.key.and_then(Key::prim).map(|prim| self.prim(prim));
        open(writer, spec, opinions, place.is_some(), prim);

        if let Some(place) = place
            && (place.name.as_str() != spec.name
                || prim.is_some_and(|prim| prim.attribute(REAL_NAME).is_some()))
        {
            write_real_name(writer, place.name.as_str());
        }
        let path_of = |entity| self.service.layer_path(entity);
        opinions.attributes.iter().for_each(|attribute| attribute.write(writer, &path_of));
        opinions.visible.inspect(|&visible| write_visibility(writer, visible));
        match (&opinions.ops, prim) {
            (Some(Ops::Replace(pose)), _) => write_replacement(writer, pose, prim.is_some()),
            (Some(Ops::Prefix(offset)), Some(prim)) => write_offset(writer, offset, prim),
            (None, Some(prim)) if spec.keeps_ops => {
                write_order(writer, &Vec::from_iter(op_order(prim).iter().map(|op| op.as_str())));
            }
            _ => {}
        }

        let is_edited = |name: &str| {
            opinions.attributes.iter().any(|attribute| attribute.name == name)
                || name == VISIBILITY && opinions.visible.is_some()
        };
        for (&name, &owner) in spec.links.iter().filter(|(name, _)| !is_edited(name)) {
            self.write_link(writer, owner, name);
        }
        for (&name, &declaration) in spec.keeps.iter().filter(|(name, _)| !is_edited(name)) {
            prim.map_or(Ok(()), |prim| repeat(writer, prim, name, declaration))?;
        }
        spec.order.iter().for_each(|names| writer.reorder(names));
        Ok(())
    }

    fn write_link(&self, writer: &mut UsdaWriter, owner: Prim<'_>, name: &str) {
        let targets = self.targets(owner, name);
        if let Some(attribute) = owner.attribute(name) {
            return writer.connections(attribute.type_name(), name, &targets);
        }
        let strength = (BINDING_STRENGTH, Literal::Text("strongerThanDescendants"));
        let metadata = is_forceful(owner, name).then_some(strength);
        writer.property_with("rel", name, Literal::Paths(&targets), metadata.as_slice());
    }
}

/// `prim` is the source prim of the spec's entity.
fn open(
    writer: &mut UsdaWriter,
    spec: &Spec<'_>,
    opinions: &Opinions,
    is_placed: bool,
    prim: Option<Prim<'_>>,
) {
    let mut schemas = api_schemas(&opinions.attributes);
    let is_carried = |owner: &Prim<'_>| Some(owner.index()) != prim.map(Prim::index);
    if spec.links.iter().any(|(name, owner)| name.starts_with(BINDING) && is_carried(owner)) {
        schemas.push("MaterialBindingAPI");
    }
    let origin = prim.filter(|_| is_placed).map(|prim| [prim.path().to_string()]);
    let metadata = [
        spec.active.map(|active| ("active", Literal::Bool(active))),
        spec.opened.then_some(("instanceable", Literal::Bool(false))),
        (!schemas.is_empty()).then_some(("prepend apiSchemas", Literal::Texts(&schemas))),
        origin.as_ref().map(|origin| ("prepend references", Literal::Paths(origin))),
        (!spec.selections.is_empty())
            .then_some(("variants", Literal::Selections(&spec.selections))),
    ];
    let metadata: Vec<_> = metadata.into_iter().flatten().collect();
    let type_name = opinions.type_name.as_deref().unwrap_or_default();
    if is_placed {
        writer.def(type_name, spec.name, &metadata);
    } else {
        writer.over(type_name, spec.name, &metadata);
    }
}

fn write_replacement(writer: &mut UsdaWriter, pose: &Pose, is_over_source: bool) {
    let names = if is_over_source { &OpNames::OVERRIDE } else { &OpNames::PLAIN };
    if !write_pose(writer, pose, names) && is_over_source {
        write_order(writer, &[]);
    }
}

fn write_offset(writer: &mut UsdaWriter, offset: &Offset, prim: Prim<'_>) {
    let is_free = |name: &str| prim.attribute(name).is_none();
    let name =
        if is_free(OFFSET_OP) { OFFSET_OP.into() } else { numbered(OFFSET_OP, &mut 0, is_free) };
    writer.property("matrix4d", &name, Literal::Matrix(&offset.matrix.to_cols_array()));
    let source_ops = op_order(prim).rsplit(|op| op == RESET).next().unwrap_or_default();
    let mut order = Vec::from_iter(offset.reset.then_some(RESET));
    order.push(&name);
    order.extend(source_ops.iter().map(|op| op.as_str()));
    write_order(writer, &order);
}

/// Authors the value that `prim` has in the source. A block stands for the schema's fallback.
fn repeat(
    writer: &mut UsdaWriter,
    prim: Prim<'_>,
    name: &str,
    declaration: &str,
) -> Result<(), SyncError> {
    let Some(attribute) = prim.attribute(name) else {
        writer.property(declaration, name, Literal::Block);
        return Ok(());
    };
    if attribute.may_vary() {
        let reason = format!("an edit to a prim that it is made of would stop its animated {name}");
        return Err(refusal(prim, reason));
    }
    let (value, interpolation) = (attribute.get(0.0)?, attribute.metadata("interpolation"));
    let value = value.as_ref().map_or(Literal::Block, Literal::Value);
    let metadata = interpolation.as_ref().map(|it| ("interpolation", Literal::Value(it)));
    writer.property_with(attribute.type_name(), name, value, metadata.as_slice());
    Ok(())
}
