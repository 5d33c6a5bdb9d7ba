//! `cargo xtask semver`: the libraries' public API still offers all that it did at a given commit.
//! For the whole workspace it also runs `compat`, which asks the same of the wire.

use anyhow::Result;

use crate::compat;
use crate::shell::{Run, cargo, commit, require};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The commit, branch or tag to compare the working tree with.
    baseline: String,
    /// Check only this crate. May be repeated.
    #[arg(short, long)]
    package: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    require("cargo-semver-checks", "run `cargo install --locked cargo-semver-checks`")?;
    let commit = commit(&args.baseline)?;
    // Left to itself it would allow a break wherever the version number announces one.
    let mut check = cargo(["semver-checks", "--release-type", "minor", "--all-features"]);
    check.args(["--baseline-rev", &commit]);
    if args.package.is_empty() {
        check.arg("--workspace");
    }
    check.args(args.package.iter().flat_map(|name| ["--package", name])).run()?;
    if args.package.is_empty() { compat::check(&commit) } else { Ok(()) }
}
