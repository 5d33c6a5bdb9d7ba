#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod ancestors;
mod built_in;
mod child_index;
mod descendants;
mod forest;
mod history;
mod jumps;
mod loops;
mod parent;
mod planner;
mod propagator;
mod relink;
mod sibling_order;
mod siblings;
mod slice_planner;
mod structure;
mod teleport;

pub use ancestors::{climb, iter_ancestors, parent_loops, parent_of};
pub use built_in::built_ins;
pub use child_index::ChildIndex;
pub use descendants::{despawn_recursive, iter_descendants};
pub use forest::Forest;
pub use history::{Blend, PoseHistory};
pub use jumps::{Jump, Jumps};
pub use loops::find_loops;
pub use parent::{LinkError, Parent};
pub use planner::Propagated;
pub use propagator::{Locals, Propagator};
pub use relink::{adopt_copies, relink, relink_stores};
pub use renew_ecs;
pub use renew_ecs::{Entity, World};
pub use sibling_order::SiblingOrder;
pub use siblings::{ordered_children, ordered_roots, set_sibling_index, sibling_index};
pub use slice_planner::SlicePlanner;
pub use structure::Structure;
pub use teleport::{Teleport, mark_teleported, take_teleport};
