//! Lets threads write slots that are scattered over the same pages, which no safe split can express.
//!
//! It relies on [`Partition`] alone. A `Part` touches only the cells that its own steps name.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;

use prefetch_index::prefetch_index;

use super::block::{Batch, Block, LANES, Step, aligned};
use super::partition::Partition;
use crate::Store;
use crate::change_log::PAGE_SLOTS;
use crate::store::Slot;

impl<T: Send + Sync> Store<T> {
    /// As [`batch`](Self::batch), for each part of `partition`. Any threads may take them.
    ///
    /// It is meant for writing most of a store: each cursor's next read looks at every slot.
    pub fn batches<'a, U: Sync>(
        &'a mut self,
        partition: &'a Partition,
        inputs: &'a Store<U>,
    ) -> Vec<impl Batch<'a, T> + Send> {
        let (now, ticks) = self.log.open_pages();
        let ticks = Pages::of(ticks.into_iter());
        let slots = Pages::of(self.pages.iter_mut().map(|page| &mut **page));
        let parts = partition.parts().iter();
        parts
            .map(|steps| Part { steps, slots: slots.clone(), ticks: ticks.clone(), now, inputs })
            .collect()
    }
}

/// An array in pages, which all parts hold.
struct Pages<'a, T>(Arc<[&'a [Cell<T>]]>);

impl<'a, T> Pages<'a, T> {
    fn of(pages: impl Iterator<Item = &'a mut [T]>) -> Self {
        Self(pages.map(|page| Cell::from_mut(page).as_slice_of_cells()).collect())
    }

    /// The cells from `index` to the end of its page, which is `page_len` long.
    #[inline(always)]
    fn from(&self, index: u32, page_len: usize) -> &'a [Cell<T>] {
        let page = self.0.get(index as usize / page_len);
        page.and_then(|page| page.get(index as usize % page_len..)).unwrap_or_default()
    }
}

impl<T> Clone for Pages<'_, T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

struct Part<'a, T, U> {
    /// What is left of one part of a [`Partition`], which no other `Part` has.
    steps: &'a [Step],
    slots: Pages<'a, Option<Slot<T>>>,
    ticks: Pages<'a, u32>,
    now: u32,
    inputs: &'a Store<U>,
}

// SAFETY: the cells are borrowed exclusively for the parts of one `Partition`, so no cell that this
// part uses is written by another. Values are shared and changed across threads, hence the bounds.
unsafe impl<T: Send + Sync, U: Sync> Send for Part<'_, T, U> {}

impl<'a, T, U> Batch<'a, T> for Part<'a, T, U> {
    #[inline(always)]
    fn next_block(&self) -> Option<Block<'a>> {
        Block::first_of(self.steps, Store::<T>::PAGE_LEN >= LANES)
    }

    #[inline(always)]
    fn write<V>(
        &mut self,
        block: Block<'a>,
        mut derive: impl FnMut(usize, Step, Option<&T>) -> V,
        replace: impl Fn(&mut T, V) -> bool,
    ) {
        // The block could be another part's, so the steps are taken from this one.
        let steps = self.steps.split_off(..block.steps.len()).unwrap_or_default();
        let Self { steps: ahead, slots, ticks, now, inputs } = &*self;
        let (len, pages, now) = (Store::<T>::PAGE_LEN, &*slots.0, *now);
        let cell = |slot: u32| pages.get(slot as usize / len)?.get(slot as usize % len);

        // `target` and `tick` are the cells of `step.slot`.
        let mut write = {
            #[inline(always)]
            |lane, step: &Step, target: &Cell<Option<Slot<T>>>, tick: &Cell<u32>| {
                // SAFETY: no other part writes a source of this one, and the reference ends here.
                let source = cell(step.source).and_then(|it| unsafe { &*it.as_ptr() }.as_ref());
                let new = derive(lane, *step, source.map(|slot| &slot.value));
                // SAFETY: no other part uses this slot, and this one holds no other reference.
                if let Some(slot) = unsafe { &mut *target.as_ptr() }
                    && replace(&mut slot.value, new)
                {
                    tick.set(now);
                }
            }
        };

        if let Some(first) = block.first {
            let targets = slots.from(first, len).first_chunk::<LANES>();
            let Some((targets, ticks)) = targets.zip(ticks.from(first, PAGE_SLOTS).get(..LANES))
            else {
                return;
            };
            let next = ahead.first().map_or(first, |step| aligned(step.slot));
            let next_inputs = inputs.neighbours(next).map_or(&[][..], |slots| slots);
            let next_targets = slots.from(next, len);
            for (at, step) in steps.iter().enumerate() {
                prefetch_index(next_inputs, at);
                prefetch_index(next_targets, at);
                let lane = step.slot.wrapping_sub(first) as usize;
                write(lane, step, &targets[lane], &ticks[lane]);
            }
        } else {
            for (lane, step) in (0..LANES).zip(steps) {
                if let Some(soon) = ahead.get(lane) {
                    inputs.prefetch(soon.slot);
                    let targets = slots.from(soon.slot, len);
                    prefetch_index(targets, 0);
                    prefetch_index(targets, 1);
                }
                let tick = ticks.from(step.slot, PAGE_SLOTS).first();
                if let Some((target, tick)) = cell(step.slot).zip(tick) {
                    write(lane, step, target, tick);
                }
            }
        }
    }
}
