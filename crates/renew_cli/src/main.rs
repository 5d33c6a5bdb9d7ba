//! The `renew` command line. Each subcommand is one module.
//!
//! Results go to stdout; messages and progress go to stderr.

mod composition;
mod draw;
mod edit;
mod export;
mod full;
mod history;
mod interrupt;
mod invite;
mod join;
mod journal;
mod listing;
mod load;
mod messages;
mod origin;
mod serve;
mod tree;
mod url;

use std::process::ExitCode;
use std::{env, io};

use anyhow::Context;
use clap::Parser;
use usd_sync::usd_stage::Escaped;
use usd_sync::{ExportError, SyncError, WriteError};

/// Lists, draws, edits and serves USD scenes.
#[derive(Parser)]
#[command(name = "renew", version)]
enum Command {
    /// Draw a scene as a shaded picture.
    Draw(draw::Args),
    /// Move, place, hide or remove prims: in an override layer, or in a served scene.
    Edit(edit::Args),
    /// Write a scene as one flat file, and say what was left out.
    Export(export::Args),
    /// List the edits of a shared scene, or write the scene as it was.
    History(history::Args),
    /// Print a URL with which one user reads or edits a shared scene.
    Invite(invite::Args),
    /// Mirror a served scene, and list or write it.
    Join(join::Args),
    /// Serve a scene, and print the URL to join it by.
    Serve(serve::Args),
    /// List a scene with world placements.
    Tree(tree::Args),
}

fn main() -> ExitCode {
    match run() {
        Err(error) if !is_closed_pipe(&error) => {
            messages::say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run() -> anyhow::Result<()> {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if error.use_stderr() => escaped(error).exit(),
        Err(help) => return help.print().context(messages::STDOUT_FAILS),
    };
    #[cfg(unix)]
    interrupt::outlive_file_size_limit()?;
    match command {
        Command::Draw(args) => draw::run(&args),
        Command::Edit(args) => edit::run(&args),
        Command::Export(args) => export::run(&args),
        Command::History(args) => history::run(&args),
        Command::Invite(args) => invite::run(&args),
        Command::Join(args) => join::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Tree(args) => tree::run(&args),
    }
}

/// Returns the same error for arguments that are fit to show. It repeats them, and they are often
/// the names of other people's files.
fn escaped(error: clap::Error) -> clap::Error {
    let arguments = env::args_os().map(|argument| Escaped(argument.display()).to_string());
    Command::try_parse_from(arguments).err().filter(clap::Error::use_stderr).unwrap_or(error)
}

/// A reader such as `head` has had all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match (error.downcast_ref(), error.downcast_ref(), error.downcast_ref()) {
        (Some(WriteError { cause, .. }), _, _)
        | (_, Some(ExportError::Write(WriteError { cause, .. })), _)
        | (_, _, Some(SyncError::Write(WriteError { cause, .. }))) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
