//! `cargo xtask usd`: our reading of USD, held against Pixar's.

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::python::script;
use crate::shell::{Run, debug_binary, example, target_dir};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    check: Check,
}

#[derive(clap::Subcommand)]
enum Check {
    /// Compose seeded random layer stacks, and compare each stage with Pixar's.
    Differential {
        /// The first seed.
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// How many seeds to try.
        #[arg(long, default_value_t = 1000)]
        seeds: u64,
    },
    /// List, export, edit and serve seeded random scenes 10,000 km out, and compare with Pixar's.
    Far {
        /// The first seed.
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// How many seeds to try.
        #[arg(long, default_value_t = 30)]
        seeds: u64,
    },
    /// Compare every prim, value and target of some stages with Pixar's.
    Compare {
        /// USD files, or `.txt` lists of them.
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Check `renew tree` and `renew export` on a corpus of real stages.
    Corpus {
        /// The folder of the stages, with their `check.py` and `looks.py`.
        folder: PathBuf,
    },
}

pub(crate) fn run(args: &Args) -> Result<()> {
    match &args.check {
        Check::Differential { from, seeds } => {
            let mut differential = script("differential.py")?;
            differential.arg(describer()?).arg(target_dir().join("differential"));
            differential.args([from, seeds].map(u64::to_string)).run()
        }
        Check::Far { from, seeds } => {
            let mut far = script("far.py")?;
            far.arg(debug_binary("renew", "")?).arg(target_dir().join("far"));
            far.args([from, seeds].map(u64::to_string)).run()
        }
        Check::Compare { files } => {
            let files = files.iter().map(path::absolute).collect::<Result<Vec<_>, _>>()?;
            script("compare_stages.py")?.arg(describer()?).args(files).run()
        }
        Check::Corpus { folder } => {
            let mut corpus = script("corpus.py")?;
            corpus.arg(debug_binary("renew", "")?).arg(path::absolute(folder)?);
            corpus.arg(target_dir().join("corpus-usdc")).run()
        }
    }
}

fn describer() -> Result<PathBuf> {
    example("describe_stages")
}
