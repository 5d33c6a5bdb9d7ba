use crate::{DecodeError, StableId, UnregisteredError};

/// Why a [`Patch`](crate::Patch) could not be read or applied. The world was left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatchError {
    /// The bytes are not a patch.
    #[error("the patch is damaged: {0}")]
    Damaged(#[from] DecodeError),
    /// A later release wrote it.
    #[error("the patch has version {0}, which is newer than this release's")]
    Newer(u64),
    /// It holds a type or a kind of asset that the world has not registered.
    #[error("the patch holds {0:?}, which is not registered")]
    UnknownName(String),
    /// It changes or removes an entity that is not alive.
    #[error("no entity has the id {0}")]
    Missing(StableId),
    /// It makes an entity that is alive.
    #[error("an entity has the id {0} already")]
    Taken(StableId),
    /// A value is not one of its type, its component is gone, or it breaks that type's rule.
    #[error("{name:?} does not fit: {cause}")]
    Unfit {
        /// The registered name of the type.
        name: String,
        /// What is wrong.
        cause: DecodeError,
    },
    /// The world holds a value that a history could not bring back.
    #[error(transparent)]
    Unregistered(#[from] UnregisteredError),
}
