//! Where a layer is, and what an asset path means from there.

use std::fmt;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use crate::identity::{Identity, absolute, real};

/// A file, or an entry of a package, or an entry of a package in a package.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Location {
    /// Absolute, with no `.` or `..`. Symbolic links are kept: they anchor as they are spelt.
    pub(crate) file: PathBuf,
    /// Outermost first.
    pub(crate) entries: Vec<String>,
}

impl Location {
    /// Returns the location of the file that the system opens for `path`: `link/..` is the folder
    /// above the link's target.
    pub(crate) fn of_file(path: &Path) -> Self {
        let file = flatten(path, |folder| if folder.is_symlink() { real(&folder) } else { folder });
        Self { file, entries: Vec::new() }
    }

    /// As [`of_file`](Self::of_file), but a path that is no file's may end in `[entry]`.
    pub(crate) fn of_root(path: &Path) -> Self {
        let path = absolute(path);
        let packaged = || {
            // Only what follows the last real folder has to be text.
            let folder = path.ancestors().find(|it| it.exists()).filter(|it| it.is_dir())?;
            let (outer, entries) = split_entries(path.strip_prefix(folder).ok()?.to_str()?);
            Some(Self { entries, ..Self::of_file(&folder.join(outer)) })
        };
        packaged().unwrap_or_else(|| Self::of_file(&path))
    }

    /// Returns what `asset` names when it is taken from `folder`. As in Pixar, its `..` goes by
    /// the spelling alone.
    pub(crate) fn in_folder(folder: &Path, asset: &str) -> Self {
        let (outer, entries) = split_entries(asset);
        Self { file: flatten(&folder.join(outer), |folder| folder), entries }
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

    /// Returns the same place with its links followed.
    pub(crate) fn real(&self) -> Self {
        Self { file: real(&self.file), entries: self.entries.clone() }
    }

    /// Returns the asset path by which a layer at `layer` finds this, if USD can spell one.
    pub(crate) fn asset_path_from(&self, layer: &Self) -> Option<String> {
        let spell = |file: &Path| {
            let file = file.to_str()?.replace(MAIN_SEPARATOR, "/");
            let asset = Self { file: file.into(), entries: self.entries.clone() }.to_string();
            let is_faithful = layer.sibling(without_arguments(&asset)) == *self;
            (is_faithful && !asset.contains(char::is_control)).then_some(asset)
        };
        let relative = layer.folder().ancestors().enumerate().find_map(|(ups, shared)| {
            let start = if ups == 0 { "./".to_owned() } else { "../".repeat(ups) };
            Some(Path::new(&start).join(self.file.strip_prefix(shared).ok()?))
        });
        // What is written to a pipe may end up anywhere, and a layer that is saved through a link
        // may be opened without it.
        let stays = layer.file.is_file() || !layer.file.exists();
        let holds = |asset: &String| {
            stays && Identity::of(&layer.real().sibling(asset).file) == Identity::of(&self.file)
        };
        relative.and_then(|file| spell(&file)).filter(holds).or_else(|| spell(&self.file))
    }
}

/// Returns `path` from the root, with no `.` or `..`. A `..` climbs from where `enter` says that
/// the folder before it is.
fn flatten(path: &Path, enter: impl Fn(PathBuf) -> PathBuf) -> PathBuf {
    let mut flat = PathBuf::new();
    for component in absolute(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                flat = enter(flat);
                flat.pop();
            }
            other => flat.push(other),
        }
    }
    flat
}

/// Drops the arguments for a file format's plug-in.
pub(crate) fn without_arguments(asset: &str) -> &str {
    asset.split_once(":SDF_FORMAT_ARGS:").map_or(asset, |(path, _)| path)
}

/// Splits `a.usdz[b.usdz[c.usda]]` into the file and its entries.
fn split_entries(asset: &str) -> (&str, Vec<String>) {
    let Some((file, mut rest)) = split_brackets(asset) else { return (asset, Vec::new()) };
    let mut entries = Vec::new();
    // No `value_nesting` allows more, and each level costs a pass.
    while entries.len() <= u8::MAX.into()
        && let Some((package, inner)) = split_brackets(rest)
    {
        entries.push(package);
        rest = inner;
    }
    entries.extend(Some(rest).filter(|entry| !entry.is_empty()));
    (file, entries.iter().map(|entry| entry.replace(r"\[", "[").replace(r"\]", "]")).collect())
}

/// Splits `outer[inner]` at the bracket that matches the last, since names may have brackets too.
/// One after a backslash does not count.
fn split_brackets(text: &str) -> Option<(&str, &str)> {
    let body = text.strip_suffix(']').filter(|body| !body.ends_with('\\'))?;
    let mut brackets = body.rmatch_indices(['[', ']']);
    let mut depth = 1_usize;
    let (open, _) = brackets.find(|&(at, bracket)| {
        if !body[..at].ends_with('\\') {
            depth = if bracket == "]" { depth + 1 } else { depth - 1 };
        }
        depth == 0
    })?;
    Some((&body[..open], &body[open + 1..]))
}

/// Returns the name of an entry as it is spelt between brackets.
pub(crate) fn bracketed(entry: &str) -> String {
    entry.replace('[', r"\[").replace(']', r"\]")
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.entries.iter().try_for_each(|entry| write!(f, "[{}", bracketed(entry)))?;
        self.entries.iter().try_for_each(|_| f.write_str("]"))
    }
}
