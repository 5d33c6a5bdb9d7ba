//! The `renew` binary, run as a user runs it.

mod built_ins;
mod draw;
mod edit;
mod far;
mod files;
mod network;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod text;
