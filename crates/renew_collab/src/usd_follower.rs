//! A shared scene beside the USD stage that it began from.

use std::fmt;
use std::fs::File;
use std::path::Path;

use renew_ecs::{History, Patch, StableId, World};
use usd_sync::{ImportedStage, SyncError, Synced, UsdSyncService, is_stream, outline};

use crate::scene::identify;
use crate::view::View;
use crate::{Components, Scene};

/// How much is kept of what was removed, so that an undo gives a prim back its own place in the layer.
const HISTORY_BYTES: usize = 64 << 20;

/// Returns a hash of a stage's files, of the time at which it was read into `world`, and of the prims
/// that this gave: the source of a scene that begins from it.
pub fn hash_stage(world: &World, stage: &ImportedStage) -> [u8; 32] {
    let mut whole = blake3::Hasher::new();
    for file in stage.stage().files().iter().filter(|file| !is_stream(file)) {
        let mut hash = blake3::Hasher::new();
        // A layer that is missing counts as empty.
        _ = File::open(file).and_then(|file| hash.update_reader(file).map(drop));
        whole.update(hash.finalize().as_bytes());
    }
    for entry in outline(world) {
        whole.update(&(entry.depth as u64).to_le_bytes()).update(entry.name.as_bytes());
    }
    whole.update(&stage.time().to_le_bytes()).finalize().into()
}

/// Makes a scene's edits in a world that is synced with the scene's source, to save them as an override
/// layer, or to play the source's animation under them.
pub struct UsdFollower {
    world: World,
    sync: UsdSyncService,
    view: View,
    history: History,
    /// The time code of the scene.
    time: f64,
}

impl UsdFollower {
    /// Takes a world into which `sync` has just opened the source, as it was opened for the scene.
    pub fn new(mut world: World, sync: UsdSyncService, components: &Components) -> Self {
        usd_sync::register_components(&mut world);
        // A type under another name is followed all the same.
        _ = components.register(&mut world);
        identify(&mut world);
        let mut view = View::new(components);
        view.cover(&world, world.query::<&StableId>().map(|(_, &id)| id));
        let mut history = History::new(&mut world);
        history.set_budget(&mut world, HISTORY_BYTES);
        Self { time: sync.source().time(), world, sync, view, history }
    }

    /// Returns the world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Takes over what has changed in `scene`, at a cost that follows that.
    ///
    /// # Errors
    /// As [`set_time`](Self::set_time), since edits are made at the scene's own time.
    pub fn follow(&mut self, scene: &Scene) -> Result<(), SyncError> {
        if !self.view.is_behind(scene.world()) {
            return Ok(());
        }
        let played = Some(self.sync.source().time()).filter(|&time| time != self.time);
        played.map(|_| self.set_time(self.time)).transpose()?;
        self.view.follow(scene.world(), &mut self.world, &[]);
        _ = self.history.commit(&mut self.world, "");
        played.map(|time| self.set_time(time)).transpose().map(drop)
    }

    /// Plays the source, with the edits on top.
    ///
    /// # Errors
    /// As [`UsdSyncService::set_time`].
    pub fn set_time(&mut self, time: f64) -> Result<Synced, SyncError> {
        self.history.outside(&mut self.world, |world| self.sync.set_time(world, time))
    }

    /// Writes the edits as an override layer.
    ///
    /// # Errors
    /// As [`UsdSyncService::save`].
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<Synced, SyncError> {
        let synced = self.sync.sync_world_to_stage(&self.world)?;
        self.sync.save(path).map(|()| synced)
    }

    /// Returns what makes `scene` show the time code `time`, without the assets that it has.
    pub(crate) fn frame(&mut self, scene: &Scene, time: f64) -> Result<Patch, SyncError> {
        self.follow(scene)?;
        let played = self.sync.set_time(&mut self.world, time);
        let mut patch = self.history.uncommitted(&mut self.world).clone();
        self.sync.set_time(&mut self.world, self.time).and(played)?;
        _ = self.history.commit(&mut self.world, "");
        patch.retain(|owner| owner.is_some(), |name| self.view.shares_type(name));
        patch.retain_assets(|id| !scene.world().has_asset(id));
        Ok(patch)
    }

    /// The source's range and rate, and the scene's own time, as USD names them.
    pub(crate) fn time_codes(&self) -> [(&'static str, f64); 4] {
        let stage = self.sync.source().stage();
        [
            ("startTimeCode", stage.start_time()),
            ("endTimeCode", stage.end_time()),
            ("timeCodesPerSecond", stage.time_codes_per_second()),
            ("timeCode", self.time),
        ]
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }
}

impl fmt::Debug for UsdFollower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UsdFollower").finish_non_exhaustive()
    }
}
