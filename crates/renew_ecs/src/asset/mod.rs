//! Big data that never changes, held once and named by its hash.

mod collect;
mod id;
mod table;
mod trie;

pub(crate) use collect::{AssetKind, kind_of};
pub use id::{Asset, AssetId};
pub use table::{AssetTable, Assets};
