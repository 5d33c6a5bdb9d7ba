use crate::Store;
use crate::store::Slot;

/// The most steps in a [`Block`].
pub const LANES: usize = u64::BITS as usize;

/// One slot to write, and the slot whose value it is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The slot to write.
    pub slot: u32,
    /// The slot to read, or [`NO_SOURCE`](Self::NO_SOURCE).
    pub source: u32,
}

impl Step {
    /// The one index that no entity has.
    pub const NO_SOURCE: u32 = u32::MAX;

    /// Returns the step that writes `slot`, from `source` if there is one.
    #[inline]
    pub fn new(slot: u32, source: Option<u32>) -> Self {
        Self { slot, source: source.unwrap_or(Self::NO_SOURCE) }
    }
}

/// Steps that are still to be written, in their order, and the values that they write.
pub trait Batch<'a, T> {
    /// Returns the steps that [`write`](Self::write) takes next, or `None` when all are done.
    fn next_block(&self) -> Option<Block<'a>>;

    /// Writes the block that [`next_block`](Self::next_block) gave, one step after another.
    ///
    /// `derive` gets a lane, its step, and the value of the source if it has one. `replace` puts the
    /// result in the step's slot, and returns whether that is to count as a change.
    fn write<V>(
        &mut self,
        block: Block<'a>,
        derive: impl FnMut(usize, Step, Option<&T>) -> V,
        replace: impl Fn(&mut T, V) -> bool,
    );
}

/// Up to [`LANES`] steps, each in a lane of its own.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub(super) steps: &'a [Step],
    pub(super) rest: &'a [Step],
    /// Of a dense block, whose steps fill most of an aligned run of [`LANES`] slots, the slot of
    /// lane 0. Other blocks give out their lanes in order.
    pub(super) first: Option<u32>,
    /// Whether there is a step for each lane in turn, and none has a source.
    pub(super) are_roots: bool,
}

impl<'a> Block<'a> {
    /// Returns the first [`LANES`] of `steps`, wherever their slots are.
    #[inline(always)]
    fn scattered(steps: &'a [Step]) -> Self {
        let (steps, rest) = steps.split_at(steps.len().min(LANES));
        Self { steps, rest, first: None, are_roots: false }
    }

    /// Returns the first block of the steps. It can be dense only if aligned runs `are_contiguous`.
    #[inline(always)]
    pub(super) fn first_of(all: &'a [Step], are_contiguous: bool) -> Option<Self> {
        let first = aligned(all.first()?.slot);
        let Self { steps, rest, .. } = Self::scattered(all);
        // One look at the last step spares most scattered blocks the look at all.
        let full = steps.first_chunk::<LANES>().filter(|it| aligned(it[LANES - 1].slot) == first);
        let (strays, sources) = full.map_or((u32::MAX, 0), |steps| {
            let pairs = (0..LANES as u32).zip(steps);
            pairs.fold((0, 0), |(strays, sources), (lane, step)| {
                (strays | step.slot ^ (first | lane), sources | !step.source)
            })
        });
        let near = match aligned(strays) {
            0 => LANES,
            _ => steps.iter().take_while(|step| aligned(step.slot) == first).count(),
        };
        if near >= LANES / 2 && are_contiguous {
            let (steps, rest) = all.split_at(near);
            return Some(Self {
                steps,
                rest,
                first: Some(first),
                are_roots: strays | sources == 0,
            });
        }
        // Stop short of neighbours that go on, or no later block would be dense.
        let next = rest.first().map(|step| aligned(step.slot));
        let last = steps.iter().rposition(|step| Some(aligned(step.slot)) != next);
        let (steps, rest) = all.split_at(last.unwrap_or(0) + 1);
        Some(Self { steps, rest, first: None, are_roots: false })
    }

    /// Returns the steps after the block's, for a caller who fetches more memory ahead.
    #[inline(always)]
    pub fn upcoming(&self) -> &'a [Step] {
        self.rest
    }

    #[inline(always)]
    fn is_dense(&self) -> bool {
        self.first.is_some()
    }

    /// Returns a number above every lane in use.
    #[inline(always)]
    pub fn width(&self) -> usize {
        if self.is_dense() { LANES } else { self.steps.len() }
    }

    /// Returns the lane and slot of each step.
    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = (usize, u32)> {
        let lane = |at, slot| if self.is_dense() { slot as usize } else { at } % LANES;
        self.steps.iter().enumerate().map(move |(at, step)| (lane(at, step.slot), step.slot))
    }

    /// Returns the lane and slot of each step that has no source.
    #[inline(always)]
    pub fn roots(&self) -> impl Iterator<Item = (usize, u32)> {
        let bit = |(at, step): (usize, &Step)| u64::from(step.source == Step::NO_SOURCE) << at;
        let mut left = (0..LANES).zip(self.steps).map(bit).fold(0, |all, bit| all | bit);
        std::iter::from_fn(move || {
            let at = left.trailing_zeros() as usize;
            left &= left.checked_sub(1)?;
            let slot = self.steps[at].slot;
            Some((if self.is_dense() { slot as usize } else { at } % LANES, slot))
        })
    }

    /// Returns the value in each lane, idle ones too, if the block's slots are neighbours in `values`.
    #[inline(always)]
    pub fn run<'s, T>(&self, values: &'s [T]) -> Option<&'s [T; LANES]> {
        values.get(self.first? as usize..)?.first_chunk()
    }

    /// Hands `take` each step's lane and its value in `store`, and perhaps values for idle lanes.
    #[inline(always)]
    pub fn gather<'s, T>(&self, store: &'s Store<T>, mut take: impl FnMut(usize, &'s T)) {
        if let Some(slots) = self.first.and_then(|first| store.neighbours(first)) {
            for (lane, slot) in slots.iter().enumerate() {
                if let Some(slot) = slot {
                    take(lane, &slot.value);
                }
            }
        } else if self.is_dense() {
            for (lane, slot) in self.lanes() {
                store.slot(slot).inspect(|slot| take(lane, &slot.value));
            }
        } else {
            for (lane, step) in (0..LANES).zip(self.steps) {
                if let Some(slot) = store.slot(step.slot) {
                    take(lane, &slot.value);
                }
            }
        }
    }
}

impl<T> Store<T> {
    /// The [`LANES`] slots from `first`, if one page holds them all.
    #[inline(always)]
    pub(super) fn neighbours(&self, first: u32) -> Option<&[Option<Slot<T>>; LANES]> {
        let (first, len) = (first as usize, Self::PAGE_LEN);
        self.pages.get(first / len)?.get(first % len..)?.first_chunk()
    }
}

/// The first slot of the aligned run of [`LANES`] that holds `slot`.
#[inline(always)]
pub(super) fn aligned(slot: u32) -> u32 {
    slot & !(LANES as u32 - 1)
}
