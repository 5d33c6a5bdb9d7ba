use prefetch_index::prefetch_index;

use super::block::{Batch, Block, LANES, Step, aligned};

/// Lends a plain array to be [rewritten in bulk](crate::bulk), in the order of `steps`.
///
/// A step's slot is an index, and is skipped if it is out of range. Nothing records what changed.
/// The memory of `inputs` at each slot is fetched a block ahead, like that of `values`.
#[inline]
pub fn slice_batch<'a, T, U>(
    values: &'a mut [T],
    steps: &'a [Step],
    inputs: &'a [U],
) -> impl Batch<'a, T> {
    Slice { values, steps, inputs }
}

struct Slice<'a, T, U> {
    inputs: &'a [U],
    values: &'a mut [T],
    steps: &'a [Step],
}

impl<'a, T, U> Batch<'a, T> for Slice<'a, T, U> {
    #[inline(always)]
    fn next_block(&self) -> Option<Block<'a>> {
        Block::first_of(self.steps, true)
    }

    #[inline(always)]
    fn write<V>(
        &mut self,
        block: Block<'a>,
        mut derive: impl FnMut(usize, Step, Option<&T>) -> V,
        replace: impl Fn(&mut T, V) -> bool,
    ) {
        self.steps = block.rest;
        let (values, inputs) = (&mut *self.values, self.inputs);
        let mut place = {
            #[inline(always)]
            |lane, step: Step, soon: Option<u32>| {
                if let Some(soon) = soon {
                    prefetch_index(inputs, soon as usize);
                    prefetch_index(&*values, soon as usize);
                }
                let new = derive(lane, step, values.get(step.source as usize));
                if let Some(held) = values.get_mut(step.slot as usize) {
                    replace(held, new);
                }
            }
        };
        if block.first.is_some() {
            // A dense block is most likely followed by another, which is fetched in memory's order.
            let next = block.rest.first().map(|step| aligned(step.slot));
            for (at, &step) in (0..).zip(block.steps) {
                place(step.slot as usize % LANES, step, next.map(|next| next + at));
            }
        } else {
            for (lane, &step) in (0..LANES).zip(block.steps) {
                place(lane, step, block.rest.get(lane).map(|soon| soon.slot));
            }
        }
    }
}
