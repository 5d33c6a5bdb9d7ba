//! Tests of import, export and sync, through the public API.

mod choices;
mod components;
mod described;
mod duplicates;
mod export;
mod far;
mod import;
mod looks;
mod moved_looks;
mod overrides;
mod precision;
mod random_edit;
mod released;
mod reload;
mod resume;
mod support;
mod undo;
mod unheld;
