//! Loading a stage into a world, for every subcommand that takes one.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hierarchy::{Entity, World, update_globals};
use usd_sync::usd_stage::WarningKind;
use usd_sync::{
    ImportError, ImportOptions, ImportedStage, Precision, UsdSyncService, import_usd_into_world,
};

use crate::composition::Composition;
use crate::messages;

/// A stage, and how to read it.
#[derive(clap::Args)]
pub(crate) struct Source {
    /// A USD file: text, binary or a package.
    pub(crate) file: PathBuf,
    /// The time code at which to read it [default: its start time].
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = finite)]
    pub(crate) time: Option<f64>,
    #[command(flatten)]
    pub(crate) composition: Composition,
}

impl Source {
    /// Returns the scene with its globals up to date, having printed its warnings. `adjust` may change
    /// the options.
    pub(crate) fn load(
        &self,
        adjust: impl FnOnce(&mut ImportOptions),
    ) -> anyhow::Result<(World, ImportedStage)> {
        let (world, imported) = self.open(|world, options| {
            options.abstract_prims = true;
            adjust(options);
            import_usd_into_world(world, &self.file, options)
        })?;
        check(&imported)?;
        Ok((world, imported))
    }

    /// As [`load`](Self::load), with a service that keeps the world and the stage in step.
    pub(crate) fn load_synced(
        &self,
        adjust: impl FnOnce(&mut ImportOptions),
    ) -> anyhow::Result<(World, UsdSyncService)> {
        let (world, service) = self.load_synced_quietly(adjust)?;
        check(service.source())?;
        Ok((world, service))
    }

    /// The same without its warnings, for a scene that has been loaded before.
    pub(crate) fn load_synced_quietly(
        &self,
        adjust: impl FnOnce(&mut ImportOptions),
    ) -> Result<(World, UsdSyncService), ImportError> {
        self.open(|world, options| {
            adjust(options);
            UsdSyncService::open(world, &self.file, options)
        })
    }

    /// As [`load_synced`](Self::load_synced), for an override layer that is to be saved over.
    pub(crate) fn resume(&self) -> anyhow::Result<(World, UsdSyncService)> {
        let (world, service) =
            self.open(|world, options| UsdSyncService::resume(world, &self.file, options))?;
        check(service.source())?;
        Ok((world, service))
    }

    /// Whether no option says how to read it.
    pub(crate) fn is_plain(&self) -> bool {
        self.time.is_none() && self.composition == Composition::default()
    }

    /// Returns the entity of the prim at `path`.
    pub(crate) fn entity(&self, imported: &ImportedStage, path: &str) -> anyhow::Result<Entity> {
        imported.entity(path).with_context(|| format!("{}: no prim at {path}", self.file.display()))
    }

    fn open<T, E>(
        &self,
        import: impl FnOnce(&mut World, &mut ImportOptions) -> Result<T, E>,
    ) -> Result<(World, T), E> {
        let mut options = ImportOptions::default();
        options.time = self.time;
        options.precision = Precision::AsNeeded;
        options.stage = self.composition.options();
        messages::while_showing(format!("loading {}", self.file.display()), || {
            let mut world = World::new();
            let imported = import(&mut world, &mut options)?;
            _ = update_globals(&mut world);
            Ok((world, imported))
        })
    }
}

/// Prints the warnings, but fails on a mistyped `--variant`, whose scene would lack the whole set.
fn check(imported: &ImportedStage) -> anyhow::Result<()> {
    let mut warnings = imported.stage().warnings().iter();
    if let Some(warning) = warnings.find(|warning| warning.kind() == WarningKind::Selection) {
        bail!("{warning}");
    }
    print_warnings(imported);
    Ok(())
}

/// Refuses an `output` that is one of the scene's own files.
pub(crate) fn spare_sources(imported: &ImportedStage, output: &Path) -> anyhow::Result<()> {
    let name = output.display();
    let is_source =
        messages::while_showing(format!("checking {name}"), || imported.is_source(output));
    ensure!(!is_source, "{name}: the scene is read from it, or names it");
    Ok(())
}

pub(crate) fn print_warnings(imported: &ImportedStage) {
    messages::list("warning", imported.stage().warnings());
    messages::list("warning", imported.report().notes());
}

pub(crate) fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a finite number"))
}
