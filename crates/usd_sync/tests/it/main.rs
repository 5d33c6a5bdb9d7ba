//! Tests of import, export and sync, through the public API.

mod components;
mod described;
mod export;
mod import;
mod looks;
mod overrides;
mod precision;
mod random_edit;
mod released;
mod reload;
mod support;
mod unheld;
