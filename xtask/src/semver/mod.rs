//! `cargo xtask semver`: a program written against a release still compiles.
//!
//! From rustdoc's account of the release we write a program that uses every public item in full,
//! and compile it against today's crates. The compiler is the judge, so an item may move to another
//! crate or grow more general. The release's doc examples come along, and exercise its macros.
//!
//! For the whole workspace it also runs `compat`, which asks the same of the wire.

mod api;
mod package;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod uses;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::compat;
use crate::release::checkout;
use crate::shell::{commit, root, target_dir};
use api::Api;
use package::{Features, Package};
use program::Program;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The commit, branch or tag to compare the working tree with.
    baseline: String,
    /// Check only this crate. May be repeated.
    #[arg(short, long)]
    package: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (baseline, commit) = (&args.baseline, commit(&args.baseline)?);
    let release = checkout(&commit)?;
    // A folder of its own: a change of `RUSTC_BOOTSTRAP` makes Cargo build `proc-macro2` and all above
    // it again, which would take libraries from under tests that are running.
    let target = target_dir().join("semver");
    // The second pass finds an item that has moved behind a feature.
    for features in [Features::All, Features::Default] {
        let check = Check::new(&release, &args.package, features, &target)?;
        let breaks = check.breaks(root())?;
        if !breaks.is_empty() {
            let own = check.breaks(&release)?;
            ensure!(own.is_empty(), "the check misreads {baseline} itself:\n{}", own.join("\n"));
            bail!(
                "a program written against {baseline} no longer compiles:\n{}",
                breaks.join("\n")
            );
        }
        let uses = check.program.len();
        eprintln!("semver: {uses} uses of {baseline} still compile, with {features}");
        for item in check.program.unchecked() {
            eprintln!("semver: {item} is not checked, since its signature has a private type");
        }
    }
    if args.package.is_empty() { compat::check(&commit) } else { Ok(()) }
}

struct Check {
    package: Package,
    program: Program,
}

impl Check {
    /// Covers the libraries of the workspace at `release` that are in `only`, or else all.
    fn new(release: &Path, only: &[String], features: Features, target: &Path) -> Result<Self> {
        let package = Package::new(release, features, target)?;
        let api = Api::new(package.document(release)?)?;
        for name in only {
            ensure!(api.crates().any(|krate| krate == name), "the release has no library `{name}`");
        }
        let program =
            Program::new(&api, |name| only.is_empty() || only.iter().any(|it| it == name))?;
        Ok(Self { package, program })
    }

    /// Returns a line for each use that does not compile against the workspace at `workspace`.
    fn breaks(&self, workspace: &Path) -> Result<Vec<String>> {
        let errors = self.package.compile(workspace, &self.program.source())?;
        let named = |(line, message)| format!("  {}: {message}", self.program.subject_at(line));
        let mut breaks: Vec<_> = errors.into_iter().map(named).collect();
        breaks.sort();
        breaks.dedup();
        Ok(breaks)
    }
}
