//! Why a file could not be read.

use std::sync::Arc;
use std::{fmt, io};

use crate::Escaped;

/// A file that could not be read, and why. It prints as `file: cause` or `file:line:column: cause`,
/// [`Escaped`].
#[derive(Clone, Debug)]
pub struct UsdError(Arc<(String, UsdErrorKind)>);

/// The cause of a [`UsdError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UsdErrorKind {
    /// The file is missing or unreadable, or is not a regular file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The file starts like none of the three formats.
    #[error("not a USD file: it starts with neither `#usda`, `PXR-USDC` nor a zip header")]
    NotUsd,
    /// The text breaks USDA's grammar.
    #[error("{}", Escaped(message))]
    Syntax {
        /// The line, from 1.
        line: usize,
        /// The column in characters, from 1.
        column: usize,
        /// What was expected there.
        message: String,
    },
    /// A binary layer or a package is cut short or contradicts itself.
    #[error("damaged file: {}", Escaped(.0))]
    Damaged(String),
    /// The file uses a version or an encoding that we do not read.
    #[error("{} is not supported", Escaped(.0))]
    Unsupported(String),
    /// Sublayers or composition arcs lead back to where they started.
    #[error("composition loop: {}", Escaped(.0))]
    Loop(String),
    /// The file passes one of the [`Limits`](crate::Limits).
    #[error("over the `{limit}` limit of {value}")]
    Limit {
        /// The name of the field in [`Limits`](crate::Limits).
        limit: &'static str,
        /// The value that it had.
        value: u64,
    },
}

impl UsdError {
    pub(crate) fn new(file: impl Into<String>, kind: impl Into<UsdErrorKind>) -> Self {
        Self(Arc::new((file.into(), kind.into())))
    }

    /// Returns the name of the file at fault.
    pub fn file(&self) -> &str {
        &self.0.0
    }

    /// Returns the cause.
    pub fn kind(&self) -> &UsdErrorKind {
        &self.0.1
    }
}

impl fmt::Display for UsdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(self.file()))?;
        if let UsdErrorKind::Syntax { line, column, .. } = self.kind() {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", Escaped(self.kind()))
    }
}

impl std::error::Error for UsdError {}
