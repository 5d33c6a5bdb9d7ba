//! Tests of the public API.

mod contract;
mod cosmetics;
mod edits;
mod history;
mod interpolation;
mod paths;
mod rollback;
mod scale;
mod scene;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
