//! The `renew` binary, run as a user runs it.

mod brokers;
mod built_ins;
mod cluster;
mod draw;
mod edit;
mod far;
mod files;
mod network;
#[cfg(unix)]
mod output;
mod process;
mod sharing;
#[cfg(unix)]
mod text;
