//! Tests of the public API.

mod assets;
mod bulk;
mod description;
#[cfg(feature = "serde")]
mod evolution;
mod game;
mod history;
mod patch;
mod registry;
mod rollback;
#[cfg(feature = "serde")]
mod saved;
mod store;
mod world;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
