//! The portable bytes of a value: fixed widths, little-endian, no padding.

use std::borrow::Cow;

use crate::{AssetId, Persist};

/// Where [`Persist::encode`] writes.
#[derive(Debug)]
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    is_digest: bool,
    /// The assets that were named, if anyone wants to know.
    pub(crate) assets: Option<Vec<AssetId>>,
}

impl Encoder {
    pub(crate) fn new() -> Self {
        Self { bytes: Vec::new(), is_digest: false, assets: None }
    }

    /// Returns the bytes of one value, for [`Decoder::value_of`].
    pub fn bytes_of<T: Persist>(value: &T) -> Vec<u8> {
        let mut output = Self::new();
        value.encode(&mut output);
        output.bytes
    }

    pub(crate) fn for_digest() -> Self {
        Self { is_digest: true, ..Self::new() }
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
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
        items.for_each(|item| self.padded(|output| encode(item, output)));
    }

    /// Writes an item of a sequence, or a zero if it has no bytes. With a byte to each item, no
    /// count can make a reader work longer than its input.
    pub(crate) fn padded<R>(&mut self, encode: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.bytes.len();
        let result = encode(self);
        if self.bytes.len() == start {
            self.raw(&[0]);
        }
        result
    }

    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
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

    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    /// Reads what [`Encoder::bytes_of`] wrote.
    ///
    /// # Errors
    /// If the bytes are anything but one whole value.
    pub fn value_of<T: Persist>(bytes: &'a [u8]) -> Result<T, DecodeError> {
        Self::whole(bytes, T::decode)
    }

    /// Runs `decode`, which must use up all of `bytes`.
    pub(crate) fn whole<T>(
        bytes: &'a [u8],
        decode: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let mut input = Self::new(bytes);
        let value = decode(&mut input)?;
        input.finish().map(|()| value)
    }

    /// Fails unless every byte has been read.
    pub(crate) fn finish(&self) -> Result<(), DecodeError> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(DecodeError::new(format!("{left} bytes are left over"))),
        }
    }

    /// Reads what [`Encoder::bytes`] wrote.
    ///
    /// # Errors
    /// If the data ends too soon.
    pub fn bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        usize::decode(self).and_then(|len| self.take(len))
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
                input.skip_padding(before).map(|()| item)
            });
            items.collect()
        })
    }

    /// Ends an item of a sequence, which began when `before` bytes were left.
    pub(crate) fn skip_padding(&mut self, before: usize) -> Result<(), DecodeError> {
        self.take(usize::from(self.rest.len() == before)).map(drop)
    }

    pub(crate) fn nested<T>(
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

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], DecodeError> {
        self.rest.split_off(..len).ok_or(DecodeError::SHORT)
    }

    #[inline]
    pub(crate) fn raw<const N: usize>(&mut self) -> Result<[u8; N], DecodeError> {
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

    /// The same error, as met inside a field. Of a very deep path only the end is told.
    pub(crate) fn within(self, field: &str) -> Self {
        if self.0.len() > 200 { self } else { Self::new(format!("in {field:?}: {self}")) }
    }
}
