//! A world as state: what it holds by stable name, and so how to copy, save and compare it.

mod clone;
mod codec;
mod descriptor;
mod diff;
mod digest;
mod fields;
mod kind;
mod persist;
mod registry;
#[cfg(feature = "serde")]
mod saved;
mod short;
mod snapshot;
mod store_snapshot;

pub use clone::CloneError;
pub use codec::{DecodeError, Decoder, Encoder};
pub use descriptor::{Described, Descriptor, TypeVisitor};
pub use diff::Difference;
pub(crate) use kind::{AnyValue, Part};
pub use persist::Persist;
pub(crate) use registry::Registry;
pub use registry::{RegisterError, UnregisteredError};
#[cfg(feature = "serde")]
pub use saved::{LoadError, SavedWorld};
pub use snapshot::{EntitiesSnapshot, WorldSnapshot};
pub use store_snapshot::StoreSnapshot;
