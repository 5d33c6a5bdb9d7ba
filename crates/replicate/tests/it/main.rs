//! The public API, driven as an application and its transport would.

mod admission;
mod budget;
mod cases;
mod clock;
mod damage;
mod divergence;
mod game_simulation;
mod handshake;
mod hooks;
mod inputs;
mod interest;
mod interpolation;
mod limits;
mod messages;
mod network;
mod oracle;
mod prediction;
mod replicator;
mod schema;
mod session;
mod simulation;
mod traffic;
