//! Which of an entity's parts a prim is given, and what it takes to override the source's.

use std::borrow::Cow;
use std::iter::successors;

use hierarchy::{Mesh, ordered_children};
use renew_ecs::{Entity, World};
use renew_visual::{Subset, material_of};
use usd_stage::Prim;

use super::binding::{BINDING, COLLECTED, PREVIEW_BINDING, is_bindable};
use super::skel::{JOINT_INDICES, JOINT_ORDER};
use super::writer::{Target, attributes};
use super::{Images, Looks, Part};
use crate::attribute::{Attribute, Datum};
use crate::content::Content;
use crate::export::needed_class;
use crate::schema::Class;

/// The parts of one entity that a prim can hold.
pub(crate) struct Look {
    entity: Entity,
    parts: Vec<Part>,
}

impl Look {
    /// A prim has one type, so of the parts that take a type of their own only one is kept.
    pub(crate) fn of(world: &World, entity: Entity, note: &mut dyn FnMut(&str)) -> Self {
        let mut parts = Part::all_of(world, entity);
        let mut is_typed =
            !parts.is_empty() && Content::of(world, entity, None, &mut |_| {}).is_some();
        parts.retain(|part| match part.type_name() {
            Some(name) if std::mem::replace(&mut is_typed, true) => {
                note(&format!("has what takes a {name} prim of its own, which is not written"));
                false
            }
            _ => true,
        });
        Self { entity, parts }
    }

    /// The look of an entity that is known to have no parts.
    pub(crate) fn bare(entity: Entity) -> Self {
        Self { entity, parts: Vec::new() }
    }

    /// Leaves out what a new prim cannot hold along with the entity's transform and visibility.
    pub(crate) fn for_new_prim(mut self, world: &World, note: &mut dyn FnMut(&str)) -> Self {
        self.parts.retain(|part| match part.type_name() {
            Some(name) if Class::of(name) < needed_class(world, self.entity) => {
                note(&format!("is placed or hidden, which a {name} cannot be, so it is not one"));
                false
            }
            _ => true,
        });
        self
    }

    /// Leaves out a binding to `material`.
    pub(crate) fn unbind(&mut self, material: Entity) {
        self.parts.retain(|it| !matches!(it, Part::MaterialBinding(it) if it.material == material));
    }

    pub(crate) fn type_name(&self) -> Option<&'static str> {
        self.parts.iter().find_map(Part::type_name)
    }

    /// Returns the properties of a new prim.
    pub(crate) fn attributes(
        &self,
        world: &World,
        target: Target<'_>,
        note: &mut dyn FnMut(&str),
    ) -> Vec<Attribute> {
        let mut all = attributes(world, self.entity, &self.parts, true, target, note);
        let binds =
            |child| world.get(child).is_some_and(|it: &Subset| &*it.family == "materialBind");
        if world.get::<Mesh>(self.entity).is_some()
            && ordered_children(world, self.entity).any(binds)
        {
            let name = "subsetFamily:materialBind:familyType";
            all.push(Attribute::new("uniform token", name, Datum::Text("nonOverlapping".into())));
        }
        all
    }

    /// Returns what must be authored over `prim` for it to have these parts.
    pub(crate) fn overrides(
        &self,
        world: &World,
        source: &Looks,
        prim: Prim<'_>,
        note: &mut dyn FnMut(&str),
    ) -> Vec<Attribute> {
        let base = source.of(prim.index());
        if self.parts == base {
            return Vec::new();
        }
        let unshared = |these: &[Part], those: &[Part], note: &mut dyn FnMut(&str)| {
            let parts: Vec<_> = these.iter().filter(|it| !those.contains(it)).cloned().collect();
            attributes(
                world,
                self.entity,
                &parts,
                false,
                (&mut Images::Anywhere, source.units),
                note,
            )
        };
        let (mut new, old) =
            (unshared(&self.parts, base, note), unshared(base, &self.parts, &mut |_| {}));
        for old in &old {
            let is_twin =
                |it: &Attribute| it.name == old.name && it.is_connection() == old.is_connection();
            if !new.iter().any(is_twin) && old.datum != Datum::Declared {
                let none = if old.is_connection() { Datum::DISCONNECTED } else { Datum::Block };
                new.push(Attribute::new(old.declaration, old.name.clone(), none));
            }
        }
        let connected: Vec<_> =
            new.iter().filter(|it| it.is_connection()).map(|it| it.name.clone()).collect();
        new.retain(|it| !old.contains(it));

        if let Some(binding) = new.iter_mut().find(|it| it.name == BINDING)
            && successors(Some(prim), |it| it.parent()).any(|it| source.binds_collections(it))
        {
            if !is_bindable(prim) {
                note(COLLECTED);
            } else if binding.datum == Datum::Block {
                // With no binding of its own, the collection's would hold.
                binding.datum =
                    Datum::Entity(material_of(world, self.entity).unwrap_or(self.entity));
            }
        }

        let mut more = Vec::new();
        for it in &new {
            let like = |name: Cow<'static, str>, datum| Attribute::new(it.declaration, name, datum);
            let indices = format!("{}:indices", it.name);
            let mut block = |declaration, name: &str| {
                let is_there =
                    prim.attribute(name).is_some() && new.iter().all(|it| it.name != name);
                more.extend(
                    is_there.then(|| Attribute::new(declaration, name.to_owned(), Datum::Block)),
                );
            };
            // What the import saw through must not outrank or reshuffle the new value.
            block("int[]", &indices);
            match &*it.name {
                JOINT_INDICES => block("uniform token[]", JOINT_ORDER),
                "invisibleIds" => block("int64[]", "ids"),
                BINDING if source.has_intricate_bindings && is_bindable(prim) => {
                    more.push(like(PREVIEW_BINDING.into(), it.datum.clone()));
                }
                name if name.starts_with("inputs:")
                    && !connected.contains(&it.name)
                    && !prim.targets(name).is_empty() =>
                {
                    more.push(like(it.name.clone(), Datum::DISCONNECTED));
                }
                _ => {}
            }
        }
        if source.outranked.contains(&prim.index()) && new.iter().any(|it| it.name == BINDING) {
            note(
                "its new material loses to a binding that is stronger, or for preview, in the layer",
            );
        }
        new.extend(more);
        new
    }
}
