//! Tests of `renew_visual` through its public API.

mod draw_list;
mod skins;
mod state;
