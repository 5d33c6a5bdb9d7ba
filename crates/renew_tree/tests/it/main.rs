//! Tests of the public API. Those that need poses are in `renew_scene` and `hierarchy`.

mod forest;
mod loops;
mod sibling_order;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
