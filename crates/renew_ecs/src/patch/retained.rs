use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::{Entity, StableId};

/// The handles that a history's steps mention, living or dead: the id of each, and how many steps.
#[derive(Default)]
pub(super) struct Retained(HashMap<Entity, (StableId, usize)>);

impl Retained {
    /// About what one handle takes here, and in the step that mentions it.
    pub(super) const BYTES_EACH: usize = 64;

    pub(super) fn id(&self, entity: Entity) -> Option<StableId> {
        self.0.get(&entity).map(|&(id, _)| id)
    }

    pub(super) fn add(&mut self, entity: Entity, id: StableId) {
        self.0.entry(entity).or_insert((id, 0)).1 += 1;
    }

    /// Returns whether that was the last mention.
    pub(super) fn remove(&mut self, entity: Entity) -> bool {
        let Entry::Occupied(mut entry) = self.0.entry(entity) else { return false };
        entry.get_mut().1 -= 1;
        let is_last = entry.get().1 == 0;
        if is_last {
            entry.remove();
        }
        is_last
    }
}
