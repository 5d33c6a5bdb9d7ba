//! `cargo xtask layers`: picking one crate must not compile the rest.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo, root};

const SPACE: &[&str] = &["glam", "hierarchy"];
const THREADS: &[&str] = &["rayon"];
const NETWORK: &[&str] = &["quinn", "rustls", "tokio"];
const BROKER: &[&str] = &["async-nats"];
const USD: &[&str] = &["usd_stage"];
const ENTITIES: &[&str] = &["renew_ecs"];

/// How many crates of other people's `hierarchy` may compile, macros and build scripts included.
const MOST_FOR_HIERARCHY: usize = 30;

/// The crates from the ground up, each with what its default features must never compile.
const LAYERS: &[(&str, &[&[&str]])] = &[
    ("renew_fixed", &[SPACE, THREADS, NETWORK, USD]),
    ("renew_derive", &[SPACE, THREADS, NETWORK, USD]),
    ("renew_ecs", &[SPACE, THREADS, NETWORK, USD]),
    ("renew_tree", &[SPACE, THREADS, NETWORK, USD]),
    ("renew_scene", &[SPACE, THREADS, NETWORK, USD]),
    ("hierarchy", &[THREADS, NETWORK, USD]),
    ("renew_visual", &[THREADS, NETWORK, USD]),
    ("replicate", &[THREADS, NETWORK, USD]),
    ("usd_stage", &[THREADS, NETWORK, ENTITIES]),
    ("usd_sync", &[THREADS, NETWORK]),
    ("replicate_quic", &[THREADS, USD]),
    ("replicate_web", &[THREADS, NETWORK, USD]),
    ("renew_collab", &[THREADS, BROKER]),
    ("renew_web", &[THREADS, NETWORK, USD]),
    ("renew_cli", &[]),
];

/// What the rules need to know of one crate under `crates/`.
#[derive(Default)]
struct Crate {
    name: String,
    /// Its direct dependencies inside the workspace, optional ones too, but not those of its tests.
    depends_on: Vec<String>,
    /// Everything that its default features compile.
    compiles: Vec<String>,
    /// How many of those are other people's. Each version counts.
    foreign: usize,
    source: String,
}

pub(crate) fn run() -> Result<()> {
    let metadata = cargo(["metadata", "--no-deps", "--format-version=1"]).read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut faults = Vec::new();
    for package in metadata["packages"].as_array().context("Cargo listed no packages")? {
        let manifest = Path::new(text(&package["manifest_path"])?);
        if manifest.starts_with(root().join("crates")) {
            let it = Crate::read(package, &manifest.with_file_name("src"))?;
            println!("{:16}{:4} crates of other people's", it.name, it.foreign);
            faults.extend(it.faults());
        }
    }
    ensure!(faults.is_empty(), "the layers are broken:\n  {}", faults.join("\n  "));
    eprintln!("layers: {} crates in order", LAYERS.len());
    Ok(())
}

impl Crate {
    fn read(package: &Value, source: &Path) -> Result<Self> {
        let name = text(&package["name"])?;
        let dependencies = package["dependencies"].as_array().into_iter().flatten();
        let ours = dependencies.filter(|other| other["path"].is_string() && other["kind"] != "dev");
        let tree = cargo(["tree", "--edges=no-dev", "--prefix=none", "--package", name]).read()?;
        let packages = tree.lines().filter_map(|line| {
            let mut words = line.split(' ');
            words.next().zip(words.next())
        });
        let packages = BTreeSet::from_iter(packages);
        let is_foreign = |name| LAYERS.iter().all(|layer| layer.0 != name);
        Ok(Self {
            name: name.to_owned(),
            depends_on: ours
                .map(|other| Ok(text(&other["name"])?.to_owned()))
                .collect::<Result<_>>()?,
            compiles: packages.iter().map(|&(name, _)| name.to_owned()).collect(),
            foreign: packages.iter().filter(|&&(name, _)| is_foreign(name)).count(),
            source: concatenate(source)?,
        })
    }

    fn faults(&self) -> Vec<String> {
        let name = &self.name;
        let Some(level) = LAYERS.iter().position(|(layer, _)| layer == name) else {
            return vec![format!("{name} has no layer in xtask/src/layers.rs")];
        };
        let mut faults = Vec::new();
        for other in &self.depends_on {
            if !LAYERS[..level].iter().any(|(layer, _)| layer == other) {
                faults.push(format!("{name} depends on {other}, which is not below it"));
            } else if !self.source.contains(&format!("{other}::")) {
                faults.push(format!("{name} depends on {other}, and does not use it"));
            }
        }
        for banned in LAYERS[level].1.concat() {
            if self.compiles.iter().any(|other| other == banned) {
                faults.push(format!("{name} must not compile {banned} by default"));
            }
        }
        if name == "hierarchy" && self.foreign > MOST_FOR_HIERARCHY {
            faults.push(format!("{name} compiles {} crates of other people's", self.foreign));
        }
        faults
    }
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().context("Cargo's metadata lacks a name or path")
}

/// The text of every Rust file at or under `path`.
fn concatenate(path: &Path) -> Result<String> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| concatenate(&entry?.path())).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    } else {
        Ok(String::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_broken_layer_is_named() {
        let scene = Crate {
            name: "renew_scene".into(),
            depends_on: vec!["renew_ecs".into(), "renew_fixed".into(), "replicate".into()],
            compiles: vec!["bytemuck".into(), "rayon".into()],
            foreign: 31,
            source: "use renew_ecs::Entity;".into(),
        };
        let expected = [
            "renew_scene depends on renew_fixed, and does not use it",
            "renew_scene depends on replicate, which is not below it",
            "renew_scene must not compile rayon by default",
        ];
        assert_eq!(scene.faults(), expected);
        assert_eq!(Crate { name: "newcomer".into(), ..Crate::default() }.faults().len(), 1);
        let heavy = Crate { name: "hierarchy".into(), foreign: 31, ..Crate::default() };
        assert_eq!(heavy.faults(), ["hierarchy compiles 31 crates of other people's"]);
    }
}
