use std::ops::Range;

use renew_ecs::Store;
use renew_ecs::internal::Rewriter;

use super::Space;

/// The most steps that a [`Batch`] hands out at once.
pub const BLOCK: usize = 64;

/// One node to place, and the slot whose global it builds on.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(super) slot: u32,
    /// `NONE` for a node that sits in the world itself.
    pub(super) base: u32,
}

impl Step {
    /// The node's slot.
    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.slot
    }
}

/// Nodes in an order that has each parent before its children, and the place for their results.
pub trait Batch<'a, G> {
    /// The next steps to place: [`BLOCK`] of them, or the rest.
    fn block(&self) -> Option<&'a [Step]>;

    /// Places that block, and moves on.
    ///
    /// `compose` gets a step's position in the block, and its parent's global if it has one. `store`
    /// writes the result over the node's global, and returns whether that changed.
    fn place<V>(
        &mut self,
        compose: impl FnMut(usize, Option<&G>) -> V,
        store: impl Fn(&mut G, V) -> bool,
    );
}

/// Where a batch's globals are kept.
pub(super) trait Globals<G> {
    fn read<V>(&self, slot: u32, read: impl FnOnce(Option<&G>) -> V) -> V;
    fn write(&mut self, slot: u32, write: impl FnOnce(&mut G) -> bool) -> bool;
    fn mark_if(&mut self, is_changed: bool, slot: u32);
    fn prefetch(&self, step: Step);

    #[inline(always)]
    fn mark_run(&mut self, run: Range<u32>) {
        run.for_each(|slot| self.mark_if(true, slot));
    }
}

/// Steps, and whether they jump about in memory so much that the CPU cannot guess what comes next.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub(super) list: &'a [Step],
    pub(super) are_scattered: bool,
}

impl Steps<'_> {
    pub(super) fn place<S: Space>(self, space: &S, globals: &mut Store<S::Global>) {
        self.place_in(space, globals.rewriter());
    }

    pub(super) fn place_in<S: Space>(self, space: &S, globals: impl Globals<S::Global>) {
        space.place(Run { space, steps: self, globals });
    }
}

struct Run<'a, S, G> {
    space: &'a S,
    /// Those still to place.
    steps: Steps<'a>,
    globals: G,
}

impl<'a, S: Space, G: Globals<S::Global>> Batch<'a, S::Global> for Run<'a, S, G> {
    #[inline(always)]
    fn block(&self) -> Option<&'a [Step]> {
        self.steps.list.chunks(BLOCK).next()
    }

    // The arithmetic has a loop with no call in it, so that it stays in registers. Marking waits.
    #[inline(always)]
    fn place<V>(
        &mut self,
        mut compose: impl FnMut(usize, Option<&S::Global>) -> V,
        store: impl Fn(&mut S::Global, V) -> bool,
    ) {
        let Self { space, steps, globals } = self;
        let (block, rest) = steps.list.split_at(BLOCK.min(steps.list.len()));
        steps.list = rest;
        let ahead = if steps.are_scattered { rest } else { &[] };
        let mut changed = [false; BLOCK];
        for (at, step) in (0..BLOCK).zip(block) {
            if let Some(&soon) = ahead.get(at) {
                space.prefetch(soon.slot);
                globals.prefetch(soon);
            }
            let global = globals.read(
                step.base,
                #[inline(always)]
                |base| compose(at, base),
            );
            changed[at] = globals.write(
                step.slot,
                #[inline(always)]
                |held| store(held, global),
            );
        }
        match as_run(block) {
            Some(run) if changed == [true; BLOCK] => globals.mark_run(run),
            _ => block.iter().zip(changed).for_each(|(step, is)| globals.mark_if(is, step.slot)),
        }
    }
}

/// The slots of a full block, if they are consecutive.
#[inline(always)]
fn as_run(block: &[Step]) -> Option<Range<u32>> {
    let block: &[Step; BLOCK] = block.try_into().ok()?;
    let run = block[0].slot..block[BLOCK - 1].slot + 1;
    let strays = || block.iter().zip(run.clone()).fold(0, |any, (step, at)| any | step.slot ^ at);
    (run.len() == BLOCK && strays() == 0).then_some(run)
}

impl<G> Globals<G> for Rewriter<'_, G> {
    #[inline(always)]
    fn read<V>(&self, slot: u32, read: impl FnOnce(Option<&G>) -> V) -> V {
        read(self.get(slot))
    }

    #[inline(always)]
    fn write(&mut self, slot: u32, write: impl FnOnce(&mut G) -> bool) -> bool {
        let Some(held) = self.get_unmarked(slot) else { return false };
        write(held)
    }

    #[inline(always)]
    fn mark_if(&mut self, is_changed: bool, slot: u32) {
        self.mark_if(is_changed, slot);
    }

    #[inline(always)]
    fn mark_run(&mut self, run: Range<u32>) {
        self.mark_run(run);
    }

    #[inline(always)]
    fn prefetch(&self, step: Step) {
        self.prefetch(step.slot);
        self.prefetch(step.base);
        self.prefetch_mark(step.slot);
    }
}
