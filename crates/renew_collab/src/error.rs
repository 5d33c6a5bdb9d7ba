use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// Why a journal cannot be read or kept. It has been left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// Some of what was stored is missing, or has changed.
    #[error("the journal is damaged: {0}")]
    Damaged(String),
    /// A later release wrote it.
    #[error("the journal has version {0}, which is newer than this release's")]
    Newer(u8),
    /// It holds a type that is not among the [`Components`](crate::Components), or no longer fits.
    #[error("the journal holds a type that this program cannot read: {0}")]
    Types(String),
    /// The disk or the broker fails, or has no journal. That may pass.
    #[error("the journal is out of reach: {0}")]
    Storage(String),
    /// That edit is yet to be made, or is no longer kept.
    #[error("the journal keeps the scene from edit {first} to edit {last}")]
    NotKept {
        /// The number of the first edit after which it has the scene, or zero for the start.
        first: u64,
        /// That of the last.
        last: u64,
    },
}

/// Why a [`Service`](crate::Service) cannot start or stop well, or an invitation cannot be changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// Another process serves from the folder.
    #[error("{} is in use by another server", .0.display())]
    InUse(PathBuf),
    /// A file of the folder cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: io::Error,
    },
    /// An address is in use, or is not this machine's.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What is wrong.
        cause: io::Error,
    },
    /// The journal began from something else.
    #[error("the source has changed since the journal began")]
    SourceChanged,
    /// A user's name or rights are not fit to be stored.
    #[error("{0}")]
    User(String),
    /// The journal fails.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The override layer cannot be written.
    #[error(transparent)]
    Save(#[from] usd_sync::SyncError),
}

pub(crate) fn in_file(path: &Path) -> impl Fn(io::Error) -> ServiceError {
    move |cause| ServiceError::File { path: path.to_owned(), cause }
}
