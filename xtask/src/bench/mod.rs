//! Benchmarks beside peers. Each lives in `benches/peers`, outside the workspace.

mod export;
mod plot;
mod propagation;
mod replication;
mod usd;

use anyhow::Result;

use crate::shell::{Run, cargo};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which one. Without it, all run in turn.
    #[command(subcommand)]
    bench: Option<Bench>,
}

#[derive(clap::Subcommand)]
enum Bench {
    /// Export beside Pixar, and the cost of a flush at two sizes.
    Export,
    /// A game's traffic in virtual time, and then replication beside bevy_replicon.
    Game,
    /// Propagation beside Bevy, `glam` and `renew-scene`. Draws the plots of docs/performance.md.
    Propagation,
    /// Replication beside bevy_replicon.
    Replication,
    /// What a shared scene costs, with either journal. Needs `nats-server`.
    Sharing,
    /// File to world matrices, beside Pixar and the `openusd` crate.
    Usd(usd::Args),
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args.bench {
        Some(Bench::Export) => export::run(),
        Some(Bench::Game) => replication::run_game(),
        Some(Bench::Propagation) => propagation::run(),
        Some(Bench::Replication) => replication::run(),
        Some(Bench::Sharing) => sharing(&[]),
        Some(Bench::Usd(args)) => usd::run(&args),
        None => propagation::run()
            .and_then(|()| export::run())
            .and_then(|()| replication::run_game())
            .and_then(|()| sharing(&[]))
            .and_then(|()| usd::run(&usd::Args::default())),
    }
}

/// Runs the program that drives real servers, brokers and clients.
pub(crate) fn sharing(args: &[&str]) -> Result<()> {
    cargo(["bench", "--package=renew_cli", "--bench=sharing", "--"]).args(args).run()
}
