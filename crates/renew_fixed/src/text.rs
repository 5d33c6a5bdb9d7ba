//! Decimal text, with no float on the way in or out.

use core::fmt;
use core::str::FromStr;

use crate::number::FRACTION;
use crate::{Fixed, wide};

/// Why text is not a [`Fixed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseFixedError {
    /// The text is not an optional sign and decimal digits with at most one point.
    #[error("expected a decimal number such as -12.5")]
    Invalid,
    /// The number rounds to less than [`Fixed::MIN`] or more than [`Fixed::MAX`].
    #[error("the number is outside the range of Q32.32, -2147483648 to just under 2147483648")]
    OutOfRange,
}

/// Reads a decimal such as `-12.5`, `.5` or `3.`, rounded correctly however many digits it has.
impl FromStr for Fixed {
    type Err = ParseFixedError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Every tie is a multiple of 2^-33, which has 33 decimals: later ones cannot cross it.
        const DECIMALS: u32 = FRACTION + 1;

        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = whole.bytes().chain(decimals.bytes()).peekable();
        if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
            return Err(ParseFixedError::Invalid);
        }

        let whole = integer(whole.bytes()).min(u32::MAX.into());
        let decimals = decimals.bytes().chain(core::iter::repeat(b'0')).take(DECIMALS as usize);
        let half_steps = integer(decimals) / 5i128.pow(DECIMALS);
        let size = (whole << FRACTION) + wide::shift(half_steps, 1);
        wide::fit(if text.starts_with('-') { -size } else { size })
            .ok_or(ParseFixedError::OutOfRange)
    }
}

fn integer(digits: impl Iterator<Item = u8>) -> i128 {
    digits.fold(0, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
}

/// Writes the shortest decimal that parses back to the same bits. Width, sign and precision work
/// as they do for floats.
impl fmt::Display for Fixed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&{ self.0 }, formatter)
    }
}

impl fmt::Debug for Fixed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
