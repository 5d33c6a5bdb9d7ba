//! Numbers in as few bytes as they need, for what stands around values: descriptions and indices.

use crate::integers::{read_varint, write_varint};
use crate::{DecodeError, Decoder, Encoder};

impl Encoder {
    pub(crate) fn varint(&mut self, number: u64) {
        write_varint(number, |byte| self.raw(&[byte]));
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
        let (number, length) =
            read_varint(self.rest()).map_err(|error| DecodeError::new(error.to_string()))?;
        self.take(length)?;
        number.try_into().map_err(|_| DecodeError::new(format!("{number} is out of range")))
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
