//! Reading a journal's history.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use renew_ecs::World;

use super::{Journal, Store};
use crate::folder::{Folder, SOURCE_FILE};
use crate::{Components, JournalError, PastEdit, Scene};

/// The edits that a journal keeps. It can be read while a server runs. Each call replays them.
pub struct Past {
    store: Arc<dyn Store>,
    components: Components,
    folder: Folder,
}

impl Past {
    /// Opens the journal of the server that uses `folder`.
    ///
    /// # Errors
    /// If there is none, or it is damaged or out of reach.
    pub fn open(
        folder: impl AsRef<Path>,
        journal: &Journal,
        components: &Components,
    ) -> Result<Self, JournalError> {
        let folder = Folder::at(folder.as_ref());
        Ok(Self { store: journal.open(&folder, None)?, components: components.clone(), folder })
    }

    /// Returns the [file](crate::ServiceOptions::source_file) that the server last named as its source.
    pub fn source_file(&self) -> Option<PathBuf> {
        String::from_utf8(self.folder.read(SOURCE_FILE).ok()??).ok().map(PathBuf::from)
    }

    /// Visits the kept edits in order, until `visit` breaks. Returns the scene as it is then.
    ///
    /// # Errors
    /// If the journal is damaged, out of reach, or holds types that were not given.
    pub fn visit(
        &self,
        visit: impl FnMut(PastEdit<'_>) -> ControlFlow<()>,
    ) -> Result<Scene, JournalError> {
        let mut scene = self.earliest()?;
        self.store.replay(&mut scene, visit).map(|()| scene)
    }

    /// Returns the world as it was after the edit with this number, or with zero before any.
    ///
    /// # Errors
    /// As [`visit`](Self::visit), or if that edit is not kept.
    pub fn world_at(&self, number: u64) -> Result<World, JournalError> {
        let mut scene = self.earliest()?;
        let first = scene.edits();
        if first != number {
            let stop = ControlFlow::Break(());
            self.store.replay(&mut scene, |it| {
                if it.number == number { stop } else { ControlFlow::Continue(()) }
            })?;
        }
        match scene.edits() {
            last if last == number => Ok(scene.into_world()),
            last => Err(JournalError::NotKept { first, last }),
        }
    }

    fn earliest(&self) -> Result<Scene, JournalError> {
        Ok(self.store.load_any(self.store.marks()?.into_iter(), &self.components)?.scene)
    }
}

impl fmt::Debug for Past {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").finish_non_exhaustive()
    }
}
