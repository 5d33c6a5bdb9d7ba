//! Stacks of xformOps, read into a pose and written from one.

mod product;
mod read;
mod write;

pub(crate) use read::{op_order, read_pose};
pub(crate) use write::{OpNames, write_order, write_pose};

pub(crate) const ORDER: &str = "xformOpOrder";
pub(crate) const RESET: &str = "!resetXformStack!";
pub(crate) const INVERT: &str = "!invert!";
