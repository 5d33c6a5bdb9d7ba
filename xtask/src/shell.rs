//! Running other programs, with errors that say which one failed.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The root of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where builds go, and so where tasks keep their scratch files.
pub(crate) fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A command that runs in the root of the workspace.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// The Cargo that started this task, with these arguments.
pub(crate) fn cargo<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(args);
    cargo
}

/// Builds an example with the whole workspace's features, which `cargo test` has already compiled.
pub(crate) fn example(name: &str) -> Result<PathBuf> {
    cargo(["build", "--workspace", "--example", name]).executable()
}

/// As [`example`], for a binary, with `features` on top.
pub(crate) fn debug_binary(name: &str, features: &str) -> Result<PathBuf> {
    // Only if it builds an example too does Cargo take the features that tests turn on.
    let build = ["build", "--quiet", "--workspace", "--example=describe_stages"];
    cargo(build).args(["--features", features]).binary(name)
}

/// A Cargo command in the release profile. The checks all select the same packages, so that what
/// they have in common gets the same features, and is compiled once.
fn release(subcommand: &str) -> Command {
    let mut cargo = cargo([subcommand, "--quiet", "--release"]);
    cargo.args(["--package=renew_benches", "--package=renew_suites"]);
    cargo
}

/// As [`debug_binary`], in the [`release`] profile.
pub(crate) fn release_binary(name: &str, features: &str) -> Result<PathBuf> {
    release("build").args(["--features", features]).binary(name)
}

/// The full hash of a commit, branch or tag.
pub(crate) fn commit(name: &str) -> Result<String> {
    let hash = command("git")
        .args(["rev-parse", "--verify", "--quiet", "--end-of-options"])
        .arg(format!("{name}^{{commit}}"))
        .read();
    let cause =
        || format!("`{name}` names no commit; a shallow clone needs `git fetch --unshallow`");
    Ok(hash.with_context(cause)?.trim().to_owned())
}

/// Fails, saying how to `install` it, unless `program --version` can be started.
pub(crate) fn require(program: &str, install: &str) -> Result<()> {
    let found = command(program).arg("--version").output().is_ok();
    ensure!(found, "`{program}` is missing: {install}");
    Ok(())
}

/// Ways to run a command to its end. Each fails unless the command succeeds.
pub(crate) trait Run {
    /// Lets its output through.
    fn run(&mut self) -> Result<()>;

    /// Returns its standard output, and lets its messages through.
    fn read(&mut self) -> Result<String>;

    /// For a Cargo command that builds one binary, example or bench: returns its path.
    fn executable(&mut self) -> Result<PathBuf>;

    /// For a Cargo command that builds: has it build the binary `name` too, and returns its path.
    fn binary(&mut self, name: &str) -> Result<PathBuf>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start `{}`", show(self)))?;
        ensure!(status.success(), "`{}` failed with {status}", show(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{}`", show(self)))?;
        ensure!(output.status.success(), "`{}` failed with {}", show(self), output.status);
        String::from_utf8(output.stdout)
            .with_context(|| format!("`{}` did not print UTF-8", show(self)))
    }

    fn executable(&mut self) -> Result<PathBuf> {
        built(self, |_| true)
    }

    fn binary(&mut self, name: &str) -> Result<PathBuf> {
        built(self.args(["--bin", name]), |target| target["name"] == name)
    }
}

/// Runs Cargo, and returns the last executable whose target `is_wanted`.
fn built(cargo: &mut Command, is_wanted: impl Fn(&Value) -> bool) -> Result<PathBuf> {
    let messages = cargo.arg("--message-format=json-render-diagnostics").read()?;
    let built = messages.lines().rev().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().filter(|_| is_wanted(&message["target"])).map(PathBuf::from)
    });
    built.with_context(|| format!("`{}` built no executable", show(cargo)))
}

fn show(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
