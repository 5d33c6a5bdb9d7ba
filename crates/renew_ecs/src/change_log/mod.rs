//! When each slot was last written, as a tree of ticks 32 wide.
//!
//! Each inner tick is at least every tick below it, so a reader descends only where something is
//! newer than its cursor. The log knows nothing of its readers, which is why they cost no memory.

mod page;
mod reader;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use self::page::Page;
pub use self::reader::ChangedSlots;

/// Slots in a group, groups in a page, and pages in a directory.
pub(crate) const FAN: usize = 32;
pub(crate) const PAGE_SLOTS: usize = FAN * FAN;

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

/// A page, which is made when it is first written, and its newest tick.
#[derive(Clone, Debug, Default)]
struct Place {
    tick: u32,
    page: Option<Box<Page>>,
}

/// The write history of an array of slots. Each [`Store`](crate::Store) has one, and an index that is
/// derived from stores can keep its own, to be read by [`Cursor`] in the same way.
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
    directories: Vec<u32>,
    places: Vec<Place>,
}

fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(Cursor::ABSENT + 1);
    NEXT.fetch_add(1, Relaxed)
}

impl Default for ChangeLog {
    fn default() -> Self {
        let (clock, directories, places) = (AtomicU32::new(1), Vec::new(), Vec::new());
        Self { id: unique_id(), clock, latest: 0, latest_turnover: 0, directories, places }
    }
}

impl Clone for ChangeLog {
    fn clone(&self) -> Self {
        let clock = AtomicU32::new(self.latest + 1);
        Self {
            id: unique_id(),
            clock,
            directories: self.directories.clone(),
            places: self.places.clone(),
            ..*self
        }
    }
}

impl ChangeLog {
    /// Records a write to a slot.
    #[inline]
    pub fn mark(&mut self, index: u32) {
        let now = *self.clock.get_mut();
        match self.places.get_mut(index as usize / PAGE_SLOTS) {
            Some(Place { tick, page: Some(page) }) if *tick == now => page.mark(index, now),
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
    pub(crate) fn mark_group(&mut self, first: u32, lanes: u32) {
        if lanes == 0 {
            return;
        }
        let (at, now) = (first as usize / PAGE_SLOTS, self.begin_write());
        if self.places.len() <= at {
            self.places.resize_with(at + 1, Place::default);
            self.directories.resize(at / FAN + 1, 0);
        }
        self.directories[at / FAN] = now;
        self.places[at].tick = now;
        self.places[at].page.get_or_insert_default().mark_group(first, lanes, now);
    }

    /// Records a write to 32 slots from any `first`.
    #[inline]
    pub(crate) fn mark_run(&mut self, first: u32) {
        let lane = first % FAN as u32;
        self.mark_group(first - lane, u32::MAX << lane);
        if lane != 0 {
            self.mark_group(first - lane + FAN as u32, !(u32::MAX << lane));
        }
    }

    /// Records that a slot gained or lost an occupant.
    #[inline]
    pub fn mark_turnover(&mut self, index: u32) {
        self.mark(index);
        self.latest_turnover = self.latest;
    }

    /// Lends every page's slot ticks, and the tick that marks a write, to a caller who will write
    /// most of them. The inner ticks are raised for all, so the next read looks at every slot.
    pub(crate) fn open_pages(&mut self) -> (u32, Vec<&mut [u32]>) {
        let now = self.begin_write();
        self.directories.fill(now);
        let pages = self.places.iter_mut().map(|Place { tick, page }| {
            *tick = now;
            page.as_mut().map_or(&mut [][..], |page| page.open(now))
        });
        (now, pages.collect())
    }

    /// Records once more each write made since `cursor`, which must be of this log, for a caller who
    /// undoes them. `undo` gets each run of 32 slots, as [`ChangedSlots::next_group`] gives it.
    pub(crate) fn repeat_since(&mut self, cursor: Cursor, mut undo: impl FnMut(u32, u32)) {
        let now = self.begin_write();
        // If that ran out of ticks, every slot ever written has to count.
        let since = if cursor.log == self.id { cursor.tick } else { 0 };
        if self.latest_turnover > since {
            self.latest_turnover = now;
        }
        let directories = self.directories.iter_mut().zip(self.places.chunks_mut(FAN)).enumerate();
        for (directory, (tick, places)) in directories.filter(|(_, (tick, _))| **tick > since) {
            *tick = now;
            for (at, Place { tick, page }) in (directory * FAN..).zip(places) {
                let Some(page) = page.as_mut().filter(|_| *tick > since) else { continue };
                *tick = now;
                page.repeat(since, now, |offset, lanes| {
                    undo((at * PAGE_SLOTS) as u32 + offset, lanes);
                });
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
        let places = self.places.iter_mut().flat_map(|Place { tick, page }| {
            page.iter_mut().flat_map(|page| page.ticks_mut()).chain([tick])
        });
        places.chain(&mut self.directories).for_each(|tick| *tick = (*tick).min(1));
        self.id = unique_id();
        (self.latest, self.latest_turnover, *self.clock.get_mut()) = (1, 1, 1);
    }

    /// The slots written since `cursor` last read. Moves the cursor to the present.
    #[inline]
    pub fn read(&self, cursor: &mut Cursor) -> ChangedSlots<'_> {
        let since = if cursor.log == self.id { cursor.tick } else { 0 };
        let reset = cursor.log != self.id && cursor.log != Cursor::ABSENT;
        *cursor = Cursor { log: self.id, tick: self.latest };
        if self.latest <= since {
            return ChangedSlots::none(reset);
        }
        // Relaxed is enough: a writer holds `&mut self`, so it is ordered after every reader.
        self.clock.store(self.latest + 1, Relaxed);
        ChangedSlots::since(self, since, reset)
    }
}
