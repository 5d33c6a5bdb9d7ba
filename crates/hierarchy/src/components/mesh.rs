use std::fmt;

use bytemuck::{Pod, Zeroable};

/// Gives an entity a [`Geometry`](crate::Geometry), which all its instances share.
///
/// [`GeometryTable::insert`](crate::GeometryTable::insert) returns one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Mesh {
    /// The BLAKE3 hash of [`Geometry::to_bytes`](crate::Geometry::to_bytes).
    pub hash: [u8; 32],
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({})", blake3::Hash::from_bytes(self.hash))
    }
}
