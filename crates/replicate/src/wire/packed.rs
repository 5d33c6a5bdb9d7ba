//! Rows as bits, for components with quantised properties.
//!
//! A number of steps is a *cell* and a place in it. Each of the two is sent only if it changed after
//! what the client has acknowledged, just as properties are. So a mover costs ten bits an axis however
//! large its world is, and yet no side keeps a history for differences to be taken from.

use renew_ecs::integers::widen;

use super::{ProtocolError, Reader};
use crate::Property;
use crate::collections::ones;
use crate::schema::Step;

const PLACE_BITS: u32 = 10;

/// How a quantised number is given, as that many zeros and a one.
const PLACE: u32 = 0;
const UNCHANGED: u32 = 1;
const WHOLE: u32 = 2;
const EXACT: u32 = 3;

/// The gamma code of 2, which ends a section, and its width.
pub(super) const END: (u64, u32) = (0b010, 3);

/// The cell that a number lies in, or `None` if it is no whole number of steps.
pub(crate) fn cell(step: Step, number: &[u8]) -> Option<i64> {
    step.count(number).map(|count| split(count).0)
}

/// Cell 0 is centred on zero, so that it holds every heading to half a degree.
fn split(count: i64) -> (i64, u64) {
    let shifted = count + (1 << (PLACE_BITS - 1));
    (shifted >> PLACE_BITS, shifted as u64 % (1 << PLACE_BITS))
}

fn join(cell: i64, place: u64) -> i64 {
    (cell << PLACE_BITS | place as i64).wrapping_sub(1 << (PLACE_BITS - 1))
}

/// The ticks at which a quantised number, and its cell, last changed.
pub(crate) type Changed = [u64; 2];

/// Numbers of a few bits each, on their way into a datagram.
#[derive(Debug, Default)]
pub(crate) struct Bits(pub(super) Vec<(u64, u32)>);

impl Bits {
    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|&(_, width)| width as usize).sum()
    }

    fn unary(&mut self, zeros: u32) {
        self.0.push((1 << zeros, zeros + 1));
    }

    /// Elias's gamma code, for a number above zero.
    fn gamma(&mut self, number: u64) {
        self.unary(number.ilog2());
        self.0.push((number - (1 << number.ilog2()), number.ilog2()));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend(
            bytes.chunks(8).map(|chunk| (widen(chunk, false) as u64, 8 * chunk.len() as u32)),
        );
    }

    /// Starts afresh, with a row's step from the id before.
    pub(super) fn start(&mut self, step: u64) {
        self.0.clear();
        // The next id takes one bit.
        self.gamma(if step == 1 { 1 } else { step + 1 });
    }

    /// Adds the properties of `mask`, with each number only as far as it changed after `known`.
    pub(crate) fn row(
        &mut self,
        (properties, shared): (&[Property], u64),
        mask: u64,
        (bytes, mut changed): (&[u8], &[Changed]),
        known: u64,
    ) {
        for (index, property) in properties.iter().enumerate() {
            let value = property.slice(bytes);
            let count = property.step.map_or(0, |step| value.len() / step.size());
            let changed = changed.split_off(..count).expect("each number has its ticks");
            let is_sent = mask >> index & 1;
            if shared >> index & 1 != 0 {
                self.0.push((is_sent, 1));
            }
            match property.step {
                _ if is_sent == 0 => {}
                None => self.bytes(value),
                Some(step) => (value.chunks(step.size()).zip(changed))
                    .for_each(|(number, changed)| self.number(step, number, *changed, known)),
            }
        }
    }

    fn number(&mut self, step: Step, number: &[u8], [value, cell]: Changed, known: u64) {
        if value <= known {
            return self.unary(UNCHANGED);
        }
        let Some((at, place)) = step.count(number).map(split) else {
            self.unary(EXACT);
            return self.bytes(number);
        };
        if cell <= known {
            self.unary(PLACE);
        } else {
            self.unary(WHOLE);
            self.gamma(((at << 1) ^ (at >> 63)) as u64 + 1);
        }
        self.0.push((place, PLACE_BITS));
    }
}

/// Reads a section, lowest bit first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The id after that of the last row.
    next: u64,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(Reader(bytes): Reader<'a>) -> Self {
        Self { bytes, position: 0, next: 0 }
    }

    /// What follows the section.
    pub(crate) fn rest(self) -> Reader<'a> {
        Reader(&self.bytes[self.position.div_ceil(8)..])
    }

    /// Returns the id of the next row, if there is one.
    pub(crate) fn id(&mut self) -> Result<Option<u32>, ProtocolError> {
        self.next = self.next.saturating_add(match self.gamma()? {
            1 => 1,
            2 => return Ok(None),
            code => code - 1,
        });
        u32::try_from(self.next - 1).map(Some).map_err(|_| super::datagram::LARGE_ID)
    }

    /// Reads the rest of a row, and writes it to the `component` as the server last sent it, if there
    /// is one. The properties are in the server's order.
    pub(crate) fn row(
        &mut self,
        (properties, shared): (&[Option<Property>], u64),
        mut component: Option<&mut [u8]>,
    ) -> Result<(), ProtocolError> {
        for property in ones(shared).filter_map(|index| properties[index].as_ref()) {
            if self.take(1)? == 0 {
                continue;
            }
            let size = property.step.map_or(1, Step::size);
            for at in property.span().step_by(size) {
                let piece = component.as_deref_mut().map(|bytes| &mut bytes[at..at + size]);
                match property.step {
                    Some(step) => self.number(step, piece)?,
                    None => self.bytes(size, piece)?,
                }
            }
        }
        Ok(())
    }

    fn number(&mut self, step: Step, number: Option<&mut [u8]>) -> Result<(), ProtocolError> {
        let given = match self.unary(EXACT)? {
            PLACE => None,
            UNCHANGED => return Ok(()),
            WHOLE => Some(self.gamma()? - 1).map(|code| (code >> 1) as i64 ^ -(code as i64 & 1)),
            _ => return self.bytes(step.size(), number),
        };
        let place = self.take(PLACE_BITS)?;
        if let Some(number) = number {
            let at = given.or_else(|| cell(step, number)).unwrap_or(0);
            step.write(join(at, place), number);
        }
        Ok(())
    }

    fn take(&mut self, width: u32) -> Result<u64, ProtocolError> {
        let end = self.position + width as usize;
        let bytes = self.bytes.get(self.position / 8..end.div_ceil(8));
        let wide = widen(bytes.ok_or(ProtocolError::Truncated)?, false);
        let number = wide >> (self.position % 8) & ((1 << width) - 1);
        self.position = end;
        Ok(number as u64)
    }

    fn unary(&mut self, most: u32) -> Result<u32, ProtocolError> {
        for zeros in 0..=most {
            if self.take(1)? == 1 {
                return Ok(zeros);
            }
        }
        Err(super::codec::TOO_LARGE)
    }

    fn gamma(&mut self) -> Result<u64, ProtocolError> {
        let width = self.unary(63)?;
        Ok(1 << width | self.take(width)?)
    }

    /// Reads up to 8 bytes.
    fn bytes(&mut self, size: usize, to: Option<&mut [u8]>) -> Result<(), ProtocolError> {
        let bytes = self.take(8 * size as u32)?.to_le_bytes();
        to.into_iter().for_each(|to| to.copy_from_slice(&bytes[..size]));
        Ok(())
    }
}
