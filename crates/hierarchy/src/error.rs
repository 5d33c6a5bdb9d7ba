use renew_ecs::Entity;
use renew_tree::LinkError;

/// Why an edit or a conversion was refused. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The handle is stale.
    #[error("entity {0} is not alive")]
    Dead(Entity),
    /// The entity would become its own ancestor.
    #[error("entity {0} would become its own ancestor")]
    Cycle(Entity),
    /// The chain of parents above the entity reaches a loop.
    #[error("the parents of entity {0} run in a loop")]
    InvalidChain(Entity),
    /// The entity, usually the parent, has a zero scale on it or above it. Or its space is so
    /// distorted that no single-precision transform within it holds the pose. Or the pose
    /// takes a scale too small for an `f32`.
    #[error("the space of entity {0} is singular")]
    Singular(Entity),
    /// The entity could keep its pose only with a [`Shear`](crate::Shear).
    #[error("entity {0} would be sheared")]
    Shear(Entity),
    /// The entity's pose, or the one asked for, holds a NaN or is too large for an `f32`.
    #[error("the pose of entity {0} is not finite")]
    NonFinite(Entity),
    /// The entity has no [`Transform`](crate::Transform) to edit.
    #[error("entity {0} has no transform")]
    NoTransform(Entity),
    /// The entity was told to look at its own position.
    #[error("entity {0} cannot look at its own position")]
    NoDirection(Entity),
    /// The entity has a component, of the named type, that a copy would have lacked.
    #[error("entity {0} has a component of the unregistered type `{1}`")]
    Unregistered(Entity, &'static str),
    /// A bulk call was given so many entities, and another number of values.
    #[error("{0} entities were given {1} values")]
    Lengths(usize, usize),
}

/// Why a change of parent was refused.
pub type ReparentError = EditError;

impl EditError {
    /// Returns the entity at fault, or [`Entity::NULL`] where none is.
    pub fn entity(&self) -> Entity {
        match *self {
            Self::Dead(entity)
            | Self::Cycle(entity)
            | Self::InvalidChain(entity)
            | Self::Singular(entity)
            | Self::Shear(entity)
            | Self::NonFinite(entity)
            | Self::NoTransform(entity)
            | Self::NoDirection(entity)
            | Self::Unregistered(entity, _) => entity,
            Self::Lengths(..) => Entity::NULL,
        }
    }
}

impl From<LinkError> for EditError {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Dead(entity) => Self::Dead(entity),
            LinkError::Cycle(entity) => Self::Cycle(entity),
            LinkError::InvalidChain(entity) => Self::InvalidChain(entity),
        }
    }
}
