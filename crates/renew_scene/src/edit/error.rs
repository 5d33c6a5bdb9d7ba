use renew_ecs::Entity;
use renew_tree::LinkError;

/// Why an edit or a conversion was refused. Nothing was changed.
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
    /// The entity has no [`Local`](crate::Local), and so no space of its own.
    #[error("entity {0} is not a scene node")]
    NoLocal(Entity),
    /// The entity's placement, or the one that it would need, saturates.
    #[error("the placement of entity {0} is out of range")]
    OutOfRange(Entity),
    /// The entity's scale in the world is zero, or the one that it would need rounds to that.
    #[error("entity {0} is scaled to nothing")]
    Singular(Entity),
}

impl EditError {
    /// Returns the entity at fault.
    pub fn entity(&self) -> Entity {
        match *self {
            Self::Dead(entity)
            | Self::Cycle(entity)
            | Self::InvalidChain(entity)
            | Self::NoLocal(entity)
            | Self::OutOfRange(entity)
            | Self::Singular(entity) => entity,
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
