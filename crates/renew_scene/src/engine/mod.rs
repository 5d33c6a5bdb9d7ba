//! The traversal engine that the 2D and 3D passes share. Not part of the API.
//!
//! The engine decides which nodes to place and in what order; a [`Space`] does the arithmetic.
//!
//! - [`ChildIndex`] follows the structure, and `roles` says what each slot is to this pass.
//! - When little changed, a `walk` lists the changed subtrees, and only those are placed.
//! - Otherwise the `plan` of the whole world is swept, on several threads if it is large.
//! - Either list of steps goes to the space as a [`Batch`], a block at a time.
//!
//! Nothing here recurses.

mod batch;
mod child_index;
mod globals;
mod plan;
mod roles;
mod space;
#[cfg(feature = "parallel")]
mod threads;
mod walk;

use renew_ecs::internal::ChangedSlots;
use renew_ecs::{Cursor, Store};

pub use batch::{BLOCK, Batch, Block, Step};
pub use child_index::{ChildIndex, Structure};
pub use space::Space;

use self::plan::Plan;
use self::roles::Roles;
use self::walk::Walk;
use crate::Propagated;

/// In place of a slot: there is none.
const NONE: u32 = u32::MAX;

/// Frees a scratch buffer that one unusual frame, such as the first, grew past `usual`.
fn release_if_large<T>(buffer: &mut Vec<T>, usual: usize) {
    if buffer.capacity() > 2 * usual + 1024 {
        *buffer = Vec::new();
    }
}

/// The caches of one pass over one world.
#[derive(Debug, Default)]
pub struct Engine {
    roles: Roles,
    plan: Plan,
    walk: Walk,
    /// The slots to place again, with all under them.
    seeds: Vec<u32>,
    /// Changed slots, 32 to an entry, while it is not yet known whether they are few.
    groups: Vec<(u32, u32)>,
    relinked: Cursor,
    globals: Cursor,
}

impl Engine {
    /// An engine that hands threads `grain` nodes at a time, so that small scenes can use them.
    pub fn with_grain(grain: usize) -> Self {
        Self { plan: Plan::with_grain(grain), ..Self::default() }
    }

    /// Brings `globals` up to date.
    ///
    /// `index` has caught up with `structure`, and `inputs` are the changes since the last run in
    /// every store that `space` reads.
    #[inline]
    pub fn run<S: Space>(
        &mut self,
        space: &S,
        inputs: &[ChangedSlots<'_>],
        structure: Structure<'_>,
        index: &ChildIndex,
        globals: &mut Store<S::Global>,
    ) -> Propagated {
        let relinked = index.relinked(&mut self.relinked);
        let tampered = globals.changes(&mut self.globals).into_slots();
        let logs = || inputs.iter().chain([&relinked, &tampered]);
        if !logs().all(ChangedSlots::is_idle) {
            let is_reset = logs().any(ChangedSlots::is_reset);
            let frame = Frame { space, structure, index, inputs, relinked };
            if is_reset {
                self.roles.reset(&frame, globals);
                self.plan.discard();
                self.sweep(&frame, globals);
            } else {
                self.seeds.extend(tampered);
                self.update(&frame, globals);
                self.seeds.clear();
                release_if_large(&mut self.seeds, structure.entities.len() / 8);
            }
            let _own_writes = globals.changes(&mut self.globals);
        }
        Propagated { cyclic: self.plan.loop_count(), ..self.roles.counts() }
    }

    fn update<S: Space>(&mut self, frame: &Frame<'_, S>, globals: &mut Store<S::Global>) {
        self.roles.update(frame, &mut self.seeds, globals, |slot| self.plan.note_moved(slot));
        if self.plan.has_stale_loops() || !self.place_changed(frame, globals) {
            self.sweep(frame, globals);
        }
    }

    fn sweep<S: Space>(&mut self, frame: &Frame<'_, S>, globals: &mut Store<S::Global>) {
        self.plan.refresh(frame.index, &mut self.roles, &mut self.walk);
        self.plan.sweep(frame.space, globals);
    }

    /// Places only the changed subtrees. Gives up, having placed nothing, where a sweep is better.
    fn place_changed<S: Space>(
        &mut self,
        frame: &Frame<'_, S>,
        globals: &mut Store<S::Global>,
    ) -> bool {
        // A walk costs a few times what a sweep does for each node, and has one thread.
        let budget = frame.structure.entities.len() / (4 * self.plan.threads()) + 8;
        self.groups.clear();
        let mut changed = 0;
        for mut slots in frame.inputs.iter().chain([&frame.relinked]).cloned() {
            while let Some(group) = slots.next_group() {
                self.groups.push(group);
                changed += group.1.count_ones() as usize;
                if changed > budget {
                    return false;
                }
            }
        }
        for &(first, mut lanes) in &self.groups {
            while lanes != 0 {
                self.seeds.push(first + lanes.trailing_zeros());
                lanes &= lanes - 1;
            }
        }
        let steps = self.walk.subtrees(&self.seeds, frame.index, &mut self.roles, budget);
        steps.map(|steps| batch::place(steps, frame.space, globals.rewriter())).is_some()
    }
}

/// What one run is given.
struct Frame<'a, S> {
    space: &'a S,
    structure: Structure<'a>,
    index: &'a ChildIndex,
    inputs: &'a [ChangedSlots<'a>],
    relinked: ChangedSlots<'a>,
}
