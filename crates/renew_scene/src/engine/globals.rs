//! Where a batch keeps its results: here on one thread, and in `threads` on several.

use std::ops::Range;

use renew_ecs::internal::{Rewriter, Window};

use super::Step;

pub(super) trait Access<G> {
    fn get(&self, slot: u32) -> Option<&G>;
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G>;
}

pub(super) trait Globals<G>: Access<G> {
    /// A cheaper way to write a run of slots, if one page holds them.
    fn window(&mut self, run: Range<u32>) -> Option<impl Access<G>>;
    fn mark_if(&mut self, is_changed: bool, slot: u32);
    fn mark_run(&mut self, run: Range<u32>);
    fn prefetch(&self, step: Step);
}

impl<G> Access<G> for Rewriter<'_, G> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        Rewriter::get(self, slot)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G> {
        Rewriter::get_unmarked(self, slot)
    }
}

impl<G> Access<G> for Window<'_, G> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        Window::get(self, slot)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G> {
        Window::get_unmarked(self, slot)
    }
}

impl<G> Globals<G> for Rewriter<'_, G> {
    #[inline(always)]
    fn window(&mut self, run: Range<u32>) -> Option<impl Access<G>> {
        Rewriter::window(self, run)
    }

    #[inline(always)]
    fn mark_if(&mut self, is_changed: bool, slot: u32) {
        Rewriter::mark_if(self, is_changed, slot);
    }

    #[inline(always)]
    fn mark_run(&mut self, run: Range<u32>) {
        Rewriter::mark_run(self, run);
    }

    #[inline(always)]
    fn prefetch(&self, step: Step) {
        Rewriter::prefetch(self, step.slot);
        Rewriter::prefetch(self, step.base);
        self.prefetch_mark(step.slot);
    }
}
