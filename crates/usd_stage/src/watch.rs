//! The files that an attempt to open a stage depended on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::UsdError;

/// Each file that [`Stage::open_watched`](crate::Stage::open_watched) or an
/// [`AssetReader`](crate::AssetReader) read or looked for, as it was just before that.
#[derive(Clone, Debug, Default)]
pub struct FileWatch {
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    faults: BTreeMap<PathBuf, UsdError>,
}

impl FileWatch {
    /// Returns the files that have since changed, appeared or vanished, be it while the stage was
    /// still being opened. Costs one `stat` a file, so it suits polling.
    pub fn changed(&self) -> impl Iterator<Item = &Path> {
        let changed = self.stamps.iter().filter(|(file, stamp)| Stamp::of(file) != **stamp);
        changed.map(|(file, _)| file.as_path())
    }

    /// Returns the files that were missing, broken or cut short, each with its first fault. A search
    /// may have found the same asset elsewhere.
    pub fn faults(&self) -> impl Iterator<Item = (&Path, &UsdError)> {
        self.faults.iter().map(|(file, fault)| (file.as_path(), fault))
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.stamps.keys().map(PathBuf::as_path)
    }

    /// To be called before the file is read, so that a write during the read counts as a change.
    pub(crate) fn add(&mut self, file: &Path) {
        self.stamps.entry(file.to_owned()).or_insert_with(|| Stamp::of(file));
    }

    pub(crate) fn blame(&mut self, file: &Path, fault: UsdError) {
        self.faults.entry(file.to_owned()).or_insert(fault);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    /// These tell of a copy that keeps the old length and time, and of new permissions.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let metadata = file.metadata().ok()?;
        Some(Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}
