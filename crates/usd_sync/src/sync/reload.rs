//! Composes the source again, and carries the world's edits over to it.

use std::sync::OnceLock;

use renew_ecs::World;

use super::dependents::Dependents;
use super::edit::{Edit, Edits, Key};
use super::merge::Merge;
use super::{Synced, UsdSyncService, layer};
use crate::{ImportedStage, SyncError};

impl UsdSyncService {
    /// Returns whether a file has changed, appeared or vanished since the source was last read, be
    /// it in vain. That takes in the layers that were missing or broken, and a file that was saved
    /// during the read. Costs one `stat` a file, so it suits polling.
    pub fn source_changed(&self) -> bool {
        self.files.have_changed()
    }

    /// Composes the source again, and applies what changed in it to the world, matching by path.
    ///
    /// Entities keep their handles and your own components. Where both sides changed one value, the
    /// world wins, as its override layer would. Where the source dropped a prim, the source wins.
    /// The result reports both. Costs as much as an import.
    ///
    /// A new layer that is missing or broken is a warning, as in an import. One that did load may be
    /// in the middle of a save, so it holds the reload back: until it is mended, or until another
    /// file is saved while the world has no edits to lose.
    ///
    /// # Errors
    /// The source does not load, a layer holds the reload back, or a file changed while it was being
    /// read; or as [`sync_world_to_stage`](Self::sync_world_to_stage). The world is left as it was.
    pub fn sync_stage_to_world(&mut self, world: &mut World) -> Result<Synced, SyncError> {
        self.sync_world_to_stage(world)?;
        let has_edits = self.edits.iter().next().is_some();
        let stage = self.files.reopen(&self.file, &self.options.stage, has_edits)?;
        let (time, content_time) = (self.source.time(), self.source.content_time);
        let (mut new, geometry) = ImportedStage::read(stage, &self.options, time, content_time)?;
        self.source.forget_held()?;

        let merge = Merge::new(world, &self.source, &mut new, &self.edits);
        let (synced, touched) = merge.run(geometry);

        let old = std::mem::replace(&mut self.source, new);
        let old_edits = std::mem::take(&mut self.edits);
        layer::report_unrepeatable(&mut self.source);
        self.files.accept(&self.source.stage);
        self.dependents = Dependents::new(&self.source.stage);
        (self.links, self.names) = (OnceLock::new(), Default::default());
        self.carry_over(world, &old, &old_edits);
        self.watch.pending.extend(touched.iter().map(|entity| entity.index()));
        self.sync_world_to_stage(world)?;
        Ok(synced)
    }

    /// Keeps of the old edits what comparing the world with the new source cannot find again.
    fn carry_over(&mut self, world: &World, old: &ImportedStage, old_edits: &Edits) {
        for (key, edit) in old_edits.iter() {
            let entity = key.entity(old);
            if world.is_alive(entity) {
                self.watch.pending.push(entity.index());
                let key = Key::of(&self.source, entity);
                let (mut own_pose, own_visible) = (edit.own_pose.clone(), edit.own_visible);
                if let (Some(own), Some(prim)) = (&mut own_pose, key.prim()) {
                    own.reload(world, &self.source, prim);
                }
                let kept = Edit { own_pose, own_visible, ..Edit::default() };
                self.edits.set(key, kept);
            }
        }
        for (prim, &entity) in self.source.entities.iter().enumerate().skip(1) {
            if !world.is_alive(entity) {
                self.edits.set(Key::Prim(prim), Edit { gone: true, ..Edit::default() });
            }
        }
    }
}
