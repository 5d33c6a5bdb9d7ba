//! Composes the source again, and carries the world's edits over to it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use renew_ecs::World;
use usd_stage::{Stage, WarningKind};

use super::edit::{Edit, Edits, Key};
use super::merge::Merge;
use super::sharing::Sharing;
use super::{Synced, UsdSyncService};
use crate::{ImportedStage, SyncError};

/// A file's length and the time of its last change, if it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp(Option<(u64, Option<SystemTime>)>);

impl Stamp {
    pub(super) fn of(file: &Path) -> Self {
        Self(file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
    }

    fn all(stage: &Stage) -> Vec<Self> {
        stage.files().iter().map(|file| Self::of(file)).collect()
    }
}

impl UsdSyncService {
    /// Returns whether a file of the source has changed, appeared or vanished since it was last
    /// read, be it in vain. Costs one `stat` a file, so it suits polling.
    pub fn source_changed(&self) -> bool {
        Stamp::all(&self.source.stage) != self.stamps
    }

    /// Composes the source again, and applies what changed in it to the world, matching by path.
    ///
    /// Entities keep their handles and your own components. Where both sides changed one value, the
    /// world wins, as its override layer would. Where the source dropped a prim, the source wins.
    /// The result reports both. Costs as much as an import.
    ///
    /// # Errors
    /// The source does not load, a layer that did load no longer does, or a file changed while it was
    /// being read; or as [`sync_world_to_stage`](Self::sync_world_to_stage). The world is left as it
    /// was.
    pub fn sync_stage_to_world(&mut self, world: &mut World) -> Result<Synced, SyncError> {
        self.sync_world_to_stage(world)?;
        self.stamps = Stamp::all(&self.source.stage);
        let stage = Stage::open_with(&self.file, &self.options.stage)?;
        let stamps = Stamp::all(&stage);
        self.check_whole(&stage)?;
        let (time, content_time) = (self.source.time(), self.source.content_time);
        let (mut new, geometry) = ImportedStage::read(stage, &self.options, time, content_time)?;

        let merge = Merge::new(world, &self.source, &mut new, &self.edits);
        let (synced, touched) = merge.run(geometry);

        let old = std::mem::replace(&mut self.source, new);
        let old_edits = std::mem::take(&mut self.edits);
        self.stamps = stamps;
        self.sharing = Sharing::of(&self.source.stage);
        (self.links, self.names) = (OnceLock::new(), Default::default());
        self.carry_over(world, &old, &old_edits);
        self.watch.pending.extend(touched.iter().map(|entity| entity.index()));
        self.sync_world_to_stage(world)?;
        Ok(synced)
    }

    fn check_whole(&self, stage: &Stage) -> Result<(), SyncError> {
        let known: HashSet<_> = self.source.stage.warnings().iter().collect();
        let mut failures = stage.warnings().iter().filter(|it| it.kind() == WarningKind::Layer);
        if let Some(failure) = failures.find(|failure| !known.contains(failure)) {
            return Err(SyncError::Incomplete(failure.to_string()));
        }
        let mut files = self.source.stage.files().iter().zip(&self.stamps);
        match files.find(|(file, stamp)| Stamp::of(file) != **stamp) {
            Some((file, _)) => {
                Err(SyncError::Incomplete(format!("{}: it is being written", file.display())))
            }
            None => Ok(()),
        }
    }

    /// Keeps of the old edits what comparing the world with the new source cannot find again.
    fn carry_over(&mut self, world: &World, old: &ImportedStage, old_edits: &Edits) {
        for (key, edit) in old_edits.iter() {
            let entity = key.entity(old);
            if world.is_alive(entity) {
                self.watch.pending.push(entity.index());
                let (own_pose, own_visible) = (edit.own_pose.clone(), edit.own_visible);
                let kept = Edit { own_pose, own_visible, ..Edit::default() };
                self.edits.set(Key::of(&self.source, entity), kept);
            }
        }
        for (prim, &entity) in self.source.entities.iter().enumerate().skip(1) {
            if !world.is_alive(entity) {
                self.edits.set(Key::Prim(prim), Edit { gone: true, ..Edit::default() });
            }
        }
    }
}
