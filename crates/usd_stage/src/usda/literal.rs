//! Numbers, strings, asset paths and prim paths, as they are spelt.

use std::borrow::Cow;

use super::{Result, Scanner};

impl<'a> Scanner<'a> {
    #[inline]
    pub(super) fn real(&mut self) -> Result<f64> {
        match short_decimal(self.bytes()) {
            Some((value, len)) => {
                self.advance(len);
                Ok(value)
            }
            None => self.any_real(),
        }
    }

    fn any_real(&mut self) -> Result<f64> {
        let at = self.position();
        if self.at_string() {
            return match &*self.string()? {
                "inf" => Ok(f64::INFINITY),
                "-inf" => Ok(f64::NEG_INFINITY),
                "nan" => Ok(f64::NAN),
                _ => Err(self.error_at(at, "expected a number, found a string")),
            };
        }
        let text = self.peek_number();
        let value = text.parse().map_err(|_| self.not_a_number())?;
        self.advance(text.len());
        Ok(value)
    }

    /// Reads an integer from `min` to `max`. As in Pixar, a fraction is cut off.
    pub(super) fn integer(&mut self, min: i128, max: i128) -> Result<i128> {
        let (at, text) = (self.position(), self.peek_number());
        let value = match text.parse::<i64>() {
            Ok(value) => value.into(),
            Err(_) => (text.parse().ok())
                .or_else(|| text.parse::<f64>().ok().filter(|x| !x.is_nan()).map(|x| x as i128))
                .ok_or_else(|| self.not_a_number())?,
        };
        if value < min || value > max {
            return Err(self.error_at(at, format!("{text:.60} is not between {min} and {max}")));
        }
        self.advance(text.len());
        Ok(value)
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        let at = self.position();
        let word = match self.peek() {
            b'"' | b'\'' => self.string()?,
            b'0'..=b'9' | b'-' | b'.' => return Ok(self.real()? != 0.0),
            _ => self.word("`true` or `false`")?.into(),
        };
        match &*word.to_ascii_lowercase() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(self.error_at(at, format!("expected `true` or `false`, found `{word:.60}`"))),
        }
    }

    fn peek_number(&self) -> &'a str {
        let len = self.bytes().iter().take_while(|&&byte| in_number(byte)).count();
        &self.rest()[..len]
    }

    fn not_a_number(&self) -> Box<crate::UsdErrorKind> {
        match self.peek_number() {
            "" => self.expected("a number"),
            text => {
                self.error_at(self.position(), format!("expected a number, found `{text:.60}`"))
            }
        }
    }

    pub(super) fn at_string(&self) -> bool {
        matches!(self.peek(), b'"' | b'\'')
    }

    /// Reads a string in single or triple quotes of either kind.
    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        if !self.at_string() {
            return Err(self.expected("a string in quotes"));
        }
        let bytes = self.bytes();
        let quote = bytes[0];
        let quotes = if bytes.starts_with(&[quote; 3]) { 3 } else { 1 };
        let (mut end, mut escaped) = (quotes, false);
        loop {
            match bytes.get(end) {
                Some(&b) if b == quote && (quotes == 1 || bytes[end..].starts_with(&[b; 3])) => {
                    break;
                }
                Some(b'\\') => (end, escaped) = (end + 2, true),
                Some(&b) if quotes == 3 || (b != b'\n' && b != b'\r') => end += 1,
                _ => return Err(self.error_at(self.position(), "this string is never closed")),
            }
        }
        let body = &self.rest()[quotes..end];
        self.advance(end + quotes);
        Ok(if escaped { unescape(body).into() } else { body.into() })
    }

    /// Reads `@path@`, or `@@@path@@@`, in which `\@@@` stands for three at signs.
    pub(super) fn asset(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() != b'@' {
            return Err(self.expected("an asset path between `@` signs"));
        }
        let Some(body) = self.rest().strip_prefix("@@@") else {
            return self.enclosed('@', "this asset path is never closed").map(Cow::from);
        };
        let bytes = body.as_bytes();
        let mut end = 0;
        loop {
            match bytes[end..] {
                [b'\\', b'@', b'@', b'@', ..] => end += 4,
                [b'@', b'@', b'@', ..] => break,
                [] | [b'\n' | b'\r', ..] => {
                    return Err(self.error_at(self.position(), "this asset path is never closed"));
                }
                _ => end += 1,
            }
        }
        // The path itself may end in one or two at signs.
        end += bytes[end + 3..].iter().take(2).take_while(|&&byte| byte == b'@').count();
        self.advance(end + 6);
        Ok(body[..end].replace("\\@@@", "@@@").into())
    }

    /// Reads what stands between `<` and `>`.
    pub(super) fn path_text(&mut self) -> Result<&'a str> {
        if self.peek() != b'<' {
            return Err(self.expected("a path between `<` and `>`"));
        }
        self.enclosed('>', "this path is never closed")
    }

    fn enclosed(&mut self, close: char, unclosed: &str) -> Result<&'a str> {
        let rest = &self.rest()[1..];
        let end = rest.find([close, '\n', '\r']).filter(|&end| rest[end..].starts_with(close));
        let end = end.ok_or_else(|| self.error_at(self.position(), unclosed))?;
        self.advance(end + 2);
        Ok(&rest[..end])
    }

    /// Moves over a value that we do not evaluate, checking its brackets, and returns its text.
    pub(super) fn skip_value(&mut self) -> Result<&'a str> {
        let start = self.position();
        let mut closers = Vec::new();
        loop {
            match self.peek() {
                b'"' | b'\'' => drop(self.string()?),
                b'@' => drop(self.asset()?),
                b'<' => drop(self.path_text()?),
                open @ (b'(' | b'[' | b'{') => {
                    closers.push(if open == b'(' { b')' } else { open + 2 });
                    self.advance(1);
                }
                close if closers.last() == Some(&close) => {
                    closers.pop();
                    self.advance(1);
                }
                b',' | b';' | b':' | b'=' | b'&' if !closers.is_empty() => self.advance(1),
                _ => match (self.peek_word().len().max(self.peek_number().len()), closers.last()) {
                    (0, None) => return Err(self.expected("a value")),
                    (0, Some(&close)) => return Err(self.expected_byte(close)),
                    (len, _) => self.advance(len),
                },
            }
            if closers.is_empty() {
                return Ok(self.since(start));
            }
        }
    }
}

/// Letters count, so that `inf` is a number and `1.5f` is one bad number, not two tokens.
fn in_number(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+')
}

/// Reads a number of at most 15 digits and no exponent, and returns it with its length.
///
/// The digits and the power of ten are both exact in an `f64`, so one division rounds correctly.
#[inline]
fn short_decimal(bytes: &[u8]) -> Option<(f64, usize)> {
    const TENS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let negative = bytes.first() == Some(&b'-');
    let mut at = usize::from(negative);
    let mut mantissa = 0i64;
    let mut digits = |at: &mut usize| {
        let start = *at;
        while let Some(digit @ b'0'..=b'9') = bytes.get(*at) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add((digit - b'0').into());
            *at += 1;
        }
        *at - start
    };
    let whole = digits(&mut at);
    let mut fraction = 0;
    if bytes.get(at) == Some(&b'.') {
        at += 1;
        fraction = digits(&mut at);
    }
    if !(1..=15).contains(&(whole + fraction)) || bytes.get(at).is_some_and(|&b| in_number(b)) {
        return None;
    }
    let value = mantissa as f64 / TENS[fraction];
    Some((if negative { -value } else { value }, at))
}

/// Applies C's escapes. Those by number stand for bytes, and an unknown one for its own letter.
fn unescape(text: &str) -> String {
    let mut out = Vec::with_capacity(text.len());
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        let Some(escape) = bytes.next_if(|_| byte == b'\\') else {
            out.push(byte);
            continue;
        };
        let mut number = |mut value: u32, radix| {
            for _ in 0..2 {
                let digit = bytes.next_if(|&b| char::from(b).is_digit(radix));
                if let Some(digit) = digit.and_then(|b| char::from(b).to_digit(radix)) {
                    value = value * radix + digit;
                }
            }
            value as u8
        };
        out.push(match escape {
            b'a' => 7,
            b'b' => 8,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 11,
            b'f' => 12,
            b'r' => b'\r',
            b'x' => number(0, 16),
            b'0'..=b'7' => number((escape - b'0').into(), 8),
            other => other,
        });
    }
    String::from_utf8_lossy(&out).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4096,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn numbers_read_as_the_standard_library_reads_them(
            text in r"-?[0-9]{0,12}\.?[0-9]{0,12}(e-?[0-9]{0,2})?",
        ) {
            let ours = Scanner::new(&text).real().ok().map(f64::to_bits);
            prop_assert_eq!(ours, text.parse().ok().map(f64::to_bits));
        }
    }
}
