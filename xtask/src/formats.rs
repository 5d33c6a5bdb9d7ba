//! `cargo xtask formats`: the text and binary parsers must read the same layer.

use std::fs::{self, File};
use std::path::{self, PathBuf};

use anyhow::Result;

use crate::python::script;
use crate::shell::{Run, command, example, root, target_dir};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders of usda files, beside `docs/samples`.
    folders: Vec<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut folders = args.folders.iter().map(path::absolute).collect::<Result<Vec<_>, _>>()?;
    folders.push(root().join("docs/samples"));
    let copies = target_dir().join("formats");
    let pairs = copies.join("pairs.txt");
    fs::write(&pairs, script("usd_formats.py")?.arg("copies").arg(&copies).args(folders).read()?)?;
    command(example("compare_layers")?).stdin(File::open(pairs)?).run()
}
