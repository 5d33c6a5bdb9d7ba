//! A package outside the workspace that depends on its libraries, as a user's does.
//!
//! It builds in our target folder, so that other people's crates are not compiled again.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use rustdoc_types::{Crate, FORMAT_VERSION};
use serde_json::{Value, json};

use crate::shell::{Run, cargo};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Features {
    Default,
    All,
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::All { "all features" } else { "default features" })
    }
}

pub(super) struct Package {
    target: PathBuf,
    /// The release's libraries, each in `crates/NAME`, and the features to turn on.
    libraries: BTreeMap<String, Vec<String>>,
    /// What those depend on, and at which version.
    third_party: BTreeMap<String, String>,
}

impl Package {
    pub(super) fn new(release: &Path, features: Features, target: &Path) -> Result<Self> {
        let mut metadata = cargo(["metadata", "--no-deps", "--format-version=1"]);
        let metadata: Value = serde_json::from_str(&metadata.current_dir(release).read()?)?;
        let (mut libraries, mut third_party) = (BTreeMap::new(), BTreeMap::new());
        for package in items(&metadata["packages"]) {
            let name = text(&package["name"]);
            if !release.join("crates").join(&name).join("src/lib.rs").exists() {
                continue;
            }
            let all = package["features"].as_object().filter(|_| features == Features::All);
            libraries.insert(name, all.iter().flat_map(|all| all.keys().cloned()).collect());
            let foreign = items(&package["dependencies"]).filter(|it| it["path"].is_null());
            third_party.extend(foreign.map(|it| (text(&it["name"]), text(&it["req"]))));
        }
        ensure!(!libraries.is_empty(), "{} has no libraries", release.display());
        Ok(Self { target: target.to_owned(), libraries, third_party })
    }

    /// Returns rustdoc's account of each library in `workspace`.
    pub(super) fn document(&self, workspace: &Path) -> Result<Vec<Crate>> {
        let mut doc = self.cargo("doc", workspace, "")?;
        doc.args(self.libraries.keys().map(|name| format!("--package={name}"))).arg("--no-deps");
        // Naming the crates unlocks JSON for them alone, so no build script of another sees it.
        doc.env("RUSTC_BOOTSTRAP", Vec::from_iter(self.libraries.keys().cloned()).join(","));
        doc.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json --cap-lints allow")
            .run()?;
        let read = |name: &String| {
            let json = fs::read(self.target.join(format!("doc/{name}.json")))?;
            serde_json::from_slice(&json).with_context(|| {
                format!("this Rust's rustdoc may not write format {FORMAT_VERSION} of its JSON")
            })
        };
        self.libraries.keys().map(read).collect()
    }

    /// Compiles `source` against `workspace`, and returns the line and message of each error in it.
    pub(super) fn compile(&self, workspace: &Path, source: &str) -> Result<Vec<(usize, String)>> {
        let mut check = self.cargo("check", workspace, source)?;
        let output = check.arg("--message-format=json").output()?;
        let mut errors = Vec::new();
        for report in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
            let report = report?;
            let message = &report["message"];
            if message["level"] == "error" {
                ensure!(report["target"]["name"] == "user", "{}", text(&message["rendered"]));
                let span = items(&message["spans"]).find(|span| span["is_primary"] == true);
                let line = span.and_then(|span| outermost(span)["line_start"].as_u64());
                errors.extend(line.map(|line| (line as usize, text(&message["message"]))));
            }
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() || !errors.is_empty(),
            "a crate or feature is gone: {cause}"
        );
        Ok(errors)
    }

    /// Writes the package, and returns a command for it.
    fn cargo(&self, subcommand: &str, workspace: &Path, source: &str) -> Result<Command> {
        let mut manifest = String::from(
            "[package]\nname = \"user\"\nedition = \"2024\"\n\n[workspace]\n\n\
             [profile.dev.package.\"*\"]\ndebug = false\n\n[dependencies]\n",
        );
        for (name, features) in &self.libraries {
            let [path, features] = [json!(workspace.join("crates").join(name)), json!(features)];
            manifest += &format!("{name} = {{ path = {path}, features = {features} }}\n");
        }
        for (name, version) in &self.third_party {
            if source.contains(&format!("{}::", name.replace('-', "_"))) {
                let needs = if name == "serde_json" { "" } else { ", default-features = false" };
                manifest += &format!("{name} = {{ version = {version:?}{needs} }}\n");
            }
        }
        let folder = self.target.join("user");
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::write(folder.join("src/lib.rs"), source)?;
        fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        let mut cargo = cargo([OsStr::new(subcommand), OsStr::new("--quiet")]);
        cargo.current_dir(folder).env("CARGO_TARGET_DIR", &self.target);
        Ok(cargo)
    }
}

/// Follows a span in a macro out to where that was called.
fn outermost(mut span: &Value) -> &Value {
    while !span["expansion"].is_null() {
        span = &span["expansion"]["span"];
    }
    span
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
