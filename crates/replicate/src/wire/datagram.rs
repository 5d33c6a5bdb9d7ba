//! Datagrams: a header, then for each component a section of rows, one for each entity.

use std::ops::Range;

use super::codec::number_length;
use super::packed::{Bits, END};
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
    #[inline(always)]
    pub(crate) fn gather(&self, component: &[u8], out: &mut impl Put) {
        for run in &self.runs {
            out.put(&component[run.clone()]);
        }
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
    /// How long it may get, unless its first row alone is longer.
    limit: usize,
    /// The open section's component, and the slot after its last row.
    section: Option<(u32, u32)>,
    /// If that section is packed: how many bits of the last byte are free.
    spare_bits: Option<u32>,
    bits: &'a mut Bits,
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

    /// `bits` is only room to work in.
    pub(crate) fn new(buffer: &'a mut [u8], header: Header, bits: &'a mut Bits) -> Self {
        let limit = buffer.len();
        let mut writer = Self { buffer, length: 0, limit, section: None, spare_bits: None, bits };
        for number in [header.sequence, header.tick, header.records] {
            writer.put_number(number);
        }
        writer
    }

    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(self.buffer.len());
    }

    /// Adds the properties of `mask`, and returns whether they fitted.
    #[inline(always)]
    pub(crate) fn row(&mut self, at: (u32, u32), mask: u64, runs: &mut Runs, bytes: &[u8]) -> bool {
        let (is_open, step) = self.step_to(at);
        if !self.has_room(number_length(step) + number_length(mask) + runs.select(mask)) {
            return false;
        }
        if !is_open {
            self.open_section(at.0);
        }
        self.section = Some((at.0, at.1 + 1));
        self.put_number(step);
        self.put_number(mask);
        runs.gather(bytes, self);
        true
    }

    /// Adds the row that `pack` writes, and returns whether it fitted.
    pub(crate) fn packed_row(&mut self, at: (u32, u32), pack: impl FnOnce(&mut Bits)) -> bool {
        let (is_open, step) = self.step_to(at);
        self.bits.start(step);
        pack(self.bits);
        if !self.has_room(self.bits.len().div_ceil(8)) {
            return false;
        }
        if !is_open {
            self.open_section(at.0);
        }
        self.section = Some((at.0, at.1 + 1));
        (0..self.bits.0.len()).for_each(|place| self.put_bits(self.bits.0[place]));
        true
    }

    /// Whether a row can follow the last one in its section, and its step from the id before.
    #[inline(always)]
    fn step_to(&self, (component, slot): (u32, u32)) -> (bool, u64) {
        let open = self.section.filter(|&(open, next)| open == component && next <= slot);
        (open.is_some(), u64::from(slot - open.map_or(0, |(_, next)| next)) + 1)
    }

    #[inline(always)]
    fn has_room(&self, bytes: usize) -> bool {
        self.length + bytes + Self::RESERVE <= self.limit || !self.has_rows()
    }

    fn open_section(&mut self, component: u32) {
        self.close_section();
        self.put_optional(Some(component));
    }

    fn put_bits(&mut self, (mut number, mut width): (u64, u32)) {
        let spare = self.spare_bits.get_or_insert(0);
        while width != 0 {
            if *spare == 0 {
                (self.buffer[self.length], *spare) = (0, 8);
                self.length += 1;
            }
            self.buffer[self.length - 1] |= (number as u8) << (8 - *spare);
            let taken = width.min(*spare);
            (number, width, *spare) = (number >> taken, width - taken, *spare - taken);
        }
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
        if self.spare_bits.is_some() {
            self.put_bits(END);
            self.spare_bits = None;
        } else if self.has_rows() {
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
        let Ok(id) = u32::try_from(next - 1) else { return Err(LARGE_ID) };
        let mask = reader.number()?;
        if mask & !allowed != 0 {
            return Err(UNKNOWN_PROPERTY);
        }
        let payload = reader.bytes(runs.select(mask))?;
        row(id, runs, payload);
    }
}

pub(super) const LARGE_ID: ProtocolError = ProtocolError::Malformed("an entity id is too large");
pub(crate) const UNKNOWN_PROPERTY: ProtocolError =
    ProtocolError::Malformed("a property that was not agreed on");
