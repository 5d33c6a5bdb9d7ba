//! Files: writing one all at once, and naming one from another.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::WriteError;

/// A text layer that takes its place only once it is whole. Dropping it leaves nothing behind.
pub(crate) struct PendingFile<'a> {
    path: &'a Path,
    /// `path`, or the file that it links to.
    target: PathBuf,
    temporary: NamedTempFile,
}

impl<'a> PendingFile<'a> {
    pub(crate) fn create(path: &'a Path) -> Result<Self, WriteError> {
        Self::try_create(path).map_err(|cause| WriteError { path: path.to_owned(), cause })
    }

    fn try_create(path: &'a Path) -> io::Result<Self> {
        let refuse = |why| Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        let extension = path.extension().unwrap_or_default();
        if !["usda", "usd"].iter().any(|text| extension.eq_ignore_ascii_case(text)) {
            return refuse("the name of a text layer must end in .usda or .usd");
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return refuse("not a regular file");
        }
        // Opened by hand, to get the permissions of any new file and not those of a secret.
        let temporary = tempfile::Builder::new()
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { path, target, temporary })
    }

    pub(crate) fn sink(&mut self) -> &mut File {
        self.temporary.as_file_mut()
    }

    pub(crate) fn error(&self, cause: io::Error) -> WriteError {
        WriteError { path: self.path.to_owned(), cause }
    }

    pub(crate) fn commit(self) -> Result<(), WriteError> {
        let Self { path, target, temporary } = self;
        let synced = temporary.as_file().sync_all();
        let renamed = synced.and_then(|()| temporary.persist(target).map_err(|it| it.error));
        renamed.map(drop).map_err(|cause| WriteError { path: path.to_owned(), cause })
    }
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    real(a) == real(b)
}

/// Returns `path` with its links followed, if it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| absolute(path))
}

/// Returns `path` from the root and without `..`, by its text alone, which is how USD reads one.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}

/// Returns the asset path by which the layer at `layer` finds `asset`, if USD can spell it.
///
/// It is relative, so that the two can move together, unless that would climb out of a link.
pub(crate) fn asset_path(asset: &Path, layer: &Path) -> Option<String> {
    let (asset, layer) = (absolute(asset), absolute(layer));
    let folder = layer.parent()?;
    let is_link = |path: &Path| fs::symlink_metadata(path).is_ok_and(|it| it.is_symlink());
    let mut climbed = folder.ancestors().take_while(|folder| !asset.starts_with(folder));
    let path = match folder.ancestors().enumerate().find(|(_, it)| asset.starts_with(it)) {
        Some((ups, shared)) if !climbed.any(is_link) => {
            let start = if ups == 0 { "./".to_owned() } else { "../".repeat(ups) };
            start + asset.strip_prefix(shared).ok()?.to_str()?
        }
        _ => asset.to_str()?.to_owned(),
    };
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    (!path.contains(char::is_control)).then_some(path)
}
