//! The scene as it stood before a tick, and the poses between then and now.

use std::iter;

use prefetch_index::prefetch_index;
use renew_ecs::{ChangedSlots, Cursor, Entity, Store, World};

use crate::ancestors::climb;
use crate::parent::Parent;
use crate::structure::Structure;
use crate::teleport::Teleport;

/// The local poses of a world, and how two of them blend: all that 2D and 3D interpolation differ in.
pub trait Blend {
    /// A local pose.
    type Local: Copy + PartialEq;
    /// A pose in the world.
    type Placed: Copy;
    /// How far a blend goes.
    type Alpha: Copy;
    /// Whether an entity with no pose hands its parent's on to its children.
    const PASSES_THROUGH: bool;

    /// Returns the local pose of a living entity, if it has one.
    fn local(&self, entity: Entity) -> Option<Self::Local>;
    /// Returns whether the entity is placed as if it had no parent.
    fn ignores_parent(&self, _entity: Entity) -> bool {
        false
    }
    /// Returns where a pose is with no parent.
    fn place(local: &Self::Local) -> Self::Placed;
    /// As `place`, for the pose at `alpha` of the way between two.
    fn blend(before: &Self::Local, now: &Self::Local, alpha: Self::Alpha) -> Self::Placed;
    /// Returns where `local` is below `parent`.
    fn compose(parent: &Self::Placed, local: &Self::Placed) -> Self::Placed;
}

/// The local poses of a world when it was last recorded, from which to draw it between ticks.
///
/// An entity that was spawned, reparented or teleported since then is drawn where it is now.
#[derive(Debug)]
pub struct PoseHistory<P> {
    /// By slot: the occupant, if it had a pose or handed one on, and that pose.
    poses: Vec<(Entity, Option<P>)>,
    /// Apart from the poses, which change far more often.
    mounts: Vec<Mount>,
    parents: Cursor,
    teleports: Cursor,
}

#[derive(Clone, Copy, Debug)]
struct Record<P> {
    /// `None` for an entity that only hands its parent's pose on.
    pose: Option<P>,
    mount: Mount,
}

/// What must stay the same for two poses of an entity to be blended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Mount {
    link: Option<Entity>,
    teleports: u32,
}

/// A node's world pose as it is now, and as it is drawn.
#[derive(Clone, Copy)]
struct Poses<T> {
    now: T,
    drawn: T,
}

impl<P> Default for PoseHistory<P> {
    fn default() -> Self {
        Self {
            poses: Vec::new(),
            mounts: Vec::new(),
            parents: Cursor::new(),
            teleports: Cursor::new(),
        }
    }
}

impl<P: Copy + PartialEq> PoseHistory<P> {
    /// Brings the record up to date, at a cost in proportion to what changed.
    ///
    /// `changes` are those since the last call in every store that [`Blend::local`] reads, and
    /// `relinked` in any that [`Blend::ignores_parent`] does.
    pub fn record(
        &mut self,
        world: &World,
        poses: impl Blend<Local = P>,
        changes: &[ChangedSlots<'_>],
        relinked: &[ChangedSlots<'_>],
    ) {
        let own = [
            world.changes::<Parent>(&mut self.parents).into_slots(),
            world.changes::<Teleport>(&mut self.teleports).into_slots(),
        ];
        let (scene, relinked) = (Scene::new(world, poses), own.iter().chain(relinked));
        if relinked.clone().chain(changes).any(ChangedSlots::is_reset) {
            self.poses.clear();
            self.mounts.clear();
            return (0..world.entities().slot_count()).for_each(|it| self.record_slot(&scene, it));
        }
        relinked.cloned().flatten().for_each(|slot| self.record_slot(&scene, slot));
        for slots in changes {
            slots.clone().for_each(|slot| {
                // Mostly the same entity has only moved.
                if let Some((owner, old)) = self.poses.get_mut(slot as usize)
                    && let Some(new) = scene.poses.local(*owner)
                {
                    *old = Some(new);
                } else {
                    self.record_slot(&scene, slot);
                }
            });
        }
    }

    /// Returns the pose that was recorded in a slot, whoever was there. [`Jumps`](crate::Jumps) says
    /// whether to blend from it.
    #[inline]
    pub fn before(&self, slot: u32) -> Option<&P> {
        self.poses.get(slot as usize)?.1.as_ref()
    }

    /// Asks the CPU for the memory that [`before`](Self::before) will read.
    #[inline(always)]
    pub fn prefetch(&self, slot: u32) {
        prefetch_index(&self.poses, slot as usize);
    }

    /// Returns whether a living entity has nothing to blend from, and so is drawn where it is now.
    #[inline]
    pub(crate) fn has_jumped<B: Blend<Local = P>>(
        &self,
        scene: &Scene<'_, B>,
        entity: Entity,
    ) -> bool {
        scene.record(entity).is_some_and(|now| {
            let old = self.continued(entity, &now);
            old.is_none_or(|old| old.is_none() && now.pose.is_some())
        })
    }

    /// The entity's pose or lack of one, if it was recorded and `now` follows on from that.
    #[inline]
    fn continued<L>(&self, entity: Entity, now: &Record<L>) -> Option<Option<P>> {
        let slot = entity.index() as usize;
        let &(owner, pose) = self.poses.get(slot)?;
        (owner == entity && self.mounts[slot] == now.mount).then_some(pose)
    }

    fn record_slot<B: Blend<Local = P>>(&mut self, scene: &Scene<'_, B>, slot: u32) {
        let (owner, slot) = (scene.structure.entities.at(slot), slot as usize);
        if let Some((owner, record)) = owner.and_then(|it| Some((it, scene.record(it)?))) {
            if self.poses.len() <= slot {
                self.poses.resize(slot + 1, (Entity::NULL, None));
                self.mounts.resize(slot + 1, Mount::default());
            }
            (self.poses[slot], self.mounts[slot]) = ((owner, record.pose), record.mount);
        } else if let Some(old) = self.poses.get_mut(slot) {
            *old = (Entity::NULL, None);
        }
    }

    /// Returns where `entity` is drawn, if it has a pose or is handed one. Costs its depth.
    pub fn pose<B: Blend<Local = P>>(
        &self,
        world: &World,
        poses: B,
        entity: Entity,
        alpha: B::Alpha,
    ) -> Option<B::Placed> {
        self.pose_by(world, poses, entity, alpha, |_, recorded| recorded)
    }

    /// As [`pose`](Self::pose), where only part of a pose was recorded: `recall` gives the whole.
    pub fn pose_by<B: Blend>(
        &self,
        world: &World,
        poses: B,
        entity: Entity,
        alpha: B::Alpha,
        recall: impl Fn(Entity, P) -> B::Local,
    ) -> Option<B::Placed> {
        let (scene, start) = (Scene::new(world, poses), world.is_alive(entity).then_some(entity));
        let chain: Vec<_> = climb(start, |entity| scene.above(entity)).collect();
        let step = |parent, &entity| self.step(&scene, parent, entity, alpha, &recall);
        chain.iter().rev().fold(None, step).map(|poses| poses.drawn)
    }

    /// Returns where each entity that has a pose is drawn, in index order, in time linear in the world.
    pub fn poses<B: Blend<Local = P>>(
        &self,
        world: &World,
        poses: B,
        alpha: B::Alpha,
    ) -> impl Iterator<Item = (Entity, B::Placed)> {
        self.poses_by(world, poses, alpha, |_, recorded| recorded)
    }

    /// As [`poses`](Self::poses), with the `recall` of [`pose_by`](Self::pose_by).
    pub fn poses_by<B: Blend>(
        &self,
        world: &World,
        poses: B,
        alpha: B::Alpha,
        recall: impl Fn(Entity, P) -> B::Local,
    ) -> impl Iterator<Item = (Entity, B::Placed)> {
        let scene = Scene::new(world, poses);
        // `Some(None)` marks an entity with no pose, or one that is being climbed through.
        let mut known = vec![None; world.entities().slot_count() as usize];
        let mut chain = Vec::new();
        world.entities().iter().filter_map(move |entity| {
            scene.poses.local(entity)?;
            let mut poses = None;
            for node in iter::successors(Some(entity), |&node| scene.above(node)) {
                if let Some(found) = known[node.index() as usize] {
                    poses = found;
                    break;
                }
                known[node.index() as usize] = Some(None);
                chain.push(node);
            }
            while let Some(node) = chain.pop() {
                poses = self.step(&scene, poses, node, alpha, &recall);
                known[node.index() as usize] = Some(poses);
            }
            Some((entity, poses?.drawn))
        })
    }

    fn step<B: Blend>(
        &self,
        scene: &Scene<'_, B>,
        parent: Option<Poses<B::Placed>>,
        entity: Entity,
        alpha: B::Alpha,
        recall: impl Fn(Entity, P) -> B::Local,
    ) -> Option<Poses<B::Placed>> {
        let Some(record) = scene.record(entity) else { return parent };
        let old = self.continued(entity, &record);
        let Some(pose) = record.pose else {
            return if old.is_some() {
                parent
            } else {
                parent.map(|it| Poses { drawn: it.now, ..it })
            };
        };
        let own = B::place(&pose);
        let now = parent.map_or(own, |parent| B::compose(&parent.now, &own));
        let drawn = old.flatten().map_or(now, |old| {
            let old = recall(entity, old);
            let own = if old == pose { own } else { B::blend(&old, &pose, alpha) };
            parent.map_or(own, |parent| B::compose(&parent.drawn, &own))
        });
        Some(Poses { now, drawn })
    }
}

/// The world as it is now.
pub(crate) struct Scene<'w, B> {
    pub(crate) poses: B,
    structure: Structure<'w>,
    teleports: Option<&'w Store<Teleport>>,
}

impl<'w, B: Blend> Scene<'w, B> {
    pub(crate) fn new(world: &'w World, poses: B) -> Self {
        Self { poses, structure: Structure::of(world), teleports: world.store() }
    }

    #[inline]
    fn record(&self, entity: Entity) -> Option<Record<B::Local>> {
        let (pose, link) = (self.poses.local(entity), self.link(entity));
        let teleports = self.teleports.and_then(|store| store.get(entity)).map_or(0, |it| it.count);
        let is_placed = pose.is_some() || B::PASSES_THROUGH && link.is_some();
        is_placed.then_some(Record { pose, mount: Mount { link, teleports } })
    }

    /// The handle, alive or not, that the entity's pose is relative to.
    fn link(&self, entity: Entity) -> Option<Entity> {
        self.structure.link(entity).filter(|_| !self.poses.ignores_parent(entity))
    }

    /// The entity that `entity` takes its pose from.
    fn above(&self, entity: Entity) -> Option<Entity> {
        let is_node = |entity| B::PASSES_THROUGH || self.poses.local(entity).is_some();
        let parent = self.link(entity).filter(|&parent| self.structure.entities.is_alive(parent));
        parent.filter(|&parent| is_node(parent) && is_node(entity))
    }
}
