//! Tests of the public API.

mod accuracy;
mod far;
mod geometry;
mod history;
mod interpolated_scene;
mod interpolation;
mod local_pose;
mod poses;
mod propagate;
mod quaternions;
mod queries;
mod slices;
mod state;
mod structure;
mod support;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
