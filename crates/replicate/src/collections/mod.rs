//! Containers keyed by entity slot.

mod bit_set;
mod forest;
mod paged;

pub(crate) use bit_set::{BitSet, ones};
pub(crate) use forest::{Forest, find_loops};
pub(crate) use paged::Paged;
