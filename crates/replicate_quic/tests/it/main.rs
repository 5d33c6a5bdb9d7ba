//! Servers and clients on real loopback sockets.

mod admission;
mod identity;
mod messages;
mod relay;
mod rig;
mod session;
mod sharing;
