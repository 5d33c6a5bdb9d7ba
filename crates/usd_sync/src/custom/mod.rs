//! The components that are nothing but attributes: the application's own, and the simple built-ins.

mod import;
mod schema;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use renew_ecs::{Cursor, Descriptor, Entity, World};
use replicate::{SceneReplicator, SchemaRegistry};
use usd_stage::{Prim, Stage, UsdError};

use self::schema::{Access, Schema};
use crate::attribute::{Attribute, Datum, is_relationship, mistyped, value_of};
use crate::mapping::numbered;
use crate::{ComponentError, Report, built_in};

/// In order of name. Each is known by its place.
#[derive(Debug)]
pub(crate) struct Schemas {
    registry: SchemaRegistry,
    all: Vec<Schema>,
    /// Those of all their properties.
    names: BTreeSet<Cow<'static, str>>,
}

/// A component as a prim has it.
#[derive(Debug)]
pub(crate) struct Authored {
    pub(crate) bytes: Vec<u8>,
    /// The bindings that name prims, by place, with their values. A handle in those is the
    /// [number](numbered) of a prim.
    references: Vec<(usize, Vec<Option<Datum>>)>,
}

impl Schemas {
    /// Returns `None` if there is no such component. Of `components`, the built-in ones and the
    /// tables of assets are passed over.
    pub(crate) fn new(
        components: &[Descriptor],
        registry: Option<&SchemaRegistry>,
    ) -> Result<Option<Arc<Self>>, ComponentError> {
        let own =
            components.iter().filter(|it| !it.name().starts_with("renew.") && !it.is_assets());
        Self::of(built_in::described().chain(own.copied()), registry)
    }

    fn of(
        described: impl Iterator<Item = Descriptor>,
        registry: Option<&SchemaRegistry>,
    ) -> Result<Option<Arc<Self>>, ComponentError> {
        static BUILT_IN: LazyLock<SceneReplicator> = LazyLock::new(SceneReplicator::new);
        let mut all = Vec::new();
        if let Some(registry) = registry {
            let own = registry.iter().filter(|it| BUILT_IN.registry().get(it.hash()).is_none());
            all.extend(own.map(Schema::registered));
        }
        for descriptor in described {
            if all.iter().all(|it| it.name != descriptor.name()) {
                all.push(Schema::described(descriptor)?);
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let mut names = BTreeSet::new();
        for schema in &all {
            if let Some(name) = schema.property_names().find(|it| !names.insert(it.clone())) {
                return Err(schema.error(format!("another field is the attribute {name} too")));
            }
        }
        let registry = || registry.unwrap_or_else(|| BUILT_IN.registry()).clone();
        Ok((!all.is_empty()).then(|| Arc::new(Self { registry: registry(), all, names })))
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Returns the attributes of all of an entity's components.
    pub(crate) fn attributes_of(
        &self,
        world: &World,
        entity: Entity,
    ) -> impl Iterator<Item = Attribute> {
        (0..self.len())
            .flat_map(move |it| self.attributes(it, self.get(world, entity, it).as_deref()))
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(crate) fn get<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        schema: usize,
    ) -> Option<Cow<'w, [u8]>> {
        match self.all[schema].access {
            Access::Registered(hash) => {
                self.registry.component_bytes(world, entity, hash).map(Cow::from)
            }
            Access::Described(descriptor) => descriptor.get(world, entity).map(Cow::from),
        }
    }

    /// Hands the changed slots to `changed`. Returns whether the cursor had lost its place.
    pub(crate) fn changes(
        &self,
        world: &World,
        schema: usize,
        cursor: &mut Cursor,
        changed: &mut dyn FnMut(u32),
    ) -> bool {
        match self.all[schema].access {
            Access::Registered(hash) => {
                self.registry.changes(world, hash, cursor, |slot, _| changed(slot))
            }
            Access::Described(descriptor) => descriptor.changes(world, cursor, changed),
        }
    }

    /// Returns the attributes of a component, or none if it is absent.
    pub(crate) fn attributes(&self, schema: usize, bytes: Option<&[u8]>) -> Vec<Attribute> {
        let Some(bytes) = bytes else { return Vec::new() };
        let Schema { mapping, marker, .. } = &self.all[schema];
        let marker = marker.clone().map(|it| Attribute::new("custom bool", it, Datum::Bool(true)));
        mapping.attributes("", bytes).chain(marker).collect()
    }

    /// Returns the component if any of its attributes has a value. The others take the default's.
    pub(crate) fn read(
        &self,
        schema: usize,
        (stage, prim): (&Stage, Prim<'_>),
        time: f64,
        report: &mut Report,
    ) -> Result<Option<Authored>, UsdError> {
        let Schema { mapping, marker, default, .. } = &self.all[schema];
        let (mut bytes, mut references) = (Cow::from(default), Vec::new());
        let marker = marker.as_ref().map_or(Ok(None), |name| value_of(prim, name, time))?;
        let mut is_present = marker.and_then(|marker| marker.as_bool()) == Some(true);
        for (place, binding) in mapping.bindings.iter().enumerate() {
            let read = |(declaration, name): (_, Cow<'_, str>)| match is_relationship(declaration) {
                true => Ok(targets(stage, prim, &name)),
                false => datum(prim, &name, time),
            };
            let data = binding.properties().map(read).collect::<Result<Vec<_>, _>>()?;
            if data.iter().all(Option::is_none) {
                continue;
            }
            let has_value = data.iter().flatten().any(|it| match it {
                Datum::Entities(all) => all.iter().any(|&it| it != Entity::NULL),
                other => *other != Datum::Block,
            });
            is_present |= has_value;
            if !mapping.set_all(binding, bytes.to_mut(), &data) {
                has_value.then(|| mistyped(prim, &binding.name, report));
            } else if data.iter().any(|it| matches!(it, Some(Datum::Entities(_)))) {
                references.push((place, data));
            }
        }
        Ok(is_present.then(|| Authored { bytes: bytes.into_owned(), references }))
    }

    /// Merges the source's change from `was` to `now` into the entity's component, attribute by
    /// attribute. Returns the result, and whether the world overruled the source anywhere.
    pub(crate) fn merge(
        &self,
        world: &World,
        entity: Entity,
        schema: usize,
        was: Option<&[u8]>,
        now: Option<&[u8]>,
    ) -> (Option<Vec<u8>>, bool) {
        let ours = self.get(world, entity, schema);
        let (ours, mapping) = (ours.as_deref(), &self.all[schema].mapping);
        let (Some(ours), Some(was), Some(now)) = (ours, was, now) else {
            let merged = if ours == was { now } else { ours };
            return (merged.map(Vec::from), merged != now);
        };
        let (mut merged, mut is_conflict) = (ours.to_vec(), false);
        for binding in &mapping.bindings {
            let [our_value, old, new] = [ours, was, now].map(|it| mapping.get(binding, it));
            if our_value == old {
                mapping.copy(binding, &mut merged, now);
            } else {
                is_conflict |= new != old && new != our_value;
            }
        }
        (Some(merged), is_conflict)
    }

    pub(crate) fn writer(&self) -> Writer<'_> {
        Writer { schemas: self, replicator: self.registry.clone().into() }
    }
}

/// Returns `None` if the prim has no such attribute. One with no value is as good as blocked, and one
/// whose value no field could hold is only declared.
fn datum(prim: Prim<'_>, name: &str, time: f64) -> Result<Option<Datum>, UsdError> {
    let Some(attribute) = prim.attribute(name) else { return Ok(None) };
    let Some(value) = attribute.get(time)? else { return Ok(Some(Datum::Block)) };
    Ok(Datum::of(&value)?.or(Some(Datum::Declared)))
}

/// As [`datum`], for a relationship. A target that will have no entity is null.
fn targets(stage: &Stage, prim: Prim<'_>, name: &str) -> Option<Datum> {
    let number = |path: usd_stage::Path| {
        let listed = stage.prim(path.as_str()).filter(|it| it.is_listed());
        listed.map_or(Entity::NULL, |it| numbered(it.index()))
    };
    let all = prim.is_relationship(name).then(|| prim.targets(name))?;
    Some(if all.is_empty() {
        Datum::Block
    } else {
        Datum::Entities(all.into_iter().map(number).collect())
    })
}

/// Writes components with the checks of their trust levels.
pub(crate) struct Writer<'a> {
    schemas: &'a Schemas,
    replicator: SceneReplicator,
}

impl Writer<'_> {
    /// Returns whether `bytes` would pass the checks.
    pub(crate) fn accepts(&mut self, schema: usize, bytes: &[u8]) -> bool {
        let mut world = World::new();
        let entity = world.spawn();
        self.put(&mut world, entity, schema, Some(bytes))
    }

    /// Returns false, and changes nothing, if the entity is dead or a check fails.
    pub(crate) fn put(
        &mut self,
        world: &mut World,
        entity: Entity,
        schema: usize,
        bytes: Option<&[u8]>,
    ) -> bool {
        match (self.schemas.all[schema].access, bytes) {
            (Access::Registered(hash), Some(bytes)) => {
                self.replicator.apply_component(world, entity, hash, bytes).is_ok()
            }
            (Access::Registered(hash), None) => {
                self.replicator.remove_component(world, entity, hash).is_ok()
            }
            (Access::Described(it), Some(bytes)) => it.insert(world, entity, bytes).is_ok(),
            (Access::Described(it), None) => it.remove(world, entity) || world.is_alive(entity),
        }
    }
}

#[cfg(test)]
mod tests;
