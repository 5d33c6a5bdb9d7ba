//! Holds one file to the [`Limits`] while it is read.

use std::sync::atomic::Ordering::Relaxed;

use crate::bytes::Origin;
use crate::layer::{Bytes, PrimSpec, SpecId};
use crate::{Limits, UsdErrorKind};

/// What any file may unpack to, however small it is.
const FREE_BYTES: u64 = 64 << 20;

/// All the entries of a package draw on one allowance, so that nesting does not multiply it.
pub(crate) struct Budget<'a> {
    limits: &'a Limits,
    origin: &'a Origin,
    granted: u64,
    remaining: u64,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(limits: &'a Limits, bytes: &'a Bytes) -> Self {
        let origin = bytes.origin();
        let allowance = limits.expansion.saturating_mul(origin.len).saturating_add(FREE_BYTES);
        let granted = allowance.saturating_sub(origin.unpacked.load(Relaxed));
        Self { limits, origin, granted, remaining: granted }
    }

    /// Accounts for `count` items of `size` bytes, before they are allocated. Returns the count.
    pub(crate) fn spend(&mut self, count: u64, size: usize) -> Result<usize, UsdErrorKind> {
        let bytes = count.saturating_mul(size as u64);
        self.remaining = (self.remaining.checked_sub(bytes))
            .ok_or_else(|| over("expansion", self.limits.expansion))?;
        self.check_size(bytes)?;
        Ok(count as usize)
    }

    pub(crate) fn check_size(&self, bytes: u64) -> Result<(), UsdErrorKind> {
        check("file_bytes", bytes, self.limits.file_bytes.min(isize::MAX as u64))
    }

    pub(crate) fn check_value_nesting(&self, depth: usize) -> Result<(), UsdErrorKind> {
        check("value_nesting", depth as u64, self.limits.value_nesting.into())
    }

    /// Adds a spec that lies `depth` levels below the root.
    pub(crate) fn add_spec(
        &self,
        specs: &mut Vec<PrimSpec>,
        spec: PrimSpec,
        depth: usize,
    ) -> Result<SpecId, UsdErrorKind> {
        check("prim_nesting", depth as u64, self.limits.prim_nesting as u64)?;
        check("prims", specs.len() as u64, (self.limits.prims as u64).min(u32::MAX.into()))?;
        specs.push(spec);
        Ok(SpecId((specs.len() - 1) as u32))
    }
}

impl Drop for Budget<'_> {
    fn drop(&mut self) {
        self.origin.unpacked.fetch_add(self.granted - self.remaining, Relaxed);
    }
}

fn check(limit: &'static str, amount: u64, most: u64) -> Result<(), UsdErrorKind> {
    if amount <= most { Ok(()) } else { Err(over(limit, most)) }
}

fn over(limit: &'static str, value: u64) -> UsdErrorKind {
    UsdErrorKind::Limit { limit, value }
}
