//! The portable bytes of a value: fixed widths, little-endian, no padding.

use std::borrow::Cow;

use crate::Persist;

/// Where [`Persist::encode`] writes.
#[derive(Debug)]
pub struct Encoder {
    pub(super) bytes: Vec<u8>,
    is_digest: bool,
}

impl Encoder {
    pub(super) fn for_digest() -> Self {
        Self { bytes: Vec::new(), is_digest: true }
    }

    #[cfg(feature = "serde")]
    pub(super) fn for_saving() -> Self {
        Self { bytes: Vec::new(), is_digest: false }
    }

    /// Whether the bytes will only be hashed or compared, and never decoded. A large value that
    /// knows its own hash may then write that instead.
    pub fn is_digest(&self) -> bool {
        self.is_digest
    }

    /// Writes bytes with their length, for [`Decoder::bytes`].
    pub fn bytes(&mut self, bytes: &[u8]) {
        bytes.len().encode(self);
        self.raw(bytes);
    }

    /// Writes a count and then each item, for [`Decoder::sequence`].
    pub fn sequence<I>(
        &mut self,
        items: impl ExactSizeIterator<Item = I>,
        mut encode: impl FnMut(I, &mut Self),
    ) {
        items.len().encode(self);
        for item in items {
            let start = self.bytes.len();
            encode(item, self);
            // With a byte to each item, no count can make a reader work longer than its input.
            if self.bytes.len() == start {
                self.raw(&[0]);
            }
        }
    }

    #[inline]
    pub(super) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }
}

/// Where [`Persist::decode`] reads. The bytes may be damaged or hostile.
#[derive(Debug)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Decoder<'a> {
    /// How deep boxes and sequences may nest, which keeps a recursive type from overflowing the stack.
    const MAX_DEPTH: u32 = 128;

    /// Runs `decode`, which must use up all of `bytes`.
    #[cfg(feature = "serde")]
    pub(super) fn whole(
        bytes: &'a [u8],
        decode: impl FnOnce(&mut Self) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        let mut input = Self { rest: bytes, depth: 0 };
        decode(&mut input)?;
        match input.rest.len() {
            0 => Ok(()),
            left => Err(DecodeError::new(format!("{left} bytes are left over"))),
        }
    }

    /// Reads what [`Encoder::bytes`] wrote.
    ///
    /// # Errors
    /// If the data ends too soon.
    pub fn bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        let len = usize::decode(self)?;
        self.rest.split_off(..len).ok_or(DecodeError::SHORT)
    }

    /// Reads what [`Encoder::sequence`] wrote.
    ///
    /// # Errors
    /// If `decode` fails, the data ends too soon, or sequences and boxes nest more than 128 deep.
    pub fn sequence<I, C: FromIterator<I>>(
        &mut self,
        mut decode: impl FnMut(&mut Self) -> Result<I, DecodeError>,
    ) -> Result<C, DecodeError> {
        let len = usize::decode(self)?;
        self.nested(|input| {
            let items = (0..len).map(|_| {
                let before = input.rest.len();
                let item = decode(input)?;
                if input.rest.len() == before {
                    input.raw::<1>()?;
                }
                Ok(item)
            });
            items.collect()
        })
    }

    pub(super) fn nested<T>(
        &mut self,
        decode: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        if self.depth == Self::MAX_DEPTH {
            return Err(DecodeError::new(format!(
                "values nest more than {} deep",
                Self::MAX_DEPTH
            )));
        }
        self.depth += 1;
        let value = decode(self);
        self.depth -= 1;
        value
    }

    #[inline]
    pub(super) fn raw<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(DecodeError::SHORT)?;
        self.rest = rest;
        Ok(*bytes)
    }
}

/// Saved bytes are not a value of the type that they were read as.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(Cow<'static, str>);

impl DecodeError {
    const SHORT: Self = Self(Cow::Borrowed("the data ends too soon"));

    /// An error that prints as `reason`.
    pub fn new(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(reason.into())
    }
}
