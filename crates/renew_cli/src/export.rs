//! `renew export`.

use std::path::{Path, PathBuf};

use hierarchy::World;
use usd_sync::{ExportOptions, export_world_to_file};

use crate::load::{Source, spare_sources};
use crate::messages;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The file to write. A .usdz holds the textures too.
    #[arg(short, long, value_name = "OUT.usda")]
    output: PathBuf,
    /// Write in FILE's own units and up axis [default: metres with Y up].
    #[arg(long)]
    keep_units: bool,
}

pub(crate) fn run(Args { source, output, keep_units }: &Args) -> anyhow::Result<()> {
    let is_package = output.extension().is_some_and(|it| it.eq_ignore_ascii_case("usdz"));
    let (world, imported) = source.load(|options| options.images = is_package)?;
    spare_sources(&imported, output)?;
    let mut options = ExportOptions::default();
    if *keep_units {
        options.units = imported.units();
    }
    write(&world, output, &options)?;
    if !keep_units {
        messages::list("without --keep-units", imported.unit_dependent().notes());
    }
    if imported.is_animated() {
        let time = imported.time();
        messages::say(format_args!(
            "left out: transforms and visibility at times other than {time}"
        ));
    }
    messages::list("left out", imported.left_out().notes());
    Ok(())
}

/// Exports `world` to the file at `path`, and prints what it could not hold.
pub(crate) fn write(world: &World, path: &Path, options: &ExportOptions) -> anyhow::Result<()> {
    let report = messages::while_showing(format!("writing {}", path.display()), || {
        export_world_to_file(world, path, options)
    })?;
    messages::list("warning", report.notes());
    Ok(())
}
