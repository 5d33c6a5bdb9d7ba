//! Builds `benches/peers/export`, and has `export_bench.py` run it beside Pixar.

use anyhow::Result;

use crate::python::script;
use crate::shell::{Run, cargo, root, target_dir};

pub(super) fn run() -> Result<()> {
    let ours = cargo(["build", "--release"])
        .current_dir(root().join("benches/peers/export"))
        .env("CARGO_TARGET_DIR", target_dir().join("peers"))
        .executable()?;
    script("export_bench.py")?.arg(ours).arg(target_dir().join("bench/export")).run()
}
