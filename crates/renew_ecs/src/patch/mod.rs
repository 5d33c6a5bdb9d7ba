//! A change as a value.

mod apply;
mod bytes;
mod error;
mod history;
mod parts;
mod recorder;
mod retained;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::{fmt, iter, mem};

pub use self::error::PatchError;
pub use self::history::{History, StepId};
use self::parts::Parts;
use crate::asset::AnyAsset;
use crate::description::{Field, Type};
use crate::{AssetId, DecodeError, Descriptor, Entity, StableId, World};

/// A change to a world: the entities that were made or removed, and the fields that differ, before
/// and after. A [`History`] makes them from ordinary writes.
///
/// It holds values, and names entities by [`StableId`], so it means the same wherever it is applied:
/// in another world, on another machine, or after a restart.
///
/// ```
/// use renew_ecs::{History, Patch, World};
///
/// let mut here = World::new();
/// here.register::<String>("game.Label")?;
/// let mut history = History::new(&mut here);
/// let mut there = here.try_clone()?;
///
/// here.spawn_with((String::from("Exit"),));
/// let bytes = history.commit(&mut here, "Add a sign")?.to_bytes();
///
/// let patch = Patch::from_bytes(&bytes)?;
/// patch.apply(&mut there)?;
/// assert_eq!(there.query::<&String>().count(), 1);
/// patch.inverse().apply(&mut there)?;
/// assert!(there.entities().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Patch {
    /// True for an entity that is made, and false for one that is removed.
    lives: BTreeMap<StableId, bool>,
    /// By registered name. None is empty.
    types: BTreeMap<Arc<str>, Edits>,
    /// Those that the values name.
    assets: BTreeMap<AssetId, CarriedAsset>,
}

/// The changes to one type.
#[derive(Clone)]
struct Edits {
    ty: Arc<Type>,
    /// The resource is under [`StableId::NULL`].
    by_owner: BTreeMap<StableId, Edit>,
}

/// If both sides are there they hold the same fields, those that differ. Otherwise the one is whole.
#[derive(Clone, PartialEq, Eq)]
struct Edit {
    before: Option<Parts>,
    after: Option<Parts>,
}

#[derive(Clone)]
struct CarriedAsset {
    /// The registered name of its table.
    table: Arc<str>,
    /// Shared with the world that it came from, or else [`Encoded`](crate::asset::Encoded).
    data: Arc<dyn AnyAsset>,
}

/// One field that a [`Patch`] changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldChange<'a> {
    /// Whose component it is, or `None` for a resource.
    pub entity: Option<StableId>,
    /// The registered name of the type.
    pub component: &'a str,
    /// The name of the field, or `""` for the whole of a type that has none.
    pub field: &'a str,
    /// Its bytes before, unless the component is added. In place of a handle stands an id.
    pub before: Option<&'a [u8]>,
    /// Its bytes after, unless the component is removed.
    pub after: Option<&'a [u8]>,
}

impl Patch {
    /// The patch that gives an entity of `world` the component whose bytes are `value`, or takes it
    /// away. If the entity has one, only the fields that `is_written` names are written, but those even
    /// where they hold the same now. It carries no assets.
    ///
    /// # Errors
    /// If the entity has no [`StableId`], or the bytes are anything but one value.
    pub fn writing(
        world: &World,
        entity: Entity,
        component: Descriptor,
        value: Option<&[u8]>,
        is_written: impl Fn(&str) -> bool,
    ) -> Result<Self, DecodeError> {
        let id_of = |entity| world.get::<StableId>(entity).copied();
        let owner = id_of(entity).ok_or(DecodeError::new("the entity has no stable id"))?;
        let (ty, now) = (Arc::new(component.ty()), component.get(world, entity));
        let is_whole = now.is_none() || value.is_none();
        let side = |bytes: &[u8]| {
            let id_for = |it| Entity::from_bits(id_of(it).unwrap_or_default().0);
            let parts = Parts::of(&ty, &component.map_entities(bytes, id_for)?);
            let field = |place| ty.fields().get(place).map(Field::name);
            Ok(parts.only(|place| is_whole || field(place).is_none_or(&is_written)))
        };
        let (before, after) = (now.as_deref().map(side).transpose()?, value.map(side).transpose()?);
        let mut patch = Self::default();
        if before.iter().chain(&after).any(|parts| parts.places().next().is_some()) {
            let by_owner = [(owner, Edit { before, after })].into();
            patch.types.insert(component.name().into(), Edits { ty, by_owner });
        }
        Ok(patch)
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.lives.is_empty() && self.types.is_empty()
    }

    /// The entities that it makes, in order.
    pub fn made(&self) -> impl Iterator<Item = StableId> {
        self.lives.iter().filter(|(_, is_made)| **is_made).map(|(&id, _)| id)
    }

    /// The entities that it removes, in order.
    pub fn removed(&self) -> impl Iterator<Item = StableId> {
        self.lives.iter().filter(|(_, is_made)| !**is_made).map(|(&id, _)| id)
    }

    /// The entities that it makes, removes or changes.
    pub fn entities(&self) -> BTreeSet<StableId> {
        let changed = self.types.values().flat_map(|edits| edits.by_owner.keys());
        self.lives.keys().chain(changed).copied().filter(|&id| id != StableId::NULL).collect()
    }

    /// The assets that it carries, in order.
    pub fn assets(&self) -> impl Iterator<Item = AssetId> {
        self.assets.keys().copied()
    }

    /// The fields that it changes, by type and then by entity, those of made and removed entities too.
    pub fn changes(&self) -> impl Iterator<Item = FieldChange<'_>> {
        fn side(parts: &Option<Parts>) -> impl Iterator<Item = Option<&[u8]>> {
            parts
                .iter()
                .flat_map(Parts::iter)
                .map(|(_, bytes)| Some(bytes))
                .chain(iter::repeat(None))
        }
        self.types.iter().flat_map(|(component, Edits { ty, by_owner })| {
            by_owner.iter().flat_map(move |(&owner, Edit { before, after })| {
                let entity = Some(owner).filter(|&id| id != StableId::NULL);
                let places = after.iter().chain(before).take(1).flat_map(Parts::places);
                places.zip(side(before).zip(side(after))).map(move |(place, (before, after))| {
                    let field = ty.fields().get(place).map_or("", |field| field.name());
                    FieldChange { entity, component, field, before, after }
                })
            })
        })
    }

    /// The patch that takes this one back.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let mut inverse = self.clone();
        inverse.lives.values_mut().for_each(|is_made| *is_made = !*is_made);
        let edits = inverse.types.values_mut().flat_map(|edits| edits.by_owner.values_mut());
        edits.for_each(|edit| mem::swap(&mut edit.before, &mut edit.after));
        inverse
    }

    /// Leaves out the entities, and with `None` the resources, that `keeps_owner` refuses, and the
    /// types whose names `keeps_type` refuses.
    pub fn retain(
        &mut self,
        keeps_owner: impl Fn(Option<StableId>) -> bool,
        keeps_type: impl Fn(&str) -> bool,
    ) {
        let keeps = |id: StableId| keeps_owner(Some(id).filter(|&id| id != StableId::NULL));
        self.lives.retain(|&id, _| keeps(id));
        self.types.retain(|name, edits| {
            edits.by_owner.retain(|&id, _| keeps(id));
            keeps_type(name) && !edits.by_owner.is_empty()
        });
        self.drop_unnamed_assets();
    }

    /// Leaves out the assets for which `keep` returns false, such as those that a receiver has.
    ///
    /// A patch holds every asset that its values name, so that it is whole wherever it goes.
    pub fn retain_assets(&mut self, mut keep: impl FnMut(AssetId) -> bool) {
        self.assets.retain(|&id, _| keep(id));
    }

    /// Makes this the patch that does what it did and then what `next` does. Both must come from
    /// one world, which others may have changed in between. Of a type that they describe
    /// differently, only the changes of `next` are kept.
    pub fn append(&mut self, next: Self) {
        for (name, Edits { ty, by_owner }) in next.types {
            let none = || Edits { ty: ty.clone(), by_owner: BTreeMap::new() };
            let edits = self.types.entry(name).or_insert_with(none);
            // The place of a field means nothing under another description.
            if edits.ty != ty {
                *edits = none();
            }
            for (owner, next) in by_owner {
                let both = match edits.by_owner.remove(&owner) {
                    Some(first) => first.then(next),
                    None => Some(next),
                };
                let is_made = self.lives.get(&owner) == Some(&true);
                edits.by_owner.extend(
                    both.filter(|it| !is_made || it.before.is_none()).map(|it| (owner, it)),
                );
            }
        }
        for (id, is_made) in next.lives {
            let cancels = self.lives.insert(id, is_made) == Some(!is_made);
            if cancels {
                self.lives.remove(&id);
            }
            for edits in self.types.values_mut().filter(|_| !is_made) {
                if edits.by_owner.get(&id).is_some_and(|edit| cancels || edit.after.is_some()) {
                    edits.by_owner.remove(&id);
                }
            }
        }
        self.types.retain(|_, edits| !edits.by_owner.is_empty());
        self.assets.extend(next.assets);
        self.drop_unnamed_assets();
    }

    fn drop_unnamed_assets(&mut self) {
        let before = self.assets_named_by(|edit| &edit.before);
        let after = self.assets_named_by(|edit| &edit.after);
        self.retain_assets(|id| before.contains(&id) || after.contains(&id));
    }

    /// Those of its assets that one side of an edit names. A name is a hash, so to find its bytes is
    /// to find it, even in an opaque value.
    fn assets_named_by(&self, side: fn(&Edit) -> &Option<Parts>) -> BTreeSet<AssetId> {
        let types =
            self.types.values().filter(|it| !self.assets.is_empty() && it.ty.can_name_assets());
        let values = types.flat_map(|edits| edits.by_owner.values()).flat_map(side);
        let windows = values.flat_map(|parts| parts.as_bytes().windows(size_of::<AssetId>()));
        windows
            .map(bytemuck::pod_read_unaligned)
            .filter(|id| self.assets.contains_key(id))
            .collect()
    }

    /// About how many bytes of memory it takes, without its assets.
    fn footprint(&self) -> usize {
        // A B-tree's nodes are between half full and full.
        let entry = |bytes: usize| bytes * 3 / 2;
        let edits = self.types.values().flat_map(|edits| edits.by_owner.values());
        let values = edits.map(|Edit { before, after }| {
            entry(size_of::<(StableId, Edit)>())
                + before.iter().chain(after).map(Parts::footprint).sum::<usize>()
        });
        let root_nodes = (2 + self.types.len()) * 512;
        root_nodes + self.lives.len() * entry(size_of::<(StableId, bool)>()) + values.sum::<usize>()
    }
}

impl Edit {
    /// The change from one value to another, or `None` if they are the same.
    fn between(before: Option<Parts>, after: Option<Parts>) -> Option<Self> {
        match (before, after) {
            (before, after) if before == after => None,
            (Some(before), Some(after)) => Some(Self {
                before: Some(before.unlike(&after)),
                after: Some(after.unlike(&before)),
            }),
            (before, after) => Some(Self { before, after }),
        }
    }

    fn then(self, next: Self) -> Option<Self> {
        // Someone else has added or removed the component in between.
        if self.after.is_some() != next.before.is_some() {
            return Some(next);
        }
        let over = |top: &Option<Parts>, below: &Option<Parts>| {
            top.as_ref()
                .map(|top| below.as_ref().map_or_else(|| top.clone(), |below| top.over(below)))
        };
        Self::between(over(&self.before, &next.before), over(&next.after, &self.after))
    }
}

/// Patches are equal if their bytes are.
impl PartialEq for Patch {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl Eq for Patch {}

impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patch")
            .field("made", &self.made().collect::<Vec<_>>())
            .field("removed", &self.removed().collect::<Vec<_>>())
            .field("changes", &self.changes().collect::<Vec<_>>())
            .field("assets", &self.assets.keys())
            .finish()
    }
}
