//! Real numbers, vectors, quaternions and matrices.

use std::fmt;
use std::sync::Arc;

use half::f16;

/// The type of one component of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "these are USD's own names")]
pub enum Scalar {
    Bool,
    UChar,
    Int,
    UInt,
    Int64,
    UInt64,
    Half,
    Float,
    Double,
    TimeCode,
    Duration,
}

impl Scalar {
    /// Returns whether this is a floating-point type: those are interpolated between time samples.
    pub fn is_real(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double | Self::TimeCode | Self::Duration)
    }

    /// Rounds `value` to this type's precision. As in Pixar, a half is rounded to a float first.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Self::Half => f16::from_f32(value as f32).to_f64(),
            Self::Float => f64::from(value as f32),
            _ => value,
        }
    }
}

/// How a value's components are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// One component.
    Scalar,
    /// Two, three or four components.
    Vector(u8),
    /// Four components, the real part first.
    Quaternion,
    /// A square matrix of two, three or four rows, row by row. A translation is in the last row.
    Matrix(u8),
}

impl Shape {
    /// Returns the number of components.
    pub fn components(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vector(n) => n.into(),
            Self::Quaternion => 4,
            Self::Matrix(n) => usize::from(n).pow(2),
        }
    }
}

/// The type of a numeric value or of an array's elements. Roles such as `point` play no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberType {
    /// The type of each component.
    pub scalar: Scalar,
    /// How the components are arranged.
    pub shape: Shape,
}

/// A real number, vector, quaternion or matrix. Each component is widened, exactly, to `f64`.
#[derive(Clone, PartialEq)]
pub struct Numbers(Storage);

#[derive(Clone, PartialEq)]
enum Storage {
    Inline(NumberType, [f64; 3]),
    Shared(NumberType, Arc<[f64]>),
}

impl Numbers {
    /// Takes as many `components` as the shape has, and rounds each to the scalar's precision.
    pub(crate) fn new(ty: NumberType, components: &[f64]) -> Self {
        debug_assert_eq!(components.len(), ty.shape.components());
        let mut rounded = components.iter().map(|&value| ty.scalar.round(value));
        Self(if components.len() <= 3 {
            Storage::Inline(ty, std::array::from_fn(|_| rounded.next().unwrap_or(0.0)))
        } else {
            Storage::Shared(ty, rounded.collect())
        })
    }

    /// Returns the type that was authored.
    pub fn ty(&self) -> NumberType {
        match self.0 {
            Storage::Inline(ty, _) | Storage::Shared(ty, _) => ty,
        }
    }

    /// Returns the components, in the order of the [`Shape`].
    pub fn as_slice(&self) -> &[f64] {
        match &self.0 {
            Storage::Inline(ty, components) => &components[..ty.shape.components()],
            Storage::Shared(_, components) => components,
        }
    }
}

impl fmt::Debug for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} {:?}", self.ty().scalar, self.ty().shape, self.as_slice())
    }
}
