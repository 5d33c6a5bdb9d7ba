//! What there is to draw of a world, kept up to date by what changed.

mod gather;
mod inherited;
mod models;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use glam::Vec3;
use hierarchy::{Mesh, Shape, SiblingOrder, parent_of};
use renew_ecs::{AssetId, Cursor, Entity, World};

use self::gather::Gatherer;
use self::inherited::{Changed, Inheritance, Links, Read};
use self::models::Models;
use self::tree::BoundsTree;
use crate::{
    BlendShape, Draw, DrawId, Frustum, Hit, Holes, Image, Instance, Joints, Material, ModelId,
    PreviewSurface, PrimvarReader, Purpose, Skeleton, SkeletonPose, Skin, Subset, Texture,
    UvTransform, asset,
};

/// Every visible mesh and shape of a world, instances included. It only reads the world, so any
/// number of lists can follow one.
#[derive(Debug)]
pub struct DrawList {
    purposes: Vec<Purpose>,
    cursors: [Cursor; 15],
    inheritance: Inheritance,
    /// By the slot of each entity that has any.
    sources: BTreeMap<u32, Source>,
    /// From a slot to those whose draws rest on it.
    readers: Links,
    /// The slots whose assets have yet to arrive.
    waiting: Vec<u32>,
    /// By the slot of a material, its images that have yet to.
    awaited_images: BTreeMap<u32, Vec<AssetId>>,
    draws: Vec<Option<Draw>>,
    free: Vec<DrawId>,
    batches: BTreeMap<Batch, BTreeSet<DrawId>>,
    models: Models,
    tree: BoundsTree,
}

#[derive(Debug, Default)]
struct Source {
    draws: Vec<DrawId>,
    reads: Vec<u32>,
    /// The entity, if it is a material.
    material: Option<Entity>,
}

/// What the draws that can go to a GPU in one call have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Batch {
    /// As [`Draw::materials`].
    pub materials: Vec<Option<Entity>>,
    /// The name of [`Draw::model`].
    pub model: ModelId,
}

/// One thing that an [`update`](DrawList::update) found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DrawChange {
    /// It is new, or no longer hidden.
    Added(DrawId),
    /// Its matrix or its posed points changed.
    Moved(DrawId),
    /// Its model, materials, colour or opacity changed.
    Restyled(DrawId),
    /// It is gone, or hidden.
    Removed(DrawId),
    /// This [`Material`] is new or gone, one of its shaders may have changed, or an image of its has come.
    Material(Entity),
}

impl DrawList {
    /// Returns an empty list of what a finished picture shows: the default and render purposes.
    pub fn new() -> Self {
        Self::with_purposes(&[Purpose::Default, Purpose::Render])
    }

    /// Returns an empty list of what has one of `purposes`.
    pub fn with_purposes(purposes: &[Purpose]) -> Self {
        let (cursors, inheritance, sources, readers, waiting) = Default::default();
        let (draws, free, batches, models, tree) = Default::default();
        let purposes = purposes.to_vec();
        Self {
            purposes,
            cursors,
            inheritance,
            sources,
            readers,
            waiting,
            awaited_images: BTreeMap::new(),
            draws,
            free,
            batches,
            models,
            tree,
        }
    }

    /// Catches up with `world`, whose globals must be up to date, and returns what changed, in the
    /// order in which to apply it.
    ///
    /// Costs what changed, and what inherits from that. A skin that changed costs its points, and an
    /// instancer its instances.
    pub fn update(&mut self, world: &World) -> Vec<DrawChange> {
        let mut changed = self.inheritance.update(world);
        let was_reset = mem::take(&mut changed.is_reset);
        self.read_contents(world, &mut changed);
        let mut slots = changed.slots;
        if changed.is_reset && !was_reset {
            slots.extend((0..world.entities().slot_count()).chain(self.sources.keys().copied()));
        }
        slots.sort_unstable();
        slots.dedup();
        let readers: Vec<_> = slots.iter().flat_map(|&slot| self.readers.of(slot)).collect();
        let owners: Vec<_> = slots.iter().filter_map(|&slot| owner(world, slot)).collect();
        slots.extend(readers.into_iter().chain(owners).chain(self.waiting.drain(..)));
        let has_come = |ids: &[AssetId]| ids.iter().any(|&id| asset::<Image>(world, id).is_some());
        slots.extend(self.awaited_images.iter().filter(|it| has_come(it.1)).map(|it| it.0));
        slots.sort_unstable();
        slots.dedup();

        let mut changes = Vec::new();
        slots.into_iter().for_each(|slot| self.refresh(world, slot, &mut changes));
        changes
    }

    /// Returns the draw called `id`, if it is in the list.
    pub fn get(&self, id: DrawId) -> Option<&Draw> {
        self.draws.get(id.index())?.as_ref()
    }

    /// Returns every draw, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (DrawId, &Draw)> + Clone {
        (0..).zip(&self.draws).filter_map(|(id, draw)| Some((DrawId(id), draw.as_ref()?)))
    }

    /// Returns the number of draws.
    pub fn len(&self) -> usize {
        self.draws.len() - self.free.len()
    }

    /// Returns whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the draws grouped by their materials, and then by their model.
    pub fn batches(&self) -> impl Iterator<Item = (&Batch, impl ExactSizeIterator<Item = DrawId>)> {
        self.batches.iter().map(|(batch, ids)| (batch, ids.iter().copied()))
    }

    /// Returns the draws whose bounds `frustum` [may see](Frustum::may_see), in no set order. Costs
    /// their number, and about the logarithm of the rest.
    pub fn cull(&self, frustum: &Frustum) -> impl Iterator<Item = DrawId> {
        self.tree.cull(frustum)
    }

    /// Returns the first triangle that a ray meets, from either side and whatever its opacity.
    ///
    /// Costs about the logarithm of the draws, and the triangles of those whose bounds are in the way.
    pub fn pick(&self, origin: Vec3, direction: Vec3) -> Option<Hit> {
        if !(origin.is_finite() && direction.is_finite()) {
            return None;
        }
        self.tree.pick(origin, direction, |draw| {
            let (distance, triangle) = self.get(draw)?.intersect(origin, direction)?;
            Some(Hit { draw, triangle, distance })
        })
    }

    fn read_contents(&mut self, world: &World, changed: &mut Changed) {
        let reads: [Read; _] = [
            Changed::read::<Mesh>,
            Changed::read::<Shape>,
            Changed::read::<Subset>,
            Changed::read::<SiblingOrder>,
            Changed::read::<Holes>,
            Changed::read::<Skin>,
            Changed::read::<Skeleton>,
            Changed::read::<SkeletonPose>,
            Changed::read::<Joints>,
            Changed::read::<BlendShape>,
            Changed::read::<Material>,
            Changed::read::<PreviewSurface>,
            Changed::read::<Texture>,
            Changed::read::<UvTransform>,
            Changed::read::<PrimvarReader>,
        ];
        changed.read_each(world, reads, &mut self.cursors);
    }

    /// Gathers the draws of the entity in `slot` again.
    fn refresh(&mut self, world: &World, slot: u32, changes: &mut Vec<DrawChange>) {
        let entity = world.entities().at(slot);
        let material = entity.filter(|&entity| world.get::<Material>(entity).is_some());
        let old = self.sources.get_mut(&slot).map(mem::take).unwrap_or_default();
        let gone = old.material.filter(|&it| Some(it) != material);
        changes.extend(gone.into_iter().chain(material).map(DrawChange::Material));

        let mut gatherer =
            Gatherer::new(world, &self.inheritance, &self.purposes, &mut self.models);
        let draws = entity.map_or_else(Vec::new, |entity| gatherer.draws(entity));
        let Gatherer { reads, is_waiting, missing_images, .. } = gatherer;
        self.waiting.extend(is_waiting.then_some(slot));
        match missing_images.is_empty() {
            true => self.awaited_images.remove(&slot),
            false => self.awaited_images.insert(slot, missing_images),
        };
        if old.reads != reads {
            old.reads.iter().for_each(|&read| _ = self.readers.0.remove(&(read, slot)));
            self.readers.0.extend(reads.iter().map(|&read| (read, slot)));
        }

        let mut ids = old.draws.into_iter();
        let draws: Vec<_> = draws.into_iter().map(|it| self.put(ids.next(), it, changes)).collect();
        ids.for_each(|id| self.remove(id, changes));
        if draws.is_empty() && reads.is_empty() && material.is_none() {
            self.sources.remove(&slot);
        } else {
            self.sources.insert(slot, Source { draws, reads, material });
        }
    }

    /// Puts `new` in the place of the draw called `id`.
    fn put(&mut self, id: Option<DrawId>, new: Draw, changes: &mut Vec<DrawChange>) -> DrawId {
        let Some((id, old)) = id.and_then(|id| Some((id, self.draws[id.index()].as_ref()?))) else {
            return self.add(new, changes);
        };
        if (old.entity, old.instance) != (new.entity, new.instance) {
            self.remove(id, changes);
            return self.add(new, changes);
        }
        if old.matrix != new.matrix || old.posed != new.posed {
            changes.push(DrawChange::Moved(id));
        }
        if old.bounds != new.bounds {
            self.tree.shift(id, new.bounds);
        }
        let is_regrouped = !Arc::ptr_eq(&old.model, &new.model) || old.materials != new.materials;
        if is_regrouped || (old.color, old.opacity) != (new.color, new.opacity) {
            changes.push(DrawChange::Restyled(id));
        }
        if is_regrouped {
            self.ungroup(id, &Batch::of(old));
            self.batches.entry(Batch::of(&new)).or_default().insert(id);
        }
        self.draws[id.index()] = Some(new);
        id
    }

    fn add(&mut self, draw: Draw, changes: &mut Vec<DrawChange>) -> DrawId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.draws.push(None);
            DrawId(self.draws.len() as u32 - 1)
        });
        self.tree.insert(id, draw.bounds);
        self.batches.entry(Batch::of(&draw)).or_default().insert(id);
        self.draws[id.index()] = Some(draw);
        changes.push(DrawChange::Added(id));
        id
    }

    fn remove(&mut self, id: DrawId, changes: &mut Vec<DrawChange>) {
        let Some(draw) = self.draws[id.index()].take() else { return };
        self.tree.remove(id);
        self.ungroup(id, &Batch::of(&draw));
        self.free.push(id);
        changes.push(DrawChange::Removed(id));
    }

    fn ungroup(&mut self, id: DrawId, batch: &Batch) {
        if self.batches.get_mut(batch).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
            self.batches.remove(batch);
        }
    }
}

impl Default for DrawList {
    fn default() -> Self {
        Self::new()
    }
}

impl Batch {
    fn of(draw: &Draw) -> Self {
        Self { materials: draw.materials.clone(), model: draw.model.id }
    }
}

/// Returns the parent of a subset or an instance, which may not yet know that it rests on it.
fn owner(world: &World, slot: u32) -> Option<u32> {
    let entity = world.entities().at(slot)?;
    let is_part = world.get::<Subset>(entity).is_some() || world.get::<Instance>(entity).is_some();
    is_part.then(|| parent_of(world, entity))?.map(Entity::index)
}
