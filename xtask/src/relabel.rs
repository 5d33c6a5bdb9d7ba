//! `cargo xtask relabel`: only a hierarchy's shape may decide its placements.

use anyhow::Result;

use crate::determinism::release_suites;
use crate::shell::{Run, command};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The seed of the first shape. Each later shape takes the next.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many random shapes to try.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    cases: u64,
}

pub(crate) fn run(Args { seed, cases }: Args) -> Result<()> {
    command(release_suites()?).args(["relabel", &seed.to_string(), &cases.to_string()]).run()
}
