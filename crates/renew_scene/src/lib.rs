#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod cosmetics;
mod edit;
mod global_scale;
mod interpolation;
mod placement;
mod pose;
mod propagate;
mod register;
mod scale;
mod scaled_pass;

pub use cosmetics::Cosmetics;
pub use edit::{EditError, Keep, Stores, convert_point, reparent, reparent_at, set_sibling_index};
pub use global_scale::GlobalScale;
pub use interpolation::Interpolator;
pub use placement::{Global, Local};
pub use propagate::{Scratch, propagate, propagate_world};
pub use register::{built_ins, register_components};
pub use renew_ecs;
pub use renew_ecs::{Cursor, Entities, Entity, RegisterError, Store, World};
pub use renew_fixed;
pub use renew_fixed::{Angle, Fixed, Vec2};
pub use renew_tree;
pub use renew_tree::{
    Parent, Propagated, SiblingOrder, Teleport, despawn_recursive, iter_ancestors,
    iter_descendants, mark_teleported, ordered_children, ordered_roots, parent_loops, parent_of,
    sibling_index, take_teleport,
};
pub use scale::Scale;
pub use scaled_pass::propagate_scaled;
