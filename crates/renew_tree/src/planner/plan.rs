use renew_ecs::bulk::{LANES, Partition, Step};

use super::roles::{IN_LOOP, IN_OR_BELOW_LOOP, LINKED, NODE, Roles, SEEN};
use super::walk::Walk;
use crate::forest::{Forest, NONE};
use crate::loops::find_loops;

/// Nodes in one thread's part: long enough to hide the hand-over, short enough to balance.
const GRAIN: usize = 8192;

/// The order in which a full pass places the nodes: loops, head, parts, tail.
///
/// Without threads there are no parts. With them, the head is only the ancestors that parts have in
/// common. Edits are only noted: the next full pass moves their subtrees to the tail, and plans
/// afresh once that has grown long.
#[derive(Debug)]
pub(crate) struct Plan {
    /// The nodes of each loop, as [`find_loops`] lists them.
    pub(crate) loops: Vec<Vec<u32>>,
    pub(crate) parts: Partition,
    /// The head, and then the tail.
    pub(crate) serial: Vec<Step>,
    head_len: usize,
    /// How many nodes there were when the plan was made, or `None` while there is no plan.
    planned: Option<usize>,
    moved: Vec<u32>,
    /// Kept, so that planning afresh allocates nothing.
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
        let (loops, parts, serial, moved, stack) = Default::default();
        Self { loops, parts, serial, head_len: 0, planned: None, moved, stack, grain: grain.max(1) }
    }

    pub(crate) fn head_and_tail(&self) -> (&[Step], &[Step]) {
        self.serial.split_at(self.head_len)
    }

    /// How many threads a full pass would use. A small scene never starts the pool.
    pub(crate) fn threads(&self) -> usize {
        #[cfg(feature = "parallel")]
        if !self.parts.parts().is_empty() {
            return rayon::current_num_threads();
        }
        1
    }

    pub(super) fn discard(&mut self) {
        self.planned = None;
        self.moved.clear();
    }

    #[inline]
    pub(super) fn note_moved(&mut self, slot: u32) {
        if self.moved.len() < self.tail_limit() { self.moved.push(slot) } else { self.discard() }
    }

    /// Makes the plan fit the forest.
    pub(super) fn refresh(&mut self, forest: &Forest, roles: &mut Roles, walk: &mut Walk) {
        if self.planned.is_none() || !self.moved.is_empty() && !self.patch(forest, roles, walk) {
            self.rebuild(forest, roles);
        }
        self.moved.clear();
    }

    #[inline]
    fn tail_limit(&self) -> usize {
        self.planned.map_or(0, |nodes| nodes / 8 + 4)
    }

    /// Takes the moved subtrees out of their old places, and lists them anew in the tail.
    fn patch(&mut self, forest: &Forest, roles: &mut Roles, walk: &mut Walk) -> bool {
        let budget = self.tail_limit().saturating_sub(self.head_and_tail().1.len());
        let Some(moved) = walk.subtrees(&self.moved, forest, roles, budget) else {
            return false;
        };
        moved.iter().for_each(|step| roles.set(step.slot, SEEN));
        let stays = |step: &Step| roles.flags[step.slot as usize] & (NODE | SEEN) == NODE;
        let tail_len = self.head_and_tail().1.iter().filter(|step| stays(step)).count();
        self.serial.retain(stays);
        self.parts.retain(stays);
        self.head_len = self.serial.len() - tail_len;
        moved.iter().for_each(|step| roles.unset(step.slot, SEEN));
        self.serial.extend(moved);
        true
    }

    fn rebuild(&mut self, forest: &Forest, roles: &mut Roles) {
        self.serial.clear();
        self.serial.reserve(roles.counts.nodes as usize);
        roles.unset_all(IN_LOOP | IN_OR_BELOW_LOOP);
        let mut order =
            DepthFirst { forest, roles, steps: &mut self.serial, stack: &mut self.stack };
        order.add_trees();
        self.loops = order.add_loops();
        roles.unset_all(SEEN);
        self.stack.shrink_to(1024);

        self.planned = Some(self.serial.len());
        self.parts = Partition::default();
        if cfg!(feature = "parallel") && self.serial.len() >= self.grain.saturating_mul(4) {
            self.partition(forest, roles);
        }
        self.serial.chunks_mut(self.grain).for_each(follow_memory);
        order_blocks(&mut self.serial);
        self.head_len = self.serial.len();
        self.moved.reserve(self.tail_limit());
    }

    /// In depth-first order, a run of steps builds only on itself and on its first step's ancestors.
    /// Those ancestors, of all runs, stay in the head.
    fn partition(&mut self, forest: &Forest, roles: &mut Roles) {
        for run in self.serial.chunks(self.grain) {
            let mut slot = run[0].slot;
            while roles.is(slot, LINKED)
                && let Some(up) = forest.parent(slot).filter(|&up| !roles.is(up, SEEN | IN_LOOP))
            {
                roles.set(up, SEEN);
                slot = up;
            }
        }
        let is_shared = |step: &Step| roles.is(step.slot, SEEN);
        let parts = self.serial.chunks(self.grain).map(|run| {
            let mut part = run.to_vec();
            part.retain(|step| !is_shared(step));
            follow_memory(&mut part);
            order_blocks(&mut part);
            part
        });
        self.parts = Partition::new(parts.collect()).expect("runs share only their ancestors");
        self.serial.retain(is_shared);
        self.serial.shrink_to_fit();
        roles.unset_all(SEEN);
    }
}

/// Lists nodes depth first, which keeps each parent's global in the cache, and marks slots `SEEN`.
struct DepthFirst<'a> {
    forest: &'a Forest,
    roles: &'a mut Roles,
    steps: &'a mut Vec<Step>,
    /// Siblings that are still to visit.
    stack: &'a mut Vec<Step>,
}

impl DepthFirst<'_> {
    fn add_trees(&mut self) {
        for slot in 0..self.roles.flags.len() as u32 {
            if !self.roles.is(slot, LINKED) {
                let source = self.add(Step { slot, source: NONE });
                self.add_descendants(slot, source);
            }
        }
    }

    /// Adds what hangs below loops, which is all that no root reached. Returns each loop's nodes.
    fn add_loops(&mut self) -> Vec<Vec<u32>> {
        let unreached = (0..).zip(&mut self.roles.flags).filter(|(_, flags)| **flags & SEEN == 0);
        let unreached = unreached.map(|(slot, flags)| {
            *flags |= IN_OR_BELOW_LOOP;
            slot
        });
        let mut loops = find_loops(unreached, |slot| self.forest.parent(slot));
        for members in &mut loops {
            members.iter().for_each(|&member| self.roles.set(member, IN_LOOP));
            let first_node = members.iter().find(|&&member| self.roles.is(member, NODE));
            let mut source = first_node.copied().unwrap_or(NONE);
            for &member in members.iter().rev() {
                if self.roles.is(member, NODE) {
                    source = member;
                }
                self.add_descendants(member, source);
            }
            members.retain(|&member| self.roles.is(member, NODE));
        }
        loops
    }

    /// Returns the slot that the step's children build on.
    #[inline]
    fn add(&mut self, step: Step) -> u32 {
        self.roles.set(step.slot, SEEN);
        if !self.roles.is(step.slot, NODE) {
            return step.source;
        }
        self.steps.push(step);
        step.slot
    }

    #[inline]
    fn add_descendants(&mut self, top: u32, source: u32) {
        let mut next = self.forest.first_child(top).map(|slot| Step { slot, source });
        while let Some(step) = next.or_else(|| self.stack.pop()) {
            next = self.forest.next_sibling(step.slot).map(|slot| Step { slot, ..step });
            if self.roles.flags[step.slot as usize] & (LINKED | IN_LOOP) == LINKED {
                let source = self.add(step);
                if let Some(slot) = self.forest.first_child(step.slot) {
                    self.stack.extend(next.replace(Step { slot, source }));
                }
            }
        }
    }
}

/// Puts steps in slot order where that keeps parents first, as it does in a scene that was spawned
/// from the top down. That makes their blocks dense.
fn follow_memory(steps: &mut [Step]) {
    if steps.iter().all(|step| step.source < step.slot || step.source == NONE) {
        steps.sort_unstable_by_key(|step| step.slot);
    }
}

fn order_blocks(steps: &mut [Step]) {
    steps.chunk_by_mut(|a, b| is_same_block(a.slot, b.slot)).for_each(order_by_depth);
}

/// Orders the steps of a dense block by their depth in it, so that few wait for the one just before.
fn order_by_depth(steps: &mut [Step]) {
    if steps.len() < LANES / 2 {
        return;
    }
    let mut depths = [0_u8; LANES];
    for step in steps.iter().filter(|step| is_same_block(step.source, step.slot)) {
        depths[step.slot as usize % LANES] = depths[step.source as usize % LANES] + 1;
    }
    steps.sort_by_key(|step| depths[step.slot as usize % LANES]);
}

fn is_same_block(a: u32, b: u32) -> bool {
    a as usize / LANES == b as usize / LANES
}
