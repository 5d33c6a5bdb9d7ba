use std::fmt;

use bytemuck::{Pod, Zeroable};

/// A handle: a slot index, and the generation that tells the slot's occupants apart.
///
/// Handles order by index, then generation, and mean something only to the
/// [`Entities`](crate::Entities) that made them. The default is [`NULL`](Self::NULL).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Entity {
    index: u32,
    generation: u32,
}

impl Entity {
    /// A handle that is never alive. It is all zeros, so a zeroed component refers to nothing.
    pub const NULL: Self = Self::new(0, 0);

    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self { index, generation }
    }

    /// The next occupant of the slot, unless the generations have run out.
    #[inline]
    pub(crate) fn successor(self) -> Option<Self> {
        self.generation.checked_add(1).map(|generation| Self::new(self.index, generation))
    }

    /// The slot. Entities that are alive at the same time never share one.
    pub const fn index(self) -> u32 {
        self.index
    }

    /// Which occupant of the slot this is. The first is 1.
    pub const fn generation(self) -> u32 {
        self.generation
    }

    /// The generation in the high half and the index in the low half, for a foreign id field.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any bits make a handle, though not a live one.
    pub const fn from_bits(bits: u64) -> Self {
        Self::new(bits as u32, (bits >> 32) as u32)
    }
}

/// Prints `3v1` for the first occupant of slot 3.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A component was offered to a handle that is no longer alive. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("entity {entity} is not alive")]
#[non_exhaustive]
pub struct StaleEntityError {
    /// The refused handle.
    pub entity: Entity,
}
