use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::description::{Describer, Type};
use crate::{Component, DecodeError, Decoder, Encoder, Persist};

/// Data that is too big to copy or compare as a component is, such as a mesh or an image.
///
/// It is kept in [`Assets`](crate::Assets), and components name it by its [`AssetId`]. Since that is
/// the hash of its bytes, their layout must never change.
pub trait Asset: Component + Sized {
    /// The stable name of the table of this kind.
    const TABLE: &'static str;

    /// Hands over the bytes, in pieces of any size. They must be the same on every machine.
    fn write(&self, output: &mut dyn FnMut(&[u8]));

    /// Reads what [`write`](Self::write) wrote.
    ///
    /// # Errors
    /// If the bytes are anything but one whole asset. It must not panic on them.
    fn read(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// Names an [`Asset`]: the BLAKE3 hash of its bytes. The default names none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct AssetId(pub [u8; 32]);

impl AssetId {
    /// The name of `asset`. It reads the asset once, and copies none of it.
    pub fn of(asset: &impl Asset) -> Self {
        let mut hasher = blake3::Hasher::new();
        asset.write(&mut |bytes| _ = hasher.update(bytes));
        Self(hasher.finalize().into())
    }
}

/// Prints 64 hexadecimal digits.
impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from_bytes(self.0).fmt(f)
    }
}

impl fmt::Debug for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AssetId({self})")
    }
}

impl Persist for AssetId {
    #[inline]
    fn encode(&self, output: &mut Encoder) {
        // This is how an asset is found to be in use, however deep in a value its name lies.
        if let Some(named) = &mut output.assets {
            named.push(*self);
        }
        output.raw(&self.0);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.raw().map(Self)
    }

    fn describe(_: &mut Describer) -> Type {
        Type::Asset
    }
}
