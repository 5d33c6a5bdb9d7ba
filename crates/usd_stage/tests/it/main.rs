//! Tests of the public API.

mod arcs;
mod asset_values;
mod assets;
mod choices;
mod damage;
mod files;
mod layers;
mod named;
mod outline;
mod padding;
mod prims;
mod splines;
mod stage_limits;
mod usda;
mod usdc;
mod usdz;
mod values;
mod wide;
