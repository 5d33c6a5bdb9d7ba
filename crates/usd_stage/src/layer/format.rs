//! Tells the three formats apart, and hands each to its parser.

use super::{Bytes, Layer, Package};
use crate::budget::Budget;
use crate::{Limits, UsdError, UsdErrorKind, usda, usdc};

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
        let mut budget = Budget::new(limits, bytes.len());
        let mut depth = 0;
        let result = loop {
            if let Err(kind) = budget.check_size(bytes.len() as u64) {
                break Err(kind);
            }
            match Format::of(&bytes) {
                Some(Format::Text) => break usda::parse(&name, &bytes, budget),
                Some(Format::Binary) => break usdc::parse(&name, &bytes, budget),
                Some(Format::Package) => {
                    depth += 1;
                    if let Err(kind) = budget.check_value_nesting(depth) {
                        break Err(kind);
                    }
                    let package = Package::open(&name, bytes, limits)?;
                    bytes = package.unpack(package.root_layer(), &mut budget)?;
                    name = package.entry_name(package.root_layer());
                }
                None if bytes.is_empty() => break Err(UsdErrorKind::Empty),
                None => break Err(UsdErrorKind::NotUsd),
            }
        };
        result.map_err(|kind| UsdError::new(name, kind))
    }
}
