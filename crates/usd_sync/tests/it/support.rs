//! Stages from text, and comparison of worlds.

use std::fs;
use std::path::PathBuf;

use hierarchy::glam::Vec3;
use hierarchy::{Entity, Kind, Light, Mesh, Transform, World, global_matrix, is_visible, name_of};
use tempfile::TempDir;
use usd_sync::usd_stage::Stage;
use usd_sync::{
    ImportOptions, ImportedStage, Report, SyncError, UsdSyncService, import_stage_into_world,
    import_usd_into_world, outline,
};

pub(crate) const WORKSHOP: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/workshop/workshop.usda");

/// Returns a layer in metres. A semicolon in `prims` stands for a new line.
pub(crate) fn layer(prims: &str) -> String {
    format!("#usda 1.0\n(\nmetersPerUnit = 1\n)\n{}\n", prims.replace(';', "\n"))
}

pub(crate) fn import_with(text: &str, options: &ImportOptions) -> (World, ImportedStage) {
    let mut world = World::new();
    let stage = Stage::from_bytes(text, "test.usda", &options.stage).unwrap();
    let imported = import_stage_into_world(&mut world, stage, options).unwrap();
    (world, imported)
}

pub(crate) fn import(text: &str) -> (World, ImportedStage) {
    import_with(text, &ImportOptions::default())
}

#[track_caller]
pub(crate) fn assert_near(got: Vec3, want: [f32; 3]) {
    assert!(got.abs_diff_eq(want.into(), 1e-4), "{got} is not {want:?}");
}

/// Returns the first `count` seeds, or those that `SEEDS=FROM..TO` asks for.
pub(crate) fn seeds(count: u64) -> std::ops::Range<u64> {
    let asked = std::env::var("SEEDS").ok();
    let asked = asked.as_deref().and_then(|range| range.split_once(".."));
    asked.map_or(0..count, |(from, to)| from.parse().unwrap()..to.parse().unwrap())
}

pub(crate) fn names(world: &World) -> Vec<&str> {
    outline(world).map(|entry| name_of(world, entry.entity)).collect()
}

pub(crate) fn causes(report: &Report) -> Vec<&str> {
    report.notes().iter().map(|note| note.cause.as_str()).collect()
}

#[track_caller]
pub(crate) fn assert_refused(session: &mut Session, prim: &str) {
    session.sync.sync_world_to_stage(&session.world).unwrap();
    let error = session.sync.save(session.file("edits.usda")).unwrap_err();
    assert!(matches!(&error, SyncError::Refused { path, .. } if path == prim), "{error}");
    assert!(!session.file("edits.usda").exists());
}

/// Asserts that `read`, which was imported, is the scene that `world` is.
#[track_caller]
pub(crate) fn assert_same_scene(world: &World, read: &World) {
    let shape = |world| Vec::from_iter(outline(world).map(|it| it.depth).zip(names(world)));
    assert_eq!(shape(read), shape(world));
    let size = |entity| global_matrix(world, entity).to_cols_array().map(f32::abs);
    let reach = world.entities().iter().flat_map(size).fold(1.0, f32::max);
    for (want, got) in outline(world).zip(outline(read)) {
        let (name, want, got) = (want.name, want.entity, got.entity);
        if read.get::<Transform>(got).is_some() {
            let (a, b) = (global_matrix(world, want), global_matrix(read, got));
            assert!(a.abs_diff_eq(b, 1e-4 * reach), "{name} is at {b}, not {a}");
            assert_eq!(is_visible(read, got), is_visible(world, want), "{name}");
        }
        assert_eq!(read.get::<Light>(got), world.get::<Light>(want), "{name}");
        assert_eq!(read.get::<Kind>(got), world.get::<Kind>(want), "{name}");
        assert_eq!(read.get::<Mesh>(got), world.get::<Mesh>(want), "{name}");
    }
}

/// A world that is synced with a stage in a folder of its own.
pub(crate) struct Session {
    pub(crate) world: World,
    pub(crate) sync: UsdSyncService,
    pub(crate) folder: TempDir,
    pub(crate) options: ImportOptions,
}

impl Session {
    /// The first file is the root layer.
    pub(crate) fn with(files: &[(&str, &str)], options: ImportOptions) -> Self {
        let (folder, mut world) = (tempfile::tempdir().unwrap(), World::new());
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let root = folder.path().join(files[0].0);
        let sync = UsdSyncService::open(&mut world, root, &options).unwrap();
        Self { world, sync, folder, options }
    }

    pub(crate) fn new(prims: &str) -> Self {
        Self::with(&[("root.usda", &layer(prims))], ImportOptions::default())
    }

    pub(crate) fn workshop() -> Self {
        let files = [
            ("root.usda", include_str!("../workshop/workshop.usda")),
            ("fittings.usda", include_str!("../workshop/fittings.usda")),
            ("table.usda", include_str!("../workshop/table.usda")),
        ];
        Self::with(&files, ImportOptions::default())
    }

    pub(crate) fn showroom() -> Self {
        let files = [
            ("root.usda", include_str!("../workshop/showroom.usda")),
            ("table.usda", include_str!("../workshop/table.usda")),
        ];
        Self::with(&files, ImportOptions::default())
    }

    /// Saves the edits, checks them, and goes on with that layer in a new world.
    #[track_caller]
    pub(crate) fn sit_again(&mut self) -> String {
        let (file, mut world) = (self.file("edits.usda"), World::new());
        self.sync.sync_world_to_stage(&self.world).unwrap();
        self.sync.save(&file).unwrap();
        self.options.time = Some(self.sync.source().time());
        self.sync = UsdSyncService::resume(&mut world, &file, &self.options).unwrap();
        assert_eq!(self.sync.source().stage().warnings(), []);
        assert_same_scene(&self.world, &world);
        self.world = world;
        fs::read_to_string(file).unwrap()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub(crate) fn at(&self, path: &str) -> Entity {
        self.sync.source().entity(path).unwrap()
    }

    pub(crate) fn rewrite(&self, prims: &str) {
        fs::write(self.file("root.usda"), layer(prims)).unwrap();
    }

    pub(crate) fn text(&mut self) -> String {
        self.sync.sync_world_to_stage(&self.world).unwrap();
        self.sync.override_layer(self.file("edits.usda")).unwrap()
    }

    /// Saves the edits, and asserts that the layer reads back as the world.
    #[track_caller]
    pub(crate) fn round_trip(&mut self) -> (World, ImportedStage) {
        let (text, file) = (self.text(), self.file("edits.usda"));
        fs::write(&file, text).unwrap();
        let (mut read, mut options) = (World::new(), self.options.clone());
        options.stage.variants.clear();
        let mut imported = import_usd_into_world(&mut read, file, &options).unwrap();
        imported.set_time(&mut read, self.sync.source().time()).unwrap();
        assert_eq!(imported.stage().warnings(), []);
        assert_same_scene(&self.world, &read);
        (read, imported)
    }
}
