//! `cargo xtask simulation`: the long runs of the network simulation, which `cargo test` leaves out.

use anyhow::Result;

use crate::shell::{Run, cargo};

pub(crate) fn run() -> Result<()> {
    cargo(["test", "--quiet", "--release", "--package=replicate", "--test=it", "--", "--ignored"])
        .run()
}
