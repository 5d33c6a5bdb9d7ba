use std::ops::Range;
use std::sync::Arc;

use prefetch_index::prefetch_index;

use crate::collections::{Paged, ones, short};
use crate::schema::Step;
use crate::wire::packed::{self, Changed};
use crate::{ComponentSchema, Property};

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

/// The values of one component as they are sent, with the tick at which each property last changed.
///
/// They are packed, so that a rare component costs nothing for the entities that lack it.
#[derive(Debug)]
pub(super) struct Rows {
    schema: Arc<ComponentSchema>,
    size: usize,
    spans: Vec<Range<usize>>,
    /// The numbers that are quantised.
    numbers: Vec<(Range<usize>, Step)>,
    /// Whether a value is copied as it is: its size is fixed, and nothing is rounded.
    is_plain: bool,
    /// By slot: the row plus one, or zero.
    row_of: Paged<u32>,
    count: u32,
    free: Vec<u32>,
    bytes: Vec<u8>,
    /// In place of `bytes`, for a component of no fixed size.
    varying: Option<Vec<Box<[u8]>>>,
    ticks: Vec<u64>,
    number_ticks: Vec<Changed>,
    rounded: Vec<u8>,
}

impl Rows {
    pub(super) fn new(schema: &Arc<ComponentSchema>) -> Self {
        let mut numbers = Vec::new();
        for property in schema.properties() {
            let Some(step) = property.step else { continue };
            numbers.extend(
                property.span().step_by(step.size()).map(|at| (at..at + step.size(), step)),
            );
        }
        Self {
            schema: schema.clone(),
            size: if schema.is_varying() { 0 } else { schema.size() },
            spans: schema.properties().iter().map(Property::span).collect(),
            is_plain: numbers.is_empty() && !schema.is_varying(),
            numbers,
            row_of: Paged::default(),
            count: 0,
            free: Vec::new(),
            bytes: Vec::new(),
            varying: schema.is_varying().then(Vec::new),
            ticks: Vec::new(),
            number_ticks: Vec::new(),
            rounded: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn of(&self, slot: u32) -> Option<usize> {
        (self.row_of[slot] as usize).checked_sub(1)
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Row<'_> {
        let Self { size, spans, bytes, varying, ticks, .. } = self;
        Row {
            bytes: varying.as_ref().map_or_else(|| &bytes[row * size..][..*size], |all| &all[row]),
            ticks: &ticks[row * spans.len()..][..spans.len()],
        }
    }

    /// When each of a row's quantised numbers changed.
    pub(super) fn number_ticks(&self, row: usize) -> &[Changed] {
        &self.number_ticks[row * self.numbers.len()..][..self.numbers.len()]
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: u32) {
        let row = self.of(slot).unwrap_or(0);
        // A row may reach into the cache line in which the next one starts.
        for row in [row, row + 1] {
            prefetch_index(&self.bytes, row * self.size);
            prefetch_index(&self.ticks, row * self.spans.len());
        }
    }

    pub(super) fn insert(&mut self, slot: u32, bytes: &[u8], tick: u64) {
        let (properties, numbers) = (self.spans.len(), self.numbers.len());
        self.row_of[slot] = self.free.pop().unwrap_or_else(|| {
            self.bytes.resize(self.bytes.len() + self.size, 0);
            self.ticks.resize(self.ticks.len() + properties, 0);
            self.number_ticks.resize(self.number_ticks.len() + numbers, [0; 2]);
            self.varying.iter_mut().for_each(|all| all.push(Box::default()));
            self.count += 1;
            self.count
        });
        let row = self.row_of[slot] as usize - 1;
        let stored = match &mut self.varying {
            Some(all) => {
                all[row] = bytes.into();
                &mut *all[row]
            }
            None => {
                let stored = &mut self.bytes[row * self.size..][..self.size];
                stored.copy_from_slice(bytes);
                stored
            }
        };
        self.numbers.iter().for_each(|(span, step)| step.round(&mut stored[span.clone()]));
        self.ticks[row * properties..][..properties].fill(tick);
        self.number_ticks[row * numbers..][..numbers].fill([tick; 2]);
    }

    pub(super) fn remove(&mut self, slot: u32) {
        let freed = self.row_of.take(slot);
        self.varying.iter_mut().for_each(|all| all[freed as usize - 1] = Box::default());
        self.free.push(freed);
    }

    /// Stamps the properties that differ, and returns whether any did.
    #[inline(always)]
    pub(super) fn write(&mut self, row: usize, new: &[u8], tick: u64) -> bool {
        if self.is_plain {
            self.write_fixed(row, new, tick)
        } else {
            self.write_any(row, new, tick)
        }
    }

    #[inline(always)]
    fn write_fixed(&mut self, row: usize, new: &[u8], tick: u64) -> bool {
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

    fn write_any(&mut self, row: usize, new: &[u8], tick: u64) -> bool {
        let mut rounded = std::mem::take(&mut self.rounded);
        new.clone_into(&mut rounded);
        for (place, (span, step)) in (row * self.numbers.len()..).zip(&self.numbers) {
            let (old, new) = (&self.get(row).bytes[span.clone()], &mut rounded[span.clone()]);
            step.round(new);
            if old != new {
                let has_left_cell = packed::cell(*step, old) != packed::cell(*step, new);
                self.number_ticks[place][..=usize::from(has_left_cell)].fill(tick);
            }
        }
        let differs = match &mut self.varying {
            None => self.write_fixed(row, &rounded, tick),
            Some(all) => {
                let old = std::mem::replace(&mut all[row], rounded.as_slice().into());
                let ticks = &mut self.ticks[row * self.spans.len()..];
                let properties = self.schema.properties().iter().zip(ticks);
                let differing = properties.filter(|(it, _)| it.slice(&old) != it.slice(&rounded));
                differing.map(|(_, changed_at)| *changed_at = tick).count() != 0
            }
        };
        self.rounded = rounded;
        differs
    }
}
