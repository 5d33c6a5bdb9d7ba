#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod edit;
#[doc(hidden)]
pub mod engine;
mod interpolation;
mod parent;
mod placement;
mod propagate;
mod register;
#[doc(hidden)]
pub mod structure;
mod teleport;

pub use edit::{EditError, Keep, Stores, convert_point, reparent, reparent_at, set_sibling_index};
pub use interpolation::Interpolator;
pub use parent::{Parent, SiblingOrder};
pub use placement::{Global, Local};
pub use propagate::{Propagated, Scratch, propagate, propagate_world};
pub use register::{built_ins, register_components};
pub use renew_ecs;
pub use renew_ecs::{Cursor, Entities, Entity, RegisterError, Store, World};
pub use renew_fixed;
pub use renew_fixed::{Angle, Fixed, Vec2};
#[doc(inline)]
pub use structure::{
    despawn_recursive, iter_ancestors, iter_descendants, ordered_children, ordered_roots,
    parent_of, sibling_index,
};
pub use teleport::{Teleport, mark_teleported, take_teleport};
