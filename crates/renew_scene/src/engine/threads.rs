//! Places the shares of a plan on several threads, straight into the store.
//!
//! Shares write slots that are scattered over the same pages, which no safe split can express.
#![allow(unsafe_code)]

use std::cell::Cell;

use prefetch_index::prefetch_index;
use rayon::prelude::*;
use renew_ecs::Store;
use renew_ecs::internal::{RawStore, Slot};

use super::globals::{Globals, Row};
use super::{BLOCK, Space, Step, batch};

/// Places the shares, in any order.
///
/// The plan sees to it that no slot is in two steps, and that a step's base is in its own share or
/// in none. That is all that keeps the threads apart, so only the plan may call this.
pub(super) fn place_shares<'a, S: Space>(
    space: &S,
    shares: impl ParallelIterator<Item = &'a [Step]>,
    globals: &mut Store<S::Global>,
) {
    let RawStore { slots, ticks, now } = globals.open_raw();
    let (slots, ticks) = (cells(slots), cells(ticks));
    let pages = Pages { slots: &slots, ticks: &ticks, now };
    let saturations = shares
        .map(|share| renew_fixed::isolate_saturations(|| batch::place(share, space, pages)).1);
    renew_fixed::add_saturations(saturations.sum());
}

fn cells<T>(pages: Vec<&mut [T]>) -> Vec<&[Cell<T>]> {
    pages.into_iter().map(|page| Cell::from_mut(page).as_slice_of_cells()).collect()
}

type Shared<G> = Cell<Option<Slot<G>>>;

#[derive(Clone, Copy)]
struct Pages<'a, G> {
    slots: &'a [&'a [Shared<G>]],
    ticks: &'a [&'a [Cell<u32>]],
    now: u32,
}

// SAFETY: a share writes and marks only its own steps' slots, and reads only those and their bases.
// No other share reads or writes those slots, or writes those bases: see `place_shares`.
unsafe impl<G: Send + Sync> Sync for Pages<'_, G> {}

impl<G> Pages<'_, G> {
    #[inline(always)]
    fn slot(&self, slot: u32) -> Option<&Shared<G>> {
        cell(self.slots, RawStore::<G>::SLOTS_A_PAGE, slot)
    }
}

impl<G> Globals<G> for Pages<'_, G> {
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

    #[inline(always)]
    fn mark(&mut self, slot: u32) {
        cell(self.ticks, RawStore::<G>::TICKS_A_PAGE, slot).inspect(|tick| tick.set(self.now));
    }

    #[inline(always)]
    fn prefetch(&self, step: Step) {
        let (slot, len) = (step.slot as usize, RawStore::<G>::SLOTS_A_PAGE);
        prefetch_index(self.slots[slot / len], slot % len);
        prefetch_index(self.slots[slot / len], slot % len + 1);
    }

    #[inline(always)]
    fn row(&mut self, first: u32, next: u32) -> Option<impl Row<G>> {
        let [cells, next] =
            [first, next].map(|at| row(self.slots, RawStore::<G>::SLOTS_A_PAGE, at));
        Some(SharedRow { cells: cells?, next: next.or(cells)?, pages: self })
    }

    #[inline(always)]
    fn mark_row(&mut self, first: u32, lanes: u64) {
        let ticks = row(self.ticks, RawStore::<G>::TICKS_A_PAGE, first).into_iter().flatten();
        if lanes == u64::MAX {
            return ticks.for_each(|tick| tick.set(self.now));
        }
        let changed = ticks.enumerate().filter(|(lane, _)| lanes >> lane & 1 != 0);
        changed.for_each(|(_, tick)| tick.set(self.now));
    }
}

/// It borrows the pages, so a share never has two ways to the cells at once.
struct SharedRow<'r, 'a, G> {
    cells: &'a [Shared<G>; BLOCK],
    next: &'a [Shared<G>; BLOCK],
    pages: &'r mut Pages<'a, G>,
}

impl<G> Row<G> for SharedRow<'_, '_, G> {
    #[inline(always)]
    fn get(&self, slot: u32) -> Option<&G> {
        self.pages.get(slot)
    }

    #[inline(always)]
    fn get_unmarked(&mut self, lane: usize) -> Option<&mut G> {
        // SAFETY: no other thread uses this cell, and this one only through `self`.
        Some(&mut unsafe { &mut *self.cells.get(lane)?.as_ptr() }.as_mut()?.value)
    }

    #[inline(always)]
    fn prefetch_next(&self, lane: usize) {
        prefetch_index(self.next, lane);
    }
}

#[inline(always)]
fn row<'a, T>(pages: &[&'a [T]], page_len: usize, first: u32) -> Option<&'a [T; BLOCK]> {
    pages.get(first as usize / page_len)?.get(first as usize % page_len..)?.first_chunk()
}

#[inline(always)]
fn cell<'a, T>(pages: &[&'a [Cell<T>]], page_len: usize, slot: u32) -> Option<&'a Cell<T>> {
    pages.get(slot as usize / page_len)?.get(slot as usize % page_len)
}
