use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use renew_ecs::Persist;

use super::Flag;

super::open_enum! {
    /// The emitter of a [`Light`]: one for each light type of UsdLux.
    LightKind {
        /// A ball of some `radius`.
        SPHERE = 0 => "sphere",
        /// A far source that shines along -Z and spans some `angle`.
        DISTANT = 1 => "distant",
        /// A disk of some `radius` that shines along -Z.
        DISK = 2 => "disk",
        /// A rectangle of some `width` and `height` that shines along -Z.
        RECT = 3 => "rect",
        /// A tube of some `radius` and `length` along X.
        CYLINDER = 4 => "cylinder",
        /// The sky.
        DOME = 5 => "dome",
        /// An opening of some `width` and `height` through which a dome shines.
        PORTAL = 6 => "portal",
        /// The surface of a mesh.
        GEOMETRY = 7 => "geometry",
        /// One that a renderer defines.
        PLUGIN = 8 => "plugin",
    }
}

/// A light, with the parameters of UsdLux. Lengths are in the node's space, angles in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Light")]
#[repr(C)]
#[non_exhaustive]
pub struct Light {
    /// The emitter, which decides which of the sizes apply.
    #[hint(usd = "type")]
    pub kind: LightKind,
    /// The colour, in linear RGB.
    #[hint(usd = "color3f inputs:color")]
    pub color: Vec3,
    /// Scales the brightness linearly.
    #[hint(usd = "float inputs:intensity")]
    pub intensity: f32,
    /// Scales the brightness by two to this power.
    #[hint(usd = "float inputs:exposure")]
    pub exposure: f32,
    /// Scales the effect on diffuse surfaces.
    #[hint(usd = "float inputs:diffuse")]
    pub diffuse: f32,
    /// Scales the effect on specular surfaces.
    #[hint(usd = "float inputs:specular")]
    pub specular: f32,
    /// Whether the power stays the same when the emitter's size changes.
    #[hint(usd = "bool inputs:normalize")]
    pub normalize: Flag,
    /// Whether `color_temperature` tints the colour.
    #[hint(usd = "bool inputs:enableColorTemperature")]
    pub enable_color_temperature: Flag,
    /// The colour temperature, in kelvin.
    #[hint(usd = "float inputs:colorTemperature")]
    pub color_temperature: f32,
    /// The radius of a sphere, disk or cylinder.
    #[hint(usd = "float inputs:radius on SphereLight DiskLight CylinderLight")]
    pub radius: f32,
    /// The extent of a rectangle or portal along X.
    #[hint(usd = "float inputs:width on RectLight PortalLight")]
    pub width: f32,
    /// The extent of a rectangle or portal along Y.
    #[hint(usd = "float inputs:height on RectLight PortalLight")]
    pub height: f32,
    /// The extent of a cylinder along X.
    #[hint(usd = "float inputs:length on CylinderLight")]
    pub length: f32,
    /// The apparent diameter of a distant light.
    #[hint(usd = "float inputs:angle on DistantLight")]
    pub angle: f32,
    /// Whether a sphere may be drawn as a point, or a cylinder as a line.
    #[hint(usd = "bool treatAsPoint on SphereLight")]
    #[hint(usd = "bool treatAsLine on CylinderLight")]
    pub treat_as_point: Flag,
    /// Whether the light is confined to a cone about -Z.
    pub spot: Flag,
    /// The angle from a spot light's axis to the edge of its cone.
    #[hint(usd = "float inputs:shaping:cone:angle if spot")]
    pub cone_angle: f32,
    /// The share of the cone over which a spot light fades.
    #[hint(usd = "float inputs:shaping:cone:softness")]
    pub cone_softness: f32,
    /// Whether the light casts shadows.
    #[hint(usd = "bool inputs:shadow:enable")]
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
