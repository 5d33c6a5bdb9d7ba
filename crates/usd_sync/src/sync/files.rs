//! The source's files: when to read them again, and whether they were caught half written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use usd_stage::{FileWatch, Stage};

use super::structure::Structure;
use crate::SyncError;

#[derive(Debug)]
pub(super) struct SourceFiles {
    /// Of the last attempt to open the source, even if it failed.
    pub(super) watch: FileWatch,
    /// The files that the world's stage read without fault.
    whole: HashSet<PathBuf>,
}

impl SourceFiles {
    pub(super) fn new(stage: &Stage, watch: FileWatch) -> Self {
        let mut files = Self { watch, whole: HashSet::new() };
        files.accept(stage);
        files
    }

    /// Takes note that the world now follows `stage`, which the last attempt gave.
    pub(super) fn accept(&mut self, stage: &Stage) {
        self.whole = stage.files().iter().cloned().collect();
        for (file, _) in self.watch.faults() {
            self.whole.remove(file);
        }
    }

    pub(super) fn have_changed(&self) -> bool {
        self.watch.changed().next().is_some()
    }

    /// Opens the source again, unless it looks as if a save were under way.
    pub(super) fn reopen(
        &mut self,
        structure: &mut Structure,
        has_edits: bool,
    ) -> Result<Stage, SyncError> {
        let given_up = if has_edits { HashSet::new() } else { self.left_broken() };
        self.watch = FileWatch::default();
        let stage = structure.compose(None, &mut self.watch)?;
        let is_lost = |file| self.whole.contains(file) && !given_up.contains(file);
        if let Some((_, fault)) = self.watch.faults().find(|&(file, _)| is_lost(file)) {
            return Err(SyncError::Incomplete(fault.to_string()));
        }
        if let Some(file) = self.watch.changed().next() {
            return Err(SyncError::Incomplete(format!("{}: it is being written", file.display())));
        }
        Ok(stage)
    }

    /// Returns the files that failed at the last attempt, and have lain still while others changed.
    fn left_broken(&self) -> HashSet<PathBuf> {
        let changed: HashSet<_> = self.watch.changed().collect();
        let failed = self.watch.faults().map(|(file, _)| file);
        let still = failed.filter(|file| !changed.is_empty() && !changed.contains(file));
        still.map(Path::to_owned).collect()
    }
}
