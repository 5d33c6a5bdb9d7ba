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
        Block::first_of::<T>(self.steps)
    }

    /// Each step asks for memory that the next block will need: all at once, that would stall.
    /// Marking waits for the end, so that the loops have no call in them.
    #[inline(always)]
    fn write<V>(
        &mut self,
        Block { steps, first }: Block<'a>,
        mut derive: impl FnMut(usize, Option<&T>) -> V,
        replace: impl Fn(&mut T, V) -> bool,
    ) {
        self.steps = &self.steps[steps.len()..];
        let Self { steps: ahead, pages, log, inputs } = self;
        let (len, mut changed) = (Store::<T>::PAGE_LEN, [false; LANES]);
        let Some(first) = first else {
            for (lane, step) in (0..LANES).zip(steps) {
                if let Some(soon) = ahead.get(lane) {
                    inputs.prefetch(soon.slot);
                    Store::prefetch_in(pages, soon.slot);
                    Store::prefetch_in(pages, soon.source);
                    log.prefetch(soon.slot);
                }
                let source = Store::slot_in(pages, step.source).map(|slot| &slot.value);
                let new = derive(lane, source);
                if let Some(slot) = Store::slot_in(pages, step.slot) {
                    changed[lane] = replace(&mut slot.value, new);
                }
            }
            for (step, &is_changed) in steps.iter().zip(&changed) {
                if is_changed {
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
        for (at, step) in steps.iter().enumerate() {
            prefetch_index(next_inputs, at);
            prefetch_index(next_page.unwrap_or(page), next as usize % len + at);
            let (lane, source) = (step.slot as usize % LANES, step.source as usize);
            let source = match page.get(source.wrapping_sub(number * len)) {
                Some(near) => near.as_ref(),
                None => other(source / len).and_then(|page| page.get(source % len)?.as_ref()),
            };
            let new = derive(lane, source.map(|slot| &slot.value));
            if let Some(slot) = &mut page[offset..][..LANES][lane] {
                changed[lane] |= replace(&mut slot.value, new);
            }
        }
        let lanes = pack(changed);
        log.mark_group(first, lanes as u32);
        log.mark_group(first + u32::BITS, (lanes >> u32::BITS) as u32);
    }
}

/// A bit for each lane. The product gathers the lowest bits of eight bytes in the highest one.
#[inline(always)]
fn pack(lanes: [bool; LANES]) -> u64 {
    let eights = lanes.as_chunks::<8>().0.iter().rev();
    eights.fold(0, |bits, eight| {
        let bytes = u64::from_le_bytes(eight.map(u8::from));
        bits << 8 | bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}
