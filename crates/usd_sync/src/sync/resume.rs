//! Going on with an override layer that was saved before.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use renew_ecs::World;
use usd_stage::write::Draft;
use usd_stage::{FileWatch, Stage};

use super::UsdSyncService;
use super::structure::Structure;
use crate::{ImportOptions, SyncError, is_stream};

impl UsdSyncService {
    /// As [`open`](Self::open), for an override layer that you want to go on editing: a
    /// [`save`](Self::save) then writes that layer with the new edits in it, over itself or elsewhere.
    ///
    /// All else that it says stays as it is spelt, whichever tool wrote it. The paths of
    /// [`source`](Self::source) are those that the layer has now. It composes the stage twice, once
    /// without its payloads.
    ///
    /// # Errors
    /// As `open`; or the file is not a text layer with a sublayer. The world is left as it was.
    pub fn resume(
        world: &mut World,
        layer: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<Self, SyncError> {
        let (layer, mut watch) = (layer.as_ref(), FileWatch::default());
        let name = layer.display().to_string();
        let refused = |reason| SyncError::Refused { path: name.clone(), reason };
        // This words the faults of a file as any other opening does, and keeps to the limits.
        let mut unloaded = options.stage.clone();
        unloaded.load_payloads = false;
        Stage::open_with(layer, &unloaded)?;
        let bytes = fs::read(layer).map_err(|error| refused(error.to_string()))?;
        let draft = Draft::parse(&name, &bytes, &options.stage.limits)?;
        if draft.get("").is_none_or(|root| root.metadata.iter().all(|it| it.key != "subLayers")) {
            return Err(refused("it has no sublayer, so it is not an override layer".to_owned()));
        }
        let file = std::path::absolute(layer).unwrap_or_else(|_| layer.to_owned());
        let mut structure = Structure::new(file.clone(), Some(draft), &options.stage);
        let stage = structure.compose(None, &mut watch)?;
        let mut service = Self::start(world, structure, (stage, watch), options)?;
        service.on_disk = OnDisk(Some(Mutex::new(vec![(file, bytes)])));
        Ok(service)
    }
}

/// Each layer's file that we have read or written, and what it then held. Only a resumed sync and an
/// editor's keep this: any other writes over what it finds.
#[derive(Debug, Default)]
pub(super) struct OnDisk(Option<Mutex<Vec<Known>>>);

type Known = (PathBuf, Vec<u8>);

impl OnDisk {
    pub(super) fn start(&mut self) {
        self.0.get_or_insert_default();
    }

    /// Has `write` put `text` at `path`, unless that would lose what something else has put there.
    pub(super) fn guard(
        &self,
        path: &Path,
        text: &str,
        write: impl FnOnce() -> Result<(), SyncError>,
    ) -> Result<(), SyncError> {
        let Some(all) = &self.0 else { return write() };
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        let real = path.canonicalize().ok();
        let is_it = |(file, _): &Known| real.is_some() && file.canonicalize().ok() == real;
        if let Some((_, known)) = all.iter().find(|it| is_it(it))
            && fs::read(path).is_ok_and(|present| present != *known)
        {
            let reason = "it has changed since it was resumed or saved, so save under another name";
            let (path, reason) = (path.display().to_string(), reason.to_owned());
            return Err(SyncError::Refused { path, reason });
        }
        write()?;
        // A pipe has nothing to lose, and must not be read.
        if let Some(file) = path.canonicalize().ok().filter(|it| it.is_file() && !is_stream(path)) {
            all.retain(|(other, _)| other.canonicalize().ok().as_ref() != Some(&file));
            all.push((file, text.into()));
        }
        Ok(())
    }
}
