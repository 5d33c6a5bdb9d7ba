//! Brings the edits up to date with the entities that changed.

use std::collections::BTreeSet;

use hierarchy::{SourcePrim, Transient, children_all, parent_of};
use renew_ecs::{Entity, World};

use super::binding::is_claimant;
use super::compare::Comparison;
use super::edit::{Edit, Key};
use super::frames::Frames;
use super::lineages::Lineages;
use super::origins::stamp_of;
use super::{Synced, UsdSyncService};
use crate::SyncError;
use crate::pose::{is_same_pose, pose_of};

impl UsdSyncService {
    /// Records how the world now differs from the source, for [`save`](Self::save) to write.
    ///
    /// Costs time in proportion to the entities that changed since the last call and their depth,
    /// whatever the size of the stage. An edit that was undone leaves no trace. A call that finds new
    /// duplicates, or a choice undone, costs as much as an import.
    ///
    /// # Errors
    /// A changed entity is in or below a loop, or is [behind](SyncError::Behind) the source. Nothing is
    /// recorded, and nothing is forgotten.
    pub fn sync_world_to_stage(&mut self, world: &World) -> Result<Synced, SyncError> {
        self.watch.gather(world);
        if !self.has_same_prims(world) {
            self.catch_up(world)?;
        }
        self.record_edits(world)
    }

    /// Returns whether what has changed still stands for the same prims, composed in the same way.
    fn has_same_prims(&self, world: &World) -> bool {
        let origins = &self.origins;
        let is_current = |prim: usize, entity| {
            stamp_of(world, prim, entity).is_none_or(|it| {
                (it.prim, it.version) == (origins.keys[prim], origins.versions[prim])
            })
        };
        let mut changed = self.watch.pending.iter().filter_map(|&slot| world.entities().at(slot));
        is_current(0, Entity::NULL)
            && self.structure.has_parked(world)
            && changed.all(|entity| match self.source.prim_of(entity) {
                Some(prim) => {
                    is_current(prim.index(), entity)
                        && self.structure.has_choice(prim, world.get(entity))
                        && (is_claimant(world, entity) || world.resource::<SourcePrim>().is_none())
                }
                None => {
                    let key = world.get(entity).map_or(0, |it: &SourcePrim| it.prim);
                    !is_claimant(world, entity) || origins.strangers.get(&entity) == Some(&key)
                }
            })
    }

    /// Reads an entity's prim at the time that the entity shows, which a restore or an undo can change.
    fn follow_time(&mut self, world: &World, entity: Entity) -> Result<(), SyncError> {
        let key @ Key::Prim(prim) = Key::of(&self.source, entity) else { return Ok(()) };
        let time = world.get(entity).map(|it: &SourcePrim| it.time);
        if let Some(time) = time.filter(|&it| it != self.source.time_of(prim))
            && self.source.is_played(prim)
        {
            self.source.rewind(prim, time)?;
            let Some(mut edit) = self.edits.get(key).cloned() else { return Ok(()) };
            edit.own_visible = None;
            edit.own_pose.iter_mut().for_each(|own| _ = own.follow(&self.source, prim));
            if is_same_pose(pose_of(world, entity), self.source.nodes[prim].pose) {
                edit.own_pose = None;
            }
            self.edits.set(key, edit);
        }
        Ok(())
    }

    /// Compares the pending entities with their prims.
    pub(super) fn record_edits(&mut self, world: &World) -> Result<Synced, SyncError> {
        for at in 0..self.watch.pending.len() {
            let entity = world.entities().at(self.watch.pending[at]);
            entity.map_or(Ok(()), |entity| self.follow_time(world, entity))?;
        }
        // A root has the depth 1, and a dead entity 0.
        let mut depths = Lineages::<_, usize>::default();
        let mut queue = BTreeSet::new();
        for &slot in &self.watch.pending {
            let imported = self.source.prim_in_slot(slot).map(Key::Prim);
            let spawned = self.edits.spawned_in_slot(slot).map(Key::Spawned);
            let occupant = world.entities().at(slot).map(|it| Key::of(&self.source, it));
            for key in [imported, spawned, occupant].into_iter().flatten() {
                let entity = key.entity(&self.source);
                let living = world.is_alive(entity).then_some(entity);
                let depth = depths.get(living, |it| parent_of(world, it), |above, _| above + 1);
                queue.insert((depth.ok_or(SyncError::Loop(entity))?, key));
            }
        }
        self.watch.pending.clear();

        // Parents come first, since a child's edit depends on what it inherits.
        let (mut synced, mut frames) = (Synced::default(), Frames::default());
        while let Some((depth, key)) = queue.pop_first() {
            let entity = key.entity(&self.source);
            let is_present = world.is_alive(entity) && world.get::<Transient>(entity).is_none();
            let edit = if is_present {
                let subject = || self.name_in_reports(entity);
                Comparison::new(world, &self.source, &self.edits, key)
                    .edit(&mut frames, &mut |cause| synced.report.add(cause, subject))
            } else {
                Edit { gone: key.prim().is_some(), ..Edit::default() }
            };

            let parent = edit.place.as_ref().map(|place| place.parent);
            if parent != self.edits.place(key).map(|place| place.parent)
                && let Some(parent) = parent
            {
                let subject = || self.name_in_reports(entity);
                let note = &mut |cause: &str| synced.report.add(cause, subject);
                match key {
                    Key::Prim(prim) => self.note_move(world, (prim, parent), note),
                    Key::Spawned(_) => self.note_collections(parent, note),
                }
            }

            let was_present = self.edits.parent(&self.source, key).is_some();
            let old = self.edits.get(key).and_then(|old| old.inherited.as_ref());
            if !world.is_alive(entity) {
                // Its children are roots now, though none of their components has changed.
                let former = self.edits.staying_under(&self.source, key);
                let former = former.chain(self.edits.placed_under(key));
                queue.extend(former.map(|child| (1, child)));
            } else if is_present && (!was_present || old != edit.inherited.as_ref()) {
                let children = children_all(world, entity).into_iter();
                queue.extend(children.map(|child| (depth + 1, Key::of(&self.source, child))));
            }
            self.rename(key, edit.place.as_ref(), None);
            if key.prim().is_some_and(|prim| self.source.is_played(prim)) {
                self.replayed.insert(entity);
            }
            synced.changed += usize::from(self.edits.set(key, edit));
        }
        Ok(synced)
    }
}
