//! A file's contents, shared between a package, its layers and their undecoded arrays.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::{Limits, UsdError, UsdErrorKind};

/// Part of a buffer. Cloning and slicing never copy it.
#[derive(Clone)]
pub struct Bytes {
    buffer: Arc<Vec<u8>>,
    range: Range<usize>,
    origin: Arc<Origin>,
}

/// The file that some bytes are part of, or were unpacked from.
pub(crate) struct Origin {
    pub len: u64,
    /// What has been unpacked from it so far, at every level of nesting.
    pub unpacked: AtomicU64,
}

impl Bytes {
    /// Reads a whole file. It is copied, not mapped, so a later write to it changes nothing here.
    ///
    /// # Errors
    /// The file is unreadable, is not a regular file, or is over [`Limits::file_bytes`].
    pub fn read(path: &std::path::Path, limits: &Limits) -> Result<Self, UsdError> {
        let read = || {
            // Asked before opening, because opening a pipe blocks.
            let metadata = fs::metadata(path)?;
            if !metadata.is_file() {
                return Err(io::Error::other("not a regular file").into());
            }
            if metadata.len() > limits.file_bytes {
                return Err(UsdErrorKind::Limit { limit: "file_bytes", value: limits.file_bytes });
            }
            let mut buffer = Vec::new();
            let len = usize::try_from(metadata.len()).map_err(io::Error::other)?;
            buffer.try_reserve_exact(len).map_err(io::Error::from)?;
            File::open(path)?.take(metadata.len()).read_to_end(&mut buffer)?;
            Ok(buffer.into())
        };
        read().map_err(|kind| UsdError::new(path.display().to_string(), kind))
    }

    /// Returns part of these bytes, or `None` if `range` passes their end.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        let len = self.get(range.clone())?.len();
        let start = self.range.start + range.start;
        Some(Self { range: start..start + len, ..self.clone() })
    }

    /// Wraps a buffer that was unpacked from these bytes.
    pub(crate) fn unpacked(&self, buffer: Vec<u8>) -> Self {
        Self { origin: self.origin.clone(), ..buffer.into() }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(buffer: Vec<u8>) -> Self {
        let origin = Origin { len: buffer.len() as u64, unpacked: AtomicU64::new(0) };
        Self { range: 0..buffer.len(), buffer: Arc::new(buffer), origin: Arc::new(origin) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
