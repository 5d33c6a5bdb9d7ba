use renew_ecs::World;

use crate::forest::Forest;
use crate::history::{Blend, PoseHistory, Scene};

/// Why an entity is drawn under its parent's present pose, and not under the one that is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Jump {
    /// It was spawned, reparented or teleported, so its own pose is not blended either.
    Own,
    /// That happened to an entity with no pose, between it and the nearest node above.
    Above,
}

/// Who has jumped since a [`PoseHistory`] was recorded, by slot, for a pass that blends in bulk.
#[derive(Debug, Default)]
pub struct Jumps {
    by_slot: Vec<Option<Jump>>,
    /// The slots that have an entry.
    slots: Vec<u32>,
}

impl Jumps {
    /// Finds them afresh, at a cost that follows `suspects`.
    ///
    /// Those must include each slot whose parent or teleport count changed, or that gained a pose.
    /// `forest` must be up to date with `world`.
    pub fn find<B: Blend>(
        &mut self,
        history: &PoseHistory<B::Local>,
        world: &World,
        poses: B,
        forest: &Forest,
        suspects: impl IntoIterator<Item = u32>,
    ) {
        self.slots.drain(..).for_each(|slot| self.by_slot[slot as usize] = None);
        let (scene, entities) = (Scene::new(world, poses), world.entities());
        for slot in suspects {
            if entities.at(slot).is_some_and(|entity| history.has_jumped(&scene, entity)) {
                self.add(slot, Jump::Own);
            }
        }
        let mut next = 0;
        while let Some(&slot) = self.slots.get(next) {
            let is_node = entities.at(slot).and_then(|it| scene.poses.local(it)).is_some();
            if B::PASSES_THROUGH && !is_node {
                forest.children(slot).for_each(|child| self.add(child, Jump::Above));
            }
            next += 1;
        }
    }

    /// Returns the jump of the entity in a slot, if it has one.
    #[inline(always)]
    pub fn get(&self, slot: u32) -> Option<Jump> {
        *self.by_slot.get(slot as usize)?
    }

    /// Returns the slots that have a jump.
    pub fn slots(&self) -> &[u32] {
        &self.slots
    }

    fn add(&mut self, slot: u32, jump: Jump) {
        if self.get(slot).is_none() {
            self.by_slot.resize(self.by_slot.len().max(slot as usize + 1), None);
            self.by_slot[slot as usize] = Some(jump);
            self.slots.push(slot);
        }
    }
}
