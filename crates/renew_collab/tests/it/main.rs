//! Shared editing: in virtual time, and with real folders and sockets on loopback.
#![cfg(feature = "native")]

mod editing;
mod http;
mod journal;
mod office;
mod rig;
mod rights;
mod saving;
mod simulation;
