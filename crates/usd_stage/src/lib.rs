#![doc = include_str!("../README.md")]

mod asset_reader;
mod assets;
mod attribute;
mod budget;
mod bytes;
mod choices;
mod clips;
mod compose;
mod draft;
mod error;
mod escaped;
mod identity;
mod interpolate;
#[doc(hidden)]
pub mod layer;
mod limits;
mod list;
mod location;
mod metadata;
mod named;
mod offset;
mod options;
mod path;
mod prim;
mod resolver;
mod spline;
mod stage;
mod token;
mod usda;
mod usdc;
mod usdz;
mod value;
mod warning;
mod watch;
#[doc(hidden)]
pub mod write;

pub use asset_reader::{AssetReader, ResolvedAsset};
pub use attribute::Attribute;
pub use choices::{Reference, VariantSet};
pub use error::{UsdError, UsdErrorKind};
pub use escaped::Escaped;
pub use layer::Specifier;
pub use limits::Limits;
pub use options::{OpenOptions, VariantSelection};
pub use path::Path;
pub use prim::Prim;
pub use stage::Stage;
pub use token::Token;
pub use value::{Array, Dictionary, Elements, NumberType, Numbers, Scalar, Shape, Value};
pub use warning::{Warning, WarningKind};
pub use watch::FileWatch;
