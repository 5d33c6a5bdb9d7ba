//! Which attribute each field of a shape, light or camera is. One table serves both directions.

use hierarchy::glam::Vec3;
use hierarchy::{Camera, Flag, Light, LightKind, Shape, ShapeKind};

use crate::attribute::Datum;

pub(super) const CONE_ANGLE: &str = "inputs:shaping:cone:angle";
pub(crate) const DISPLAY_COLOR: &str = "primvars:displayColor";
pub(super) const DOUBLE_SIDED: &str = "doubleSided";

pub(super) enum Field<'a> {
    Float(&'a mut f32),
    Color(&'a mut Vec3),
    Range(&'a mut f32, &'a mut f32),
    Flag(&'a mut Flag),
    /// The number of one of some tokens.
    Choice(&'a mut u32, &'static [&'static str]),
    /// A number whose flag says that it is authored.
    Optional(&'a mut Flag, &'a mut f32),
    /// The first colour of an array, whose flag says that there is one.
    FirstColor(&'a mut Flag, &'a mut Vec3),
}

/// Takes an attribute's declaration and name, and its field.
pub(super) type Visitor<'v> = dyn FnMut(&'static str, &'static str, Field<'_>) + 'v;

impl Field<'_> {
    /// Returns `None` if the attribute is not to be authored.
    pub(super) fn get(&self) -> Option<Datum> {
        Some(match self {
            Self::Float(value) => Datum::Float(**value),
            Self::Color(color) => Datum::Floats(color.to_array().into()),
            Self::Range(low, high) => Datum::Floats(vec![**low, **high]),
            Self::Flag(flag) => Datum::Bool(flag.get()),
            Self::Choice(choice, tokens) => Datum::Text((*tokens.get(**choice as usize)?).into()),
            Self::Optional(set, value) => set.get().then_some(Datum::Float(**value))?,
            Self::FirstColor(set, color) => {
                set.get().then(|| Datum::Vectors(color.to_array().into(), 3))?
            }
        })
    }

    /// Returns false, and changes nothing, if `datum` does not fit.
    pub(super) fn set(self, datum: &Datum) -> bool {
        match (self, datum) {
            (Self::Float(field), Datum::Float(value)) => *field = *value,
            (Self::Color(field), Datum::Floats(rgb)) if rgb.len() == 3 => {
                *field = Vec3::from_slice(rgb);
            }
            (Self::Range(low, high), Datum::Floats(ends)) if ends.len() == 2 => {
                (*low, *high) = (ends[0], ends[1]);
            }
            (Self::Flag(field), Datum::Bool(value)) => *field = Flag::new(*value),
            (Self::Flag(field), Datum::Float(value)) => *field = Flag::new(*value != 0.0),
            (Self::Choice(field, tokens), Datum::Text(token)) => {
                let Some(choice) = tokens.iter().position(|known| known == token) else {
                    return false;
                };
                *field = choice as u32;
            }
            (Self::Optional(set, field), Datum::Float(value)) => {
                (*set, *field) = (Flag::TRUE, *value);
            }
            (Self::FirstColor(set, field), Datum::Vectors(rgb, 3)) => {
                if let Some(first) = rgb.first_chunk() {
                    (*set, *field) = (Flag::TRUE, Vec3::from_array(*first));
                }
            }
            (Self::Optional(set, _) | Self::FirstColor(set, _), Datum::Block) => *set = Flag::FALSE,
            _ => return false,
        }
        true
    }
}

/// A `tapered` type, `Cylinder_1` or `Capsule_1`, has a radius for each end.
pub(super) fn shape(shape: &mut Shape, tapered: bool, visit: &mut Visitor<'_>) {
    let mut size = |name, value: &mut f32| visit("double", name, Field::Float(value));
    match shape.kind {
        ShapeKind::CUBE => size("size", &mut shape.size),
        ShapeKind::PLANE => {
            size("width", &mut shape.width);
            size("length", &mut shape.length);
        }
        _ if tapered => {
            size("radiusBottom", &mut shape.radius);
            size("radiusTop", &mut shape.radius_top);
        }
        _ => {
            size("radius", &mut shape.radius);
            shape.radius_top = shape.radius;
        }
    }
    if matches!(shape.kind, ShapeKind::CYLINDER | ShapeKind::CONE | ShapeKind::CAPSULE) {
        size("height", &mut shape.height);
    }
    if !matches!(shape.kind, ShapeKind::CUBE | ShapeKind::SPHERE) {
        visit("uniform token", "axis", Field::Choice(&mut shape.axis.0, &["X", "Y", "Z"]));
    }
    visit("uniform bool", DOUBLE_SIDED, Field::Flag(&mut shape.double_sided));
    visit("color3f[]", DISPLAY_COLOR, Field::FirstColor(&mut shape.has_color, &mut shape.color));
}

pub(super) fn light(light: &mut Light, visit: &mut Visitor<'_>) {
    use LightKind as Kind;
    let is = |kinds: &[Kind]| kinds.contains(&light.kind);
    visit("color3f", "inputs:color", Field::Color(&mut light.color));
    for (applies, name, value) in [
        (true, "inputs:intensity", &mut light.intensity),
        (true, "inputs:exposure", &mut light.exposure),
        (true, "inputs:diffuse", &mut light.diffuse),
        (true, "inputs:specular", &mut light.specular),
        (true, "inputs:colorTemperature", &mut light.color_temperature),
        (is(&[Kind::SPHERE, Kind::DISK, Kind::CYLINDER]), "inputs:radius", &mut light.radius),
        (is(&[Kind::RECT, Kind::PORTAL]), "inputs:width", &mut light.width),
        (is(&[Kind::RECT, Kind::PORTAL]), "inputs:height", &mut light.height),
        (is(&[Kind::CYLINDER]), "inputs:length", &mut light.length),
        (is(&[Kind::DISTANT]), "inputs:angle", &mut light.angle),
        (true, "inputs:shaping:cone:softness", &mut light.cone_softness),
    ] {
        if applies {
            visit("float", name, Field::Float(value));
        }
    }
    let cone = Field::Optional(&mut light.spot, &mut light.cone_angle);
    visit("float", CONE_ANGLE, cone);
    let thin = if is(&[Kind::SPHERE]) { "treatAsPoint" } else { "treatAsLine" };
    for (applies, name, flag) in [
        (true, "inputs:normalize", &mut light.normalize),
        (true, "inputs:enableColorTemperature", &mut light.enable_color_temperature),
        (true, "inputs:shadow:enable", &mut light.shadows),
        (is(&[Kind::SPHERE, Kind::CYLINDER]), thin, &mut light.treat_as_point),
    ] {
        if applies {
            visit("bool", name, Field::Flag(flag));
        }
    }
}

pub(super) fn camera(camera: &mut Camera, visit: &mut Visitor<'_>) {
    let projections = &["perspective", "orthographic"];
    visit("token", "projection", Field::Choice(&mut camera.projection.0, projections));
    visit("float2", "clippingRange", Field::Range(&mut camera.near, &mut camera.far));
    for (name, value) in [
        ("focalLength", &mut camera.focal_length),
        ("horizontalAperture", &mut camera.horizontal_aperture),
        ("verticalAperture", &mut camera.vertical_aperture),
        ("horizontalApertureOffset", &mut camera.horizontal_aperture_offset),
        ("verticalApertureOffset", &mut camera.vertical_aperture_offset),
        ("fStop", &mut camera.f_stop),
        ("focusDistance", &mut camera.focus_distance),
        ("exposure", &mut camera.exposure),
    ] {
        visit("float", name, Field::Float(value));
    }
}
