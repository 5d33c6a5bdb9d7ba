//! How the world differs from the stage, entity by entity.

use std::collections::{BTreeMap, BTreeSet};

use hierarchy::glam::DAffine3;
use hierarchy::{Kind, Name, SiblingOrder};
use renew_ecs::Entity;
use usd_stage::Prim;

use super::own_pose::OwnPose;
use crate::ImportedStage;
use crate::attribute::Attribute;
use crate::import::parent_index;
use crate::node::VISIBILITY;
use crate::xform::ORDER;

/// An entity, by where its prim comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    /// The index of a prim of the source.
    Prim(usize),
    Spawned(Entity),
}

impl Key {
    pub(super) const ROOT: Self = Self::Prim(0);

    pub(super) fn of(source: &ImportedStage, entity: Entity) -> Self {
        source.prim_of(entity).map_or(Self::Spawned(entity), |prim| Self::Prim(prim.index()))
    }

    /// Returns the parent that `prim` has in the source.
    pub(super) fn parent_of(prim: Prim<'_>) -> Self {
        Self::Prim(parent_index(prim))
    }

    pub(super) fn entity(self, source: &ImportedStage) -> Entity {
        match self {
            Self::Prim(prim) => source.entities[prim],
            Self::Spawned(entity) => entity,
        }
    }

    pub(super) fn prim(self) -> Option<usize> {
        match self {
            Self::Prim(prim) => Some(prim),
            Self::Spawned(_) => None,
        }
    }
}

/// One entity's differences. The default is none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Edit {
    /// A source prim's entity is dead or transient.
    pub(super) gone: bool,
    /// Set for a spawned, moved or renamed entity.
    pub(super) place: Option<Place>,
    pub(super) order: Option<SiblingOrder>,
    /// Set if the entity has gained or lost its `DefaultPrim`.
    pub(super) is_default: Option<bool>,
    /// What the world did to the pose and the visibility, which time and reloading respect.
    pub(super) own_pose: Option<Box<OwnPose>>,
    pub(super) own_visible: Option<bool>,
    /// What its children inherit, where that is not what the source prim's do.
    pub(super) inherited: Option<Inherited>,
    pub(super) opinions: Opinions,
}

impl Edit {
    /// Returns whether the entity itself was changed, as against its siblings or ancestors.
    pub(super) fn is_own(&self) -> bool {
        self.place.is_some()
            || self.own_pose.is_some()
            || self.own_visible.is_some()
            || self.opinions.kind.is_some()
            || !self.opinions.attributes.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Place {
    pub(super) parent: Key,
    pub(super) name: Name,
}

/// What is to be authored on a prim, wherever it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Opinions {
    pub(super) type_name: Option<String>,
    /// Empty to take the source's away.
    pub(super) kind: Option<Kind>,
    /// Set if the source's ops will not do as they are.
    pub(super) ops: Option<ParentSpace>,
    pub(super) visible: Option<bool>,
    pub(super) attributes: Vec<Attribute>,
}

impl Opinions {
    /// Returns the names of the properties that these author, ops aside.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let attributes = self.attributes.iter().map(|attribute| &*attribute.name);
        attributes.chain(self.visible.map(|_| VISIBILITY)).chain(self.ops.as_ref().map(|_| ORDER))
    }
}

/// What lies between the space of an entity's parent and that in which its prim's ops act.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ParentSpace {
    /// The transforms of the ancestors that cannot hold one.
    pub(super) matrix: Option<Box<DAffine3>>,
    pub(super) reset: bool,
    /// Whether the stage's units do too.
    pub(super) is_folded: bool,
}

/// What a prim's ancestors leave to it. A scope or a material cannot hold a transform, nor a
/// typeless prim visibility, so each passes its entity's down to the first prims that can.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Inherited {
    pub(super) matrix: Option<Box<DAffine3>>,
    /// Whether `matrix` starts from the world.
    pub(super) reset: bool,
    /// Whether no ancestor holds a transform.
    pub(super) topmost: bool,
    pub(super) hidden: bool,
}

impl Inherited {
    /// Returns what the children of an unedited prim inherit.
    pub(super) fn in_source(source: &ImportedStage, prim: Option<usize>) -> Self {
        let topmost = prim.is_some_and(|prim| source.nodes[prim].has_topmost_children());
        Self { topmost, ..Self::default() }
    }
}

/// Every [`Edit`], and the tree that they make of the source's.
#[derive(Debug, Default)]
pub(super) struct Edits {
    by_key: BTreeMap<Key, Edit>,
    /// Parent and child, for each edit that has a place.
    placed: BTreeSet<(Key, Key)>,
    /// By entity index.
    spawned: BTreeMap<u32, Entity>,
}

impl Edits {
    pub(super) fn get(&self, key: Key) -> Option<&Edit> {
        self.by_key.get(&key)
    }

    pub(super) fn own_pose_mut(&mut self, key: Key) -> Option<&mut OwnPose> {
        self.by_key.get_mut(&key)?.own_pose.as_deref_mut()
    }

    pub(super) fn place(&self, key: Key) -> Option<&Place> {
        self.get(key)?.place.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Key, &Edit)> {
        self.by_key.iter().map(|(&key, edit)| (key, edit))
    }

    /// Returns whether that changed anything.
    pub(super) fn set(&mut self, key: Key, edit: Edit) -> bool {
        if *self.get(key).unwrap_or(&Edit::default()) == edit {
            return false;
        }
        if let Some(old) = self.place(key) {
            self.placed.remove(&(old.parent, key));
        }
        if let Some(new) = &edit.place {
            self.placed.insert((new.parent, key));
        }
        if let Key::Spawned(entity) = key {
            if edit.place.is_some() {
                self.spawned.insert(entity.index(), entity);
            } else if self.spawned_in_slot(entity.index()) == Some(entity) {
                self.spawned.remove(&entity.index());
            }
        }
        if edit == Edit::default() {
            self.by_key.remove(&key);
        } else {
            self.by_key.insert(key, edit);
        }
        true
    }

    /// Returns whether any of the source's prims was moved or renamed.
    pub(super) fn has_moves(&self) -> bool {
        self.placed.iter().any(|(_, child)| child.prim().is_some())
    }

    pub(super) fn spawned_in_slot(&self, index: u32) -> Option<Entity> {
        self.spawned.get(&index).copied()
    }

    /// Returns the entities that were spawned under `parent`, moved there or renamed there.
    pub(super) fn placed_under(&self, parent: Key) -> impl Iterator<Item = Key> {
        let from = self.placed.range((parent, Key::ROOT)..);
        from.take_while(move |pair| pair.0 == parent).map(|pair| pair.1)
    }

    /// Returns the source's children of `parent` that are still there under their own names.
    pub(super) fn staying_under(
        &self,
        source: &ImportedStage,
        parent: Key,
    ) -> impl Iterator<Item = Key> {
        let children = parent.prim().into_iter().flat_map(|prim| source.prim(prim).children());
        let stays = |&key: &Key| self.get(key).is_none_or(|it| !it.gone && it.place.is_none());
        children.map(|child| Key::Prim(child.index())).filter(stays)
    }

    /// Returns `None` for the pseudo-root, and for an entity that has no prim.
    pub(super) fn parent(&self, source: &ImportedStage, key: Key) -> Option<Key> {
        match self.get(key) {
            Some(Edit { gone: true, .. }) => None,
            Some(Edit { place: Some(place), .. }) => Some(place.parent),
            _ if key == Key::ROOT => None,
            _ => Some(Key::parent_of(source.prim(key.prim()?))),
        }
    }
}
