//! Checks every operation against exact arithmetic on big integers.

mod angle;
mod exact;
mod exponential;
mod number;
mod text;
mod vec2;
