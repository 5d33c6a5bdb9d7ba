//! Integers in as few bytes as they need, as saved worlds, patches and protocols write them.
//!
//! ```
//! # use renew_ecs::integers::{read_varint, widen, write_varint};
//! let mut bytes = Vec::new();
//! write_varint(300, |byte| bytes.push(byte));
//! assert_eq!(bytes, [0xac, 2]);
//! assert_eq!(read_varint(&bytes), Ok((300, 2)));
//! assert_eq!([false, true].map(|is_signed| widen(&[0xfe, 0xff], is_signed)), [65_534, -2]);
//! ```

/// Why bytes do not start with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VarintError {
    /// They end inside it.
    #[error("the data ends too soon")]
    Truncated,
    /// It has more than 64 bits.
    #[error("a number is too long")]
    TooLong,
}

/// Hands `put` each byte of the number in unsigned LEB128.
#[inline]
pub fn write_varint(mut number: u64, mut put: impl FnMut(u8)) {
    while number >= 0x80 {
        put(number as u8 | 0x80);
        number >>= 7;
    }
    put(number as u8);
}

/// Returns the unsigned LEB128 number that `bytes` start with, and its length.
///
/// # Errors
/// If they end inside it, or it has more than 64 bits.
pub fn read_varint(bytes: &[u8]) -> Result<(u64, usize), VarintError> {
    let mut number = 0;
    for (place, &byte) in bytes.iter().enumerate() {
        if place == 9 && byte > 1 {
            return Err(VarintError::TooLong);
        }
        number |= u64::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            return Ok((number, place + 1));
        }
    }
    Err(VarintError::Truncated)
}

/// Returns the integer that up to 16 little-endian bytes hold.
#[inline]
pub fn widen(bytes: &[u8], is_signed: bool) -> i128 {
    let is_negative = is_signed && bytes.last().is_some_and(|&top| top >= 0x80);
    bytes.iter().rev().fold(-i128::from(is_negative), |high, &byte| high << 8 | i128::from(byte))
}
