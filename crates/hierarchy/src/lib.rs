//! A 3D transform hierarchy with the same bits on every CPU.

mod affine;
mod components;
mod decompose;
mod geometry;
mod global;
mod precise;
mod propagate;
mod register;
mod rotation;
mod transform;
mod trig;

pub use glam;

pub use components::{
    Axis, Camera, Flag, Light, LightKind, Mesh, Name, Projection, Shape, ShapeKind, SourceName,
    Transient, TypeName, Visibility,
};
pub use decompose::decompose;
pub use geometry::{
    Aabb, Corner, DecodeGeometryError, Geometry, GeometryTable, Interpolation, Primvar, Subdivision,
};
pub use global::GlobalTransform;
pub use propagate::update_globals;
pub use register::register_components;
pub use transform::{IgnoreParentTransform, Shear, Transform};

/// Switches for the suites that compare kernels and thread counts. Not part of the API.
#[doc(hidden)]
pub mod internal {
    pub use renew_scene::engine::Engine;

    pub use crate::propagate::{Kernel, configure};
}
