use super::ComponentHash;

/// Why a schema or a hook was not registered. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum SchemaError {
    /// A name, a size or a count is out of bounds, or the default value is not valid.
    #[error("component {component:?} {reason}")]
    Component { component: String, reason: String },
    /// A property does not fit its type or its component, or clashes with another.
    #[error("property {property:?} of component {component:?} {reason}")]
    Property { component: String, property: String, reason: &'static str },
    /// The name, or the Rust type, has a schema already.
    #[error("component {component:?} is already registered")]
    Duplicate { component: String },
    /// Two different names have one hash. Rename either.
    #[error("{name:?} has the same hash as {other:?}")]
    Collision { name: String, other: String },
    /// A type cannot be a message or the input.
    #[error("message {name:?} {reason}")]
    Message { name: String, reason: &'static str },
    /// A hook was offered for a component with no schema.
    #[error("no component has the hash {0}")]
    Unknown(ComponentHash),
}
