//! Polygon data, and the table in which instances share it.

mod aabb;
mod encoding;
mod polygons;
mod table;
mod tessellate;

pub use aabb::Aabb;
pub use encoding::DecodeGeometryError;
pub use polygons::{Corner, Geometry, Interpolation, Primvar, Subdivision};
pub use table::{BoundedGeometry, GeometryTable};
pub(crate) use tessellate::tessellate;
