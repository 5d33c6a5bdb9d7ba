//! Tests of the public API.

mod damage;
mod layers;
mod outline;
mod usda;
mod usdc;
mod usdz;
