use std::fmt;

use bytemuck::{Pod, Zeroable};
use renew_ecs::description::{Describer, Type};
use renew_ecs::{AssetId, DecodeError, Decoder, Described, Encoder, Persist};

/// Gives an entity a [`Geometry`](crate::Geometry), which all its instances share.
///
/// [`GeometryTable::insert`](crate::GeometryTable::insert) returns one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Mesh {
    /// The BLAKE3 hash of [`Geometry::to_bytes`](crate::Geometry::to_bytes).
    pub hash: [u8; 32],
}

impl From<AssetId> for Mesh {
    fn from(AssetId(hash): AssetId) -> Self {
        Self { hash }
    }
}

impl From<Mesh> for AssetId {
    fn from(mesh: Mesh) -> Self {
        Self(mesh.hash)
    }
}

/// By hand, so that the hash counts as the name of an asset, and not as mere bytes.
impl Persist for Mesh {
    fn encode(&self, output: &mut Encoder) {
        AssetId::from(*self).encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        AssetId::decode(input).map(Self::from)
    }

    fn describe(describer: &mut Describer) -> Type {
        #[derive(Clone, Default, Persist)]
        struct Fields {
            hash: AssetId,
        }
        describer.of::<Fields>()
    }
}

impl Described for Mesh {
    const NAME: &'static str = "renew.Mesh";
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({})", AssetId::from(*self))
    }
}
