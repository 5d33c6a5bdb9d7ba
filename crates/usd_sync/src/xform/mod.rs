//! Stacks of xformOps, read into a pose and written from one.

mod product;
mod read;
mod write;

pub(crate) use read::{Stack, active_ops, op_order, read_pose};
pub(crate) use write::{declaration_of, shear_matrix, with_literal, write_order, write_pose};

pub(crate) const ORDER: &str = "xformOpOrder";
pub(crate) const RESET: &str = "!resetXformStack!";
pub(crate) const INVERT: &str = "!invert!";

// The ops that hold the parts of a pose.
pub(crate) const TRANSLATE: &str = "xformOp:translate";
pub(crate) const ROTATE: &str = "xformOp:rotateZXY";
pub(crate) const SCALE: &str = "xformOp:scale";
pub(crate) const SHEAR: &str = "xformOp:transform:shear";
