//! The built-in components as saved state. Their names and field orders are part of every digest.

use renew_ecs::{
    DecodeError, Decoder, Descriptor, Encoder, Persist, RegisterError, World, persist,
};

use crate::{
    Axis, Camera, Flag, GeometryTable, GlobalTransform, IgnoreParentTransform, Light, LightKind,
    Mesh, Name, Projection, Shape, ShapeKind, Shear, SourceName, Transform, Transient, TypeName,
    Visibility,
};

/// Registers the components of this crate and of `renew_scene`, and the [`GeometryTable`], so that
/// the world can be cloned, saved and digested. Globals are derived, and the rest are state.
/// Calling it again changes nothing.
///
/// # Errors
/// If one of them, or its name, is already registered in another way. The rest are registered all
/// the same.
pub fn register_components(world: &mut World) -> Result<(), RegisterError> {
    let outcomes = [
        renew_scene::register_components(world),
        world.register::<Camera>("renew.Camera"),
        world.register_descriptor(Descriptor::of_assets::<GeometryTable>()),
        world.register::<IgnoreParentTransform>("renew.IgnoreParentTransform"),
        world.register::<Light>("renew.Light"),
        world.register::<Mesh>("renew.Mesh"),
        world.register::<Name>("renew.Name"),
        world.register::<Shape>("renew.Shape"),
        world.register::<Shear>("renew.Shear"),
        world.register::<SourceName>("renew.SourceName"),
        world.register::<Transform>("renew.Transform"),
        world.register::<Transient>("renew.Transient"),
        world.register::<TypeName>("renew.TypeName"),
        world.register::<Visibility>("renew.Visibility"),
        world.register_derived::<GlobalTransform>(),
    ];
    outcomes.into_iter().collect()
}

persist!(Axis(number));
persist!(Flag(number));
persist!(LightKind(number));
persist!(Projection(number));
persist!(ShapeKind(number));

persist!(IgnoreParentTransform);
persist!(Shear { xy, xz, yz });
persist!(Transform { translation, rotation, scale });
persist!(Transient);
persist!(Visibility { visible });

persist! {
    Camera {
        projection, focal_length, horizontal_aperture, vertical_aperture,
        horizontal_aperture_offset, vertical_aperture_offset, near, far, f_stop, focus_distance,
        exposure,
    }
}

persist! {
    Light {
        kind, color, intensity, exposure, diffuse, specular, normalize, enable_color_temperature,
        color_temperature, radius, width, height, length, angle, treat_as_point, spot, cone_angle,
        cone_softness, shadows,
    }
}

persist! {
    Shape {
        kind, axis, size, radius, radius_top, height, width, length, double_sided, has_color, color,
    }
}

macro_rules! persist_as_text {
    ($($label:ty),+) => {$(
        impl Persist for $label {
            fn encode(&self, output: &mut Encoder) {
                output.bytes(self.as_str().as_bytes());
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                String::decode(input).map(Self::from)
            }
        }
    )+};
}

persist_as_text!(Name, SourceName, TypeName);
