//! Writing a file, whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::WriteError;

/// The most symbolic links that one path may pass, as on Linux.
const MOST_LINKS: usize = 40;

/// Gives the file at `path` what `contents` writes, whole or not at all, and syncs it to the disk.
///
/// The new file has no name until it is complete, so a process that is killed meanwhile leaves
/// nothing behind. It takes the permissions of the old one and, where it may, the owner. A symbolic
/// link is followed and stays; other hard links keep the old contents. A [stream](is_stream) is
/// simply written to.
///
/// It knows of no scene: [`Stage::names_file`](usd_stage::Stage::names_file) tells which files
/// belong to one.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// usd_sync::write_file(&path, |file| writeln!(file, "first"))?;
/// let failed = usd_sync::write_file(&path, |file| {
///     writeln!(file, "second")?;
///     Err::<(), _>(std::io::Error::other("out of ink"))
/// });
/// assert!(failed.is_err());
/// assert_eq!(std::fs::read_to_string(&path)?, "first\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The file is read-only, its folder cannot be written, the disk is full, or `contents` fails.
pub fn write_file<T>(
    path: impl AsRef<Path>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T, WriteError> {
    let path = path.as_ref();
    let written = Target::of(path).and_then(|target| match target {
        Target::File(file) => replace(&file, contents),
        Target::Stream => fill(&File::options().append(true).open(path)?, contents),
    });
    written.map_err(|cause| WriteError { path: path.to_owned(), cause })
}

/// Returns whether `path` is a pipe, a device or an open descriptor, such as `/dev/stdout`. Those
/// cannot be replaced, and their names say nothing of a format.
pub fn is_stream(path: impl AsRef<Path>) -> bool {
    matches!(Target::of(path.as_ref()), Ok(Target::Stream))
}

/// As [`write_file`], under a name by which other programs know a text layer.
pub(crate) fn write_layer<T>(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T, WriteError> {
    let extension = path.extension().unwrap_or_default();
    if ["usda", "usd"].iter().any(|text| extension.eq_ignore_ascii_case(text)) || is_stream(path) {
        return write_file(path, contents);
    }
    let cause = "the name of a text layer must end in .usda or .usd";
    Err(WriteError { path: path.to_owned(), cause: io::Error::new(ErrorKind::InvalidInput, cause) })
}

enum Target {
    /// Where the links end, whether or not a file is there.
    File(PathBuf),
    Stream,
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        let not_a_file = || io::Error::new(ErrorKind::InvalidInput, "not a regular file");
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(not_a_file()),
            Ok(found) if !found.is_file() => return Ok(Self::Stream),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..=MOST_LINKS {
            let folder = path.parent().ok_or_else(not_a_file)?.canonicalize()?;
            // Whoever opened the descriptor, such as a shell for `>>`, expects its file to stay.
            if folder == Path::new("/dev/fd") || folder.starts_with("/proc") {
                return Ok(Self::Stream);
            }
            match path.read_link() {
                Ok(link) => path = folder.join(link),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("too many symbolic links"))
    }
}

fn fill<T>(file: &File, contents: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    let mut sink = BufWriter::new(file);
    let result = contents(&mut sink)?;
    sink.flush()?;
    Ok(result)
}

fn replace<T>(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let folder = path.parent().unwrap_or(path);
    let old = fs::metadata(path).ok();
    if let Some(old) = &old {
        // A rename asks only the folder, and a superuser may open anything.
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        File::options().write(true).open(path)?;
    }
    let draft = tempfile::tempfile_in(folder).map_err(|cause| {
        io::Error::new(cause.kind(), format!("no file can be made in its folder: {cause}"))
    })?;
    let result = fill(&draft, contents)?;
    name(&draft, folder, old.as_ref())?.persist(path)?;
    // The file is in place by now, and not every system can sync a folder.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(result)
}

/// Gives the draft a passing name in `folder`, since only a rename replaces a file in one step.
fn name(draft: &File, folder: &Path, old: Option<&Metadata>) -> io::Result<TempPath> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, linkat};

        inherit(draft, old)?;
        draft.sync_all()?;
        let handle = format!("/proc/self/fd/{}", draft.as_raw_fd());
        let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        if let Ok(linked) = Builder::new().make_in(folder, link) {
            return Ok(linked.into_temp_path());
        }
    }
    copy(draft, folder, old)
}

/// The way to name a draft on the systems that cannot link one.
fn copy(mut draft: &File, folder: &Path, old: Option<&Metadata>) -> io::Result<TempPath> {
    // Opened by hand, to get the permissions of any new file and not those of a secret.
    let (mut file, name) =
        Builder::new().make_in(folder, |name| File::create_new(name))?.into_parts();
    inherit(&file, old)?;
    draft.rewind()?;
    io::copy(&mut draft, &mut file)?;
    file.sync_all()?;
    Ok(name)
}

fn inherit(file: &File, old: Option<&Metadata>) -> io::Result<()> {
    let Some(old) = old else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        // Only a superuser may give a file away, but a member of the group may keep that.
        _ = fchown(file, None, Some(old.gid()));
        _ = fchown(file, Some(old.uid()), None);
    }
    file.set_permissions(old.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_draft_is_what_a_linked_one_is() {
        let folder = tempfile::tempdir().unwrap();
        let plain = File::create(folder.path().join("plain")).unwrap().metadata().unwrap();
        let secret = tempfile::NamedTempFile::new().unwrap().as_file().metadata().unwrap();
        for way in [name, copy] {
            for (old, like) in [(None, &plain), (Some(&secret), &secret)] {
                let mut draft = tempfile::tempfile_in(&folder).unwrap();
                draft.write_all(b"whole").unwrap();
                let named = way(&draft, folder.path(), old).unwrap();
                assert_eq!(fs::read(&named).unwrap(), b"whole");
                assert_eq!(named.metadata().unwrap().permissions(), like.permissions());
            }
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
