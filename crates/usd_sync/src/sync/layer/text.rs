//! Writes a planned override layer.

use std::path::MAIN_SEPARATOR;

use usd_stage::write::{Literal, UsdaWriter};
use usd_stage::{Prim, Stage, UsdError, Value};

use super::ops::write_ops;
use super::{Plan, ROOT, Spec, SpecId, refusal};
use crate::SyncError;
use crate::content::{api_schemas, unauthored};
use crate::export::{write_real_name, write_visibility};
use crate::look::{BINDING, Collected, strength};
use crate::names::REAL_NAME;
use crate::node::KIND;
use crate::sync::edit::{Key, Opinions};
use crate::unheld::Unheld;
use crate::xform::{ORDER, op_order, write_order};

impl<'a> Plan<'a> {
    pub(super) fn text(&self, mut writer: UsdaWriter) -> Result<String, SyncError> {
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
        if let Some(prim) = prim {
            for name in opinions.names().chain(spec.keeps_ops.then_some(ORDER)) {
                Unheld::on_edit(prim, name).map_err(|reason| refusal(prim, reason))?;
            }
        }
        let is_lifted = prim.is_some_and(|prim| self.lifted.contains(&prim.index()));
        open(writer, spec, opinions, place.is_some() && !is_lifted, prim);

        if let Some(place) = place
            && (place.name.as_str() != spec.name
                || prim.is_some_and(|prim| prim.attribute(REAL_NAME).is_some()))
        {
            write_real_name(writer, place.name.as_str());
        }
        let path_of = |entity| self.service.layer_path(entity);
        opinions.attributes.iter().for_each(|attribute| attribute.write(writer, &path_of));
        opinions.visible.inspect(|&visible| write_visibility(writer, visible));
        if let (Some(edit), Some(space)) = (edit, &opinions.ops) {
            let correction = spec.key.and_then(|key| self.corrections.get(&key));
            write_ops(writer, &self.service.source, prim, edit, space, self.is_exact, correction)?;
        } else if let Some(prim) = prim.filter(|_| spec.keeps_ops) {
            write_order(writer, &Vec::from_iter(op_order(prim).iter().map(|op| op.as_str())));
        }

        let is_edited = |name: &str| opinions.names().any(|edited| edited == name);
        let collected = spec.collected.filter(|_| !is_edited(BINDING));
        if let Some(Collected { name, material }) = collected {
            let target = self.follow(&self.prim(material).path());
            writer.property("rel", name, Literal::Paths(target.as_slice()));
        }
        let is_said = |name: &str| is_edited(name) || collected.is_some_and(|it| it.name == name);
        for (&name, &owner) in spec.links.iter().filter(|(name, _)| !is_said(name)) {
            self.write_link(writer, owner, name, spec.keeps.get(name).copied());
        }
        let stage = &self.service.source.stage;
        for (&name, &owner) in spec.inherits.iter().filter(|(name, _)| !is_edited(name)) {
            repeat(writer, stage, owner, name, "")?;
        }
        for (&name, &declaration) in spec.keeps.iter().filter(|(name, _)| !is_edited(name)) {
            prim.map_or(Ok(()), |prim| repeat(writer, stage, prim, name, declaration))?;
        }
        spec.order.iter().for_each(|names| writer.reorder(names));
        Ok(())
    }

    /// A `declaration` makes it an attribute, where `owner` has no such property.
    fn write_link(
        &self,
        writer: &mut UsdaWriter,
        owner: Prim<'_>,
        name: &str,
        declaration: Option<&str>,
    ) {
        let targets = self.targets(owner, name);
        if let Some(declaration) = owner.attribute(name).map(|it| it.type_name()).or(declaration) {
            return writer.connections(declaration, name, &targets);
        }
        let metadata = strength(owner, name).map(|(key, value)| (key, Literal::Text(value)));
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
    let mut schemas = spec.keeps_schemas.clone();
    for (schema, is_applied) in api_schemas(&opinions.attributes) {
        schemas.insert(schema, is_applied);
    }
    let is_carried = |owner: &Prim<'_>| Some(owner.index()) != prim.map(Prim::index);
    if spec.collected.is_some()
        || spec.links.iter().any(|(name, owner)| name.starts_with(BINDING) && is_carried(owner))
    {
        schemas.insert("MaterialBindingAPI", true);
    }
    let (applied, deleted): (Vec<&str>, Vec<&str>) = schemas.keys().partition(|&it| schemas[it]);
    let source_kind = prim.filter(|_| spec.keeps_kind).map(|prim| prim.metadata(KIND));
    let kind = opinions.kind.as_ref().map(|kind| kind.as_str()).or_else(|| {
        Some(source_kind.as_ref()?.as_ref().and_then(|kind| kind.as_str()).unwrap_or_default())
    });
    let origin = prim.filter(|_| is_placed).map(|prim| [prim.path().to_string()]);
    let metadata = [
        spec.active.map(|active| ("active", Literal::Bool(active))),
        spec.opened.then_some(("instanceable", Literal::Bool(false))),
        kind.map(|kind| (KIND, Literal::Text(kind))),
        (!deleted.is_empty()).then_some(("delete apiSchemas", Literal::Texts(&deleted))),
        (!applied.is_empty()).then_some(("prepend apiSchemas", Literal::Texts(&applied))),
        origin.as_ref().map(|origin| ("prepend references", Literal::Paths(origin))),
        (!spec.selections.is_empty())
            .then_some(("variants", Literal::Selections(&spec.selections))),
    ];
    let metadata: Vec<_> = metadata.into_iter().flatten().collect();
    let kept_type = prim.filter(|_| spec.keeps_type).map(Prim::type_name);
    let type_name = opinions.type_name.as_deref().or(kept_type).unwrap_or_default();
    if is_placed {
        writer.def(type_name, spec.name, &metadata);
    } else {
        writer.over(type_name, spec.name, &metadata);
    }
}

/// Authors the value that `prim` has in the source.
fn repeat(
    writer: &mut UsdaWriter,
    stage: &Stage,
    prim: Prim<'_>,
    name: &str,
    declaration: &str,
) -> Result<(), SyncError> {
    let Some(attribute) = prim.attribute(name) else {
        writer.property(declaration, name, unauthored(prim, name));
        return Ok(());
    };
    // An asset's path leads from the layer that wrote it, so here it must be whole.
    let value_at = |time| match attribute.get(time)? {
        Some(Value::Asset(_)) => {
            let found = stage.assets().resolve(attribute, time)?;
            let path = found.map(|it| it.to_string().replace(MAIN_SEPARATOR, "/"));
            Ok(Some(Value::Asset(path.unwrap_or_default().as_str().into())))
        }
        other => Ok::<_, UsdError>(other),
    };
    let unheld = Unheld::of(prim, name);
    if let Some(times) = attribute.sample_times().filter(|_| unheld == Some(Unheld::Animation)) {
        let values = times.iter().map(|&time| value_at(time)).collect::<Result<Vec<_>, _>>()?;
        let values = values.iter().map(|it| it.as_ref().map_or(Literal::Block, Literal::Value));
        writer.samples(attribute.type_name(), name, times.into_iter().zip(values));
        return Ok(());
    }
    if unheld == Some(Unheld::Animation) && writer.spline(name, attribute) {
        return Ok(());
    }
    if let Some(unheld) = unheld.filter(|&it| it != Unheld::Connection) {
        let reason = format!("an edit to a prim that it is made of would drop {unheld} of {name}");
        return Err(refusal(prim, reason));
    }
    let value = value_at(0.0)?;
    let value = value.as_ref().map_or_else(|| unauthored(prim, name), Literal::Value);
    let (interpolation, size) =
        (attribute.metadata("interpolation"), attribute.metadata("elementSize"));
    // Where the source states none, the edit's must not show through.
    let unstated = match name {
        "normals" => Some("vertex"),
        _ => (name.starts_with("primvars:") && !name.ends_with(":indices")).then_some("constant"),
    };
    let interpolation = interpolation.as_ref().map(Literal::Value).or(unstated.map(Literal::Text));
    let layout =
        [("interpolation", interpolation), ("elementSize", size.as_ref().map(Literal::Value))];
    let layout = Vec::from_iter(layout.into_iter().filter_map(|(key, it)| Some((key, it?))));
    writer.property_with(attribute.type_name(), name, value, &layout);
    Ok(())
}
