//! `cargo xtask simulation`: the long runs of the network simulations, which `cargo test` leaves out.

use anyhow::Result;

use crate::shell::{Run, cargo, release};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run that of shared editing instead: 8 editors on 3 servers, for 1,000 seeds.
    #[arg(long)]
    sharing: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut tests = match args.sharing {
        true => cargo(["test", "--release", "--package=renew_collab"]),
        false => release("test"),
    };
    tests.args(["--test=it", "--", "--ignored", "--show-output"]).run()
}
