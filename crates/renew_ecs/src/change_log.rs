//! When each slot was last written, as a tree of ticks 32 wide.
//!
//! Each inner tick is at least every tick below it, so a reader descends only where something is
//! newer than its cursor. The log knows nothing of its readers, which is why they cost no memory.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;

pub(crate) const FAN: usize = 32;
/// Slots in one [`Page`].
pub(crate) const PAGE_SLOTS: usize = FAN * FAN;

/// Zero stands for "never".
type Ticks = [u32; FAN];

/// Aligned, so that the ticks of a group take two cache lines and not three.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
struct PageTicks {
    groups: Ticks,
    /// When all of a group was last written at once, which leaves its slots' own ticks alone.
    wholes: Ticks,
    slots: [Ticks; FAN],
}

#[derive(Clone, Debug, Default)]
struct Page {
    tick: u32,
    ticks: Option<Box<PageTicks>>,
}

/// One reader's place in the history of one store.
///
/// A new cursor sees every slot as changed. So does one that last read another store, even a clone
/// of this one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    log: u64,
    tick: u32,
}

impl Cursor {
    /// The log of a store that a world has not made yet.
    const ABSENT: u64 = 1;

    /// A cursor that has read nothing.
    pub const fn new() -> Self {
        Self { log: 0, tick: 0 }
    }
}

/// The write history of an array of slots.
#[derive(Debug)]
pub struct ChangeLog {
    /// Only ever compared, so that its value reaches no result.
    id: u64,
    /// The tick for the next write. Readers move it past `latest`, so it counts the reads that
    /// found something, and not the writes.
    clock: AtomicU32,
    latest: u32,
    /// When a slot last gained or lost an occupant.
    latest_turnover: u32,
    /// A tick for every 32 pages.
    shelves: Vec<u32>,
    pages: Vec<Page>,
}

fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(Cursor::ABSENT + 1);
    NEXT.fetch_add(1, Relaxed)
}

impl Default for ChangeLog {
    fn default() -> Self {
        let (clock, shelves, pages) = (AtomicU32::new(1), Vec::new(), Vec::new());
        Self { id: unique_id(), clock, latest: 0, latest_turnover: 0, shelves, pages }
    }
}

impl Clone for ChangeLog {
    fn clone(&self) -> Self {
        let clock = AtomicU32::new(self.latest + 1);
        Self {
            id: unique_id(),
            clock,
            shelves: self.shelves.clone(),
            pages: self.pages.clone(),
            ..*self
        }
    }
}

/// The page, group and lane of a slot.
#[inline]
fn locate(index: u32) -> [usize; 3] {
    let index = index as usize;
    [index / PAGE_SLOTS, index / FAN % FAN, index % FAN]
}

impl ChangeLog {
    /// Records a write to a slot.
    #[inline]
    pub fn mark(&mut self, index: u32) {
        let now = *self.clock.get_mut();
        let [page, group, _] = locate(index);
        match self.pages.get_mut(page) {
            Some(Page { tick, ticks: Some(ticks) }) if *tick == now => {
                ticks.groups[group] = now;
                ticks.slots.as_flattened_mut()[index as usize % PAGE_SLOTS] = now;
            }
            _ => self.mark_first_of_page(index),
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_first_of_page(&mut self, index: u32) {
        let lane = index % FAN as u32;
        self.mark_group(index - lane, 1 << lane);
    }

    /// Records a write to slot `first + n` for each bit `n` of `lanes`. `first` is a multiple of 32.
    #[inline(never)]
    pub fn mark_group(&mut self, first: u32, mut lanes: u32) {
        if lanes == 0 {
            return;
        }
        let [page, group, _] = locate(first);
        let now = self.begin_write();
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, Page::default);
            self.shelves.resize(page / FAN + 1, 0);
        }
        self.shelves[page / FAN] = now;
        self.pages[page].tick = now;
        let ticks = self.pages[page].ticks.get_or_insert_default();
        ticks.groups[group] = now;
        if lanes == u32::MAX {
            ticks.wholes[group] = now;
            return;
        }
        while lanes != 0 {
            ticks.slots[group][pop_lowest(&mut lanes)] = now;
        }
    }

    /// Asks the CPU for the memory that marking a slot will write.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        if let Some(Page { ticks: Some(ticks), .. }) = self.pages.get(index as usize / PAGE_SLOTS) {
            prefetch_index(ticks.slots.as_flattened(), index as usize % PAGE_SLOTS);
        }
    }

    /// Records that a slot gained or lost an occupant.
    #[inline]
    pub(crate) fn mark_turnover(&mut self, index: u32) {
        self.mark(index);
        self.latest_turnover = self.latest;
    }

    /// Lends every page's slot ticks, and the tick that marks a write, to a caller who will write
    /// most of them. The inner ticks are raised for all, so the next read looks at every slot.
    pub(crate) fn open_pages(&mut self) -> (u32, Vec<&mut [u32]>) {
        let now = self.begin_write();
        self.shelves.fill(now);
        let pages = self.pages.iter_mut().map(|Page { tick, ticks }| {
            ticks.as_mut().map_or(&mut [][..], |ticks| {
                *tick = now;
                ticks.groups = [now; FAN];
                ticks.slots.as_flattened_mut()
            })
        });
        (now, pages.collect())
    }

    /// Records once more each write made since `cursor`, which must be of this log, for a caller who
    /// undoes them. `undo` gets each run of 32 slots, as [`ChangedSlots::next_group`] gives it.
    pub(crate) fn repeat_since(&mut self, cursor: Cursor, mut undo: impl FnMut(u32, u32)) {
        let now = self.begin_write();
        // If that ran out of ticks, every slot ever written has to count.
        let since = if cursor.log == self.id { cursor.tick } else { 0 };
        let raise = |ticks: &mut Ticks| {
            let mut mask = newer(ticks, since);
            ticks.iter_mut().for_each(|tick| *tick = if *tick > since { now } else { *tick });
            (mask, std::iter::from_fn(move || (mask != 0).then(|| pop_lowest(&mut mask))))
        };
        if self.latest_turnover > since {
            self.latest_turnover = now;
        }
        let shelves = self.shelves.iter_mut().zip(self.pages.chunks_mut(FAN)).enumerate();
        for (shelf, (tick, pages)) in shelves.filter(|(_, (tick, _))| **tick > since) {
            *tick = now;
            for (page, Page { tick, ticks }) in (shelf * FAN..).zip(pages) {
                let Some(ticks) = ticks.as_mut().filter(|_| *tick > since) else { continue };
                *tick = now;
                for group in raise(&mut ticks.groups).1 {
                    let lanes = if ticks.wholes[group] > since {
                        ticks.wholes[group] = now;
                        u32::MAX
                    } else {
                        raise(&mut ticks.slots[group]).0
                    };
                    undo((page * PAGE_SLOTS + group * FAN) as u32, lanes);
                }
            }
        }
    }

    #[inline]
    fn begin_write(&mut self) -> u32 {
        if *self.clock.get_mut() == u32::MAX {
            self.restart();
        }
        self.latest = *self.clock.get_mut();
        self.latest
    }

    /// Out of ticks: becomes another log, on which every cursor sees everything as changed.
    #[cold]
    fn restart(&mut self) {
        let flatten = |ticks: &mut [u32]| ticks.iter_mut().for_each(|tick| *tick = (*tick).min(1));
        flatten(&mut self.shelves);
        for Page { tick, ticks } in &mut self.pages {
            *tick = (*tick).min(1);
            if let Some(ticks) = ticks {
                flatten(&mut ticks.groups);
                flatten(&mut ticks.wholes);
                flatten(ticks.slots.as_flattened_mut());
            }
        }
        self.id = unique_id();
        (self.latest, self.latest_turnover, *self.clock.get_mut()) = (1, 1, 1);
    }

    /// The slots written since `cursor` last read. Moves the cursor to the present.
    #[inline]
    pub fn read(&self, cursor: &mut Cursor) -> ChangedSlots<'_> {
        let since = if cursor.log == self.id { cursor.tick } else { 0 };
        let reset = cursor.log != self.id && cursor.log != Cursor::ABSENT;
        *cursor = Cursor { log: self.id, tick: self.latest };
        let mut slots = ChangedSlots::none(reset);
        if self.latest > since {
            // Relaxed is enough: a writer holds `&mut self`, so it is ordered after every reader.
            self.clock.store(self.latest + 1, Relaxed);
            slots.log = Some(self);
            slots.since = since;
            slots.turnover = self.latest_turnover > since;
        }
        slots
    }
}

/// Marks many slots, writing to the log only once for each run that stays within a group.
#[derive(Debug)]
pub(crate) struct Marks<'a> {
    log: &'a mut ChangeLog,
    group: u32,
    lanes: u32,
}

impl<'a> Marks<'a> {
    pub(crate) fn new(log: &'a mut ChangeLog) -> Self {
        Self { log, group: 0, lanes: 0 }
    }

    #[inline(always)]
    pub(crate) fn mark(&mut self, index: u32) {
        *self.lanes_of(index) |= 1 << (index % FAN as u32);
    }

    /// The bits to set for slots in the same group as this one.
    #[inline(always)]
    pub(crate) fn lanes_of(&mut self, index: u32) -> &mut u32 {
        let group = index / FAN as u32;
        if group != self.group {
            self.log.mark_group(self.group * FAN as u32, self.lanes);
            (self.group, self.lanes) = (group, 0);
        }
        &mut self.lanes
    }
}

impl Drop for Marks<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.log.mark_group(self.group * FAN as u32, self.lanes);
    }
}

/// The indices that one read of a [`ChangeLog`] found, ascending.
#[derive(Clone, Debug)]
pub struct ChangedSlots<'a> {
    /// `None` if nothing changed.
    log: Option<&'a ChangeLog>,
    since: u32,
    reset: bool,
    turnover: bool,
    next_shelf: usize,
    page: Option<&'a PageTicks>,
    /// The first slot of the current page, and of the current group.
    page_start: u32,
    group_start: u32,
    /// One bit for each page, group and lane still to visit at the current position.
    pages: u32,
    groups: u32,
    lanes: u32,
}

impl PageTicks {
    /// A bit for each group with a newer tick. Their slots are asked for now, so the misses overlap.
    fn newer_groups(&self, since: u32) -> u32 {
        let groups = newer(&self.groups, since);
        let mut rest = groups & !newer(&self.wholes, since);
        while rest != 0 {
            let ticks = self.slots[pop_lowest(&mut rest)].as_slice();
            prefetch_index(ticks, 0);
            prefetch_index(ticks, FAN / 2);
        }
        groups
    }

    #[inline]
    fn newer_lanes(&self, group: usize, since: u32) -> u32 {
        if self.wholes[group] > since { u32::MAX } else { newer(&self.slots[group], since) }
    }
}

/// A bit for each tick that is after `since`.
#[inline]
fn newer(ticks: &Ticks, since: u32) -> u32 {
    const BITS: Ticks = {
        let (mut bits, mut at) = ([1; FAN], 0);
        while at < FAN {
            bits[at] <<= at;
            at += 1;
        }
        bits
    };
    ticks
        .iter()
        .zip(BITS)
        .fold(0, |mask, (&tick, bit)| mask | bit & u32::from(tick > since).wrapping_neg())
}

#[inline]
fn pop_lowest(mask: &mut u32) -> usize {
    let bit = mask.trailing_zeros() as usize % FAN;
    *mask &= mask.wrapping_sub(1);
    bit
}

impl<'a> ChangedSlots<'a> {
    #[inline]
    fn none(reset: bool) -> Self {
        Self {
            log: None,
            since: 0,
            reset,
            turnover: false,
            next_shelf: 0,
            page: None,
            page_start: 0,
            group_start: 0,
            pages: 0,
            groups: 0,
            lanes: 0,
        }
    }

    /// A read of a store that does not exist yet.
    #[inline]
    pub(crate) fn absent(cursor: &mut Cursor) -> Self {
        let reset = cursor.log != Cursor::ABSENT;
        *cursor = Cursor { log: Cursor::ABSENT, tick: 0 };
        Self::none(reset)
    }

    /// Whether the cursor was new, or belonged to another log.
    #[inline]
    pub fn is_reset(&self) -> bool {
        self.reset
    }

    /// Whether the read found that nothing happened at all.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.reset && self.log.is_none()
    }

    /// Whether any of the slots gained or lost an occupant, as against only being written to.
    #[inline]
    pub fn has_turnover(&self) -> bool {
        self.turnover
    }

    /// The next run of 32 slots with a change in it: its first index, and a bit for each change.
    #[inline]
    pub fn next_group(&mut self) -> Option<(u32, u32)> {
        if self.lanes == 0 && !self.find_group(self.log?) {
            return None;
        }
        Some((self.group_start, std::mem::take(&mut self.lanes)))
    }

    fn find_group(&mut self, log: &'a ChangeLog) -> bool {
        while self.lanes == 0 {
            if let Some(page) = self.page.filter(|_| self.groups != 0) {
                let group = pop_lowest(&mut self.groups);
                self.group_start = self.page_start + (group * FAN) as u32;
                self.lanes = page.newer_lanes(group, self.since);
            } else if self.pages != 0 {
                let page = (self.next_shelf - 1) * FAN + pop_lowest(&mut self.pages);
                self.page_start = (page * PAGE_SLOTS) as u32;
                self.page = log.pages[page].ticks.as_deref();
                self.groups = self.page.map_or(0, |page| page.newer_groups(self.since));
            } else if let Some(&tick) = log.shelves.get(self.next_shelf) {
                if tick > self.since {
                    let pages = log.pages[self.next_shelf * FAN..].iter().take(FAN).rev();
                    self.pages =
                        pages.fold(0, |mask, it| mask << 1 | u32::from(it.tick > self.since));
                }
                self.next_shelf += 1;
            } else {
                return false;
            }
        }
        true
    }
}

impl Iterator for ChangedSlots<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let (start, mut lanes) = self.next_group()?;
        let lane = pop_lowest(&mut lanes);
        self.lanes = lanes;
        Some(start + lane as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_ticks_resets_readers_and_loses_nothing() {
        let mut log = ChangeLog::default();
        let mut cursor = Cursor::new();
        *log.clock.get_mut() = u32::MAX - 1;
        log.mark(5);
        assert_eq!(log.read(&mut cursor).collect::<Vec<_>>(), [5]);

        log.mark(70_000);
        let slots = log.read(&mut cursor);
        assert!(slots.is_reset());
        assert_eq!(slots.collect::<Vec<_>>(), [5, 70_000]);

        log.mark(6);
        assert_eq!(log.read(&mut cursor).collect::<Vec<_>>(), [6]);
    }
}
