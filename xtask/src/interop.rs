//! `cargo xtask interop`: the override layers that we write, confirmed by Pixar's library.

use anyhow::Result;

use crate::python::script;
use crate::shell::{Run, example, root, target_dir};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many seeds to try.
    #[arg(long, default_value_t = 90)]
    seeds: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let driver = example("interop_driver")?;
    script("interop.py")?
        .arg(driver)
        .arg(root().join("crates/usd_sync/tests/workshop/workshop.usda"))
        .arg(target_dir().join("interop"))
        .args([args.from, args.seeds].map(|number| number.to_string()))
        .run()
}
