//! Why an import, export or sync was refused.

use std::io;
use std::path::PathBuf;

use renew_ecs::{Entity, PatchError};
use usd_stage::{Escaped, UsdError};

/// Why a stage could not be read into a world.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// A file is missing, damaged or over a limit.
    #[error(transparent)]
    Usd(#[from] UsdError),
    /// The time code is NaN.
    #[error("the time is not a number")]
    NanTime,
    /// A `PointInstancer`'s instances would pass the `prims` limit.
    #[error("{}: its instances are over the `prims` limit of {limit}", Escaped(path))]
    TooManyInstances {
        /// The instancer.
        path: String,
        /// The value of the limit.
        limit: usize,
    },
    /// One of the options' `components` cannot be attributes.
    #[error(transparent)]
    Component(#[from] ComponentError),
}

/// Why a world could not be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The entity is in or below a loop of `Parent` links.
    #[error("entity {0} is in or below a loop of parents")]
    Loop(Entity),
    /// The writer failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// One of the options' `components` cannot be attributes.
    #[error(transparent)]
    Component(#[from] ComponentError),
}

/// A component whose description does not map to attributes, as with a wrong `#[hint(usd = "..")]`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{component} cannot be USD attributes: {reason}")]
#[non_exhaustive]
pub struct ComponentError {
    /// Its stable name.
    pub component: String,
    /// What is wrong with it.
    pub reason: String,
}

/// A file that could not be written, and is as it was.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}", Escaped(path.display()), Escaped(cause))]
#[non_exhaustive]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

/// Why a world and its stage could not be brought into step. Neither has changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SyncError {
    /// The stage could not be read.
    #[error(transparent)]
    Import(#[from] ImportError),
    /// A layer no longer loads, or changed while it was being read. It may be half written.
    #[error("{}", Escaped(.0))]
    Incomplete(String),
    /// The entity is in or below a loop of `Parent` links.
    #[error("entity {0} is in or below a loop of parents")]
    Loop(Entity),
    /// A restore or an undo has brought back a state of this prim that the source no longer has, and
    /// which would be taken for an edit. [`refresh`](crate::UsdSyncService::refresh) mends that.
    #[error(
        "{}: the world is behind the source, as after a restore or an undo; call `refresh`, or \
         keep the history in an `Editor`",
        Escaped(.0)
    )]
    Behind(String),
    /// A step could not be committed, undone or redone.
    #[error(transparent)]
    History(#[from] PatchError),
    /// An override layer cannot express an edit without changing something else.
    #[error("{}: {}", Escaped(path), Escaped(reason))]
    Refused {
        /// The prim, by its path in the source; or the source's file, if no one prim is at fault.
        path: String,
        /// What stands in the way.
        reason: String,
    },
    /// The file is one that the stage names, or could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl From<UsdError> for SyncError {
    fn from(error: UsdError) -> Self {
        Self::Import(error.into())
    }
}
