//! Reads little-endian numbers, never past the end.

use super::{Result, damaged};
use crate::UsdErrorKind;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub(super) fn at(file: &'a [u8], offset: u64) -> Result<Self> {
        let rest = usize::try_from(offset).ok().and_then(|offset| file.get(offset..));
        Ok(Self { file, rest: rest.ok_or_else(cut_short)? })
    }

    pub(super) fn position(&self) -> usize {
        self.file.len() - self.rest.len()
    }

    pub(super) fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let len = usize::try_from(len).map_err(|_| cut_short())?;
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub(super) fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn f64(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// Reads a length, and returns that many bytes.
    pub(super) fn block(&mut self) -> Result<&'a [u8]> {
        let len = self.u64()?;
        self.take(len)
    }

    /// Reads a count of items that each take at least `size` of the bytes that remain.
    pub(super) fn count(&mut self, size: u64) -> Result<u64> {
        let count = self.u64()?;
        self.clone().take(count.saturating_mul(size)).map(|_| count)
    }

    /// Reads a distance, and moves that far from where it stands. Only forwards, so never in a loop.
    pub(super) fn jump(&mut self) -> Result<()> {
        let distance =
            self.u64()?.checked_sub(8).ok_or_else(|| damaged("a value overlaps itself"))?;
        self.take(distance).map(drop)
    }
}

fn cut_short() -> UsdErrorKind {
    damaged("it is cut short, or points past its own end")
}
