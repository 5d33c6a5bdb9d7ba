//! Checked edits and conversions in 2D, on a world and on bare stores.

mod error;
mod nodes;
mod stores;
mod world;

pub use error::EditError;
pub use nodes::Keep;
pub(crate) use nodes::Nodes;
pub use stores::Stores;
pub use world::{convert_point, reparent, reparent_at, set_sibling_index};
