//! The source of an earlier commit, for the checks that hold today's code against it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{Run, command, target_dir};

/// Returns a folder under `target` with the files of `commit`, which is a full hash.
pub(crate) fn checkout(commit: &str) -> Result<PathBuf> {
    let releases = target_dir().join("releases");
    let folder = releases.join(commit);
    if !folder.exists() {
        fs::create_dir_all(&releases)?;
        // An index of its own leaves the user's alone, and the folder appears whole or not at all.
        let scratch = tempfile::tempdir_in(&releases)?;
        let files = scratch.path().join("files");
        let prefix = format!("--prefix={}/", files.display());
        for step in [&["read-tree", commit][..], &["checkout-index", "--all", &prefix]] {
            command("git").env("GIT_INDEX_FILE", scratch.path().join("index")).args(step).run()?;
        }
        fs::rename(files, &folder)?;
    }
    Ok(folder)
}
