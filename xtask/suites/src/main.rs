//! Runs a suite. xtask is its user interface, and passes one of:
//!
//! - `check`: compare with the pinned digests
//! - `pin`: print the digests to pin
//! - `relabel SEED CASES`

use std::process::ExitCode;

use renew_suites::{Setup, digests, relabel};

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["check"] => digests::check(&Setup::all()),
        ["pin"] => digests::pin(),
        ["relabel", seed, cases] => match (seed.parse(), cases.parse()) {
            (Ok(seed), Ok(cases)) => relabel::check(Setup::default(), seed, cases),
            _ => Err("the seed and the number of cases must be whole numbers".into()),
        },
        _ => Err("run this through `cargo xtask determinism` or `cargo xtask relabel`".into()),
    };
    match &outcome {
        Ok(report) => println!("{report}"),
        Err(report) => eprintln!("{report}"),
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

/// What `run.mjs` calls in place of `main`, since this target has no arguments and no output.
/// Returns text that ends with a zero byte, and starts with `+` for success or `-` for failure.
#[cfg(target_family = "wasm")]
#[expect(unsafe_code, reason = "the host finds an export by its plain name")]
// SAFETY: no other symbol in the module has this name.
#[unsafe(no_mangle)]
extern "C" fn check_digests() -> *const u8 {
    match digests::check(&Setup::all()) {
        Ok(report) => format!("+{report}\0"),
        Err(report) => format!("-{report}\0"),
    }
    .leak()
    .as_ptr()
}
