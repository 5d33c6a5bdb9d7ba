//! Worlds of any size: poses in double precision, and world matrices relative to an origin.

mod between;
mod double_transform;
mod located;
mod origin;
mod trig;

pub(crate) use self::between::{Past, Way};
pub use self::double_transform::{DoublePrecision, DoubleTransform};
pub(crate) use self::located::{Located, relative_to};
pub(crate) use self::origin::is_far;
pub use self::origin::{origin, set_origin};
