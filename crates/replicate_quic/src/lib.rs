#![doc = include_str!("../README.md")]

mod allowance;
mod client;
mod congestion;
mod dialler;
mod driver;
mod error;
mod identity;
mod link;
mod listener;
mod server;
mod tls;
mod url;

pub use replicate;

pub use client::{ConnectOptions, QuicClient};
pub use error::{ConnectError, DisconnectError, ListenError};
pub use identity::Identity;
pub use server::{ConnectionEvent, ListenOptions, QuicServer};
pub use url::{JoinUrl, ParseUrlError};

const DEFAULT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(10);
/// How long a call that blocks sleeps between two updates.
const PAUSE: std::time::Duration = std::time::Duration::from_millis(5);
