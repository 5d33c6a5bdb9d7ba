//! A reader for USD text, binary and packages, with composition.

mod budget;
mod bytes;
mod error;
#[doc(hidden)]
pub mod layer;
mod limits;
mod path;
mod token;
mod usda;
mod usdc;
mod usdz;
mod value;
#[doc(hidden)]
pub mod write;

pub use error::{UsdError, UsdErrorKind};
pub use limits::Limits;
pub use path::Path;
pub use token::Token;
pub use value::{Array, Dictionary, Elements, NumberType, Numbers, Scalar, Shape, Value};
