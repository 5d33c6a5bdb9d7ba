//! Reads pairs of files, one pair to a line of standard input with a tab between, and reports those
//! that differ as layers. `cargo xtask formats` feeds it layers and Pixar's binary copies of them.

#[path = "../tests/it/outline.rs"]
mod outline;

use std::process::ExitCode;

use usd_stage::layer::{Bytes, Layer};
use usd_stage::{Limits, UsdError};

fn read(file: &str) -> Result<Vec<String>, UsdError> {
    let limits = Limits::default();
    let layer = Layer::parse(file, Bytes::read(file.as_ref(), &limits)?, &limits)?;
    Ok(outline::outline(&layer).iter().map(|line| as_pixar_writes(line)).collect())
}

/// Pixar's writer drops the sign of a zero in a small vector, and spaces unknown metadata its way.
fn as_pixar_writes(line: &str) -> String {
    let line = line.replace("-0.0,", "0.0,").replace("-0.0]", "0.0]");
    if line.contains("Opaque(") { line.replace(' ', "") } else { line }
}

fn difference(first: &str, second: &str) -> Result<Option<String>, UsdError> {
    let (a, b) = (read(first)?, read(second)?);
    let at = (0..a.len().max(b.len())).find(|&at| a.get(at) != b.get(at));
    let line = |lines: &[String], at: usize| lines.get(at).cloned().unwrap_or_default();
    Ok(at.map(|at| {
        format!("{first} and {second}:\n  {:.600}\n  {:.600}", line(&a, at), line(&b, at))
    }))
}

fn main() -> ExitCode {
    let (mut pairs, mut failures) = (0, 0);
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let (first, second) = line.split_once('\t').expect("two files and a tab between them");
        pairs += 1;
        if let Some(report) = difference(first, second).unwrap_or_else(|e| Some(e.to_string())) {
            failures += 1;
            eprintln!("{report}");
        }
    }
    println!("{} of {pairs} pairs are the same layer", pairs - failures);
    if failures == 0 && pairs > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
