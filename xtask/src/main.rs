//! Checks and benchmarks of the workspace: `cargo xtask --help`.
//!
//! Each task is one module. This crate depends on no other of ours, and drives Cargo instead, so
//! that it builds in seconds.

mod layers;
mod shell;

use clap::Parser;

/// Checks and benchmarks of the workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check that each crate depends only on lower ones, and only on those it uses.
    Layers,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Layers => layers::run(),
    }
}
