//! How the world differs from the stage, entity by entity.

use std::collections::{BTreeMap, BTreeSet};

use hierarchy::Name;
use hierarchy::glam::DMat4;
use renew_ecs::Entity;

use crate::ImportedStage;
use crate::attribute::Attribute;
use crate::import::parent_index;
use crate::pose::Pose;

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
    pub(super) order: Option<u32>,
    /// What the world did to the pose and the visibility, which time and reloading respect.
    pub(super) own_pose: Option<OwnPose>,
    pub(super) own_visible: Option<bool>,
    /// Set where it is not what the source prim hands down.
    pub(super) handed: Option<Context>,
    pub(super) opinions: Opinions,
}

impl Edit {
    /// Returns whether the entity itself was changed, as against its siblings or ancestors.
    pub(super) fn is_own(&self) -> bool {
        self.place.is_some()
            || self.own_pose.is_some()
            || self.own_visible.is_some()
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
    pub(super) ops: Option<Ops>,
    pub(super) visible: Option<bool>,
    pub(super) attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ops {
    /// These take the place of the source's.
    Replace(Pose),
    /// This goes before the source's, so that their animation plays on.
    Prefix(Offset),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum OwnPose {
    Fixed,
    Offset(Offset),
}

/// A constant change to an animated pose, in its parent's space.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Offset {
    pub(super) matrix: Box<DMat4>,
    pub(super) reset: bool,
}

impl Offset {
    pub(super) fn apply(&self, base: Pose) -> Pose {
        let moved = base.with_matrix(*self.matrix * base.matrix());
        Pose { reset: self.reset, ..moved.unwrap_or(base) }
    }
}

/// What a prim's ancestors leave to it. A scope or a material cannot hold a transform, nor a
/// typeless prim visibility, so each passes its entity's down to the first prims that can.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Context {
    pub(super) matrix: Option<Box<DMat4>>,
    /// Whether `matrix` starts from the world.
    pub(super) reset: bool,
    /// Whether no ancestor holds a transform.
    pub(super) topmost: bool,
    pub(super) hidden: bool,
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
            _ => Some(Key::Prim(parent_index(source.prim(key.prim()?)))),
        }
    }
}
