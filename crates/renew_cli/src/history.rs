//! `renew history`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hierarchy::update_globals;
use humantime::format_rfc3339_seconds;
use renew_collab::{Components, Past, PastEdit};
use renew_visual::ImageFolder;
use usd_sync::listing::write_json_string;
use usd_sync::usd_stage::{Escaped, Stage};

use crate::export;
use crate::journal::JournalArgs;
use crate::messages::STDOUT_FAILS;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that `renew serve --state` uses.
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    #[command(flatten)]
    journal: JournalArgs,
    /// Print one JSON object a line.
    #[arg(long, conflicts_with = "output")]
    json: bool,
    /// Write the scene to this file, and list nothing.
    #[arg(short, long, value_name = "OUT.usda")]
    output: Option<PathBuf>,
    /// Write it as it was after this edit, or with 0 before any [default: the last].
    #[arg(long, value_name = "N", requires = "output")]
    at: Option<u64>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let past = Past::open(&args.state, &args.journal.journal()?, &Components::new())?;
    let Some(output) = &args.output else { return list(&past, args.json) };
    let mut world = match args.at {
        Some(number) => past.world_at(number)?,
        None => past.visit(|_| ControlFlow::Continue(()))?.into_world(),
    };
    let source = past.source_file();
    ensure!(
        !source.as_ref().is_some_and(|source| names(source, output)),
        "{}: the scene began from it, or names it",
        output.display()
    );
    if let Some(folder) = source.as_deref().and_then(Path::parent) {
        world.insert_resource(ImageFolder(folder.into()));
    }
    _ = update_globals(&mut world);
    export::write(&world, output, &Default::default())
}

/// A `source` that no longer opens may be half written, and is worth keeping all the same.
fn names(source: &Path, file: &Path) -> bool {
    let is_it = || file.canonicalize().is_ok_and(|it| source.canonicalize().ok() == Some(it));
    Stage::open(source).map_or_else(|_| is_it(), |stage| stage.names_file(file))
}

fn list(past: &Past, json: bool) -> anyhow::Result<()> {
    let (mut out, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    past.visit(|edit| {
        written = write(&mut out, edit, json);
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    written.and_then(|()| out.flush()).context(STDOUT_FAILS)
}

fn write(out: &mut impl Write, edit: PastEdit<'_>, json: bool) -> io::Result<()> {
    let PastEdit { number, user, name, patch, .. } = edit;
    let (time, prims) = (format_rfc3339_seconds(edit.time), patch.entities().len());
    if !json {
        let (user, name, plural) =
            (Escaped(user), Escaped(name), if prims == 1 { "" } else { "s" });
        return writeln!(out, "{number}  {time}  {user}  {name}  [{prims} prim{plural}]");
    }
    write!(out, r#"{{"edit":{number},"time":"{time}","prims":{prims},"user":"#)?;
    write_json_string(out, user)?;
    write!(out, r#","name":"#)?;
    write_json_string(out, name)?;
    writeln!(out, "}}")
}
