//! `cargo xtask simulation`: the long runs of the network simulations, which `cargo test` leaves out.

use anyhow::Result;

use crate::shell::{Run, cargo};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run that of shared editing instead: 8 editors on 3 servers, for 1,000 seeds.
    #[arg(long)]
    sharing: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let package = if args.sharing { "renew_collab" } else { "replicate" };
    cargo(["test", "--release", "--package", package, "--test=it"])
        .args(["--", "--ignored", "--show-output"])
        .run()
}
