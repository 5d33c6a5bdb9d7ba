//! Checks and benchmarks of the workspace: `cargo xtask --help`.
//!
//! Each task is one module. This crate depends on no other of ours, and drives Cargo instead, so
//! that it builds in seconds.

mod determinism;
mod layers;
mod relabel;
mod shell;

use clap::Parser;

/// Checks and benchmarks of the workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compare seeded scenarios with their pinned digests, across builds, kernels and threads.
    Determinism(determinism::Args),
    /// Check that each crate depends only on lower ones, and only on those it uses.
    Layers,
    /// Build random hierarchies in many slot orders, and demand equal placements.
    Relabel(relabel::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Determinism(args) => determinism::run(args),
        Task::Layers => layers::run(),
        Task::Relabel(args) => relabel::run(args),
    }
}
