#![doc = include_str!("../README.md")]

mod attribute;
mod built_in;
mod content;
mod custom;
mod error;
mod export;
mod file;
mod import;
mod instancer;
mod left_out;
#[cfg(feature = "json")]
#[doc(hidden)]
pub mod listing;
mod look;
mod mapping;
mod names;
mod node;
mod outline;
mod play;
mod pose;
mod precision;
mod report;
mod schema;
mod sync;
mod unheld;
mod units;
mod xform;

pub use {hierarchy, renew_visual, replicate, usd_stage};

pub use error::{ComponentError, ExportError, ImportError, SyncError, WriteError};
pub use export::{
    ExportOptions, export_world_to_file, export_world_to_usd, export_world_to_writer,
};
pub use file::{is_stream, write_file};
pub use import::{ImportOptions, ImportedStage, import_stage_into_world, import_usd_into_world};
pub use outline::{OutlineEntry, outline, prim_name};
pub use precision::Precision;
pub use report::{Note, Report};
pub use schema::is_geometry;
pub use sync::{AssetReference, Composition, Editor, Synced, UsdSyncService, register_components};
pub use units::Units;
