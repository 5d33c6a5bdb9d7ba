//! `cargo xtask semver`: the libraries' public API still offers all that it did at a given commit.

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, command, require};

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
    let commit = command("git")
        .args(["rev-parse", "--verify", "--quiet", "--end-of-options"])
        .arg(format!("{}^{{commit}}", args.baseline))
        .read()
        .with_context(|| format!("`{}` names no commit", args.baseline))?;
    // Left to itself it would allow a break wherever the version number announces one.
    let mut check = cargo(["semver-checks", "--release-type", "minor", "--all-features"]);
    check.args(["--baseline-rev", commit.trim()]);
    if args.package.is_empty() {
        check.arg("--workspace");
    }
    check.args(args.package.iter().flat_map(|name| ["--package", name])).run()
}
