#![doc = include_str!("../README.md")]

#[doc(hidden)]
pub mod engine;
mod parent;
mod placement;
mod propagate;
mod register;

pub use parent::{Parent, SiblingOrder};
pub use placement::{Global, Local};
pub use propagate::{Propagated, Scratch, propagate, propagate_world};
pub use register::register_components;
pub use renew_ecs::{Entities, Entity, Store, World};
pub use renew_fixed::{Angle, Fixed, Vec2};
