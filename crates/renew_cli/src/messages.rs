//! Messages and progress, on stderr. All that they show is escaped here.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use usd_sync::usd_stage::Escaped;

/// What is to blame when a result cannot be printed.
pub(crate) const STDOUT_FAILS: &str = "cannot write to stdout";

/// The most lines of one kind that are printed.
const MOST_LINES: usize = 20;

/// Prints one line. Unlike `eprintln!`, it does not panic when stderr is closed.
pub(crate) fn say(line: impl Display) {
    // In one piece, since others may be writing to the same log.
    _ = io::stderr().write_all(format!("{}\n", Escaped(line)).as_bytes());
}

/// Prints the first of `lines`, each after `label`, and counts the rest.
pub(crate) fn list(label: &str, lines: &[impl Display]) {
    for line in lines.iter().take(MOST_LINES) {
        say(format_args!("{label}: {line}"));
    }
    if lines.len() > MOST_LINES {
        say(format_args!("{label}: and {} more", lines.len() - MOST_LINES));
    }
}

/// Does `work`, with a spinner and a clock beside `activity` if stderr is a terminal.
pub(crate) fn while_showing<T>(activity: String, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(Escaped(activity).to_string());
    if let Ok(style) = ProgressStyle::with_template("{spinner} {msg} {elapsed}") {
        spinner.set_style(style);
    }
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    let result = work();
    spinner.finish_and_clear();
    result
}
