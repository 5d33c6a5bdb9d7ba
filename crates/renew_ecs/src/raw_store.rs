//! Access by slot alone, for a pass that has already matched the slots with their owners.

use prefetch_index::prefetch_index;

use crate::Store;
use crate::change_log::{ChangeLog, PAGE_SLOTS};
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

    /// The `N` slots from `first`, if one page holds them all.
    #[doc(hidden)]
    #[inline(always)]
    pub fn run<const N: usize>(&self, first: u32) -> Option<&[Option<Slot<T>>; N]> {
        const { assert!(N <= Self::PAGE_LEN) };
        let (first, len) = (first as usize, Self::PAGE_LEN);
        self.pages.get(first / len)?.get(first % len..)?.first_chunk()
    }

    #[doc(hidden)]
    #[inline]
    pub fn rewriter(&mut self) -> Rewriter<'_, T> {
        Rewriter { pages: &mut self.pages, log: &mut self.log }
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
    /// Where the caller must mark what it changes.
    pub log: &'a mut ChangeLog,
}

impl<T> Rewriter<'_, T> {
    /// The value in a slot.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (index, len) = (index as usize, Store::<T>::PAGE_LEN);
        Some(&self.pages.get(index / len)?.get(index % len)?.as_ref()?.value)
    }

    /// The value in a slot, to change.
    #[inline(always)]
    pub fn get_unmarked(&mut self, index: u32) -> Option<&mut T> {
        Store::slot_in(self.pages, index).map(|slot| &mut slot.value)
    }

    /// The `N` slots from `first`, if one page holds them all. Those from `next` will follow.
    #[inline(always)]
    pub fn window<const N: usize>(&mut self, first: u32, next: u32) -> Option<Window<'_, T, N>> {
        let (first, next, len) = (first as usize, next as usize, Store::<T>::PAGE_LEN);
        let (before, rest) = self.pages.split_at_mut_checked(first / len)?;
        let (page, after) = rest.split_first_mut()?;
        let (page, others) = (page.get_mut(..len)?, Others { before, after });
        let (next_page, next_offset) = (others.page(next / len), next % len);
        let (start, offset) = (first / len * len, first % len);
        (offset + N <= len).then_some(Window {
            page,
            others,
            start,
            offset,
            next_page,
            next_offset,
        })
    }

    /// Asks the CPU for a slot's value.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch(self.pages, index);
    }
}

/// `N` slots to write, whose page is found once instead of for each, and the whole store to read.
#[derive(Debug)]
pub struct Window<'a, T, const N: usize> {
    page: &'a mut [Option<Slot<T>>],
    others: Others<'a, T>,
    /// The index of the page's first slot.
    start: usize,
    /// Where in the page the `N` slots are.
    offset: usize,
    /// The next window's page, if that is another, and its offset.
    next_page: Option<&'a [Option<Slot<T>>]>,
    next_offset: usize,
}

impl<T, const N: usize> Window<'_, T, N> {
    /// The value in any slot of the store.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (index, len) = (index as usize, Store::<T>::PAGE_LEN);
        match self.page.get(index.wrapping_sub(self.start)) {
            Some(near) => Some(&near.as_ref()?.value),
            None => Some(&self.others.page(index / len)?.get(index % len)?.as_ref()?.value),
        }
    }

    /// The value in one of the `N` slots, to change.
    #[inline(always)]
    pub fn get_unmarked(&mut self, lane: usize) -> Option<&mut T> {
        Some(&mut self.page[self.offset..][..N].get_mut(lane)?.as_mut()?.value)
    }

    /// Asks the CPU for the start of one of the next window's slots.
    #[inline(always)]
    pub fn prefetch_next(&self, lane: usize) {
        prefetch_index(self.next_page.unwrap_or(self.page), self.next_offset + lane);
    }
}

/// All pages but one.
#[derive(Debug)]
struct Others<'a, T> {
    before: &'a [Page<T>],
    after: &'a [Page<T>],
}

impl<'a, T> Others<'a, T> {
    #[inline(always)]
    fn page(&self, page: usize) -> Option<&'a [Option<Slot<T>>]> {
        let later = || self.after.get(page.wrapping_sub(self.before.len() + 1));
        self.before.get(page).or_else(later).map(|page| &**page)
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
