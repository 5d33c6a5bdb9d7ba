use std::ops::Range;

use hierarchy::Mesh;
use prefetch_index::prefetch_index;
use renew_ecs::{Cursor, World};
use renew_scene::Teleport;

use crate::Property;
use crate::collections::{BitSet, Paged, ones, short};
use crate::schema::Kind;
use crate::wire::datagram::MAX_ROW;

/// Every entity's value of one component, with the tick at which each property last changed.
pub(crate) struct Track {
    pub(crate) kind: Kind,
    /// Whether changes travel in records: they may not fit a datagram, or must arrive together with
    /// their geometry or with the entity's pose.
    pub(crate) reliable: bool,
    /// The slots that gained the component or changed its value in the last update.
    pub(crate) changed: BitSet,
    /// The slots that have the component.
    pub(crate) present: BitSet,
    rows: Rows,
    cursor: Cursor,
}

/// One entity's component.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub(crate) bytes: &'a [u8],
    ticks: &'a [u64],
}

impl Row<'_> {
    /// The mask of the properties that changed after `tick`.
    #[inline(always)]
    pub(crate) fn changed_after(&self, tick: u64) -> u64 {
        self.ticks.iter().rev().fold(0, |mask, &changed| mask << 1 | u64::from(changed > tick))
    }

    /// The last tick in which any of the properties of `mask` changed.
    pub(crate) fn last_change(&self, mask: u64) -> u64 {
        ones(mask).map(|property| self.ticks[property]).max().unwrap_or(0)
    }
}

impl Track {
    pub(super) fn new(kind: &Kind) -> Self {
        let schema = &kind.schema;
        Self {
            kind: kind.clone(),
            reliable: schema.is_string()
                || schema.size() > MAX_ROW
                || kind.is::<Mesh>()
                || kind.is::<Teleport>(),
            changed: BitSet::default(),
            present: BitSet::default(),
            rows: Rows {
                size: schema.size(),
                spans: schema.properties().iter().map(Property::span).collect(),
                strings: schema.is_string().then(Vec::new),
                ..Rows::default()
            },
            cursor: Cursor::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self, slot: u32) -> Option<Row<'_>> {
        let Rows { size, spans, bytes, strings, ticks, .. } = &self.rows;
        let row = self.rows.of(slot)?;
        Some(Row {
            bytes: strings.as_ref().map_or_else(|| &bytes[row * size..][..*size], |all| &all[row]),
            ticks: &ticks[row * spans.len()..][..spans.len()],
        })
    }

    /// Catches up with the world, and adds to `touched` the slots that need a record.
    pub(super) fn update(&mut self, world: &World, tick: u64, touched: &mut BitSet) {
        let Self { kind, rows, changed, present, cursor, .. } = self;
        changed.clear();
        let reset = kind.column.changes(world, cursor, &mut |batch| {
            batch.iter().for_each(|(slot, _)| rows.prefetch(*slot));
            for &(slot, occupant) in batch {
                match (rows.of(slot), occupant) {
                    (Some(row), Some((_, bytes))) => {
                        if rows.write(row, bytes, tick) {
                            changed.insert(slot);
                        }
                    }
                    (None, Some((_, bytes))) => {
                        rows.insert(slot, bytes, tick);
                        present.insert(slot);
                        changed.insert(slot);
                        touched.insert(slot);
                    }
                    (Some(_), None) => {
                        rows.remove(slot);
                        present.remove(slot);
                        touched.insert(slot);
                    }
                    (None, None) => {}
                }
            }
        });
        if reset {
            let has = |slot| world.entities().at(slot).and_then(|e| kind.column.get(world, e));
            for slot in present.iter().filter(|&slot| has(slot).is_none()).collect::<Vec<_>>() {
                rows.remove(slot);
                present.remove(slot);
                touched.insert(slot);
            }
        }
        if self.reliable {
            touched.extend(&self.changed);
        }
    }
}

/// Packed, so that a rare component costs nothing for the entities that lack it.
#[derive(Debug, Default)]
struct Rows {
    size: usize,
    spans: Vec<Range<usize>>,
    /// By slot: the row plus one, or zero.
    row_of: Paged<u32>,
    count: u32,
    free: Vec<u32>,
    bytes: Vec<u8>,
    /// In place of `bytes`, for a component that is one string.
    strings: Option<Vec<Box<[u8]>>>,
    ticks: Vec<u64>,
}

impl Rows {
    #[inline]
    fn of(&self, slot: u32) -> Option<usize> {
        (self.row_of[slot] as usize).checked_sub(1)
    }

    #[inline]
    fn prefetch(&self, slot: u32) {
        let row = self.of(slot).unwrap_or(0);
        // A row may reach into the cache line in which the next one starts.
        for row in [row, row + 1] {
            prefetch_index(&self.bytes, row * self.size);
            prefetch_index(&self.ticks, row * self.spans.len());
        }
    }

    fn insert(&mut self, slot: u32, bytes: &[u8], tick: u64) {
        self.row_of[slot] = self.free.pop().unwrap_or_else(|| {
            self.bytes.resize(self.bytes.len() + self.size, 0);
            self.ticks.resize(self.ticks.len() + self.spans.len(), 0);
            self.strings.iter_mut().for_each(|strings| strings.push(Box::default()));
            self.count += 1;
            self.count
        });
        let row = self.row_of[slot] as usize - 1;
        self.write(row, bytes, tick);
        self.ticks[row * self.spans.len()..][..self.spans.len()].fill(tick);
    }

    fn remove(&mut self, slot: u32) {
        let freed = self.row_of.take(slot);
        self.strings.iter_mut().for_each(|strings| strings[freed as usize - 1] = Box::default());
        self.free.push(freed);
    }

    /// Stamps the properties that differ, and returns whether any did.
    #[inline(always)]
    fn write(&mut self, row: usize, new: &[u8], tick: u64) -> bool {
        if let Some(strings) = &mut self.strings {
            let differs = *strings[row] != *new;
            if differs {
                (strings[row], self.ticks[row]) = (new.into(), tick);
            }
            return differs;
        }
        let old = &mut self.bytes[row * self.size..][..self.size];
        let ticks = &mut self.ticks[row * self.spans.len()..][..self.spans.len()];
        let mut differs = false;
        for (span, changed_at) in self.spans.iter().zip(ticks) {
            if short::replace(&mut old[span.clone()], &new[span.clone()]) {
                (*changed_at, differs) = (tick, true);
            }
        }
        differs
    }
}
