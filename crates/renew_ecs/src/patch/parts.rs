use std::iter;

use crate::description::Type;
use crate::{DecodeError, Decoder, Encoder};

/// Some of a value's fields: for each, in order, its place, its length and its bytes. A type that
/// has no fields is one part.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Parts(Box<[u8]>);

impl Parts {
    /// How many parts make a whole value.
    pub(super) fn count_for(ty: &Type) -> usize {
        ty.fields().len().max(1)
    }

    /// Cuts up a whole value. One that its own type cannot read stays in one piece, which fits nowhere.
    pub(super) fn of(ty: &Type, value: &[u8]) -> Self {
        let fields = ty.split(value).unwrap_or_default();
        if fields.is_empty() {
            [(0, value)].into_iter().collect()
        } else {
            fields.into_iter().enumerate().collect()
        }
    }

    pub(super) fn from_bytes(ty: &Type, bytes: &[u8]) -> Result<Self, DecodeError> {
        let (mut input, mut places) = (Decoder::new(bytes), 0..Self::count_for(ty));
        let mut parts = Vec::new();
        while !input.rest().is_empty() {
            let place = input.varint()?;
            if !places.contains(&place) {
                return Err(DecodeError::new("a field is repeated, out of order or not described"));
            }
            places.start = place + 1;
            parts.push((place, input.short_bytes()?));
        }
        Ok(parts.into_iter().collect())
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let mut input = Decoder::new(&self.0);
        iter::from_fn(move || input.varint().ok().zip(input.short_bytes().ok()))
    }

    pub(super) fn places(&self) -> impl Iterator<Item = usize> {
        self.iter().map(|(place, _)| place)
    }

    pub(super) fn get(&self, place: usize) -> Option<&[u8]> {
        self.iter().find(|part| part.0 == place).map(|(_, bytes)| bytes)
    }

    /// The value, if these are all its parts.
    pub(super) fn joined(&self) -> Vec<u8> {
        self.iter().map(|(_, bytes)| bytes).collect::<Vec<_>>().concat()
    }

    /// These parts, and those of `below` that they do not cover.
    pub(super) fn over(&self, below: &Self) -> Self {
        let mut all: Vec<_> = self.iter().chain(below.iter()).collect();
        all.sort_by_key(|part| part.0);
        all.dedup_by_key(|part| part.0);
        all.into_iter().collect()
    }

    /// The parts that `other` does not have the same.
    pub(super) fn unlike(&self, other: &Self) -> Self {
        self.iter().filter(|&(place, bytes)| other.get(place) != Some(bytes)).collect()
    }

    /// The parts at the places for which `keep` returns true.
    pub(super) fn only(&self, keep: impl Fn(usize) -> bool) -> Self {
        self.iter().filter(|part| keep(part.0)).collect()
    }

    /// With what an allocator adds.
    pub(super) fn footprint(&self) -> usize {
        self.0.len() + 16
    }
}

impl<'a> FromIterator<(usize, &'a [u8])> for Parts {
    fn from_iter<I: IntoIterator<Item = (usize, &'a [u8])>>(parts: I) -> Self {
        let mut output = Encoder::new();
        for (place, bytes) in parts {
            output.varint(place as u64);
            output.short_bytes(bytes);
        }
        Self(output.into_bytes().into())
    }
}
