use renew_ecs::integers::{VarintError, read_varint, write_varint};

use super::ProtocolError;

/// Reads a message from the front. Every read is checked against the bytes that remain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn bytes(&mut self, count: usize) -> Result<&'a [u8], ProtocolError> {
        let Some((taken, rest)) = self.0.split_at_checked(count) else {
            return Err(ProtocolError::Truncated);
        };
        self.0 = rest;
        Ok(taken)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], ProtocolError> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes(N)?);
        Ok(array)
    }

    pub(crate) fn byte(&mut self) -> Result<u8, ProtocolError> {
        self.array().map(u8::from_le_bytes)
    }

    /// An unsigned LEB128 number.
    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64, ProtocolError> {
        if let [byte @ 0..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok(u64::from(*byte));
        }
        let (number, length) = read_varint(self.0).map_err(|error| match error {
            VarintError::Truncated => ProtocolError::Truncated,
            VarintError::TooLong => TOO_LARGE,
        })?;
        self.0 = &self.0[length..];
        Ok(number)
    }

    pub(crate) fn number32(&mut self) -> Result<u32, ProtocolError> {
        narrow(self.number()?)
    }

    /// A 32-bit number plus one, or zero for none.
    #[inline]
    pub(crate) fn optional(&mut self) -> Result<Option<u32>, ProtocolError> {
        self.number()?.checked_sub(1).map(narrow).transpose()
    }

    /// A number that may not exceed `limit`.
    pub(crate) fn count(
        &mut self,
        what: &'static str,
        limit: usize,
    ) -> Result<usize, ProtocolError> {
        let (count, limit) = (self.number()?, limit as u64);
        if count > limit {
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        Ok(count as usize)
    }

    /// A length, and that many bytes.
    pub(crate) fn blob(&mut self) -> Result<&'a [u8], ProtocolError> {
        let length = usize::try_from(self.number()?).unwrap_or(usize::MAX);
        self.bytes(length)
    }

    /// A length, and that much UTF-8.
    pub(crate) fn text(&mut self) -> Result<&'a str, ProtocolError> {
        str::from_utf8(self.blob()?).map_err(|_| ProtocolError::Malformed("text is not UTF-8"))
    }

    pub(crate) fn finish(self) -> Result<(), ProtocolError> {
        self.is_empty().then_some(()).ok_or(ProtocolError::Malformed("stray bytes at the end"))
    }
}

pub(super) const TOO_LARGE: ProtocolError = ProtocolError::Malformed("a number is too large");

#[inline]
fn narrow(number: u64) -> Result<u32, ProtocolError> {
    u32::try_from(number).map_err(|_| TOO_LARGE)
}

/// How many bytes [`Put::put_number`] writes.
#[inline]
pub(super) fn number_length(number: u64) -> usize {
    if number < 0x80 { 1 } else { number.ilog2() as usize / 7 + 1 }
}

/// Writes what a [`Reader`] reads.
pub(crate) trait Put {
    fn put(&mut self, bytes: &[u8]);

    #[inline]
    fn put_number(&mut self, number: u64) {
        write_varint(number, |byte| self.put(&[byte]));
    }

    fn put_numbers<const N: usize>(&mut self, numbers: [u64; N]) {
        numbers.into_iter().for_each(|number| self.put_number(number));
    }

    fn put_optional(&mut self, number: Option<u32>) {
        self.put_number(number.map_or(0, |number| u64::from(number) + 1));
    }

    fn put_text(&mut self, text: &[u8]) {
        self.put_number(text.len() as u64);
        self.put(text);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_come_back_and_their_prefixes_are_truncated() {
        for number in (0..64).flat_map(|bit| [1 << bit, (1 << bit) - 1]).chain([u64::MAX]) {
            let mut bytes = Vec::new();
            bytes.put_number(number);
            assert_eq!(bytes.len(), number_length(number));
            assert_eq!(Reader(&bytes).number(), Ok(number));
            assert_eq!(Reader(&bytes[..bytes.len() - 1]).number(), Err(ProtocolError::Truncated));
        }
        assert_eq!(Reader(&[0xff; 11]).number(), Err(TOO_LARGE));
    }
}
