//! What a component's bytes mean, and where a world keeps them.

mod builtin;
mod column;
mod component;
mod described;
mod error;
mod external;
mod field;
mod hash;
mod property;
mod registry;

pub(crate) use column::Slots;
pub use component::ComponentSchema;
pub(crate) use component::{MAX_NAME_BYTES, MAX_PROPERTIES};
pub use error::SchemaError;
pub use external::ExternalComponents;
pub use field::{Field, PropertyValue, Text};
pub(crate) use hash::Fnv;
pub use hash::{ComponentHash, PropertyHash};
pub use property::{Property, PropertyType};
pub use registry::{ComponentTrustLevel, SchemaRegistry};
pub(crate) use registry::{Kind, MAX_COMPONENTS};
