use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::Flag;

super::open_enum! {
    /// The emitter of a [`Light`]: one for each light type of UsdLux.
    LightKind {
        /// A ball of some `radius`.
        SPHERE = 0,
        /// A far source that shines along -Z and spans some `angle`.
        DISTANT = 1,
        /// A disk of some `radius` that shines along -Z.
        DISK = 2,
        /// A rectangle of some `width` and `height` that shines along -Z.
        RECT = 3,
        /// A tube of some `radius` and `length` along X.
        CYLINDER = 4,
        /// The sky.
        DOME = 5,
        /// An opening of some `width` and `height` through which a dome shines.
        PORTAL = 6,
        /// The surface of a mesh.
        GEOMETRY = 7,
        /// One that a renderer defines.
        PLUGIN = 8,
    }
}

/// A light, with the parameters of UsdLux. Lengths are in the node's space, angles in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Light {
    /// The emitter, which decides which of the sizes apply.
    pub kind: LightKind,
    /// The colour, in linear RGB.
    pub color: Vec3,
    /// Scales the brightness linearly.
    pub intensity: f32,
    /// Scales the brightness by two to this power.
    pub exposure: f32,
    /// Scales the effect on diffuse surfaces.
    pub diffuse: f32,
    /// Scales the effect on specular surfaces.
    pub specular: f32,
    /// Whether the power stays the same when the emitter's size changes.
    pub normalize: Flag,
    /// Whether `color_temperature` tints the colour.
    pub enable_color_temperature: Flag,
    /// The colour temperature, in kelvin.
    pub color_temperature: f32,
    /// The radius of a sphere, disk or cylinder.
    pub radius: f32,
    /// The extent of a rectangle or portal along X.
    pub width: f32,
    /// The extent of a rectangle or portal along Y.
    pub height: f32,
    /// The extent of a cylinder along X.
    pub length: f32,
    /// The apparent diameter of a distant light.
    pub angle: f32,
    /// Whether a sphere may be drawn as a point, or a cylinder as a line.
    pub treat_as_point: Flag,
    /// Whether the light is confined to a cone about -Z.
    pub spot: Flag,
    /// The angle from a spot light's axis to the edge of its cone.
    pub cone_angle: f32,
    /// The share of the cone over which a spot light fades.
    pub cone_softness: f32,
    /// Whether the light casts shadows.
    pub shadows: Flag,
}

impl Light {
    /// Returns a light with the fallback values that UsdLux gives to `kind`.
    pub fn new(kind: LightKind) -> Self {
        Self {
            kind,
            color: Vec3::ONE,
            intensity: if kind == LightKind::DISTANT { 50_000.0 } else { 1.0 },
            diffuse: 1.0,
            specular: 1.0,
            color_temperature: 6500.0,
            radius: 0.5,
            width: 1.0,
            height: 1.0,
            length: 1.0,
            angle: 0.53,
            cone_angle: 90.0,
            shadows: Flag::TRUE,
            ..Self::zeroed()
        }
    }
}

impl Default for Light {
    fn default() -> Self {
        Self::new(LightKind::SPHERE)
    }
}
