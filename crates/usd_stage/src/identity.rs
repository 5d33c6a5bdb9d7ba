//! Telling whether two paths lead to one file.

use std::path::{Path, PathBuf};

/// The most symbolic links that one path may pass, as on Linux.
const MOST_LINKS: usize = 40;

/// What all the names of a file have in common, through symbolic links, hard links and mounts.
#[derive(PartialEq, Eq)]
pub(crate) enum Identity {
    #[cfg(any(unix, windows))]
    File(file_id::FileId),
    /// Where the file would be made.
    Place(PathBuf),
}

impl Identity {
    pub(crate) fn of(path: &Path) -> Self {
        #[cfg(any(unix, windows))]
        if let Ok(id) = file_id::get_file_id(path) {
            return Self::File(id);
        }
        let place = real(path);
        // A file that is not there cannot be asked whether its name has a case.
        if cfg!(any(windows, target_vendor = "apple")) {
            return Self::Place(place.to_string_lossy().to_lowercase().into());
        }
        Self::Place(place)
    }
}

/// Returns `path` from the root with its links followed, even those that lead to nothing yet.
pub(crate) fn real(path: &Path) -> PathBuf {
    let mut path = absolute(path);
    let (mut missing, mut links) = (Vec::new(), 0);
    let mut found = loop {
        if let Ok(found) = path.canonicalize() {
            break found;
        }
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break path };
        path = match path.read_link() {
            Ok(target) if links < MOST_LINKS => {
                links += 1;
                folder.join(target)
            }
            _ => {
                missing.push(name.to_owned());
                folder.to_owned()
            }
        };
    };
    found.extend(missing.iter().rev());
    found
}

/// Returns `path` from the root, if there is a working folder to start from.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
