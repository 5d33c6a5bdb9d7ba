//! Takes one USD file to world matrices with one reader, and prints the seconds and bytes it took.
//!
//! `cargo xtask bench usd` runs this, once in each process so that peak memory is the reader's own.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use hierarchy::{GlobalTransform, World, update_globals};
use openusd::gf::Matrix4d;
use openusd::schemas::geom::{Xform, Xformable};
use openusd::usd::{PrimPredicate, Stage};
use usd_sync::{ImportOptions, import_usd_into_world};

/// Each prim's world matrix, depth first, with the translation in elements 12 to 14.
type Matrices = Vec<[f64; 16]>;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [reader, file, out] = &args[..] else { bail!("usage: peer_usd renew|openusd FILE OUT") };
    let meter = Meter::start();
    let matrices = match reader.as_str() {
        "renew" => renew(file, meter)?,
        "openusd" => openusd(file, meter)?,
        _ => bail!("no reader is called {reader}"),
    };
    let bytes: Vec<u8> = matrices.as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect();
    Ok(std::fs::write(out, bytes)?)
}

/// All that a user does: this also makes an entity, with a name and a parent, for every prim.
fn renew(file: &str, meter: Meter) -> Result<Matrices> {
    let mut world = World::new();
    let imported = import_usd_into_world(&mut world, file, &ImportOptions::default())?;
    update_globals(&mut world);
    meter.report();

    let matrices = imported.stage().prims().map(|prim| {
        let global = world.get::<GlobalTransform>(imported.entity(prim.path().as_str())?)?;
        Some(global.matrix().to_cols_array().map(f64::from))
    });
    matrices.collect::<Option<_>>().context("a prim was not placed")
}

fn openusd(file: &str, meter: Meter) -> Result<Matrices> {
    let stage = Stage::open(file)?;
    let mut paths = Vec::new();
    stage.traverse(PrimPredicate::DEFAULT_PROXIES, |path| paths.push(path.clone()))?;
    let mut ancestors = vec![Matrix4d::IDENTITY];
    let mut matrices = Vec::with_capacity(paths.len());
    for path in paths {
        let depth = path.as_str().matches('/').count();
        let xform = Xform::get(&stage, path)?.context("a prim is not an Xform")?;
        let world = xform.local_to_parent_transform(0.0)? * ancestors[depth - 1];
        ancestors.truncate(depth);
        ancestors.push(world);
        matrices.push(world.0);
    }
    meter.report();
    Ok(matrices)
}

struct Meter {
    resident: u64,
    start: Instant,
}

impl Meter {
    fn start() -> Self {
        Self { resident: memory("VmRSS:"), start: Instant::now() }
    }

    fn report(self) {
        let seconds = self.start.elapsed().as_secs_f64();
        println!("{seconds} {}", memory("VmHWM:").saturating_sub(self.resident));
    }
}

/// Returns a size in bytes from Linux's account of this process, or zero on other systems.
fn memory(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let size = status.split_once(field).and_then(|(_, rest)| rest.split_whitespace().next());
    size.and_then(|kibibytes| kibibytes.parse().ok()).unwrap_or(0) * 1024
}
