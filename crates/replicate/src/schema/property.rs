use std::fmt;
use std::ops::{Range, RangeInclusive};

use super::encoded::varying_spans;
use super::{Field, PropertyHash, Step};

/// What a property's bytes mean. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropertyType {
    /// Zero or one, in 1, 2 or 4 bytes, such as a [`Flag`](hierarchy::Flag).
    Bool,
    /// A `u8`.
    U8,
    /// A `u16`.
    U16,
    /// A `u32`.
    U32,
    /// A `u64`.
    U64,
    /// An `i8`.
    I8,
    /// An `i16`.
    I16,
    /// An `i32`.
    I32,
    /// An `i64`.
    I64,
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
    /// Two `f32`s.
    Vec2,
    /// Three `f32`s.
    Vec3,
    /// Four `f32`s, a quaternion included.
    Vec4,
    /// The raw `i64` of a [`Fixed`](renew_fixed::Fixed).
    Fixed,
    /// The raw `u32` of an [`Angle`](renew_fixed::Angle).
    Angle,
    /// Two [`Fixed`](Self::Fixed) numbers.
    FixedVec2,
    /// An unsigned number below `variants`, in 1, 2 or 4 bytes.
    Enum {
        /// How many values are valid. Peers need not agree on it.
        variants: u32,
    },
    /// An [`Entity`](renew_ecs::Entity), which a client maps to a handle of its own.
    Entity,
    /// UTF-8, padded with zeros to the property's size, such as a [`Text`](crate::Text).
    Text,
    /// Bytes with no meaning to the replicator.
    Bytes,
    /// UTF-8 of any length. Only built-in components such as `Name` have it.
    String,
}

impl PropertyType {
    /// In the order of their numbers on the wire.
    const ALL: [Self; 22] = {
        use PropertyType::*;
        const ENUM: PropertyType = Enum { variants: 0 };
        [
            Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Vec2, Vec3, Vec4, Fixed, Angle,
            FixedVec2, ENUM, Entity, Text, Bytes, String,
        ]
    };

    /// The type's number on the wire.
    pub(crate) fn tag(self) -> u8 {
        let same = |other: &Self| std::mem::discriminant(other) == std::mem::discriminant(&self);
        Self::ALL.iter().position(same).expect("every type is listed") as u8
    }

    pub(crate) fn from_tag(tag: u8) -> Option<Self> {
        Self::ALL.get(usize::from(tag)).copied()
    }

    pub(crate) fn fits(self, size: usize) -> bool {
        use PropertyType::*;
        match self {
            Bool | Enum { .. } => matches!(size, 1 | 2 | 4),
            U8 | I8 => size == 1,
            U16 | I16 => size == 2,
            U32 | I32 | F32 | Angle => size == 4,
            U64 | I64 | F64 | Vec2 | Fixed | Entity => size == 8,
            Vec3 => size == 12,
            Vec4 | FixedVec2 => size == 16,
            Text | Bytes => size > 0,
            String => false,
        }
    }

    pub(crate) fn is_numeric(self) -> bool {
        use PropertyType::*;
        !matches!(self, Bool | Enum { .. } | Angle | Entity | Text | Bytes | String)
    }
}

impl fmt::Display for PropertyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enum { .. } => f.write_str("Enum"),
            other => fmt::Debug::fmt(other, f),
        }
    }
}

/// One field of a component: its name and type, and where its bytes are.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    name: Box<str>,
    pub(super) hash: PropertyHash,
    ty: PropertyType,
    offset: usize,
    size: usize,
    range: Option<RangeInclusive<f64>>,
    /// Its place among the fields of no fixed size, which start at `offset`.
    varying: Option<usize>,
    /// The bytes of its type, in a component that travels by its description.
    pub(crate) description: Box<[u8]>,
    pub(crate) step: Option<Step>,
}

impl Property {
    /// Returns a property for [`ComponentSchema::with`](crate::ComponentSchema::with). Its layout
    /// is checked when the schema is registered.
    pub fn new(name: &str, ty: PropertyType, offset: usize, size: usize) -> Self {
        let (name, hash, description) = (name.into(), PropertyHash(0), Box::default());
        Self { name, hash, ty, offset, size, range: None, varying: None, description, step: None }
    }

    pub(super) fn varying(name: &str, place: usize) -> Self {
        Self { varying: Some(place), ..Self::new(name, PropertyType::Bytes, 0, 0) }
    }

    /// Completes a property of an image, which has `fixed_bytes` before its varying fields.
    pub(super) fn described(self, description: Vec<u8>, fixed_bytes: usize) -> Self {
        let offset = if self.varying.is_some() { fixed_bytes } else { self.offset };
        // The description checks ranges, and knows of more than numbers.
        Self { offset, description: description.into(), range: None, ..self }
    }

    /// Returns a property for the field of `T` that the closure borrows, which gives its type and size.
    pub fn of_field<T, F: Field>(name: &str, offset: usize, _: fn(&T) -> &F) -> Self {
        Self::new(name, F::TYPE, offset, size_of::<F>())
    }

    /// Declares the values that a number, or each element of a vector, may take.
    ///
    /// The range is enforced on [`External`](crate::ComponentTrustLevel::External) components.
    #[must_use]
    pub fn with_range<N: Into<f64>>(self, range: RangeInclusive<N>) -> Self {
        let (low, high) = range.into_inner();
        Self { range: Some(low.into()..=high.into()), ..self }
    }

    /// Returns the name, which is what peers match on.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the hash. It is zero until the property is part of a schema.
    pub fn hash(&self) -> PropertyHash {
        self.hash
    }

    /// Returns the type.
    pub fn ty(&self) -> PropertyType {
        self.ty
    }

    /// Returns where the property starts in the component, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Returns the size in bytes, or zero for a [`String`](PropertyType::String).
    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns the declared range, if there is one.
    pub fn range(&self) -> Option<RangeInclusive<f64>> {
        self.range.clone()
    }

    pub(crate) fn span(&self) -> Range<usize> {
        self.offset..self.offset + self.size
    }

    /// Whether its length depends on its value.
    pub(crate) fn is_varying(&self) -> bool {
        self.ty == PropertyType::String || self.varying.is_some()
    }

    /// This property's part of a whole component's bytes.
    #[inline]
    pub(crate) fn slice<'a>(&self, component: &'a [u8]) -> &'a [u8] {
        &component[self.span_in(component)]
    }

    /// Gives this property of a whole component a new value, whose size suits it.
    pub(crate) fn replace(&self, component: &mut Vec<u8>, value: &[u8]) {
        let span = self.span_in(component);
        if span.len() == value.len() {
            return component[span].copy_from_slice(value);
        }
        if self.varying.is_some() {
            component[span.start - 4..span.start]
                .copy_from_slice(&(value.len() as u32).to_le_bytes());
        }
        component.splice(span, value.iter().copied());
    }

    #[inline]
    fn span_in(&self, component: &[u8]) -> Range<usize> {
        match self.varying {
            None if self.ty == PropertyType::String => 0..component.len(),
            None => self.span(),
            Some(place) => {
                varying_spans(component, self.offset).nth(place).expect("an image has every field")
            }
        }
    }
}
