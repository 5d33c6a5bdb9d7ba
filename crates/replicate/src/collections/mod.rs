//! Containers keyed by entity slot, and the byte copies that fill them.

mod bit_set;
mod links;
mod paged;
pub(crate) mod short;

pub(crate) use bit_set::{BitSet, ones};
pub(crate) use links::Links;
pub(crate) use paged::Paged;
