//! Builds `benches/peers/usd`, and has `usd_bench.py` run it beside Pixar.

use anyhow::Result;

use crate::python::script;
use crate::shell::{Run, cargo, root, target_dir};

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// `--scene NAME...`, `--prims N...`, `--runs N` and `--patience SECONDS`.
    #[arg(allow_hyphen_values = true)]
    options: Vec<String>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let readers = cargo(["build", "--release"])
        .current_dir(root().join("benches/peers/usd"))
        .env("CARGO_TARGET_DIR", target_dir().join("peers"))
        .executable()?;
    script("usd_bench.py")?
        .arg(readers)
        .arg(target_dir().join("bench/usd"))
        .args(&args.options)
        .run()
}
