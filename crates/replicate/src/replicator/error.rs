use renew_ecs::Entity;

use crate::{ComponentHash, PropertyHash, PropertyType};

/// Why a write was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum ApplyError {
    /// The entity is not alive.
    #[error("entity {0} is not alive")]
    Dead(Entity),
    /// No schema has this hash.
    #[error("no component has the hash {0}")]
    UnknownComponent(ComponentHash),
    /// No registered property has this hash.
    #[error("no property has the hash {0}")]
    UnknownProperty(PropertyHash),
    /// The component's schema has no property of this name.
    #[error("component {component:?} has no property {property:?}")]
    NoSuchProperty { component: String, property: String },
    /// The entity lacks the component.
    #[error("entity {entity} has no component {component:?}")]
    MissingComponent { entity: Entity, component: String },
    /// The value is of another type than the property.
    #[error("property {property:?} of {component:?} is of type {expected}, not {found}")]
    WrongType { component: String, property: String, expected: PropertyType, found: PropertyType },
    /// The value is of another size than its property or component.
    #[error("a value for {component:?} has {found} bytes, not {expected}")]
    WrongSize { component: String, expected: usize, found: usize },
    /// The value failed a check of its type or its declared range.
    #[error("property {property:?} of {component:?} on entity {entity} {reason}")]
    InvalidValue { entity: Entity, component: String, property: String, reason: &'static str },
    /// The application's validator said no, or a described component's bytes are not valid.
    #[error("component {component:?} on entity {entity} was refused: {reason}")]
    Refused { entity: Entity, component: String, reason: String },
}
