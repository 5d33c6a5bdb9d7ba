use prefetch_index::prefetch_index;

use super::block::{Batch, Block, LANES, Step, aligned};
use crate::Store;
use crate::change_log::ChangeLog;
use crate::store::Page;

impl<T> Store<T> {
    /// Lends the store to be [rewritten in bulk](crate::bulk), in the order of `steps`.
    ///
    /// `inputs` is the store that the caller will [`gather`](Block::gather) from. Its memory is
    /// fetched a block ahead, like this one's. Nothing is allocated.
    #[inline]
    pub fn batch<'a, U>(
        &'a mut self,
        steps: &'a [Step],
        inputs: &'a Store<U>,
    ) -> impl Batch<'a, T> {
        Serial { steps, pages: &mut self.pages, log: &mut self.log, inputs }
    }
}

struct Serial<'a, T, U> {
    steps: &'a [Step],
    pages: &'a mut [Page<T>],
    log: &'a mut ChangeLog,
    inputs: &'a Store<U>,
}

impl<'a, T, U> Batch<'a, T> for Serial<'a, T, U> {
    #[inline(always)]
    fn next_block(&self) -> Option<Block<'a>> {
        Block::first_of(self.steps, Store::<T>::PAGE_LEN >= LANES)
    }

    /// Each step asks for memory that the next block will need: all at once, that would stall.
    /// Marking waits for the end, so that the loops have no call in them.
    #[inline(always)]
    fn write<V>(
        &mut self,
        Block { steps, first, are_roots, .. }: Block<'a>,
        mut derive: impl FnMut(usize, Step, Option<&T>) -> V,
        replace: impl Fn(&mut T, V) -> bool,
    ) {
        self.steps = &self.steps[steps.len()..];
        let Self { steps: ahead, pages, log, inputs } = self;
        let (len, mut changed) = (Store::<T>::PAGE_LEN, 0_u64);
        let Some(first) = first else {
            for (lane, step) in (0..LANES).zip(steps) {
                if let Some(soon) = ahead.get(lane) {
                    inputs.prefetch(soon.slot);
                    Store::prefetch_in(pages, soon.slot);
                }
                let source = Store::slot_in(pages, step.source).map(|slot| &slot.value);
                let new = derive(lane, *step, source);
                if let Some(slot) = Store::slot_in(pages, step.slot) {
                    changed |= u64::from(replace(&mut slot.value, new)) << lane;
                }
            }
            for (lane, step) in (0..LANES).zip(steps) {
                if changed >> lane & 1 != 0 {
                    log.mark(step.slot);
                }
            }
            return;
        };

        // The block's own page is found once. It holds most sources too.
        let (number, offset) = (first as usize / len, first as usize % len);
        let Some((before, [page, after @ ..])) = pages.split_at_mut_checked(number) else { return };
        let Some(page) = page.get_mut(..len) else { return };
        let other = |at: usize| before.get(at).or_else(|| after.get(at.wrapping_sub(number + 1)));
        let next = ahead.first().map_or(first, |step| aligned(step.slot));
        let next_inputs = inputs.neighbours(next).map_or(&[][..], |slots| slots);
        let next_page = other(next as usize / len).map(|page| &**page);
        if are_roots {
            for (lane, slot) in page[offset..][..LANES].iter_mut().enumerate() {
                prefetch_index(next_inputs, lane);
                // The next block of roots is most likely the next in the page.
                prefetch_index(std::slice::from_ref(slot), LANES);
                if let Some(slot) = slot {
                    let new = derive(lane, Step::new(first + lane as u32, None), None);
                    changed |= u64::from(replace(&mut slot.value, new)) << lane;
                }
            }
        } else {
            for (at, step) in steps.iter().enumerate() {
                prefetch_index(next_inputs, at);
                prefetch_index(next_page.unwrap_or(page), next as usize % len + at);
                let (lane, source) = (step.slot as usize % LANES, step.source as usize);
                let source = match page.get(source.wrapping_sub(number * len)) {
                    Some(near) => near.as_ref(),
                    None => other(source / len).and_then(|page| page.get(source % len)?.as_ref()),
                };
                let new = derive(lane, *step, source.map(|slot| &slot.value));
                if let Some(slot) = &mut page[step.slot as usize % len] {
                    changed |= u64::from(replace(&mut slot.value, new)) << lane;
                }
            }
        }
        log.mark_group(first, changed as u32);
        log.mark_group(first + u32::BITS, (changed >> u32::BITS) as u32);
    }
}
