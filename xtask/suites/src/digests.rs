//! Runs each scenario in every way that could change it, and compares with `digests.txt`.

use std::env::consts::ARCH;

use crate::plane::Plane;
use crate::scaled::ScaledPlane;
use crate::scenarios::{Outcome, churn, edits, propagation, rollback};
use crate::volume::Volume;
use crate::{Setup, arithmetic, bulk, far, quaternions};

const PINNED: &str = include_str!("../digests.txt");

/// The most that a scenario's code can tell of its [`Setup`].
#[derive(Clone, Copy)]
enum Uses {
    Nothing,
    Threads,
    KernelAndThreads,
}

type Scenario = (&'static str, Uses, fn(&Setup) -> Outcome);

const SCENARIOS: &[Scenario] = &[
    ("fixed-point", Uses::Nothing, |_| Ok(arithmetic::run())),
    ("fixed-functions", Uses::Nothing, |_| Ok(arithmetic::functions())),
    ("fixed-parts", Uses::Nothing, |_| Ok(arithmetic::parts())),
    ("propagation-2d", Uses::Threads, propagation::<Plane>),
    ("propagation-3d", Uses::KernelAndThreads, propagation::<Volume>),
    ("edits-2d", Uses::Threads, edits::<Plane>),
    ("edits-3d", Uses::KernelAndThreads, edits::<Volume>),
    ("churn-2d", Uses::Threads, churn::<Plane>),
    ("churn-3d", Uses::KernelAndThreads, churn::<Volume>),
    ("rollback-2d", Uses::Threads, rollback::<Plane>),
    ("rollback-3d", Uses::KernelAndThreads, rollback::<Volume>),
    ("propagation-2d-scaled", Uses::Threads, propagation::<ScaledPlane>),
    ("edits-2d-scaled", Uses::Threads, edits::<ScaledPlane>),
    ("churn-2d-scaled", Uses::Threads, churn::<ScaledPlane>),
    ("rollback-2d-scaled", Uses::Threads, rollback::<ScaledPlane>),
    ("quaternions-3d", Uses::KernelAndThreads, quaternions::run),
    ("read-back-3d", Uses::KernelAndThreads, bulk::read_back),
    ("between-ticks-3d", Uses::KernelAndThreads, bulk::between_ticks),
    ("slices-3d", Uses::KernelAndThreads, bulk::slices),
    ("far-3d", Uses::KernelAndThreads, far::run),
];

/// Runs every scenario under `setups`, and returns a line that says what agreed.
///
/// # Errors
/// A line for each run that failed, or did not give its pinned digest.
pub fn check(setups: &[Setup]) -> Result<String, String> {
    let (mut runs, mut faults) = (0, Vec::new());
    for scenario @ (name, uses, _) in SCENARIOS.iter().copied() {
        let pinned = PINNED.lines().find(|line| line.split(' ').next() == Some(name));
        for (at, setup) in setups.iter().enumerate() {
            let is_repeat = |earlier: &Setup| match uses {
                Uses::Nothing => true,
                Uses::Threads => earlier.threads == setup.threads,
                Uses::KernelAndThreads => false,
            };
            if setups[..at].iter().any(is_repeat) {
                continue;
            }
            runs += 1;
            match line(scenario, setup) {
                Ok(line) if pinned == Some(&line) => {}
                Ok(line) => faults.push(format!(
                    "{line} on {setup}, but pinned is {}",
                    pinned.unwrap_or("nothing")
                )),
                Err(fault) => faults.push(fault),
            }
        }
    }

    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    let fma = if cfg!(target_feature = "fma") { " with FMA" } else { "" };
    let simd = if cfg!(target_feature = "simd128") { " with simd128" } else { "" };
    let build = format!("{ARCH} {profile}{fma}{simd}");
    if faults.is_empty() {
        let setups: Vec<String> = setups.iter().map(Setup::to_string).collect();
        Ok(format!("{build}: {runs} runs match, on kernel/threads {}", setups.join(" ")))
    } else {
        Err(format!("{build}: {} of {runs} runs differ\n{}", faults.len(), faults.join("\n")))
    }
}

/// The content that `digests.txt` needs for this build to pass.
///
/// # Errors
/// If a scenario fails a check of its own.
pub fn pin() -> Result<String, String> {
    let lines = SCENARIOS.iter().map(|&scenario| line(scenario, &Setup::default()));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn line((name, _, run): Scenario, setup: &Setup) -> Result<String, String> {
    match setup.install(|| run(setup)) {
        Ok(trace) => Ok(format!("{name} {:016x}", trace.0)),
        Err(fault) => Err(format!("{name} on {setup}: {fault}")),
    }
}
