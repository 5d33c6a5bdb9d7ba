use std::any::TypeId;

use hierarchy::{
    Camera, IgnoreParentTransform, Light, Mesh, Name, Shape, Shear, SourceName, Transform,
    Transient, TypeName, Visibility,
};
use renew_scene::{Local, Parent, SiblingOrder, Teleport};

use super::{ComponentTrustLevel, Kind, SchemaRegistry};
use crate::component_schema;

macro_rules! builtin {
    ($ty:ident, $fields:tt) => {
        Kind::pod::<$ty>(
            component_schema!($ty, concat!("renew.", stringify!($ty)), 1, $fields),
            ComponentTrustLevel::Builtin,
        )
    };
}

impl SchemaRegistry {
    pub(crate) fn with_builtins() -> Self {
        let kinds = [
            builtin!(Transform, { translation, rotation, scale }),
            builtin!(Shear, { xy, xz, yz }),
            builtin!(IgnoreParentTransform, {}),
            builtin!(Local, { translation, rotation }),
            // Each side takes the flag for itself.
            builtin!(Teleport, { count }),
            builtin!(Visibility, { visible }),
            Ok(Kind::string::<Name>("renew.Name")),
            Ok(Kind::string::<TypeName>("renew.TypeName")),
            Ok(Kind::string::<SourceName>("renew.SourceName")),
            builtin!(Mesh, { hash }),
            builtin!(Shape, {
                kind, axis, size, radius, radius_top, height, width, length, double_sided,
                has_color, color,
            }),
            builtin!(Light, {
                kind, color, intensity, exposure, diffuse, specular, normalize,
                enable_color_temperature, color_temperature, radius, width, height, length, angle,
                treat_as_point, spot, cone_angle, cone_softness, shadows,
            }),
            builtin!(Camera, {
                projection, focal_length, horizontal_aperture, vertical_aperture,
                horizontal_aperture_offset, vertical_aperture_offset, near, far, f_stop,
                focus_distance, exposure,
            }),
        ];
        let mut registry = Self::empty();
        for kind in kinds {
            kind.and_then(|kind| registry.add(kind)).expect("the built-in schemas are sound");
        }
        registry
    }
}

/// Whether the protocol gives the type a meaning of its own, which raw writes would break.
pub(super) fn is_structure(ty: TypeId) -> bool {
    [TypeId::of::<Parent>(), TypeId::of::<SiblingOrder>(), TypeId::of::<Transient>()].contains(&ty)
}
