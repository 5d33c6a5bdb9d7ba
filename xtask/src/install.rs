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

/// The features of `hierarchy`, each with a crate that it brings in.
const FEATURES: [(&str, &str); 3] = [("mint", "mint"), ("parallel", "rayon"), ("serde", "serde")];

pub(crate) fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let outside = Outside::new(folder.path())?;
    let mut names = Vec::new();
    for entry in fs::read_dir(root().join("crates"))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    // The derive is used through `renew_ecs`, and `renew_web` from JavaScript.
    let is_library = |name: &&str| {
        !["renew_derive", "renew_web"].contains(name)
            && root().join("crates").join(name).join("src/lib.rs").exists()
    };
    let libraries = Vec::from_iter(names.iter().map(String::as_str).filter(is_library));
    libraries.iter().try_for_each(|name| check_features(name))?;
    outside.depend_on(&libraries)?;
    outside.install_from_git()?;
    outside.build_from_packages()?;
    for name in &names {
        let package = format!("target/package/{name}-{}", env!("CARGO_PKG_VERSION"));
        check_papers(&folder.path().join(package))
            .with_context(|| format!("the package of {name} is incomplete"))?;
    }
    eprintln!("install: every library, `cargo install` and the packages work from outside");
    Ok(())
}

/// Whoever gets `hierarchy` by way of the library `name` can turn on its features too.
fn check_features(name: &str) -> Result<()> {
    let compiles = |features: &str, other: &str| -> Result<bool> {
        let tree = ["tree", "--edges=normal", "--prefix=none", "-p", name, "--features", features];
        Ok(cargo(tree).read()?.lines().any(|line| line.split(' ').next() == Some(other)))
    };
    if compiles("", "hierarchy")? {
        for (feature, other) in FEATURES {
            ensure!(compiles(feature, other)?, "`{feature}` of {name} does not bring in {other}");
        }
    }
    Ok(())
}

/// An unpacked package says what it is, and has the workspace's text of both licences.
fn check_papers(package: &Path) -> Result<()> {
    let read = |file: &str| fs::read_to_string(package.join(file)).context(format!("no {file}"));
    for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
        let ours = fs::read_to_string(root().join(licence))?;
        ensure!(read(licence)? == ours, "{licence} is not the workspace's");
    }
    read("README.md")?;
    let manifest = read("Cargo.toml")?;
    for key in ["description", "license", "readme", "rust-version"] {
        ensure!(manifest.contains(&format!("\n{key} = \"")), "the manifest has no {key}");
    }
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
                fs::copy(&from, &to)?;
            }
        }
        let settings = ["user.name=xtask", "user.email=xtask@localhost", "commit.gpgsign=false"];
        for step in [&["init", "-q"][..], &["add", "--all"], &["commit", "-q", "-m", "Copy"]] {
            let mut git = command("git");
            git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(step);
            git.current_dir(&repository).run()?;
        }
        fs::copy(root().join("docs/samples/orrery.usda"), folder.join("orrery.usda"))?;
        let path = repository.to_string_lossy().replace('\\', "/");
        let url = format!("file:///{}", path.trim_start_matches('/'));
        Ok(Self { folder, repository, url })
    }

    /// Builds and runs each `xtask/install/NAME.rs`, with the crate `NAME` as its only dependency.
    ///
    /// They are one workspace, so that each library is compiled once. That each also builds with only
    /// its own dependencies' features is shown by its package.
    fn depend_on(&self, names: &[&str]) -> Result<()> {
        eprintln!("install: a program that depends on each of {}", names.join(", "));
        let programs = self.folder.join("programs");
        for name in names {
            let (program, source) = (programs.join(name), format!("xtask/install/{name}.rs"));
            fs::create_dir_all(program.join("src"))?;
            fs::copy(root().join(&source), program.join("src/main.rs")).context(source)?;
            let manifest = format!(
                "[package]\nname = \"uses_{name}\"\nedition = \"2024\"\n\n\
                 [dependencies]\n{name} = {{ git = {:?} }}\n",
                self.url
            );
            fs::write(program.join("Cargo.toml"), manifest)?;
        }
        let manifest = programs.join("Cargo.toml");
        fs::write(&manifest, format!("[workspace]\nresolver = \"3\"\nmembers = {names:?}\n"))?;
        fs::copy(root().join("Cargo.lock"), programs.join("Cargo.lock"))?;
        names.iter().try_for_each(|name| {
            let mut build = self.cargo(&["build", "--workspace", "--manifest-path"]);
            let program = build.arg(&manifest).binary(&format!("uses_{name}"))?;
            command(program).current_dir(self.folder).run()
        })
    }

    fn install_from_git(&self) -> Result<()> {
        eprintln!("install: cargo install --git");
        let install = ["install", "--debug", "--locked", "--git", &self.url, "renew_cli", "--root"];
        self.cargo(&install).arg(self.folder).run()?;
        self.run_sample(&self.folder.join("bin"))
    }

    /// Cargo verifies a package by building it against the other packages, which leaves a `renew`.
    fn build_from_packages(&self) -> Result<()> {
        eprintln!("install: cargo package");
        // Cargo takes the packages under one target path never to change, so give ours a new path.
        let target = self.folder.join("target");
        #[cfg(unix)]
        std::os::unix::fs::symlink(target_dir(), &target)?;
        let binaries = target.join("debug");
        if renew(&binaries).exists() {
            fs::remove_file(renew(&binaries))?;
        }
        let mut package = self.cargo(&["package"]);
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
