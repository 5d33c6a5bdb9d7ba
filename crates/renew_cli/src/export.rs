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
    /// The file to write.
    #[arg(short, long, value_name = "OUT.usda")]
    output: PathBuf,
}

pub(crate) fn run(Args { source, output }: &Args) -> anyhow::Result<()> {
    let (world, imported) = source.load()?;
    spare_sources(&imported, output)?;
    write(&world, output)?;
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
pub(crate) fn write(world: &World, path: &Path) -> anyhow::Result<()> {
    let report = messages::while_showing(format!("writing {}", path.display()), || {
        export_world_to_file(world, path, &ExportOptions::default())
    })?;
    messages::list("warning", report.notes());
    Ok(())
}
