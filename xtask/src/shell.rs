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
        let messages = self.arg("--message-format=json-render-diagnostics").read()?;
        let built = messages.lines().rev().find_map(|line| {
            serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from)
        });
        built.with_context(|| format!("`{}` built no executable", show(self)))
    }
}

fn show(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
