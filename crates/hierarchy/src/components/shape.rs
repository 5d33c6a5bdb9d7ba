use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use renew_ecs::Persist;

use super::Flag;
use crate::geometry::tessellate;
use crate::{Aabb, Geometry};

super::open_enum! {
    /// The form of a [`Shape`].
    ShapeKind {
        /// A cube of some `size`.
        CUBE = 0 => "cube",
        /// A sphere of some `radius`.
        SPHERE = 1 => "sphere",
        /// A cylinder of some `height`, from `radius` at the bottom to `radius_top`.
        CYLINDER = 2 => "cylinder",
        /// A cone of some `height` and `radius`, with its tip towards the positive axis.
        CONE = 3 => "cone",
        /// A cylinder with a half sphere added at each end.
        CAPSULE = 4 => "capsule",
        /// A rectangle of some `width` and `length` that faces the positive axis.
        PLANE = 5 => "plane",
    }
}

super::open_enum! {
    /// One of a node's own axes.
    Axis {
        /// The X axis.
        X = 0 => "X",
        /// The Y axis.
        Y = 1 => "Y",
        /// The Z axis.
        Z = 2 => "Z",
    }
}

/// A basic shape, centred on its node's origin, with the parameters that it has in USD.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Shape")]
#[repr(C)]
#[non_exhaustive]
pub struct Shape {
    /// The form, which decides which of the sizes apply.
    #[hint(usd = "type")]
    pub kind: ShapeKind,
    /// The spine of a cylinder, cone or capsule, or the normal of a plane.
    #[hint(usd = "uniform token axis on Cylinder Cylinder_1 Cone Capsule Capsule_1 Plane")]
    pub axis: Axis,
    /// The edge of a cube.
    #[hint(usd = "double size on Cube")]
    pub size: f32,
    /// The radius of a sphere, or at the bottom of a cylinder, cone or capsule.
    #[hint(usd = "double radius on Sphere Cylinder Cone Capsule")]
    #[hint(usd = "double radiusBottom on Cylinder_1 Capsule_1")]
    pub radius: f32,
    /// The radius at the top of a cylinder or capsule.
    #[hint(usd = "double radiusTop on Cylinder_1 Capsule_1")]
    pub radius_top: f32,
    /// The length of the spine, without a capsule's caps.
    #[hint(usd = "double height on Cylinder Cylinder_1 Cone Capsule Capsule_1")]
    pub height: f32,
    /// The extent of a plane along X, or along Z if its axis is X.
    #[hint(usd = "double width on Plane")]
    pub width: f32,
    /// The extent of a plane along Y, or along Z if its axis is Y.
    #[hint(usd = "double length on Plane")]
    pub length: f32,
    /// Whether the back faces are drawn too.
    #[hint(usd = "uniform bool doubleSided")]
    pub double_sided: Flag,
    /// Whether `color` is set.
    pub has_color: Flag,
    /// The display colour, in linear RGB.
    #[hint(usd = "color3f[] primvars:displayColor if has_color")]
    pub color: Vec3,
}

impl Shape {
    /// Returns a shape with the fallback values that USD gives to `kind`.
    pub fn new(kind: ShapeKind) -> Self {
        let radius = if kind == ShapeKind::CAPSULE { 0.5 } else { 1.0 };
        Self {
            kind,
            axis: Axis::Z,
            size: 2.0,
            radius,
            radius_top: radius,
            height: 2.0 * radius,
            width: 2.0,
            length: 2.0,
            double_sided: Flag::new(kind == ShapeKind::PLANE),
            ..Self::zeroed()
        }
    }

    /// Returns the box around the shape in its node's space, or `None` if its kind is unknown or a
    /// size is not finite.
    pub fn bounds(&self) -> Option<Aabb> {
        let (bottom, top, half) =
            (self.radius.abs(), self.radius_top.abs(), self.height.abs() / 2.0);
        let widest = if bottom < top || top.is_nan() { top } else { bottom };
        let (x, y, below, above) = match self.kind {
            ShapeKind::CUBE => (self.size / 2.0, self.size / 2.0, self.size / 2.0, self.size / 2.0),
            ShapeKind::SPHERE => (bottom, bottom, bottom, bottom),
            ShapeKind::CYLINDER => (widest, widest, half, half),
            ShapeKind::CONE => (bottom, bottom, half, half),
            ShapeKind::CAPSULE => (widest, widest, half + bottom, half + top),
            ShapeKind::PLANE => {
                let [x, y] = self.plane_extent();
                (x / 2.0, y / 2.0, 0.0, 0.0)
            }
            _ => return None,
        };
        let corners = [Vec3::new(-x, -y, -below), Vec3::new(x, y, above)];
        let finite = corners.iter().all(|corner| corner.is_finite());
        Aabb::from_points(corners.map(|corner| self.orient(corner))).filter(|_| finite)
    }

    /// Returns the shape as polygons, with 32 sides to a circle. An unknown kind has none.
    pub fn to_geometry(&self) -> Geometry {
        tessellate(self)
    }

    /// Turns a point of the shape as built about Z to the shape's own axis.
    pub(crate) fn orient(&self, point: Vec3) -> Vec3 {
        match self.axis {
            Axis::X => Vec3::new(point.z, point.x, point.y),
            Axis::Y => Vec3::new(point.y, point.z, point.x),
            _ => point,
        }
    }

    /// Returns a plane's extent along X and Y before [`orient`](Self::orient) turns it.
    pub(crate) fn plane_extent(&self) -> [f32; 2] {
        match self.axis {
            Axis::X | Axis::Y => [self.length, self.width],
            _ => [self.width, self.length],
        }
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::new(ShapeKind::CUBE)
    }
}
