//! Numbers in as few bytes as they need, for what stands around values: descriptions and indices.

use crate::{DecodeError, Decoder, Encoder};

impl Encoder {
    /// Unsigned LEB128.
    pub(crate) fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.raw(&[number as u8 | 0x80]);
            number >>= 7;
        }
        self.raw(&[number as u8]);
    }

    pub(crate) fn short_bytes(&mut self, bytes: &[u8]) {
        self.varint(bytes.len() as u64);
        self.raw(bytes);
    }

    pub(crate) fn short_text(&mut self, text: &str) {
        self.short_bytes(text.as_bytes());
    }

    /// Each item must take a byte at least.
    pub(crate) fn short_list<I>(&mut self, items: &[I], mut encode: impl FnMut(&I, &mut Self)) {
        self.varint(items.len() as u64);
        items.iter().for_each(|item| encode(item, self));
    }
}

impl<'a> Decoder<'a> {
    pub(crate) fn varint<N: TryFrom<u64>>(&mut self) -> Result<N, DecodeError> {
        let mut number = 0_u128;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.raw()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                let fitting = u64::try_from(number).ok().and_then(|it| it.try_into().ok());
                return fitting
                    .ok_or_else(|| DecodeError::new(format!("{number} is out of range")));
            }
        }
        Err(DecodeError::new("a number is too long"))
    }

    pub(crate) fn short_bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        self.varint().and_then(|len| self.take(len))
    }

    pub(crate) fn short_text(&mut self) -> Result<&'a str, DecodeError> {
        str::from_utf8(self.short_bytes()?).map_err(|_| DecodeError::new("text is not UTF-8"))
    }

    pub(crate) fn short_list<I>(
        &mut self,
        mut decode: impl FnMut(&mut Self) -> Result<I, DecodeError>,
    ) -> Result<Vec<I>, DecodeError> {
        (0..self.varint::<u64>()?).map(|_| decode(self)).collect()
    }
}
