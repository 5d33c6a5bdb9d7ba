//! usdz: a zip archive whose first file is its root layer.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};

use flate2::bufread::DeflateDecoder;
use zip::read::{ZipFileEntry, read_zipfile_from_stream};
use zip::{CompressionMethod, ZipArchive};

use crate::budget::Budget;
use crate::layer::Bytes;
use crate::location::bracketed;
use crate::{Limits, UsdError, UsdErrorKind};

/// The files of a usdz package.
///
/// The format forbids compression, but zip tools apply it by default, so deflate is read too.
///
/// Pixar goes from one file's header to the next, and looks at neither the directory at the end nor
/// the checksums. So we do too, and what is wrong with those is for the caller to ask. The directory
/// supplies the files that such a walk cannot reach, as in an archive that was written to a pipe.
pub struct Package {
    name: String,
    bytes: Bytes,
    entries: HashMap<String, Entry>,
    root: String,
    directory_fault: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    /// Where its header is.
    start: u64,
    packed_size: u64,
    size: u64,
    crc: u32,
    method: CompressionMethod,
    encrypted: bool,
}

type Named = (String, Entry);

impl Package {
    /// Finds the files, in time linear in their number.
    ///
    /// # Errors
    /// No file can be found, or the archive is over [`Limits::file_bytes`].
    pub fn open(name: &str, bytes: Bytes, limits: &Limits) -> Result<Self, UsdError> {
        let open = || {
            Budget::new(limits, &bytes).check_size(bytes.len() as u64)?;
            let (walked, doubtful) = walk(&bytes);
            let listed = directory(&bytes);
            let directory_fault = match &listed {
                None => Some("the package is cut short, or has no directory"),
                Some(listed) if walked.iter().any(|(name, it)| listed.get(name) != Some(it)) => {
                    Some("the package's directory does not match its files")
                }
                Some(_) => None,
            };
            let mut entries = HashMap::new();
            for (name, entry) in
                walked.into_iter().chain(listed.into_iter().flatten()).chain(doubtful)
            {
                entries.entry(name).or_insert(entry);
            }
            entries.retain(|name, _| !name.ends_with('/'));
            let root = entries.iter().map(|(name, entry)| (entry.start, name)).min();
            let empty = || damaged(directory_fault.unwrap_or("the package holds no file"));
            let root = root.ok_or_else(empty)?.1.clone();
            Ok(Self { name: name.to_owned(), bytes, entries, root, directory_fault })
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
        format!("{open}[{}]{}", bracketed(entry), &self.name[open.len()..])
    }

    /// Returns an entry's bytes. A stored entry is not copied.
    ///
    /// # Errors
    /// There is no such entry, or it is cut short, encrypted or past one of the `limits`.
    pub fn read(&self, entry: &str, limits: &Limits) -> Result<Bytes, UsdError> {
        let unpack = || {
            let missing = || io::Error::new(io::ErrorKind::NotFound, "not in the package");
            let entry = self.entries.get(entry).ok_or_else(missing)?;
            Budget::new(limits, &self.bytes).spend(entry.size, 1)?;
            let packed = entry.packed(&self.bytes);
            let packed = packed.ok_or_else(|| damaged("the entry is cut short"))?;
            let bytes = match entry.method {
                _ if entry.encrypted => return Err(unsupported("an encrypted zip entry")),
                CompressionMethod::Stored => packed,
                CompressionMethod::Deflated => {
                    let mut buffer = Vec::new();
                    let mut contents = DeflateDecoder::new(&*packed).take(entry.size + 1);
                    contents.read_to_end(&mut buffer).map_err(damaged)?;
                    self.bytes.unpacked(buffer)
                }
                other => return Err(unsupported(format!("the zip method {other}"))),
            };
            (Some(bytes).filter(|bytes| bytes.len() as u64 == entry.size))
                .ok_or_else(|| damaged("the entry is not of its stated size"))
        };
        unpack().map_err(|kind| UsdError::new(self.entry_name(entry), kind))
    }

    pub(crate) fn check_directory(&self) -> Result<(), UsdError> {
        self.directory_fault.map_or(Ok(()), |fault| Err(UsdError::new(&self.name, damaged(fault))))
    }

    /// Checks the `bytes` that were read from `entry`.
    pub(crate) fn check_entry(&self, entry: &str, bytes: &[u8]) -> Result<(), UsdError> {
        if self.entries.get(entry).is_some_and(|it| it.crc == crc32fast::hash(bytes)) {
            return Ok(());
        }
        Err(UsdError::new(self.entry_name(entry), damaged("its CRC checksum is wrong")))
    }
}

impl Entry {
    fn new(header: &ZipFileEntry<'_>, start: u64) -> Named {
        let entry = Self {
            start,
            packed_size: header.compressed_size(),
            size: header.size(),
            crc: header.crc32(),
            method: header.compression(),
            encrypted: header.encrypted(),
        };
        // Pixar writes UTF-8 names without the flag that says so.
        (String::from_utf8_lossy(header.name_raw()).into_owned(), entry)
    }

    fn packed(&self, archive: &Bytes) -> Option<Bytes> {
        let start = usize::try_from(self.start).ok()?;
        let data = start + header_at(archive, start)?.len();
        archive.slice(data..data.checked_add(self.packed_size.try_into().ok()?)?)
    }
}

/// Returns the header at `start`: 30 bytes that end in the lengths of a name and of extra fields,
/// and then those.
fn header_at(archive: &[u8], start: usize) -> Option<&[u8]> {
    let rest = archive.get(start..).filter(|rest| rest.starts_with(b"PK\x03\x04"))?;
    let &[.., a, b, c, d] = rest.first_chunk::<30>()?;
    let [name, extra] = [[a, b], [c, d]].map(u16::from_le_bytes).map(usize::from);
    rest.get(..30 + name + extra)
}

/// Returns the entries that follow one another from the start. One that is followed by no other
/// record may have a wrong size, and is returned apart.
fn walk(archive: &[u8]) -> (Vec<Named>, Option<Named>) {
    let (mut entries, mut start) = (Vec::new(), 0);
    while let Some(mut header) = header_at(archive, start) {
        let data = start + header.len();
        let Ok(Some(file)) = read_zipfile_from_stream(&mut header) else { break };
        let found = Entry::new(&file.entry(), start as u64);
        start = data.saturating_add(found.1.packed_size.try_into().unwrap_or(usize::MAX));
        if !archive.get(start..).is_some_and(|rest| rest.starts_with(b"PK")) {
            return (entries, Some(found));
        }
        entries.push(found);
    }
    (entries, None)
}

fn directory(archive: &[u8]) -> Option<HashMap<String, Entry>> {
    // In a package that is cut short, the last directory may be that of a nested one.
    let archive = ZipArchive::new(Cursor::new(archive)).ok().filter(|it| it.offset() == 0)?;
    let headers = (0..archive.len()).map(|index| archive.by_index_data(index).ok());
    headers.map(|header| header.map(|it| Entry::new(&it, it.header_start()))).collect()
}

fn damaged(cause: impl ToString) -> UsdErrorKind {
    UsdErrorKind::Damaged(cause.to_string())
}

fn unsupported(what: impl Into<String>) -> UsdErrorKind {
    UsdErrorKind::Unsupported(what.into())
}
