//! The scripts in `xtask/python`, and `cargo xtask python`, which lints them.
//!
//! They run in a virtual environment under `target`, at the versions in `requirements.txt`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, command, require, root, target_dir};

const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// A command that runs a script, given relative to `xtask/python` or as an absolute path.
pub(crate) fn script(name: impl AsRef<Path>) -> Result<Command> {
    let mut python = interpreter()?;
    python.arg(folder().join(name));
    Ok(python)
}

pub(crate) fn lint() -> Result<()> {
    let tools: [&[&str]; 3] = [&["ruff", "format", "--check"], &["ruff", "check"], &["mypy"]];
    tools.iter().try_for_each(|tool| {
        interpreter()?.current_dir(folder()).arg("-m").args(*tool).arg(".").run()
    })
}

fn folder() -> PathBuf {
    root().join("xtask/python")
}

/// Sets the environment up on first use, and again when the requirements change.
fn interpreter() -> Result<Command> {
    let environment = target_dir().join("python");
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let (wanted, installed) =
        (folder().join("requirements.txt"), environment.join("installed.txt"));
    if !python.exists() || fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        require(SYSTEM_PYTHON, "install Python 3.11 or later")?;
        // A package that the system has at the pinned version is not downloaded again.
        let create = ["-m", "venv", "--clear", "--system-site-packages"];
        command(SYSTEM_PYTHON).args(create).arg(&environment).run()?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"];
        command(&python).args(install).arg(&wanted).run()?;
        fs::copy(&wanted, &installed)?;
    }
    Ok(command(python))
}
