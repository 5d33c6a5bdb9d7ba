//! The checks on the values of an untrusted component.

use renew_ecs::description::Type;
use renew_ecs::integers::widen;

use crate::{ComponentSchema, Property, PropertyType};

/// Returns the first property of a whole component whose value is not valid, and why.
pub(super) fn first_fault<'s>(
    schema: &'s ComponentSchema,
    component: &[u8],
) -> Option<(&'s Property, &'static str)> {
    let mut properties = schema.properties().iter();
    properties.find_map(|property| Some((property, fault(property, property.slice(component))?)))
}

fn fault(property: &Property, bytes: &[u8]) -> Option<&'static str> {
    use PropertyType::*;
    let size = bytes.len();
    let (ty, each) = match property.ty() {
        Bool => (Type::Bool, size),
        U8 | U16 | U32 | U64 => (Type::Unsigned(size as u8), size),
        I8 | I16 | I32 | I64 => (Type::Signed(size as u8), size),
        F32 | Vec2 | Vec3 | Vec4 => (Type::F32, 4),
        F64 => (Type::F64, 8),
        Fixed | FixedVec2 => (Type::Fixed, 8),
        Text => (Type::PaddedText(size), size),
        String => return Type::Text.fault(bytes, None),
        // A schema has no names for its variants, and so no type.
        Enum { variants } => {
            return (widen(bytes, false) >= i128::from(variants)).then_some("is not a variant");
        }
        Angle | Entity | Bytes => return None,
    };
    bytes.chunks_exact(each).find_map(|item| ty.fault(item, property.range().as_ref()))
}
