//! Where a batch keeps its results: here on one thread, and in `threads` on several.

use renew_ecs::internal::{Rewriter, Window};

use super::{BLOCK, Step};

/// The globals of all slots. A caller marks those that it changes.
pub(super) trait Globals<G> {
    fn get(&self, slot: u32) -> Option<&G>;
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G>;
    fn mark(&mut self, slot: u32);
    fn prefetch(&self, step: Step);

    /// A cheaper way to write the [`BLOCK`] slots from `first`, when those from `next` follow.
    fn row(&mut self, first: u32, next: u32) -> Option<impl Row<G>>;
    /// Marks slot `first + n` for each bit `n` of `lanes`.
    fn mark_row(&mut self, first: u32, lanes: u64);
}

/// One row of globals to write, and all of them to read.
pub(super) trait Row<G> {
    fn get(&self, slot: u32) -> Option<&G>;
    fn get_unmarked(&mut self, lane: usize) -> Option<&mut G>;
    fn prefetch_next(&self, lane: usize);
}

impl<G> Globals<G> for Rewriter<'_, G> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        Rewriter::get(self, slot)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G> {
        Rewriter::get_unmarked(self, slot)
    }

    #[inline(always)]
    fn mark(&mut self, slot: u32) {
        self.log.mark(slot);
    }

    #[inline(always)]
    fn prefetch(&self, step: Step) {
        Rewriter::prefetch(self, step.slot);
        Rewriter::prefetch(self, step.base);
        self.log.prefetch(step.slot);
    }

    #[inline(always)]
    fn row(&mut self, first: u32, next: u32) -> Option<impl Row<G>> {
        self.window::<BLOCK>(first, next)
    }

    #[inline(always)]
    fn mark_row(&mut self, first: u32, lanes: u64) {
        self.log.mark_group(first, lanes as u32);
        self.log.mark_group(first + u32::BITS, (lanes >> u32::BITS) as u32);
    }
}

impl<G> Row<G> for Window<'_, G, BLOCK> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        Window::get(self, slot)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, lane: usize) -> Option<&mut G> {
        Window::get_unmarked(self, lane)
    }

    #[inline(always)]
    fn prefetch_next(&self, lane: usize) {
        Window::prefetch_next(self, lane);
    }
}
