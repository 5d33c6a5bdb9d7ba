//! Keeping a world and a stage in step.

mod binding;
mod choose;
mod compare;
mod composition;
mod dependents;
mod edit;
mod editor;
mod files;
mod flush;
mod frames;
mod layer;
mod lineages;
mod merge;
mod moved;
mod origins;
mod own_pose;
mod prim_names;
mod reload;
mod resume;
mod structure;
mod watch;

use std::collections::BTreeSet;
use std::io;
use std::iter::successors;
use std::path::Path;
use std::sync::OnceLock;

use renew_ecs::{Entity, World};
use usd_stage::{FileWatch, Stage};

pub use self::composition::{AssetReference, Composition};
use self::dependents::Dependents;
use self::edit::{Edits, Key};
pub use self::editor::{Editor, register_components};
use self::files::SourceFiles;
use self::layer::Link;
pub(crate) use self::origins::mark_as_referenced;
use self::origins::{Origins, ROOT_KEY};
use self::prim_names::PrimNames;
use self::resume::OnDisk;
use self::structure::Structure;
use self::watch::Watch;
use crate::file::{is_stream, write_layer};
use crate::node::show;
use crate::play::Edited;
use crate::pose::set_pose;
use crate::{
    ImportError, ImportOptions, ImportedStage, Report, SyncError, WriteError,
    import_stage_into_world,
};

/// Keeps a world and a stage in step, in both directions, and never writes to the stage's files.
///
/// The world's edits go to an override layer that sublayers the source, so whatever the world does
/// not hold survives. As in an export, every entity counts unless it is `Transient`.
#[derive(Debug)]
pub struct UsdSyncService {
    options: ImportOptions,
    structure: Structure,
    source: ImportedStage,
    origins: Origins,
    on_disk: OnDisk,
    files: SourceFiles,
    dependents: Dependents,
    /// Found when a move is first saved.
    links: OnceLock<Vec<Link>>,
    watch: Watch,
    edits: Edits,
    names: PrimNames,
    /// The animated entities that were compared since an [`Editor`] last looked.
    replayed: BTreeSet<Entity>,
}

/// What one sync did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Synced {
    /// The number of entities whose change went across.
    pub changed: usize,
    /// What could not go across, and each conflict.
    pub report: Report,
}

impl UsdSyncService {
    /// Imports the stage at `path` into `world`, and starts to follow both. To go on with a layer
    /// that [`save`](Self::save) wrote, use [`resume`](Self::resume); for undo, an [`Editor`].
    ///
    /// # Errors
    /// As [`import_usd_into_world`](crate::import_usd_into_world).
    pub fn open(
        world: &mut World,
        path: impl AsRef<Path>,
        options: &ImportOptions,
    ) -> Result<Self, ImportError> {
        let path = path.as_ref();
        let file = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let (stage, watch) = Stage::open_watched(path, &options.stage);
        Self::start(world, Structure::new(file, None, &options.stage), (stage?, watch), options)
    }

    fn start(
        world: &mut World,
        structure: Structure,
        (stage, watch): (Stage, FileWatch),
        options: &ImportOptions,
    ) -> Result<Self, ImportError> {
        let files = SourceFiles::new(&stage, watch);
        let mut source = import_stage_into_world(world, stage, options)?;
        layer::report_unrepeatable(&mut source);
        let origins = Origins::start(world, &source, ROOT_KEY);
        origins.stamp(world, &source, 0);

        // The imported entities are as the stage has them. Any others are news to it.
        let mut watch = Watch::new(world, source.schemas.clone());
        watch.pending.retain(|&slot| source.prim_in_slot(slot).is_none());
        watch.pending.shrink_to_fit();
        let dependents = Dependents::new(&source.stage);
        let (on_disk, links, edits, names, replayed) = Default::default();
        let options = options.clone();
        Ok(Self {
            options,
            structure,
            source,
            origins,
            on_disk,
            files,
            dependents,
            links,
            watch,
            edits,
            names,
            replayed,
        })
    }

    /// Returns the source as it was last read: its stage, its paths and its reports.
    pub fn source(&self) -> &ImportedStage {
        &self.source
    }

    /// Returns the entity's path in the override layer as of the last sync, if it has a prim there.
    ///
    /// Costs its depth.
    pub fn layer_path(&self, entity: Entity) -> Option<String> {
        self.path_of(Key::of(&self.source, entity))
    }

    /// As [`ImportedStage::set_time`], but it keeps your edits, having first synced them.
    ///
    /// An edit to an animated transform is an offset, on top of which the animation plays. An edit
    /// to an animated attribute of a shape, light or camera holds that still, and one to any
    /// other component holds all of it. Under an [`Editor`], call its own `set_time` instead.
    ///
    /// # Errors
    /// As [`ImportedStage::set_time`] and [`refresh`](Self::refresh). The world is left as it was.
    pub fn set_time(&mut self, world: &mut World, time: f64) -> Result<Synced, SyncError> {
        let synced = self.refresh(world)?;
        let frame = self.source.read_frame(time)?;
        self.source.sample(time)?;
        self.source.play(world, frame, Edited::Kept);
        for &prim in &self.source.animated {
            let (node, entity) = (&self.source.nodes[prim], self.source.entities[prim]);
            match self.edits.own_pose_mut(Key::Prim(prim)) {
                None if node.pose_varies => set_pose(world, entity, node.pose),
                None => {}
                Some(own) => own.play(world, &self.source, prim),
            }
            let edit = self.edits.get(Key::Prim(prim));
            if node.visibility_varies && edit.is_none_or(|edit| edit.own_visible.is_none()) {
                show(world, entity, node.visible);
            }
        }
        self.source.played().for_each(|prim| self.origins.stamp(world, &self.source, prim));
        self.source.place_instances(world);
        Ok(synced)
    }

    /// Returns the override layer as of the last sync, as the text of a file at `location`.
    ///
    /// Costs time in proportion to the edits, and to the children of each reordered parent. Once a
    /// prim has moved, it also composes the result to check it, which costs as much as opening it.
    ///
    /// # Errors
    /// An edit cannot be expressed, and the error names its prim; or a layer at `location` could not
    /// reach the source, or one of its assets.
    pub fn override_layer(&self, location: impl AsRef<Path>) -> Result<String, SyncError> {
        let location = location.as_ref();
        let refused =
            |reason| SyncError::Refused { path: self.structure.file.display().to_string(), reason };
        let source = self.source.stage.asset_path_from(location).ok_or_else(|| {
            refused(
                "an asset path must be UTF-8, with no control characters or `]` at its end"
                    .to_owned(),
            )
        })?;
        if let Some(obstacle) = self.obstacle(location) {
            return Err(refused(obstacle));
        }
        layer::write(self, &source, location)
    }

    /// Says why a layer at `location`, opened as the source was, would not find all of it.
    fn obstacle(&self, location: &Path) -> Option<String> {
        let real = |path: &Path| path.canonicalize().ok();
        let is_resumed = self.structure.resumed.is_some();
        let root =
            if is_resumed { &self.structure.file } else { self.source.stage.files().first()? };
        if is_stream(root) {
            return Some(
                "a layer over it could not read it, so open it by its own name".to_owned(),
            );
        }
        if let Some(folder) = self.options.stage.confine_to.as_ref().filter(|_| !is_resumed)
            && real(root).zip(real(folder)).is_some_and(|(root, folder)| !root.starts_with(folder))
        {
            let folder = folder.display();
            return Some(format!("a layer over it could not read it, being confined to {folder}"));
        }
        let asset = self.source.stage.found_beside_root()?;
        (real(root.parent()?) != real(std::path::absolute(location).ok()?.parent()?)).then(|| {
            format!("@{asset}@ is found only beside the root layer, so save in the same folder")
        })
    }

    /// Writes the [`override_layer`](Self::override_layer) to a `.usda` or `.usd` file, by
    /// [`write_file`](crate::write_file).
    ///
    /// # Errors
    /// As `override_layer`; or the file is one that the source [names](Stage::names_file), or cannot
    /// be written; or this was [resumed](Self::resume) or is an [`Editor`]'s, and something else has
    /// changed the file since this read or saved it. It is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SyncError> {
        let path = path.as_ref();
        if self.source.is_source(path) {
            let cause = io::Error::other("it is a layer of the source, or a file that one names");
            return Err(WriteError { path: path.to_owned(), cause }.into());
        }
        let text = self.override_layer(path)?;
        let write = || Ok(write_layer(path, |file| file.write_all(text.as_bytes()))?);
        self.on_disk.guard(path, &text, write)
    }

    /// Returns a prim's path in the source, or that in the layer if it is not the source's.
    fn name_in_reports(&self, entity: Entity) -> String {
        let is_grafted = |path: &String| {
            !self.structure.grafts.is_empty()
                && structure::below(path, &self.structure.nursery).is_some()
        };
        match self.source.path(entity) {
            Some(path) if is_grafted(&path) => self.layer_path(entity).unwrap_or(path),
            path => path.unwrap_or_else(|| format!("entity {entity}")),
        }
    }

    /// Returns `key` and then its ancestors in the override layer. The last is the pseudo-root,
    /// unless `key` has no prim.
    fn lineage(&self, key: Key) -> impl Iterator<Item = Key> {
        successors(Some(key), |&key| self.edits.parent(&self.source, key))
    }

    fn path_of(&self, key: Key) -> Option<String> {
        let mut lineage: Vec<_> = self.lineage(key).collect();
        lineage.pop_if(|top| *top == Key::ROOT)?;
        let names: Vec<_> = lineage.iter().rev().map(|&it| self.name_of(it)).collect();
        Some(format!("/{}", names.join("/")))
    }

    fn name_of(&self, key: Key) -> &str {
        self.names.get(&self.source, key)
    }
}
