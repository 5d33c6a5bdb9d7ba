use renew_ecs::Store;

use super::batch::{self, BLOCK, row_of};
use super::roles::{LINKED, LOOP, NODE, Roles, SEEN};
use super::walk::Walk;
use super::{ChildIndex, NONE, Space, Step, release_if_large};

/// Nodes in one thread's share: long enough to hide the hand-over, short enough to balance.
const GRAIN: usize = 8192;

/// The order in which a sweep places the whole world.
///
/// Loops go first. Then `steps` has three parts: a *spine*; *shares*, each of which builds only on
/// itself, the spine and the loops, so that threads can take one each; and a *tail* of subtrees that
/// moved since. Edits are only noted. The next sweep moves their subtrees to the tail, and plans
/// afresh once that has grown long.
#[derive(Debug)]
pub(super) struct Plan {
    steps: Vec<Step>,
    /// Where the spine and each share end in `steps`. Empty while there is no plan.
    ends: Vec<usize>,
    /// The nodes of each loop.
    loops: Vec<Vec<u32>>,
    moved: Vec<u32>,
    /// Siblings that a descent has yet to visit.
    stack: Vec<Step>,
    grain: usize,
}

impl Default for Plan {
    fn default() -> Self {
        Self::with_grain(GRAIN)
    }
}

impl Plan {
    pub(super) fn with_grain(grain: usize) -> Self {
        let (steps, ends, loops, moved, stack) = Default::default();
        Self { steps, ends, loops, moved, stack, grain: grain.max(1) }
    }

    /// Whether there was a structural edit beside a loop: any link can break it, and any new leaf
    /// can move its cut. A new loop needs no such check, since a walk gives up on it.
    pub(super) fn has_stale_loops(&self) -> bool {
        !self.loops.is_empty() && self.ends.is_empty()
    }

    pub(super) fn loop_count(&self) -> u32 {
        self.loops.len() as u32
    }

    /// How many threads a sweep would use. A small scene never starts the pool.
    pub(super) fn threads(&self) -> usize {
        #[cfg(feature = "parallel")]
        if self.is_worth_sharing() {
            return rayon::current_num_threads();
        }
        1
    }

    pub(super) fn discard(&mut self) {
        self.ends.clear();
        self.moved.clear();
    }

    #[inline]
    pub(super) fn note_moved(&mut self, slot: u32) {
        if self.moved.len() >= self.tail_limit() || !self.loops.is_empty() {
            self.discard();
        } else if !self.ends.is_empty() {
            self.moved.push(slot);
        }
    }

    /// Makes the plan fit the world.
    pub(super) fn refresh(&mut self, index: &ChildIndex, roles: &mut Roles, walk: &mut Walk) {
        if self.ends.is_empty() || !self.moved.is_empty() && !self.patch(index, roles, walk) {
            self.rebuild(index, roles);
        }
        self.moved.clear();
    }

    /// Places every node.
    pub(super) fn sweep<S: Space>(&self, space: &S, globals: &mut Store<S::Global>) {
        for nodes in &self.loops {
            let mut globals = globals.rewriter();
            space.place_loop(nodes, |slot, new| {
                let old = globals.get_unmarked(slot).map(|held| std::mem::replace(held, new));
                if old != Some(new) {
                    globals.log.mark(slot);
                }
            });
        }
        #[cfg(feature = "parallel")]
        if let (&[spine, .., tail], 2..) = (self.ends.as_slice(), self.threads()) {
            use rayon::prelude::*;

            batch::place(&self.steps[..spine], space, globals.rewriter());
            let shares = self.ends.par_windows(2).map(|ends| &self.steps[ends[0]..ends[1]]);
            super::threads::place_shares(space, shares, globals);
            return batch::place(&self.steps[tail..], space, globals.rewriter());
        }
        batch::place(&self.steps, space, globals.rewriter());
    }

    fn is_worth_sharing(&self) -> bool {
        cfg!(feature = "parallel") && self.steps.len() >= 4 * self.grain
    }

    fn tail_limit(&self) -> usize {
        self.steps.len() / 8 + 4
    }

    /// Takes the moved subtrees out of their old places, and lists them anew in the tail.
    fn patch(&mut self, index: &ChildIndex, roles: &mut Roles, walk: &mut Walk) -> bool {
        let tail = self.steps.len() - self.ends.last().unwrap_or(&0);
        let budget = self.tail_limit().saturating_sub(tail);
        let Some(moved) = walk.subtrees(&self.moved, index, roles, budget) else {
            return false;
        };
        moved.iter().for_each(|step| roles.set(step.slot, SEEN));
        self.retain(|slot| roles.flags[slot as usize] & (NODE | SEEN) == NODE);
        moved.iter().for_each(|step| roles.unset(step.slot, SEEN));
        self.steps.extend(moved);
        true
    }

    /// Drops steps, and keeps `ends` pointing at the same places.
    fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        let (mut read, mut kept, mut len) = (0, 0, self.steps.len());
        for end in self.ends.iter_mut().chain([&mut len]) {
            for at in read..*end {
                let step = self.steps[at];
                self.steps[kept] = step;
                kept += usize::from(keep(step.slot));
            }
            read = std::mem::replace(end, kept);
        }
        self.steps.truncate(len);
    }

    fn rebuild(&mut self, index: &ChildIndex, roles: &mut Roles) {
        self.steps.clear();
        self.steps.reserve(roles.counts().nodes as usize);
        self.loops.clear();
        roles.flags.iter_mut().for_each(|flags| *flags &= !LOOP);
        let slots = 0..roles.flags.len() as u32;
        for slot in slots.clone() {
            if !roles.is(slot, LINKED) {
                let base = self.add(Step { slot, base: NONE }, roles);
                self.add_descendants(slot, base, index, roles);
            }
        }
        // What no root reaches is in or below a loop.
        for slot in slots {
            if !roles.is(slot, SEEN) {
                self.add_loop(slot, index, roles);
            }
        }
        roles.flags.iter_mut().for_each(|flags| *flags &= !SEEN);
        release_if_large(&mut self.stack, 0);

        self.ends.clear();
        if self.is_worth_sharing() {
            self.cut_into_shares(index, roles);
        } else {
            self.ends.push(self.steps.len());
        }
        self.follow_memory();
        self.moved.reserve(self.tail_limit());
    }

    /// Puts each run of steps in slot order where that keeps parents first, as it does in a
    /// scene that was spawned from the top down.
    fn follow_memory(&mut self) {
        let can_follow = |step: &Step| step.base < step.slot || step.base == NONE;
        for (&start, &end) in [0].iter().chain(&self.ends).zip(&self.ends) {
            for run in self.steps[start..end].chunks_mut(self.grain) {
                if run.iter().all(can_follow) {
                    run.sort_unstable_by_key(|step| step.slot);
                }
                run.chunk_by_mut(|a, b| row_of(a.slot) == row_of(b.slot)).for_each(order_by_depth);
            }
        }
    }

    /// Returns the slot that the step's children build on.
    #[inline]
    fn add(&mut self, step: Step, roles: &mut Roles) -> u32 {
        roles.set(step.slot, SEEN);
        if !roles.is(step.slot, NODE) {
            return step.base;
        }
        self.steps.push(step);
        step.slot
    }

    /// Adds what hangs under `top`, depth first, which keeps each parent's global in the cache.
    #[inline]
    fn add_descendants(&mut self, top: u32, base: u32, index: &ChildIndex, roles: &mut Roles) {
        let mut next = index.first_child(top).map(|slot| Step { slot, base });
        while let Some(step) = next.or_else(|| self.stack.pop()) {
            next = index.next_sibling(step.slot).map(|slot| Step { slot, ..step });
            if roles.flags[step.slot as usize] & (LINKED | LOOP) == LINKED {
                let base = self.add(step, roles);
                if let Some(slot) = index.first_child(step.slot) {
                    self.stack.extend(next.replace(Step { slot, base }));
                }
            }
        }
    }

    /// Climbs from `start` into its loop, and adds that with all that hangs on it.
    fn add_loop(&mut self, start: u32, index: &ChildIndex, roles: &mut Roles) {
        let mut members = Vec::new();
        let mut entry = start;
        while !roles.is(entry, LOOP) {
            roles.set(entry, LOOP | SEEN);
            members.push(entry);
            entry = index.parent(entry).unwrap_or(entry);
        }
        let below = members.iter().take_while(|&&slot| slot != entry).count();
        members.drain(..below).for_each(|slot| roles.unset(slot, LOOP));

        let nodes: Vec<u32> =
            members.iter().copied().filter(|&slot| roles.is(slot, NODE)).collect();
        let mut base = nodes.first().copied().unwrap_or(NONE);
        for &member in members.iter().rev() {
            if roles.is(member, NODE) {
                base = member;
            }
            self.add_descendants(member, base, index, roles);
        }
        self.loops.push(nodes);
    }

    /// In depth-first order, a run of steps builds only on itself and on its first step's ancestors.
    /// Those ancestors, of all runs, are the spine.
    fn cut_into_shares(&mut self, index: &ChildIndex, roles: &mut Roles) {
        for share in self.steps.chunks(self.grain) {
            let mut slot = share[0].slot;
            while roles.is(slot, LINKED)
                && let Some(parent) = index.parent(slot).filter(|&up| !roles.is(up, SEEN | LOOP))
            {
                roles.set(parent, SEEN);
                slot = parent;
            }
        }
        let len = self.steps.len();
        self.ends.extend((0..len).step_by(self.grain).chain([len]));
        let spine: Vec<Step> =
            self.steps.iter().copied().filter(|step| roles.is(step.slot, SEEN)).collect();
        self.retain(|slot| !roles.is(slot, SEEN));
        self.ends.iter_mut().for_each(|end| *end += spine.len());
        self.steps.splice(..0, spine);
        roles.flags.iter_mut().for_each(|flags| *flags &= !SEEN);
        debug_assert!(self.shares_are_independent(roles.flags.len()));
    }

    /// What the threads rely on: no slot is placed twice, and no share builds on another.
    fn shares_are_independent(&self, slots: usize) -> bool {
        let mut owner = vec![None; slots];
        let shares = || self.ends.windows(2).map(|ends| &self.steps[ends[0]..ends[1]]).enumerate();
        let mut steps = shares().flat_map(|(share, steps)| steps.iter().map(move |s| (share, s)));
        steps.clone().all(|(share, step)| owner[step.slot as usize].replace(share).is_none())
            && steps.all(|(share, step)| {
                owner.get(step.base as usize).copied().flatten().is_none_or(|other| other == share)
            })
    }
}

/// Orders the steps of one row by their depth in it, so that few wait for the one just before.
fn order_by_depth(steps: &mut [Step]) {
    if steps.len() < BLOCK / 2 {
        return;
    }
    let mut depths = [0_u8; BLOCK];
    for step in steps.iter().filter(|step| row_of(step.base) == row_of(step.slot)) {
        depths[step.slot as usize % BLOCK] = depths[step.base as usize % BLOCK] + 1;
    }
    steps.sort_by_key(|step| depths[step.slot as usize % BLOCK]);
}
