#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod asset;
pub mod bulk;
mod bundle;
mod cache;
mod change_log;
mod changes;
mod commands;
pub mod description;
mod entities;
mod entity;
mod filter;
pub mod integers;
mod patch;
mod query;
mod stable_id;
mod state;
mod store;
mod store_walk;
mod type_map;
mod world;

pub use asset::{AnyAssets, Asset, AssetId, AssetTable, Assets};
pub use bundle::Bundle;
pub use cache::Cached;
pub use change_log::{ChangeLog, ChangedSlots, Cursor};
pub use changes::{Change, Changes};
pub use commands::Commands;
pub use entities::Entities;
pub use entity::{Entity, StaleEntityError};
pub use filter::{With, Without};
pub use patch::{FieldChange, History, Patch, PatchError, StepId};
pub use query::{Query, ReadOnlyQuery, StoreSet};
pub use renew_derive::Persist;
pub use stable_id::StableId;
pub use state::{
    CloneError, DecodeError, Decoder, Described, Descriptor, Difference, Encoder, EntitiesSnapshot,
    Persist, RegisterError, StoreSnapshot, TypeVisitor, UnregisteredError, WorldSnapshot,
};
#[cfg(feature = "serde")]
pub use state::{LoadError, SavedWorld};
pub use store::Store;
pub use world::{Component, World};
