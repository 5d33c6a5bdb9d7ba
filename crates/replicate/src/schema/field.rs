use std::fmt;

use bytemuck::{Pod, Zeroable};
use hierarchy::glam;
use renew_ecs::description::{Describer, Type};
use renew_ecs::{DecodeError, Decoder, Encoder, Persist};

use super::PropertyType;

/// A type that can be a field of a replicated component.
///
/// Implement it for an integer newtype to declare an enumeration of your own:
///
/// ```
/// # use replicate::{Field, PropertyType};
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(transparent)]
/// struct Team(u32);
///
/// impl Field for Team {
///     const TYPE: PropertyType = PropertyType::Enum { variants: 3 };
/// }
/// ```
pub trait Field: Pod {
    /// What the field's bytes mean.
    const TYPE: PropertyType;
}

macro_rules! fields {
    ($($($rust:ty),+ => $ty:ident;)*) => {
        $($(impl Field for $rust {
            const TYPE: PropertyType = PropertyType::$ty;
        })+)*
    };
}

fields! {
    hierarchy::Flag => Bool;
    u8 => U8; u16 => U16; u32 => U32; u64 => U64;
    i8 => I8; i16 => I16; i32 => I32; i64 => I64;
    f32 => F32; f64 => F64;
    [f32; 2], glam::Vec2 => Vec2;
    [f32; 3], glam::Vec3 => Vec3;
    [f32; 4], glam::Vec4, glam::Quat => Vec4;
    renew_fixed::Fixed => Fixed;
    renew_fixed::Angle => Angle;
    renew_fixed::Vec2 => FixedVec2;
    renew_ecs::Entity => Entity;
}

macro_rules! enums {
    ($($rust:ty),*) => {
        $(impl Field for $rust {
            const TYPE: PropertyType = PropertyType::Enum { variants: <$rust>::ALL.len() as u32 };
        })*
    };
}

enums!(hierarchy::Axis, hierarchy::LightKind, hierarchy::Projection, hierarchy::ShapeKind);

impl<const N: usize> Field for [u8; N] {
    const TYPE: PropertyType = PropertyType::Bytes;
}

/// Text of at most `N` bytes that can be a field of a `Pod` component.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Text<const N: usize>([u8; N]);

impl<const N: usize> Text<N> {
    /// Returns `text`, or `None` if it is longer than `N` bytes or holds a NUL.
    pub fn new(text: &str) -> Option<Self> {
        let mut bytes = [0; N];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        (!text.contains('\0')).then_some(Self(bytes))
    }

    /// Returns the text, up to the first NUL or the first byte that is not UTF-8.
    pub fn as_str(&self) -> &str {
        let valid = self.0.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        valid.split('\0').next().unwrap_or_default()
    }
}

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> fmt::Debug for Text<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const N: usize> Persist for Text<N> {
    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Persist::decode(input).map(Self)
    }

    fn describe(_: &mut Describer) -> Type {
        Type::PaddedText(N)
    }
}

impl<const N: usize> Field for Text<N> {
    const TYPE: PropertyType = PropertyType::Text;
}

/// A value on its way into a property: a type, and bytes borrowed from wherever they arrived.
///
/// A reference to any [`Field`] converts into one, and so does a `&str`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyValue<'a> {
    pub(crate) ty: PropertyType,
    pub(crate) bytes: &'a [u8],
}

impl<'a> PropertyValue<'a> {
    /// Returns a value that claims to be of type `ty`. The bytes need no alignment.
    pub fn new(ty: PropertyType, bytes: &'a [u8]) -> Self {
        Self { ty, bytes }
    }
}

impl<'a, F: Field> From<&'a F> for PropertyValue<'a> {
    fn from(field: &'a F) -> Self {
        Self::new(F::TYPE, bytemuck::bytes_of(field))
    }
}

impl<'a> From<&'a str> for PropertyValue<'a> {
    fn from(text: &'a str) -> Self {
        Self::new(PropertyType::String, text.as_bytes())
    }
}
