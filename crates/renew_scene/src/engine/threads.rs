//! Places the shares of a plan on several threads, straight into the store.
//!
//! Shares write slots that are scattered over the same pages, which no safe split can express.
#![allow(unsafe_code)]

use std::cell::Cell;

use rayon::prelude::*;
use renew_ecs::Store;
use renew_ecs::internal::{RawStore, Slot};

use super::{Batch, Space, Step};

/// Places the steps between each two neighbours of `ends`.
///
/// The plan sees to it that no slot is in two steps, and that a step's base is in its own share or
/// in none. That is all that keeps the threads apart, so only the plan may call this.
pub(super) fn place_shares<S: Space>(
    space: &S,
    steps: &[Step],
    ends: &[usize],
    globals: &mut Store<S::Global>,
) {
    let RawStore { slots, ticks, now } = globals.open_raw();
    let pages = &Pages { slots: cells(slots), ticks: cells(ticks), now };
    let saturations = ends.par_windows(2).map(|ends| {
        let mut share = Share::<S> { steps: &steps[ends[0]..ends[1]], pages };
        renew_fixed::isolate_saturations(|| space.place(&mut share)).1
    });
    renew_fixed::add_saturations(saturations.sum());
}

fn cells<T>(pages: Vec<&mut [T]>) -> Vec<&[Cell<T>]> {
    pages.into_iter().map(|page| Cell::from_mut(page).as_slice_of_cells()).collect()
}

struct Pages<'a, G> {
    slots: Vec<&'a [Cell<Option<Slot<G>>>]>,
    ticks: Vec<&'a [Cell<u32>]>,
    now: u32,
}

// SAFETY: the cells are reached only by `Share::place`, which writes the slot and tick of one of
// its own steps and reads that step's base. No other share reads or writes that slot or tick, and
// no other share writes that base: see `place_shares`.
unsafe impl<G: Send + Sync> Sync for Pages<'_, G> {}

impl<G> Pages<'_, G> {
    #[inline(always)]
    fn slot(&self, slot: u32) -> Option<&Cell<Option<Slot<G>>>> {
        let (slot, len) = (slot as usize, RawStore::<G>::SLOTS_A_PAGE);
        self.slots.get(slot / len)?.get(slot % len)
    }

    #[inline(always)]
    fn mark(&self, slot: u32) {
        let (slot, len) = (slot as usize, RawStore::<G>::TICKS_A_PAGE);
        self.ticks[slot / len][slot % len].set(self.now);
    }
}

struct Share<'a, 'p, S: Space> {
    steps: &'a [Step],
    pages: &'p Pages<'p, S::Global>,
}

impl<'a, S: Space> Batch<'a, S::Global> for Share<'a, '_, S> {
    #[inline(always)]
    fn steps(&self) -> &'a [Step] {
        self.steps
    }

    #[inline(always)]
    fn place(&mut self, at: usize, compose: impl FnOnce(Option<&S::Global>) -> S::Global) {
        let Step { slot, base } = self.steps[at];
        let base = self.pages.slot(base).and_then(Cell::get);
        let global = compose(base.as_ref().map(|base| &base.value));
        if let Some(cell) = self.pages.slot(slot)
            && let Some(mut held) = cell.get()
            && !S::same(&held.value, &global)
        {
            held.value = global;
            cell.set(Some(held));
            self.pages.mark(slot);
        }
    }
}
