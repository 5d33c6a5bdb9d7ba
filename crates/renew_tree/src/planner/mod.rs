//! Decides which nodes to place, and in what order. It sees a [`Forest`] and a role for each slot,
//! and knows neither entities nor poses.
//!
//! When little changed, a [`Walk`] lists the changed subtrees. Otherwise a stored [`Plan`] lists all.

mod plan;
mod roles;
mod walk;

use renew_ecs::bulk::Step;

pub(crate) use self::plan::Plan;
pub use self::roles::Propagated;
use self::roles::{IN_OR_BELOW_LOOP, Roles};
pub(crate) use self::roles::{LINKED, NODE, ORPHAN, ROOT};
use self::walk::Walk;
use crate::forest::Forest;

#[derive(Debug, Default)]
pub(crate) struct Planner {
    roles: Roles,
    pub(crate) plan: Plan,
    pub(crate) walk: Walk,
    /// Whether a slot came to or left a loop or its subtree, which can break it or move its cut.
    are_loops_stale: bool,
}

impl Planner {
    pub(crate) fn with_grain(grain: usize) -> Self {
        Self { plan: Plan::with_grain(grain), ..Self::default() }
    }

    #[inline]
    pub(crate) fn counts(&self) -> Propagated {
        Propagated { cyclic: self.plan.loops.len() as u32, ..self.roles.counts }
    }

    /// Forgets everything, and gives each slot the role that `role_of` says.
    #[inline]
    pub(crate) fn reset(&mut self, slots: u32, mut role_of: impl FnMut(u32) -> u8) {
        self.roles = Roles::default();
        self.make_room(slots);
        (0..slots).for_each(|slot| _ = self.roles.assign(slot, role_of(slot)));
        self.plan.discard();
    }

    #[inline]
    pub(crate) fn make_room(&mut self, slots: u32) {
        self.roles.flags.resize(self.roles.flags.len().max(slots as usize), 0);
    }

    /// Gives a slot its role, and returns the one it had. `is_relinked` says whether its occupant or
    /// its parent changed.
    #[inline]
    pub(crate) fn assign(&mut self, forest: &Forest, slot: u32, role: u8, is_relinked: bool) -> u8 {
        let old = self.roles.assign(slot, role);
        if old != role || is_relinked && role != 0 {
            self.plan.note_moved(slot);
            if !self.plan.loops.is_empty() {
                let parent = forest.parent(slot).filter(|_| role & LINKED != 0);
                let is_looped = |slot| self.roles.is(slot, IN_OR_BELOW_LOOP);
                self.are_loops_stale |= is_looped(slot) || parent.is_some_and(is_looped);
            }
        }
        old
    }

    /// How many of `entities` a partial pass may visit. It costs a few times what a full one does
    /// for each, and has one thread.
    #[inline]
    pub(crate) fn budget(&self, entities: usize) -> usize {
        entities / (4 * self.plan.threads()) + 8
    }

    /// The nodes in and below `changed`, parents first, or `None` where a full pass is needed.
    #[inline]
    pub(crate) fn partial(
        &mut self,
        forest: &Forest,
        changed: &[u32],
        budget: usize,
    ) -> Option<&[Step]> {
        // A new loop needs no such flag, since a walk gives up on it.
        if self.are_loops_stale {
            return None;
        }
        self.walk.subtrees(changed, forest, &mut self.roles, budget)
    }

    /// Every node.
    pub(crate) fn full(&mut self, forest: &Forest) -> &Plan {
        if std::mem::take(&mut self.are_loops_stale) {
            self.plan.discard();
        }
        self.plan.refresh(forest, &mut self.roles, &mut self.walk);
        &self.plan
    }
}
