//! Tells the three formats apart, and hands each to its parser.

use super::{Bytes, Layer, Package};
use crate::budget::Budget;
use crate::{Limits, UsdError, UsdErrorKind, usda, usdc};

/// How the stand-in starts that a clone without Git LFS has for a large file.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// usda
    Text,
    /// usdc
    Binary,
    /// usdz
    Package,
}

impl Format {
    /// Returns the format that `bytes` start like. A file's extension plays no part.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(usdc::MAGIC) {
            Some(Self::Binary)
        } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
            Some(Self::Package)
        } else {
            usda::has_header(bytes).then_some(Self::Text)
        }
    }
}

impl Layer {
    /// Reads a layer in any format; of a package, its root layer. Errors call it `name`.
    ///
    /// # Errors
    /// The bytes are not USD, are damaged, or pass one of the `limits`.
    pub fn parse(name: &str, mut bytes: Bytes, limits: &Limits) -> Result<Self, UsdError> {
        let mut name = name.to_owned();
        let mut depth = 0;
        while Format::of(&bytes) == Some(Format::Package) {
            depth += 1;
            let nesting = Budget::new(limits, &bytes).check_value_nesting(depth);
            nesting.map_err(|kind| UsdError::new(&name, kind))?;
            let package = Package::open(&name, bytes, limits)?;
            bytes = package.read(package.root_layer(), limits)?;
            name = package.entry_name(package.root_layer());
        }
        let budget = Budget::new(limits, &bytes);
        let layer = budget.check_size(bytes.len() as u64).and_then(|()| match Format::of(&bytes) {
            Some(Format::Text) => usda::parse(&name, &bytes, budget),
            Some(Format::Binary) => usdc::parse(&name, &bytes, budget),
            _ if bytes.is_empty() => Err(UsdErrorKind::Empty),
            _ if bytes.starts_with(LFS_POINTER) => Err(UsdErrorKind::Damaged(
                "only its Git LFS pointer is here; run `git lfs pull`".into(),
            )),
            _ => Err(UsdErrorKind::NotUsd),
        });
        layer.map_err(|kind| UsdError::new(name, kind))
    }
}
