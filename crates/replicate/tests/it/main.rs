//! The public API, driven as an application and its transport would.

mod budget;
mod cases;
mod damage;
mod divergence;
mod handshake;
mod hooks;
mod interest;
mod interpolation;
mod limits;
mod oracle;
mod replicator;
mod schema;
mod session;
mod simulation;
mod traffic;
