//! Numeric arrays, decoded on demand.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{NumberType, UsdError};

/// An array of booleans, numbers, vectors, quaternions or matrices. Clones share one copy.
///
/// An array from a binary layer is decoded when it is first read, and then kept.
#[derive(Clone)]
pub struct Array(Arc<Shared>);

type Decode = Box<dyn Fn() -> Result<Elements, UsdError> + Send + Sync>;

struct Shared {
    ty: NumberType,
    len: usize,
    storage: Storage,
}

enum Storage {
    Decoded(Elements),
    Encoded(Decode, OnceLock<Result<Elements, UsdError>>),
}

/// The components of all of an [`Array`]'s elements, end to end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Elements {
    /// `bool`, `uchar` and `int`.
    I32(Vec<i32>),
    /// `uint` and `int64`; and `uint64`, bit for bit.
    I64(Vec<i64>),
    /// `half` and `float`.
    F32(Vec<f32>),
    /// `double`, `timecode` and `duration`.
    F64(Vec<f64>),
}

impl Array {
    pub(crate) fn new(ty: NumberType, elements: Elements) -> Self {
        let components = match &elements {
            Elements::I32(items) => items.len(),
            Elements::I64(items) => items.len(),
            Elements::F32(items) => items.len(),
            Elements::F64(items) => items.len(),
        };
        let len = components / ty.shape.components();
        Self(Arc::new(Shared { ty, len, storage: Storage::Decoded(elements) }))
    }

    pub(crate) fn lazy(
        ty: NumberType,
        len: usize,
        decode: impl Fn() -> Result<Elements, UsdError> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared {
            ty,
            len,
            storage: Storage::Encoded(Box::new(decode), OnceLock::new()),
        }))
    }

    /// Returns the type of each element.
    pub fn ty(&self) -> NumberType {
        self.0.ty
    }

    /// Returns the number of elements, without decoding them. A vector counts as one.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Returns whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// Returns a number that is the same for clones of one array, for as long as one is alive.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Returns the components as they are stored. The first call decodes them.
    ///
    /// # Errors
    /// The array's bytes are damaged.
    pub fn elements(&self) -> Result<&Elements, UsdError> {
        match &self.0.storage {
            Storage::Decoded(elements) => Ok(elements),
            Storage::Encoded(decode, kept) => {
                kept.get_or_init(decode).as_ref().map_err(Clone::clone)
            }
        }
    }

    /// Returns a copy of the components for the caller to own. An array that is not yet decoded is
    /// decoded straight into it and stays as it was, so that a large one is not held twice.
    ///
    /// # Errors
    /// As [`elements`](Self::elements).
    pub fn to_elements(&self) -> Result<Elements, UsdError> {
        match &self.0.storage {
            Storage::Encoded(decode, kept) if kept.get().is_none() => decode(),
            _ => self.elements().cloned(),
        }
    }

    /// Returns the components as `f32`, converted if they are stored otherwise.
    ///
    /// # Errors
    /// As [`elements`](Self::elements).
    pub fn to_f32(&self) -> Result<Cow<'_, [f32]>, UsdError> {
        Ok(match self.elements()? {
            Elements::I32(items) => items.iter().map(|&x| x as f32).collect(),
            Elements::I64(items) => items.iter().map(|&x| x as f32).collect(),
            Elements::F32(items) => items.into(),
            Elements::F64(items) => items.iter().map(|&x| x as f32).collect(),
        })
    }

    /// Returns the components as `f64`, converted if they are stored otherwise.
    ///
    /// # Errors
    /// As [`elements`](Self::elements).
    pub fn to_f64(&self) -> Result<Cow<'_, [f64]>, UsdError> {
        Ok(match self.elements()? {
            Elements::I32(items) => items.iter().map(|&x| f64::from(x)).collect(),
            Elements::I64(items) => items.iter().map(|&x| x as f64).collect(),
            Elements::F32(items) => items.iter().map(|&x| f64::from(x)).collect(),
            Elements::F64(items) => items.into(),
        })
    }

    /// Returns the components as `i64`, converted if they are stored otherwise.
    ///
    /// # Errors
    /// As [`elements`](Self::elements).
    pub fn to_i64(&self) -> Result<Cow<'_, [i64]>, UsdError> {
        Ok(match self.elements()? {
            Elements::I32(items) => items.iter().map(|&x| i64::from(x)).collect(),
            Elements::I64(items) => items.into(),
            Elements::F32(items) => items.iter().map(|&x| x as i64).collect(),
            Elements::F64(items) => items.iter().map(|&x| x as i64).collect(),
        })
    }
}

/// Decodes both sides, unless they are clones. A damaged array equals only its clones.
impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.ty(), self.len()) == (other.ty(), other.len())
                && matches!((self.elements(), other.elements()), (Ok(a), Ok(b)) if a == b)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} {:?}", self.ty().scalar, self.ty().shape, self.elements())
    }
}
