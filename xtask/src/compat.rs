//! `cargo xtask compat`: a client and a server built from a given commit each talk to today's.
//!
//! One program is built against both. The commit's sources and build stay under `target/releases`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::release::checkout;
use crate::shell::{Run, cargo, command, commit, example, root};

const EXAMPLE: &str = "compat_peer";
const SOURCE: &str = "crates/replicate_quic/examples/compat_peer.rs";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The commit, branch or tag of the release.
    baseline: String,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    check(&commit(&args.baseline)?)
}

pub(crate) fn check(commit: &str) -> Result<()> {
    let (old, new) = (build_at(commit)?, example(EXAMPLE)?);
    for (pair, server, client) in [
        ("today's client and the baseline's server", &old, &new),
        ("the baseline's client and today's server", &new, &old),
    ] {
        converse(server, client).with_context(|| format!("{pair} do not agree"))?;
        println!("{pair} agree");
    }
    Ok(())
}

fn build_at(commit: &str) -> Result<PathBuf> {
    let tree = checkout(commit)?;
    let source = fs::read(root().join(SOURCE))?;
    if fs::read(tree.join(SOURCE)).ok().as_ref() != Some(&source) {
        fs::write(tree.join(SOURCE), source)?;
    }
    cargo(["build", "--locked", "--package", "replicate_quic", "--example", EXAMPLE])
        .current_dir(&tree)
        .env("CARGO_TARGET_DIR", tree.join("target"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .executable()
}

fn converse(server: &Path, client: &Path) -> Result<()> {
    let mut server = command(server).stdout(Stdio::piped()).spawn()?;
    let url = server.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
    let result =
        url.context("the server printed no URL").and_then(|url| command(client).arg(url).run());
    server.kill()?;
    server.wait()?;
    result
}
