//! Checks and benchmarks of the workspace: `cargo xtask --help`.
//!
//! Each task is one module. This crate depends on no other of ours, and drives Cargo instead, so
//! that it builds in seconds.

mod bench;
mod compat;
mod determinism;
mod formats;
mod install;
mod interop;
mod layers;
mod python;
mod relabel;
mod release;
mod scaling;
mod semver;
mod shell;
mod simulation;
mod soak;
mod usd;
mod web;

use clap::Parser;

/// Checks and benchmarks of the workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time the crates beside their peers. Run it on an idle machine.
    Bench(bench::Args),
    /// Have a client and a server of a given commit each talk to today's.
    Compat(compat::Args),
    /// Compare seeded scenarios with their pinned digests, across builds, kernels and threads.
    Determinism(determinism::Args),
    /// Have Pixar write usda files as each version of usdc, and demand the same layers.
    Formats(formats::Args),
    /// Use each crate and install `renew` from outside the checkout, by git and as packages.
    Install,
    /// Sync random edits to stages, and have Pixar confirm each override layer.
    Interop(interop::Args),
    /// Check that each crate depends only on lower ones, and only on those it uses.
    Layers,
    /// Check the Python scripts with ruff and mypy.
    Python,
    /// Build random hierarchies in many slot orders, and demand equal placements.
    Relabel(relabel::Args),
    /// Check that work and memory for each node do not grow with the scene. Needs Valgrind.
    Scaling,
    /// Check that a program written against a given commit still compiles.
    Semver(semver::Args),
    /// Run replication over a simulated lossy network, for many more seeds than `cargo test` does.
    Simulation(simulation::Args),
    /// Hold many clients on an animated scene, kill some, and watch the memory.
    Soak(soak::Args),
    /// Hold our reading of USD against Pixar's.
    Usd(usd::Args),
    /// Build the viewer, serve a scene for editing, and print the link to open.
    View(web::ViewArgs),
    /// Build, test or time the client for browsers.
    Web(web::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Compat(args) => compat::run(&args),
        Task::Determinism(args) => determinism::run(args),
        Task::Formats(args) => formats::run(&args),
        Task::Install => install::run(),
        Task::Interop(args) => interop::run(&args),
        Task::Layers => layers::run(),
        Task::Python => python::lint(),
        Task::Relabel(args) => relabel::run(args),
        Task::Scaling => scaling::run(),
        Task::Semver(args) => semver::run(&args),
        Task::Simulation(args) => simulation::run(&args),
        Task::Soak(args) => soak::run(&args),
        Task::Usd(args) => usd::run(&args),
        Task::View(args) => web::view(&args),
        Task::Web(args) => web::run(&args),
    }
}
