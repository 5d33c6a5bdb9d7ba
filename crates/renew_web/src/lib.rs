#![doc = include_str!("../README.md")]
#![expect(clippy::missing_errors_doc, reason = "an error is a JavaScript exception")]

mod changes;
mod components;
mod connection;
mod draws;
mod edits;
mod foreign;
mod looks;
mod nodes;
mod vertices;

pub use changes::NodeChanges;
pub use connection::Core;
pub use draws::DrawChanges;
pub use vertices::Vertices;
