//! The bytes of this crate's assets: arrays of little-endian 32-bit words, each after a 64-bit count
//! of its items.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use renew_ecs::DecodeError;

pub(crate) type Output<'a> = &'a mut dyn FnMut(&[u8]);

/// `T` must be made of 32-bit numbers.
pub(crate) fn write<T: Pod>(output: Output<'_>, items: &[T]) {
    output(&(items.len() as u64).to_le_bytes());
    let mut buffer = [0_u32; 1024];
    for words in cast_slice::<T, u32>(items).chunks(buffer.len()) {
        buffer.iter_mut().zip(words).for_each(|(slot, word)| *slot = word.to_le());
        output(cast_slice(&buffer[..words.len()]));
    }
}

pub(crate) fn write_text(output: Output<'_>, text: &str) {
    output(&(text.len() as u64).to_le_bytes());
    output(text.as_bytes());
}

pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Returns what `read` makes of `bytes`, if it takes them all.
    pub(crate) fn whole<T>(
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T, DecodeError> {
        let mut reader = Self(bytes);
        let asset = read(&mut reader).filter(|_| reader.0.is_empty());
        asset.ok_or_else(|| DecodeError::new("the bytes are not one whole asset"))
    }

    pub(crate) fn array<T: Pod>(&mut self) -> Option<Vec<T>> {
        let bytes = self.counted(size_of::<T>())?;
        let mut items = vec![T::zeroed(); bytes.len() / size_of::<T>()];
        for (word, bytes) in cast_slice_mut(&mut items).iter_mut().zip(bytes.as_chunks().0) {
            *word = u32::from_le_bytes(*bytes);
        }
        Some(items)
    }

    pub(crate) fn words<const N: usize>(&mut self) -> Option<[u32; N]> {
        self.array()?.try_into().ok()
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.counted(1)?).ok()
    }

    fn counted(&mut self, item_size: usize) -> Option<&'a [u8]> {
        let (count, rest) = self.0.split_first_chunk()?;
        let len = usize::try_from(u64::from_le_bytes(*count)).ok()?.checked_mul(item_size)?;
        let (bytes, rest) = rest.split_at_checked(len)?;
        self.0 = rest;
        Some(bytes)
    }
}
