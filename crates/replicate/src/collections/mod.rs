//! Containers keyed by entity slot, and the byte copies that fill them.

mod bit_set;
mod forest;
mod paged;
pub(crate) mod short;

pub(crate) use bit_set::{BitSet, ones};
pub(crate) use forest::{Forest, find_loops};
pub(crate) use paged::Paged;
