//! The scenes and frames that every propagation benchmark runs, and our own side of each.

mod build;
mod contender;
mod frame;
mod ours;
mod scene;
mod slices;

pub use build::Build;
pub use contender::Contender;
pub use frame::{Edit, Frame};
pub use ours::{Interpolated, Ours2d, Ours3d};
pub use scene::{Pose, Scene, Shape, planar};
pub use slices::{Placer, Slices};
