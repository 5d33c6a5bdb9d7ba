//! Where a layer is, and what an asset path means from there.

use std::fmt;
use std::path::{Component, Path, PathBuf};

/// A file, or an entry of a package, or an entry of a package in a package.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    /// Absolute, with no `.` or `..`. Symbolic links are kept: they anchor as they are spelt.
    pub(crate) file: PathBuf,
    /// Outermost first.
    pub(crate) entries: Vec<String>,
}

impl Location {
    /// Returns the location of a file, taking a relative path from the working folder.
    pub(crate) fn of_file(path: &Path) -> Self {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let mut file = PathBuf::new();
        for component in absolute.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(file.pop()),
                other => file.push(other),
            }
        }
        Self { file, entries: Vec::new() }
    }

    /// Returns what `asset` names when it is taken from `folder`.
    pub(crate) fn in_folder(folder: &Path, asset: &str) -> Self {
        let (outer, inner) = split_entries(asset);
        Self { entries: inner, ..Self::of_file(&folder.join(outer)) }
    }

    /// Returns what `asset` names when it is taken from beside this layer. A relative path never
    /// leaves its package.
    pub(crate) fn sibling(&self, asset: &str) -> Self {
        let (outer, inner) = split_entries(asset);
        match self.entries.split_last() {
            Some((entry, packages)) if Path::new(outer).is_relative() => {
                let mut names: Vec<&str> = entry.split('/').collect();
                names.pop();
                for name in outer.split('/') {
                    match name {
                        "" | "." => {}
                        ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
                        _ => names.push(name),
                    }
                }
                let entries = [packages, &[names.join("/")], &inner].concat();
                Self { file: self.file.clone(), entries }
            }
            _ => Self::in_folder(self.folder(), asset),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// Returns the package that holds this, or `None` for a file.
    pub(crate) fn package(&self) -> Option<Self> {
        let (_, packages) = self.entries.split_last()?;
        Some(Self { file: self.file.clone(), entries: packages.to_vec() })
    }

    /// Returns an entry of the package that is here.
    pub(crate) fn entry(&self, name: &str) -> Self {
        let mut location = self.clone();
        location.entries.push(name.to_owned());
        location
    }

    pub(crate) fn has_extension(&self, extension: &str) -> bool {
        let name = self.entries.last().map_or(self.file.as_path(), Path::new);
        name.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }
}

/// Splits `a.usdz[b.usdz[c.usda]]` into the file and its entries.
fn split_entries(asset: &str) -> (&str, Vec<String>) {
    let depth = asset.len() - asset.trim_end_matches(']').len();
    // Taken from the right, because a folder's name may have brackets too.
    let mut parts: Vec<&str> = asset[..asset.len() - depth].rsplitn(depth + 1, '[').collect();
    match parts.pop() {
        Some(outer) if parts.len() == depth => {
            (outer, parts.into_iter().rev().map(str::to_owned).collect())
        }
        _ => (asset, Vec::new()),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.entries.iter().try_for_each(|entry| write!(f, "[{entry}"))?;
        self.entries.iter().try_for_each(|_| f.write_str("]"))
    }
}
