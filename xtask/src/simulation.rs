//! `cargo xtask simulation`: the long runs of the network simulation, which `cargo test` leaves out.

use anyhow::Result;

use crate::shell::{Run, release};

pub(crate) fn run() -> Result<()> {
    release("test").args(["--test=it", "--", "--ignored"]).run()
}
