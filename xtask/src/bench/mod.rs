//! Benchmarks beside peers. Each lives in `benches/peers`, outside the workspace.

mod plot;
mod propagation;

use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which one. Without it, all run in turn.
    #[command(subcommand)]
    bench: Option<Bench>,
}

#[derive(clap::Subcommand)]
enum Bench {
    /// Propagation beside Bevy and `renew-scene`. Draws the plots of docs/performance.md.
    Propagation,
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args.bench {
        Some(Bench::Propagation) => propagation::run(),
        None => propagation::run(),
    }
}
