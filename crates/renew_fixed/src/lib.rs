#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod angle;
mod constants;
mod exponential;
mod number;
mod operators;
mod rotor;
mod saturation;
mod text;
mod trig;
mod vec2;
mod wide;

pub use angle::Angle;
pub use fixed;
pub use number::Fixed;
pub use rotor::Rotor;
pub use saturation::{add_saturations, isolate_saturations, saturations};
pub use text::ParseFixedError;
pub use vec2::Vec2;
