//! What a component's bytes mean, and where a world keeps them.

mod builtin;
mod column;
mod component;
mod described;
mod encoded;
mod error;
mod external;
mod field;
mod hash;
mod kind;
mod property;
mod registry;
mod step;

pub(crate) use column::Slots;
pub use component::ComponentSchema;
pub(crate) use component::{MAX_NAME_BYTES, MAX_PROPERTIES};
pub use error::SchemaError;
pub use external::ExternalComponents;
pub use field::{Field, PropertyValue, Text};
pub(crate) use hash::Fnv;
pub use hash::{ComponentHash, PropertyHash};
pub(crate) use kind::Kind;
pub use property::{Property, PropertyType};
pub use registry::{ComponentTrustLevel, SchemaRegistry};
pub(crate) use registry::{MAX_COMPONENTS, MAX_TABLES};
pub(crate) use step::Step;
