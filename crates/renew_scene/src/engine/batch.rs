use prefetch_index::prefetch_index;
use renew_ecs::Store;

use super::Space;
use super::globals::{Globals, Row};

/// The most steps that a [`Batch`] hands out at once, and the lanes that they take.
pub const BLOCK: usize = u64::BITS as usize;

/// One node to place, and the slot whose global it builds on.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(super) slot: u32,
    /// `NONE` for a node that sits in the world itself.
    pub(super) base: u32,
}

/// The first of the [`BLOCK`] aligned slots among which `slot` is.
#[inline(always)]
pub(super) fn row_of(slot: u32) -> u32 {
    slot & !(BLOCK as u32 - 1)
}

/// Up to [`BLOCK`] steps, each in a lane of its own.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    steps: &'a [Step],
    /// Set where the steps fill most of one aligned row of slots, which spares look-ups. A step's
    /// lane is then its place in that row, and otherwise its place among the steps.
    row: Option<u32>,
}

impl<'a> Block<'a> {
    /// The first block of `steps`.
    #[inline(always)]
    fn first_of(steps: &'a [Step]) -> Option<Self> {
        let row = row_of(steps.first()?.slot);
        let (steps, rest) = steps.split_at(steps.len().min(BLOCK));
        // One look at the last step spares most scattered blocks the look at all.
        let whole = steps.first_chunk::<BLOCK>().filter(|all| row_of(all[BLOCK - 1].slot) == row);
        let strays = whole.map(|all| row_of(all.iter().fold(0, |any, step| any | step.slot ^ row)));
        let in_row = match strays {
            Some(0) => BLOCK,
            _ => steps.iter().take_while(|step| row_of(step.slot) == row).count(),
        };
        if in_row >= BLOCK / 2 {
            return Some(Self { steps: &steps[..in_row], row: Some(row) });
        }
        // Stop short of a row that goes on, or no later block would start with one.
        let next = rest.first().map(|step| row_of(step.slot));
        let last = steps.iter().rposition(|step| Some(row_of(step.slot)) != next);
        Some(Self { steps: &steps[..=last.unwrap_or(0)], row: None })
    }

    /// Whether the steps are neighbours in memory. Then siblings are likely to follow each other.
    #[inline(always)]
    pub fn is_row(&self) -> bool {
        self.row.is_some()
    }

    /// One more than the highest lane in use, or above.
    #[inline(always)]
    pub fn width(&self) -> usize {
        if self.row.is_some() { BLOCK } else { self.steps.len() }
    }

    /// The lane and slot of each step.
    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = (usize, u32)> {
        let lane = |at, slot| if self.row.is_some() { slot as usize } else { at } % BLOCK;
        self.steps.iter().enumerate().map(move |(at, step)| (lane(at, step.slot), step.slot))
    }

    /// Hands `take` each step's lane and its value in `store`, and perhaps values for idle lanes.
    #[inline(always)]
    pub fn gather<'s, T>(&self, store: &'s Store<T>, mut take: impl FnMut(usize, &'s T)) {
        if let Some(first) = self.row {
            let Some(slots) = store.run::<BLOCK>(first) else { return };
            for (lane, slot) in slots.iter().enumerate() {
                if let Some(slot) = slot {
                    take(lane, &slot.value);
                }
            }
        } else {
            for (lane, step) in (0..BLOCK).zip(self.steps) {
                if let Some((_, value)) = store.at(step.slot) {
                    take(lane, value);
                }
            }
        }
    }
}

/// Nodes in an order that has each parent before its children, and the place for their results.
pub trait Batch<'a, G> {
    /// Takes the next steps, which must be placed before any more are taken.
    fn next_block(&mut self) -> Option<Block<'a>>;

    /// Places the block.
    ///
    /// `compose` gets a step's lane, and its parent's global if it has one. `store` writes the
    /// result over the node's global, and returns whether that changed.
    fn place<V>(
        &mut self,
        block: Block<'a>,
        compose: impl FnMut(usize, Option<&G>) -> V,
        store: impl Fn(&mut G, V) -> bool,
    );
}

/// Places the steps, in their order.
pub(super) fn place<S: Space>(steps: &[Step], space: &S, globals: impl Globals<S::Global>) {
    space.place(Run { space, steps, globals });
}

struct Run<'a, S, G> {
    space: &'a S,
    /// Those still to place.
    steps: &'a [Step],
    globals: G,
}

impl<'a, S: Space, G: Globals<S::Global>> Batch<'a, S::Global> for Run<'a, S, G> {
    #[inline(always)]
    fn next_block(&mut self) -> Option<Block<'a>> {
        let block = Block::first_of(self.steps)?;
        self.steps = &self.steps[block.steps.len()..];
        Some(block)
    }

    /// Each step asks for memory that the next block will need: all at once, that would stall.
    /// Marking waits for the end, so that the loops have no call in them.
    #[inline(always)]
    fn place<V>(
        &mut self,
        Block { steps, row }: Block<'a>,
        mut compose: impl FnMut(usize, Option<&S::Global>) -> V,
        store: impl Fn(&mut S::Global, V) -> bool,
    ) {
        let Self { space, steps: ahead, globals } = self;
        let mut changed = [false; BLOCK];
        if let Some(first) = row {
            let next = ahead.first().map_or(first, |step| row_of(step.slot));
            let next_locals = space.locals().run::<BLOCK>(next).map_or(&[][..], |slots| slots);
            if let Some(mut row) = globals.row(first, next) {
                for (at, step) in steps.iter().enumerate() {
                    prefetch_index(next_locals, at);
                    row.prefetch_next(at);
                    let lane = step.slot as usize % BLOCK;
                    let global = compose(lane, row.get(step.base));
                    if let Some(held) = row.get_unmarked(lane) {
                        changed[lane] = store(held, global);
                    }
                }
            }
            return globals.mark_row(first, pack(changed));
        }
        for (lane, step) in (0..BLOCK).zip(steps) {
            if let Some(&soon) = ahead.get(lane) {
                space.locals().prefetch(soon.slot);
                globals.prefetch(soon);
            }
            let global = compose(lane, globals.get(step.base));
            if let Some(held) = globals.get_unmarked(step.slot) {
                changed[lane] = store(held, global);
            }
        }
        for (step, &is_changed) in steps.iter().zip(&changed) {
            if is_changed {
                globals.mark(step.slot);
            }
        }
    }
}

/// A bit for each lane. The product gathers the lowest bits of eight bytes in the highest one.
#[inline(always)]
fn pack(lanes: [bool; BLOCK]) -> u64 {
    let eights = lanes.as_chunks::<8>().0.iter().rev();
    eights.fold(0, |bits, eight| {
        let bytes = u64::from_le_bytes(eight.map(u8::from));
        bits << 8 | bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}
