//! The eight bytes that stand for a value: flags, a type, and the value itself or its offset.

use crate::{NumberType, Scalar, Shape};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rep(pub u64);

/// The numbers of the types that are not numeric.
pub(super) mod kind {
    pub(crate) const STRING: u8 = 10;
    pub(crate) const TOKEN: u8 = 11;
    pub(crate) const ASSET: u8 = 12;
    pub(crate) const DICTIONARY: u8 = 31;
    pub(crate) const TOKEN_LIST_OP: u8 = 32;
    pub(crate) const STRING_LIST_OP: u8 = 33;
    pub(crate) const PATH_LIST_OP: u8 = 34;
    pub(crate) const REFERENCE_LIST_OP: u8 = 35;
    pub(crate) const INT_LIST_OP: u8 = 36;
    pub(crate) const INT64_LIST_OP: u8 = 37;
    pub(crate) const UINT_LIST_OP: u8 = 38;
    pub(crate) const UINT64_LIST_OP: u8 = 39;
    pub(crate) const TOKEN_VECTOR: u8 = 41;
    pub(crate) const SPECIFIER: u8 = 42;
    pub(crate) const PERMISSION: u8 = 43;
    pub(crate) const VARIABILITY: u8 = 44;
    pub(crate) const VARIANT_SELECTIONS: u8 = 45;
    pub(crate) const TIME_SAMPLES: u8 = 46;
    pub(crate) const PAYLOAD: u8 = 47;
    pub(crate) const DOUBLE_VECTOR: u8 = 48;
    pub(crate) const LAYER_OFFSET_VECTOR: u8 = 49;
    pub(crate) const STRING_VECTOR: u8 = 50;
    pub(crate) const BLOCK: u8 = 51;
    pub(crate) const VALUE: u8 = 52;
    pub(crate) const UNREGISTERED: u8 = 53;
    pub(crate) const PAYLOAD_LIST_OP: u8 = 55;
    pub(crate) const PATH_EXPRESSION: u8 = 57;
    pub(crate) const SPLINE: u8 = 59;
    pub(crate) const ANIMATION_BLOCK: u8 = 60;
    pub(crate) const LAST: u8 = 61;
}

impl Rep {
    pub(super) fn is_array(self) -> bool {
        self.0 & (1 << 63) != 0
    }

    pub(super) fn is_inline(self) -> bool {
        self.0 & (1 << 62) != 0
    }

    pub(super) fn is_compressed(self) -> bool {
        self.0 & (1 << 61) != 0
    }

    pub(super) fn is_array_edit(self) -> bool {
        self.0 & (1 << 60) != 0
    }

    pub(super) fn kind(self) -> u8 {
        (self.0 >> 48) as u8
    }

    pub(super) fn offset(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }

    pub(super) fn inline(self) -> u32 {
        self.0 as u32
    }

    pub(super) fn number_type(self) -> Option<NumberType> {
        use Scalar::{Bool, Double, Float, Half, Int, Int64, UChar, UInt, UInt64};
        let scalars = [Bool, UChar, Int, UInt, Int64, UInt64, Half, Float, Double];
        let components = [Double, Float, Half, Int];
        let (scalar, shape) = match self.kind() {
            n @ 1..=9 => (scalars[usize::from(n - 1)], Shape::Scalar),
            n @ 13..=15 => (Double, Shape::Matrix(n - 11)),
            n @ 16..=18 => (components[usize::from(n - 16)], Shape::Quaternion),
            n @ 19..=30 => (components[usize::from(n - 19) % 4], Shape::Vector((n - 19) / 4 + 2)),
            56 => (Scalar::TimeCode, Shape::Scalar),
            61 => (Scalar::Duration, Shape::Scalar),
            _ => return None,
        };
        Some(NumberType { scalar, shape })
    }
}
