//! `cargo xtask install`: every way to get Renew works from outside the checkout.
//!
//! The working tree is copied to a new git repository in a temporary folder. Builds use the debug
//! profile, our lock file and our target folder, so that other people's crates are not compiled
//! again.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, command, root, target_dir};

pub(crate) fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let outside = Outside::new(folder.path())?;
    for entry in fs::read_dir(root().join("crates"))? {
        let path = entry?.path();
        if path.join("src/lib.rs").exists() {
            outside.depend_on(&path.file_name().unwrap_or_default().to_string_lossy())?;
        }
    }
    outside.install_from_git()?;
    outside.build_from_packages()?;
    eprintln!("install: every library, `cargo install` and the packages work from outside");
    Ok(())
}

struct Outside<'a> {
    folder: &'a Path,
    repository: PathBuf,
    url: String,
}

impl<'a> Outside<'a> {
    fn new(folder: &'a Path) -> Result<Self> {
        let repository = folder.join("renew");
        let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        for file in command("git").args(listing).read()?.split('\0') {
            let (from, to) = (root().join(file), repository.join(file));
            if from.is_file() {
                fs::create_dir_all(to.parent().unwrap_or(folder))?;
                fs::copy(from, to)?;
            }
        }
        let settings = ["user.name=xtask", "user.email=xtask@localhost", "commit.gpgsign=false"];
        for step in [&["init", "-q"][..], &["add", "--all"], &["commit", "-q", "-m", "Copy"]] {
            let mut git = command("git");
            git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(step);
            git.current_dir(&repository).run()?;
        }
        fs::copy(root().join("samples/orrery.usda"), folder.join("orrery.usda"))?;
        let path = repository.to_string_lossy().replace('\\', "/");
        let url = format!("file:///{}", path.trim_start_matches('/'));
        Ok(Self { folder, repository, url })
    }

    /// Builds and runs `xtask/install/NAME.rs`, with the crate `name` as its only dependency.
    fn depend_on(&self, name: &str) -> Result<()> {
        eprintln!("install: a program that depends on {name}");
        let program = self.folder.join(format!("uses_{name}"));
        fs::create_dir_all(program.join("src"))?;
        let source = format!("xtask/install/{name}.rs");
        fs::copy(root().join(&source), program.join("src/main.rs")).context(source)?;
        fs::copy(root().join("Cargo.lock"), program.join("Cargo.lock"))?;
        let manifest = format!(
            "[package]\nname = \"uses_{name}\"\nedition = \"2024\"\n\n\
             [dependencies]\n{name} = {{ git = {:?} }}\n",
            self.url
        );
        fs::write(program.join("Cargo.toml"), manifest)?;
        self.cargo(&["run", "--manifest-path"]).arg(program.join("Cargo.toml")).run()
    }

    fn install_from_git(&self) -> Result<()> {
        eprintln!("install: cargo install --git");
        let install = ["install", "--debug", "--locked", "--git", &self.url, "renew_cli", "--root"];
        self.cargo(&install).arg(self.folder).run()?;
        self.run_sample(&self.folder.join("bin"))
    }

    /// Cargo verifies a package by building it against the other packages, which leaves a `renew`.
    fn build_from_packages(&self) -> Result<()> {
        eprintln!("install: cargo package --workspace");
        // Cargo takes the packages under one target path never to change, so give ours a new path.
        let target = self.folder.join("target");
        #[cfg(unix)]
        std::os::unix::fs::symlink(target_dir(), &target)?;
        let binaries = target.join("debug");
        if renew(&binaries).exists() {
            fs::remove_file(renew(&binaries))?;
        }
        let mut package = self.cargo(&["package", "--workspace"]);
        package.current_dir(&self.repository).env("CARGO_TARGET_DIR", target).run()?;
        self.run_sample(&binaries)
    }

    fn run_sample(&self, binaries: &Path) -> Result<()> {
        let mut tree = command(renew(binaries));
        let listing =
            tree.args(["tree", "orrery.usda", "--json"]).current_dir(self.folder).read()?;
        let sun = r#"{"path":"/Orrery/Sun","type":"Sphere""#;
        ensure!(listing.contains(sun), "the sample is listed without its sun:\n{listing}");
        Ok(())
    }

    fn cargo(&self, args: &[&str]) -> Command {
        let mut cargo = cargo(["--quiet"]);
        cargo.args(args).current_dir(self.folder).env("CARGO_TARGET_DIR", target_dir());
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo
    }
}

fn renew(binaries: &Path) -> PathBuf {
    binaries.join(format!("renew{EXE_SUFFIX}"))
}
