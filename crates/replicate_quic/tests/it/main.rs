//! Servers and clients on real loopback sockets.

mod admission;
mod relay;
mod rig;
mod session;
mod sharing;
