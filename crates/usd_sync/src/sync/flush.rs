//! Brings the edits up to date with the entities that changed.

use std::collections::BTreeSet;

use hierarchy::{Transient, children_all, parent_of};
use renew_ecs::World;

use super::compare::Comparison;
use super::edit::{Edit, Key};
use super::frames::Frames;
use super::lineages::Lineages;
use super::{Synced, UsdSyncService};
use crate::SyncError;

impl UsdSyncService {
    /// Records how the world now differs from the source, for [`save`](Self::save) to write.
    ///
    /// Costs time in proportion to the entities that changed since the last call and their depth,
    /// whatever the size of the stage. An edit that was undone leaves no trace.
    ///
    /// # Errors
    /// A changed entity is in or below a loop. Nothing is recorded, and nothing is forgotten.
    pub fn sync_world_to_stage(&mut self, world: &World) -> Result<Synced, SyncError> {
        self.watch.gather(world);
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
                let subject =
                    || self.source.path(entity).unwrap_or_else(|| format!("entity {entity}"));
                Comparison::new(world, &self.source, &self.edits, key)
                    .edit(&mut frames, &mut |cause| synced.report.add(cause, subject))
            } else {
                Edit { gone: key.prim().is_some(), ..Edit::default() }
            };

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
            self.names.update(
                &self.source,
                &self.dependents,
                &self.edits,
                key,
                edit.place.as_ref(),
            );
            synced.changed += usize::from(self.edits.set(key, edit));
        }
        Ok(synced)
    }
}
