//! The `renew` command line. Each subcommand is one module.
//!
//! Results go to stdout; messages and progress go to stderr.

mod composition;
mod draw;
mod edit;
mod export;
mod interrupt;
mod join;
mod listing;
mod load;
mod messages;
mod serve;
mod tree;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Lists, draws, edits and serves USD scenes.
#[derive(Parser)]
#[command(name = "renew", version)]
enum Command {
    /// Draw a scene as a shaded picture.
    Draw(draw::Args),
    /// Write an override layer that moves, places, hides or removes prims.
    Edit(edit::Args),
    /// Write a scene as one flat file, and say what was left out.
    Export(export::Args),
    /// Mirror a served scene, and list or write it.
    Join(join::Args),
    /// Serve a scene, and print the URL to join it by.
    Serve(serve::Args),
    /// List a scene with world placements.
    Tree(tree::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Draw(args) => draw::run(&args),
        Command::Edit(args) => edit::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Join(args) => join::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Tree(args) => tree::run(&args),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            messages::say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader such as `head` has had all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
