#![doc = include_str!("../README.md")]

mod announcement;
mod error;
mod frame;
mod tab;

#[cfg(feature = "server")]
mod door;
#[cfg(feature = "server")]
mod link;
#[cfg(feature = "server")]
mod lobby;
#[cfg(feature = "server")]
mod server;

pub use replicate;

pub use announcement::Announcement;
pub use error::WebError;
pub use tab::Tab;

#[cfg(feature = "server")]
pub use {
    door::{Door, Origin, ParseOriginError, Rejection},
    server::{WebEvent, WebOptions, WebServer},
};
