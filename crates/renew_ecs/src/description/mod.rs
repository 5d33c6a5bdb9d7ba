//! What a type's bytes mean: its named, typed fields, and how it has changed.
//!
//! [`#[derive(Persist)]`](crate::Persist) describes a type once. Whatever handles components without
//! naming their types reads that one [`Type`], and can turn their bytes into a [`Value`] and back.

mod check;
mod convert;
#[doc(hidden)]
pub mod derive;
mod describer;
mod layout;
mod reader;
mod ty;
mod value;

pub(crate) use convert::FieldConverter;
#[cfg(feature = "serde")]
pub(crate) use convert::convert;
pub use describer::Describer;
pub(crate) use reader::Reader;
pub use ty::{Enum, Field, Opaque, Struct, Type, Variant};
pub use value::Value;
