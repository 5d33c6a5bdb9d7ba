//! Big data that never changes, held once and named by its hash.

mod any;
mod collect;
mod id;
mod kind;
mod table;
mod trie;

pub use any::AnyAssets;
pub use id::{Asset, AssetId};
pub(crate) use kind::{AnyAsset, AssetKind, Encoded, kind_of};
pub use table::{AssetTable, Assets};
