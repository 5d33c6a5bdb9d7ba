//! Decimal text, with no float on the way in or out.

use core::fmt::{self, Alignment, Write};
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
/// as they do for floats, but ties round away from zero.
impl fmt::Display for Fixed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.to_bits().unsigned_abs();
        let shown = out.precision().unwrap_or_else(|| fewest_places(size as u32));
        // Any further decimals are zeros.
        let places = shown.min(FRACTION as usize);
        let (decimals, one) = (decimals(size as u32, places), 10i128.pow(places as u32));
        let (whole, decimals) = (i128::from(size >> FRACTION) + decimals / one, decimals % one);

        let plus = if out.sign_plus() { "+" } else { "" };
        let sign = if self.is_negative() { "-" } else { plus };
        let digits = whole.max(1).ilog10() as usize + 1;
        let length = sign.len() + digits + usize::from(shown > 0) + shown;
        let spare = out.width().unwrap_or(0).saturating_sub(length);
        let (before, zeros) = match out.align() {
            _ if out.sign_aware_zero_pad() => (0, spare),
            Some(Alignment::Left) => (0, 0),
            Some(Alignment::Center) => (spare / 2, 0),
            Some(Alignment::Right) | None => (spare, 0),
        };

        repeat(out, out.fill(), before)?;
        out.write_str(sign)?;
        repeat(out, '0', zeros)?;
        write!(out, "{whole}")?;
        if shown > 0 {
            write!(out, ".{decimals:0places$}")?;
            repeat(out, '0', shown - places)?;
        }
        repeat(out, out.fill(), spare - before - zeros)
    }
}

/// `fraction / 2^32` in units of the last of `places` decimals, to nearest.
fn decimals(fraction: u32, places: usize) -> i128 {
    // The twos of 10^places come off the divisor, which keeps the product within 128 bits.
    let places = places as u32;
    wide::shift(2 * i128::from(fraction) * 5i128.pow(places), FRACTION + 1 - places)
}

fn fewest_places(fraction: u32) -> usize {
    /// The first count whose unit is finer than a step.
    const ENOUGH: usize = 10;

    let parsed =
        |places| wide::quotient(decimals(fraction, places) << FRACTION, 10i64.pow(places as u32));
    (0..ENOUGH).find(|&places| parsed(places) == i128::from(fraction)).unwrap_or(ENOUGH)
}

fn repeat(out: &mut fmt::Formatter<'_>, character: char, count: usize) -> fmt::Result {
    (0..count).try_for_each(|_| out.write_char(character))
}

impl fmt::Debug for Fixed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
