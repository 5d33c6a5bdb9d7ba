//! Datagrams: a header, then for each component a section of rows, one for each entity.

use std::ops::Range;

use super::codec::number_length;
use super::{ProtocolError, Put, Reader};
use crate::collections::{ones, short};

/// The smallest buffer that [`Server::poll_datagram`](crate::Server::poll_datagram) fills.
pub const MIN_DATAGRAM: usize = 1024;

/// The most that a datagram holds, however large the buffer.
pub(crate) const MAX_DATAGRAM: usize = u16::MAX as usize;

/// A larger component travels on the stream, so that any row fits in any datagram.
pub(crate) const MAX_ROW: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) sequence: u64,
    /// The tick that the values are from.
    pub(crate) tick: u64,
    /// How many records the client must have applied first.
    pub(crate) records: u64,
}

impl Header {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        Ok(Self { sequence: reader.number()?, tick: reader.number()?, records: reader.number()? })
    }
}

/// Where the properties of a mask lie in a component, with neighbours joined into one copy.
///
/// Rows mostly repeat the mask of the row before, so the last answer is kept.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    /// By property, in the server's order.
    properties: Vec<Range<usize>>,
    mask: u64,
    runs: Vec<Range<usize>>,
    length: usize,
}

impl Runs {
    pub(crate) fn new(properties: impl Iterator<Item = Range<usize>>) -> Self {
        Self { properties: properties.collect(), ..Self::default() }
    }

    /// Chooses the properties, which must all exist, and returns their total size.
    #[inline]
    pub(crate) fn select(&mut self, mask: u64) -> usize {
        if mask != self.mask {
            self.rebuild(mask);
        }
        self.length
    }

    /// The chosen properties.
    pub(crate) fn mask(&self) -> u64 {
        self.mask
    }

    fn rebuild(&mut self, mask: u64) {
        self.runs.clear();
        (self.mask, self.length) = (mask, 0);
        for span in ones(mask).map(|property| self.properties[property].clone()) {
            self.length += span.len();
            match self.runs.last_mut() {
                Some(run) if run.end == span.start => run.end = span.end,
                _ => self.runs.push(span),
            }
        }
    }

    /// Writes the chosen properties of a component.
    #[inline]
    pub(crate) fn gather(&self, component: &[u8], out: &mut impl Put) {
        self.runs.iter().for_each(|run| out.put(&component[run.clone()]));
    }

    /// Copies what [`gather`](Self::gather) wrote into a component.
    #[inline]
    pub(crate) fn scatter(&self, mut payload: &[u8], component: &mut [u8]) {
        for run in &self.runs {
            let (bytes, rest) = payload.split_at(run.len());
            short::copy(&mut component[run.clone()], bytes);
            payload = rest;
        }
    }
}

/// Fills one datagram.
#[derive(Debug)]
pub(crate) struct Writer<'a> {
    buffer: &'a mut [u8],
    length: usize,
    /// The open section's component, and the slot after its last row.
    section: Option<(u32, u32)>,
}

impl Put for Writer<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        short::copy(&mut self.buffer[self.length..][..bytes.len()], bytes);
        self.length += bytes.len();
    }
}

impl<'a> Writer<'a> {
    /// Room for a change of section (1 + 2) and for the two closing zeros.
    const RESERVE: usize = 5;

    pub(crate) fn new(buffer: &'a mut [u8], header: Header) -> Self {
        let mut writer = Self { buffer, length: 0, section: None };
        for number in [header.sequence, header.tick, header.records] {
            writer.put_number(number);
        }
        writer
    }

    /// Adds the properties of `mask`, and returns whether they fitted.
    #[inline]
    pub(crate) fn row(
        &mut self,
        (component, slot): (u32, u32),
        mask: u64,
        runs: &mut Runs,
        bytes: &[u8],
    ) -> bool {
        let open = self.section.filter(|&(open, next)| open == component && next <= slot);
        let step = u64::from(slot - open.map_or(0, |(_, next)| next)) + 1;
        let needed = number_length(step) + number_length(mask) + runs.select(mask) + Self::RESERVE;
        if self.length + needed > self.buffer.len() {
            return false;
        }
        if open.is_none() {
            self.close_section();
            self.put_optional(Some(component));
        }
        self.section = Some((component, slot + 1));
        self.put_number(step);
        self.put_number(mask);
        runs.gather(bytes, self);
        true
    }

    pub(crate) fn has_rows(&self) -> bool {
        self.section.is_some()
    }

    /// Returns the datagram's length.
    pub(crate) fn finish(mut self) -> usize {
        self.close_section();
        self.put_optional(None);
        self.length
    }

    fn close_section(&mut self) {
        if self.has_rows() {
            self.put_optional(None);
        }
    }
}

/// Reads the rows of a section, and calls `row` with each one's id, chosen properties, and bytes.
#[inline]
pub(crate) fn read_section<'a>(
    reader: &mut Reader<'a>,
    allowed: u64,
    runs: &mut Runs,
    mut row: impl FnMut(u32, &Runs, &'a [u8]),
) -> Result<(), ProtocolError> {
    let mut next = 0u64;
    loop {
        let step = reader.number()?;
        if step == 0 {
            return Ok(());
        }
        next = next.saturating_add(step);
        let Ok(id) = u32::try_from(next - 1) else {
            return Err(ProtocolError::Malformed("an entity id is too large"));
        };
        let mask = reader.number()?;
        if mask & !allowed != 0 {
            return Err(UNKNOWN_PROPERTY);
        }
        let payload = reader.bytes(runs.select(mask))?;
        row(id, runs, payload);
    }
}

pub(crate) const UNKNOWN_PROPERTY: ProtocolError =
    ProtocolError::Malformed("a property that was not agreed on");
