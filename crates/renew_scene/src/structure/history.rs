//! The scene as it stood before a tick, and the poses between then and now.

use std::iter;

use renew_ecs::{Component, Cursor, Entity, Store, World};

use super::climb;
use crate::{Parent, Teleport};

/// A local pose that can be blended: all that 2D and 3D interpolation differ in.
pub trait Blend: Copy + PartialEq {
    /// A pose in the world.
    type Placed: Copy;
    /// How far a blend goes.
    type Alpha: Copy;
    /// Whether an entity with no pose hands its parent's on to its children.
    const PASSES_THROUGH: bool;

    /// Names the stores that `read` and `link` use, besides that of [`Parent`].
    fn watch(watch: &mut Watch<'_>);
    /// Returns the entity's local pose, if it has one.
    fn read(world: &World, entity: Entity) -> Option<Self>;
    /// Returns the handle, alive or not, that the entity's pose is relative to.
    fn link(world: &World, entity: Entity) -> Option<Entity>;
    /// Returns where this pose is with no parent.
    fn place(&self) -> Self::Placed;
    /// As `place`, for the pose at `alpha` of the way from this one to `now`.
    fn blend(&self, now: &Self, alpha: Self::Alpha) -> Self::Placed;
    /// Returns where `local` is below `parent`.
    fn compose(parent: &Self::Placed, local: &Self::Placed) -> Self::Placed;
}

/// Gathers the slots that changed in some stores.
#[derive(Debug)]
pub struct Watch<'a> {
    world: &'a World,
    cursors: &'a mut Vec<Cursor>,
    stores: usize,
    changed: &'a mut Vec<u32>,
    is_reset: bool,
}

impl Watch<'_> {
    /// Adds the changes to `T`. The stores must be named in the same order each time.
    pub fn store<T: Component>(&mut self) {
        if self.cursors.len() == self.stores {
            self.cursors.push(Cursor::new());
        }
        let changes = self.world.changes::<T>(&mut self.cursors[self.stores]);
        self.stores += 1;
        self.is_reset |= changes.is_reset();
        if !self.is_reset {
            self.changed.extend(changes.into_slots());
        }
    }
}

/// The local poses of a world when it was last recorded.
#[derive(Debug)]
pub struct History<P> {
    before: Store<Record<P>>,
    cursors: Vec<Cursor>,
    changed: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Record<P> {
    /// `None` for an entity that only hands its parent's pose on.
    pose: Option<P>,
    link: Option<Entity>,
    teleports: u32,
}

impl<P: Blend> Record<P> {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let (pose, link) = (P::read(world, entity), P::link(world, entity));
        (pose.is_some() || P::PASSES_THROUGH && link.is_some()).then(|| Self {
            pose,
            link,
            teleports: world.get::<Teleport>(entity).map_or(0, |teleport| teleport.count),
        })
    }
}

/// A node's world pose as it is now, and as it is drawn.
#[derive(Clone, Copy)]
struct Poses<T> {
    now: T,
    drawn: T,
}

impl<P> Default for History<P> {
    fn default() -> Self {
        Self { before: Store::new(), cursors: Vec::new(), changed: Vec::new() }
    }
}

impl<P: Blend> History<P> {
    /// Brings the record up to date, at a cost in proportion to what changed.
    pub fn record(&mut self, world: &World) {
        let Self { before, cursors, changed } = self;
        let mut watch = Watch { world, cursors, stores: 0, changed, is_reset: false };
        watch.store::<Parent>();
        watch.store::<Teleport>();
        P::watch(&mut watch);
        if watch.is_reset {
            *before = Store::new();
            changed.clear();
            changed.extend(0..world.entities().slot_count());
        }
        for slot in changed.drain(..) {
            let entity = world.entities().at(slot);
            match entity.and_then(|entity| Some((entity, Record::of(world, entity)?))) {
                Some((entity, record)) => before.overwrite(entity, record),
                None => before.at(slot).map(|(old, _)| old).and_then(|old| before.remove(old)),
            };
        }
    }

    /// Returns where `entity` is drawn, if it has a pose or is handed one.
    pub fn pose(&self, world: &World, entity: Entity, alpha: P::Alpha) -> Option<P::Placed> {
        let chain: Vec<_> = climb(Some(entity), |entity| above::<P>(world, entity)).collect();
        let step = |parent, &entity| self.step(world, parent, entity, alpha);
        chain.iter().rev().fold(None, step).map(|poses| poses.drawn)
    }

    /// Returns where each entity that has a pose is drawn, in index order.
    pub fn poses(
        &self,
        world: &World,
        alpha: P::Alpha,
    ) -> impl Iterator<Item = (Entity, P::Placed)> {
        // `Some(None)` marks an entity with no pose, or one that is being climbed through.
        let mut known = vec![None; world.entities().slot_count() as usize];
        let mut chain = Vec::new();
        world.entities().iter().filter_map(move |entity| {
            P::read(world, entity)?;
            let mut poses = None;
            for node in iter::successors(Some(entity), |&node| above::<P>(world, node)) {
                if let Some(found) = known[node.index() as usize] {
                    poses = found;
                    break;
                }
                known[node.index() as usize] = Some(None);
                chain.push(node);
            }
            while let Some(node) = chain.pop() {
                poses = self.step(world, poses, node, alpha);
                known[node.index() as usize] = Some(poses);
            }
            Some((entity, poses?.drawn))
        })
    }

    fn step(
        &self,
        world: &World,
        parent: Option<Poses<P::Placed>>,
        entity: Entity,
        alpha: P::Alpha,
    ) -> Option<Poses<P::Placed>> {
        let Some(record) = Record::<P>::of(world, entity) else { return parent };
        let is_continuous =
            |old: &&Record<P>| old.link == record.link && old.teleports == record.teleports;
        let old = self.before.get(entity).filter(is_continuous);
        let Some(pose) = record.pose else {
            return if old.is_some() {
                parent
            } else {
                parent.map(|it| Poses { drawn: it.now, ..it })
            };
        };
        let own = pose.place();
        let now = parent.map_or(own, |parent| P::compose(&parent.now, &own));
        let drawn = old.and_then(|old| old.pose).map_or(now, |old| {
            let own = if old == pose { own } else { old.blend(&pose, alpha) };
            parent.map_or(own, |parent| P::compose(&parent.drawn, &own))
        });
        Some(Poses { now, drawn })
    }
}

/// Returns the entity that `entity` takes its pose from.
fn above<P: Blend>(world: &World, entity: Entity) -> Option<Entity> {
    let is_node = |entity| P::PASSES_THROUGH || P::read(world, entity).is_some();
    P::link(world, entity)
        .filter(|&parent| world.is_alive(parent) && is_node(parent) && is_node(entity))
}
