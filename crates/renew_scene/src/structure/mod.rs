//! The edits and queries of the hierarchy that 2D and 3D share.
//!
//! The module is not part of the API: each crate wraps or re-exports what its users need. Results
//! depend only on the stores, never on what a cache has seen, so they are the same after a rollback.

mod ancestors;
mod copies;
mod descendants;
mod history;
mod link;
mod loops;
mod order;

pub use ancestors::{iter_ancestors, parent_of};
pub use copies::adopt_copies;
pub use descendants::{despawn_recursive, iter_descendants};
pub use history::{Blend, History, Watch};
pub use link::{LinkError, relink};
pub use order::{move_to_index, ordered_children, ordered_roots, sibling_index};

pub(crate) use ancestors::{climb, living_parent};
pub(crate) use descendants::doomed;
pub(crate) use link::{check_link, note_link, set_link};
pub(crate) use loops::LoopWatch;
