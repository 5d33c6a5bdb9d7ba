//! Places the shares of a plan on several threads, straight into the store.
//!
//! Shares write slots that are scattered over the same pages, which no safe split can express.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;

use prefetch_index::prefetch_index;
use rayon::prelude::*;
use renew_ecs::Store;
use renew_ecs::internal::{RawStore, Slot};

use super::batch::Steps;
use super::globals::{Access, Globals};
use super::{Space, Step};

/// Places the shares, in any order.
///
/// The plan sees to it that no slot is in two steps, and that a step's base is in its own share or
/// in none. That is all that keeps the threads apart, so only the plan may call this.
pub(super) fn place_shares<'a, S: Space>(
    space: &S,
    shares: impl ParallelIterator<Item = Steps<'a>>,
    globals: &mut Store<S::Global>,
) {
    let RawStore { slots, ticks, now } = globals.open_raw();
    let (slots, ticks) = (cells(slots), cells(ticks));
    let pages = Pages { slots: &slots, ticks: &ticks, now, near: &[], first_near: 0 };
    let saturations =
        shares.map(|share| renew_fixed::isolate_saturations(|| share.place_in(space, pages)).1);
    renew_fixed::add_saturations(saturations.sum());
}

fn cells<T>(pages: Vec<&mut [T]>) -> Vec<&[Cell<T>]> {
    pages.into_iter().map(|page| Cell::from_mut(page).as_slice_of_cells()).collect()
}

#[derive(Clone, Copy)]
struct Pages<'a, G> {
    slots: &'a [&'a [Cell<Option<Slot<G>>>]],
    ticks: &'a [&'a [Cell<u32>]],
    now: u32,
    /// The page that a window is on, and its first slot.
    near: &'a [Cell<Option<Slot<G>>>],
    first_near: usize,
}

// SAFETY: a share writes and marks only its own steps' slots, and reads only those and their bases.
// No other share reads or writes those slots, or writes those bases: see `place_shares`.
unsafe impl<G: Send + Sync> Sync for Pages<'_, G> {}

impl<G> Pages<'_, G> {
    #[inline(always)]
    fn slot(&self, slot: u32) -> Option<&Cell<Option<Slot<G>>>> {
        let near = self.near.get((slot as usize).wrapping_sub(self.first_near));
        near.or_else(|| cell(self.slots, RawStore::<G>::SLOTS_A_PAGE, slot))
    }
}

impl<G> Access<G> for Pages<'_, G> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        // SAFETY: no other thread writes this cell, and this one only through `&mut self`.
        Some(&unsafe { &*self.slot(slot)?.as_ptr() }.as_ref()?.value)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, slot: u32) -> Option<&mut G> {
        // SAFETY: no other thread uses this cell, and this one only through `self`.
        Some(&mut unsafe { &mut *self.slot(slot)?.as_ptr() }.as_mut()?.value)
    }
}

impl<G: Copy> Globals<G> for Pages<'_, G> {
    /// The window borrows `self`, so a share never has two ways to the cells at once.
    #[inline(always)]
    fn window(&mut self, run: Range<u32>) -> Option<impl Access<G>> {
        let (start, len) = (run.start as usize, RawStore::<G>::SLOTS_A_PAGE);
        Some(Pages { near: self.slots.get(start / len)?, first_near: start / len * len, ..*self })
    }

    #[inline(always)]
    fn mark_run(&mut self, run: Range<u32>) {
        let (start, len) = (run.start as usize, RawStore::<G>::TICKS_A_PAGE);
        match self.ticks[start / len].get(start % len..start % len + run.len()) {
            Some(ticks) => ticks.iter().for_each(|tick| tick.set(self.now)),
            None => run.for_each(|slot| self.mark_if(true, slot)),
        }
    }

    #[inline(always)]
    fn mark_if(&mut self, is_changed: bool, slot: u32) {
        if is_changed && let Some(tick) = cell(self.ticks, RawStore::<G>::TICKS_A_PAGE, slot) {
            tick.set(self.now);
        }
    }

    #[inline(always)]
    fn prefetch(&self, step: Step) {
        let (slot, len) = (step.slot as usize, RawStore::<G>::SLOTS_A_PAGE);
        prefetch_index(self.slots[slot / len], slot % len);
        prefetch_index(self.slots[slot / len], slot % len + 1);
    }
}

#[inline(always)]
fn cell<'a, T>(pages: &[&'a [Cell<T>]], page_len: usize, slot: u32) -> Option<&'a Cell<T>> {
    pages.get(slot as usize / page_len)?.get(slot as usize % page_len)
}
