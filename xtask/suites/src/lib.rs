//! The suites behind `cargo xtask determinism` and `cargo xtask relabel`.
//!
//! They have no dependency beyond the crates that they test, because xtask builds them once for
//! each target and set of flags.

pub mod digests;
pub mod relabel;

mod arithmetic;
mod bulk;
mod dimension;
mod far;
mod plane;
mod quaternions;
mod rng;
mod scaled;
mod scenarios;
mod setup;
mod trace;
mod volume;

pub use setup::{Pass, Setup, Wrapper};

/// Compiles and runs the example of the workspace's README.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
