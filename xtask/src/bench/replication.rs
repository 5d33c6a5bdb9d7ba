//! `cargo xtask bench replication`: builds and runs `benches/peers/replication`, which prints its
//! own tables. The first build takes some minutes, for Bevy.

use anyhow::Result;

use crate::shell::{Run, cargo, target_dir};

pub(super) fn run() -> Result<()> {
    cargo(["run", "--release", "--manifest-path=benches/peers/replication/Cargo.toml"])
        .env("CARGO_TARGET_DIR", target_dir().join("peers"))
        .run()
}

pub(super) fn run_game() -> Result<()> {
    cargo(["bench", "--package=replicate", "--bench=game"]).run().and_then(|()| run())
}
