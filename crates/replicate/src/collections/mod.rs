//! Containers keyed by entity slot, and the byte copies that fill them.

mod bit_set;
mod paged;
pub(crate) mod short;

pub(crate) use bit_set::{BitSet, ones};
pub(crate) use paged::Paged;
