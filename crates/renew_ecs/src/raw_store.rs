//! Access by slot alone, for a pass that has already matched the slots with their owners.

use std::ops::Range;

use prefetch_index::prefetch_index;

use crate::Store;
use crate::change_log::{Marks, PAGE_SLOTS};
use crate::store::{Page, Slot};

impl<T> Store<T> {
    /// Asks the CPU for a slot's memory.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch(&self.pages, index);
    }

    /// Asks the CPU for all that writing a slot will touch.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prefetch_write(&self, index: u32) {
        self.prefetch(index);
        self.log.prefetch(index);
    }

    /// A run of slots, if one page holds them all.
    #[doc(hidden)]
    #[inline(always)]
    pub fn run(&self, run: Range<u32>) -> Option<&[Option<Slot<T>>]> {
        let (start, len) = (run.start as usize, Self::PAGE_LEN);
        self.pages.get(start / len)?.get(start % len..start % len + run.len())
    }

    #[doc(hidden)]
    #[inline]
    pub fn rewriter(&mut self) -> Rewriter<'_, T> {
        Rewriter { pages: &mut self.pages, marks: Marks::new(&mut self.log) }
    }

    #[doc(hidden)]
    pub fn open_raw(&mut self) -> RawStore<'_, T> {
        let (now, ticks) = self.log.open_pages();
        RawStore { slots: self.pages.iter_mut().map(|page| &mut **page).collect(), ticks, now }
    }
}

#[inline(always)]
fn prefetch<T>(pages: &[Page<T>], index: u32) {
    let (index, len) = (index as usize, Store::<T>::PAGE_LEN);
    if let Some(page) = pages.get(index / len) {
        // A slot may reach into the cache line in which the next one starts.
        prefetch_index(page, index % len);
        prefetch_index(page, index % len + 1);
    }
}

/// Replaces the values of occupied slots, on one thread.
#[derive(Debug)]
pub struct Rewriter<'a, T> {
    pages: &'a mut [Page<T>],
    marks: Marks<'a>,
}

impl<T> Rewriter<'_, T> {
    /// The value in a slot.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (index, len) = (index as usize, Store::<T>::PAGE_LEN);
        Some(&self.pages.get(index / len)?.get(index % len)?.as_ref()?.value)
    }

    /// The value in a slot. The caller must [`mark_if`](Self::mark_if) it changed.
    #[inline(always)]
    pub fn get_unmarked(&mut self, index: u32) -> Option<&mut T> {
        Store::slot_in(self.pages, index).map(|slot| &mut slot.value)
    }

    /// The page that holds all of `run`, if one does. The caller must mark what it changes there.
    #[inline(always)]
    pub fn window(&mut self, run: Range<u32>) -> Option<Window<'_, T>> {
        let (start, len) = (run.start as usize, Store::<T>::PAGE_LEN);
        let (before, rest) = self.pages.split_at_mut_checked(start / len)?;
        let (page, after) = rest.split_first_mut()?;
        let first = start / len * len;
        (run.end as usize <= first + page.len()).then_some(Window { before, page, after, first })
    }

    /// Records a change to a slot, if there was one.
    #[inline(always)]
    pub fn mark_if(&mut self, is_changed: bool, index: u32) {
        self.marks.mark_if(is_changed, index);
    }

    /// Records a change to each of a run of slots.
    #[inline(always)]
    pub fn mark_run(&mut self, run: Range<u32>) {
        self.marks.mark_run(run);
    }

    /// Asks the CPU for a slot's value.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch(self.pages, index);
    }

    /// Asks the CPU for what marking a slot will write.
    #[inline(always)]
    pub fn prefetch_mark(&self, index: u32) {
        self.marks.log.prefetch(index);
    }
}

/// One page to write, found once instead of for each slot, and the others to read.
#[derive(Debug)]
pub struct Window<'a, T> {
    before: &'a [Page<T>],
    page: &'a mut [Option<Slot<T>>],
    after: &'a [Page<T>],
    first: usize,
}

impl<T> Window<'_, T> {
    /// The value in any slot of the store.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (index, len) = (index as usize, Store::<T>::PAGE_LEN);
        let slot = match self.page.get(index.wrapping_sub(self.first)) {
            Some(slot) => slot,
            None => match self.before.get(index / len) {
                Some(page) => page.get(index % len)?,
                None => self
                    .after
                    .get((index / len).wrapping_sub(self.before.len() + 1))?
                    .get(index % len)?,
            },
        };
        Some(&slot.as_ref()?.value)
    }

    /// The value in a slot of the page.
    #[inline(always)]
    pub fn get_unmarked(&mut self, index: u32) -> Option<&mut T> {
        Some(&mut self.page.get_mut((index as usize).wrapping_sub(self.first))?.as_mut()?.value)
    }
}

/// A store's pages, for threads that write disjoint slots. A writer sets the slot's tick to `now`.
#[derive(Debug)]
pub struct RawStore<'a, T> {
    /// Pages of [`Self::SLOTS_A_PAGE`] slots, or empty.
    pub slots: Vec<&'a mut [Option<Slot<T>>]>,
    /// Pages of [`Self::TICKS_A_PAGE`] ticks, or empty. Every occupied slot has a tick.
    pub ticks: Vec<&'a mut [u32]>,
    /// The tick that marks a change.
    pub now: u32,
}

impl<T> RawStore<'_, T> {
    /// The length of a page of `slots`.
    pub const SLOTS_A_PAGE: usize = Store::<T>::PAGE_LEN;
    /// The length of a page of `ticks`.
    pub const TICKS_A_PAGE: usize = PAGE_SLOTS;
}
