//! A server and its tabs, on loopback.

mod admission;
mod rig;
mod session;
