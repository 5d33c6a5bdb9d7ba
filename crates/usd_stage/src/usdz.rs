//! usdz: a zip archive whose first file is its root layer.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};

use zip::{CompressionMethod, ZipArchive};

use crate::budget::Budget;
use crate::layer::Bytes;
use crate::{Limits, UsdError, UsdErrorKind};

/// The directory of a usdz file.
///
/// The format forbids compression, but zip tools apply it by default, so deflate is read too.
pub struct Package {
    name: String,
    bytes: Bytes,
    archive: ZipArchive<Cursor<Bytes>>,
    entries: HashMap<String, usize>,
    root: String,
}

impl Package {
    /// Reads the directory, in time linear in its size.
    ///
    /// # Errors
    /// The archive is damaged, holds no file, or is over [`Limits::file_bytes`].
    pub fn open(name: &str, bytes: Bytes, limits: &Limits) -> Result<Self, UsdError> {
        let open = || {
            Budget::new(limits, &bytes).check_size(bytes.len() as u64)?;
            let archive = ZipArchive::new(Cursor::new(bytes.clone())).map_err(damaged)?;
            // In a package that is cut short, the last directory may be that of a nested one.
            if archive.offset() != 0 {
                return Err(damaged("the package is cut short"));
            }
            // Pixar writes UTF-8 names without the flag that says so.
            let names = archive.file_names_raw().map(|name| String::from_utf8_lossy(name));
            let files = names.enumerate().filter(|(_, name)| !name.ends_with('/'));
            let entries: HashMap<_, _> = files.map(|(at, name)| (name.into_owned(), at)).collect();
            let root = entries.iter().min_by_key(|(_, at)| **at).map(|(name, _)| name.clone());
            let root = root.ok_or_else(|| damaged("the package holds no file"))?;
            Ok(Self { name: name.to_owned(), bytes, archive, entries, root })
        };
        open().map_err(|kind: UsdErrorKind| UsdError::new(name, kind))
    }

    /// Returns the entry that stands for the package.
    pub fn root_layer(&self) -> &str {
        &self.root
    }

    /// Returns whether there is a file at `entry`, a path such as `parts/wheel.usdc`.
    pub fn contains(&self, entry: &str) -> bool {
        self.entries.contains_key(entry)
    }

    /// Returns an entry's full name as Pixar spells it: `outer.usdz[inner.usdz[entry]]`.
    pub fn entry_name(&self, entry: &str) -> String {
        let open = self.name.trim_end_matches(']');
        format!("{open}[{entry}]{}", &self.name[open.len()..])
    }

    /// Returns an entry's bytes, having checked their CRC. A stored entry is not copied.
    ///
    /// # Errors
    /// There is no such entry, or it is damaged, encrypted or past one of the `limits`.
    pub fn read(&self, entry: &str, limits: &Limits) -> Result<Bytes, UsdError> {
        let unpack = || {
            let missing = || io::Error::new(io::ErrorKind::NotFound, "not in the package");
            let index = *self.entries.get(entry).ok_or_else(missing)?;
            let mut archive = self.archive.clone();
            let mut file = archive.by_index(index).map_err(|error| match error {
                zip::result::ZipError::InvalidArchive(_) | zip::result::ZipError::Io(_) => {
                    damaged(error)
                }
                _ => UsdErrorKind::Unsupported(format!("this kind of zip entry ({error})")),
            })?;
            let size = file.size();
            Budget::new(limits, &self.bytes).spend(size, 1)?;
            let stored =
                file.data_start().filter(|_| file.compression() == CompressionMethod::Stored);
            // One byte more is asked for, since the CRC is checked when the end is met.
            let mut contents = (&mut file).take(size + 1);
            let bytes = if let Some(start) = stored {
                let len = io::copy(&mut contents, &mut io::sink()).map_err(damaged)?;
                self.bytes.slice(start as usize..start.saturating_add(len) as usize)
            } else {
                let mut buffer = Vec::new();
                contents.read_to_end(&mut buffer).map_err(damaged)?;
                Some(self.bytes.unpacked(buffer))
            };
            (bytes.filter(|bytes| bytes.len() as u64 == size))
                .ok_or_else(|| damaged("the entry is not of its stated size"))
        };
        unpack().map_err(|kind| UsdError::new(self.entry_name(entry), kind))
    }
}

fn damaged(cause: impl ToString) -> UsdErrorKind {
    UsdErrorKind::Damaged(cause.to_string())
}
