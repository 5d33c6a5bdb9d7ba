use std::ops::Range;

use renew_ecs::Store;

use super::Space;
use super::globals::{Access, Globals};

/// The most steps that a [`Batch`] hands out at once.
pub const BLOCK: usize = 64;

/// One node to place, and the slot whose global it builds on.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(super) slot: u32,
    /// `NONE` for a node that sits in the world itself.
    pub(super) base: u32,
}

impl Step {
    /// The node's slot.
    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.slot
    }
}

/// Up to [`BLOCK`] steps.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    /// The steps.
    pub steps: &'a [Step],
    /// Their slots, if those are a full block's worth and consecutive. That spares look-ups.
    run: Option<Range<u32>>,
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn new(steps: &'a [Step]) -> Self {
        let run = <&[Step; BLOCK]>::try_from(steps).ok().and_then(|steps| {
            let run = steps[0].slot..steps[BLOCK - 1].slot + 1;
            let stray = |at: usize| steps[at].slot ^ (run.start + at as u32);
            (run.len() == BLOCK && (0..BLOCK).fold(0, |any, at| any | stray(at)) == 0)
                .then_some(run)
        });
        Self { steps, run }
    }

    /// Hands `take` each step's position and its value in `store`.
    ///
    /// A loop this short keeps many cache misses in flight.
    #[inline(always)]
    pub fn gather<'s, T>(&self, store: &'s Store<T>, mut take: impl FnMut(usize, &'s T)) {
        let run = self.run.clone().and_then(|run| store.run(run)?.first_chunk::<BLOCK>());
        if let Some(slots) = run {
            for (at, slot) in slots.iter().enumerate() {
                if let Some(slot) = slot {
                    take(at, &slot.value);
                }
            }
        } else {
            for (at, step) in (0..BLOCK).zip(self.steps) {
                if let Some((_, value)) = store.at(step.slot) {
                    take(at, value);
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
    /// `compose` gets a step's position in the block, and its parent's global if it has one. `store`
    /// writes the result over the node's global, and returns whether that changed.
    fn place<V>(
        &mut self,
        block: Block<'a>,
        compose: impl FnMut(usize, Option<&G>) -> V,
        store: impl Fn(&mut G, V) -> bool,
    );
}

/// Steps, and whether they jump about in memory so much that the CPU cannot guess what comes next.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub(super) list: &'a [Step],
    pub(super) are_scattered: bool,
}

impl Steps<'_> {
    pub(super) fn place<S: Space>(self, space: &S, globals: &mut Store<S::Global>) {
        self.place_in(space, globals.rewriter());
    }

    pub(super) fn place_in<S: Space>(self, space: &S, globals: impl Globals<S::Global>) {
        space.place(Run { space, steps: self, globals });
    }
}

struct Run<'a, S, G> {
    space: &'a S,
    /// Those still to place.
    steps: Steps<'a>,
    globals: G,
}

impl<'a, S: Space, G: Globals<S::Global>> Batch<'a, S::Global> for Run<'a, S, G> {
    #[inline(always)]
    fn next_block(&mut self) -> Option<Block<'a>> {
        let len = self.steps.list.len().min(BLOCK);
        self.steps.list.split_off(..len).filter(|steps| !steps.is_empty()).map(Block::new)
    }

    #[inline(always)]
    fn place<V>(
        &mut self,
        Block { steps, run }: Block<'a>,
        compose: impl FnMut(usize, Option<&S::Global>) -> V,
        store: impl Fn(&mut S::Global, V) -> bool,
    ) {
        let Self { space, steps: rest, globals } = self;
        let changed = 'placed: {
            if let Some(mut window) = run.clone().and_then(|run| globals.window(run)) {
                break 'placed place_each(steps, &mut window, compose, store, |_, _| ());
            }
            let ahead = if rest.are_scattered { rest.list } else { &[] };
            place_each(
                steps,
                globals,
                compose,
                store,
                #[inline(always)]
                |globals, at| {
                    if let Some(&soon) = ahead.get(at) {
                        space.prefetch(soon.slot);
                        globals.prefetch(soon);
                    }
                },
            )
        };
        match run {
            Some(run) if changed == [true; BLOCK] => globals.mark_run(run),
            _ => steps.iter().zip(changed).for_each(|(step, is)| globals.mark_if(is, step.slot)),
        }
    }
}

/// Returns which steps changed. Marking them waits, so that this loop has no call in it and its
/// arithmetic stays in registers.
#[inline(always)]
fn place_each<G, V, A: Access<G>>(
    steps: &[Step],
    globals: &mut A,
    mut compose: impl FnMut(usize, Option<&G>) -> V,
    store: impl Fn(&mut G, V) -> bool,
    look_ahead: impl Fn(&A, usize),
) -> [bool; BLOCK] {
    let mut changed = [false; BLOCK];
    for (at, step) in (0..BLOCK).zip(steps) {
        look_ahead(globals, at);
        let global = compose(at, globals.get(step.base));
        if let Some(held) = globals.get_unmarked(step.slot) {
            changed[at] = store(held, global);
        }
    }
    changed
}
