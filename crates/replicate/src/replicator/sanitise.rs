//! The checks on the values of an untrusted component.

use crate::schema::{signed, unsigned};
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
    let numbers = |size: usize, read: fn(&[u8]) -> f64| {
        bytes.chunks_exact(size).map(read).find_map(|number| {
            if !number.is_finite() {
                return Some("is not finite");
            }
            (!property.range()?.contains(&number)).then_some("is out of its range")
        })
    };
    match property.ty() {
        Bool => (unsigned(bytes) > 1).then_some("is not a boolean"),
        Enum { variants } => (unsigned(bytes) >= u64::from(variants)).then_some("is not a variant"),
        U8 | U16 | U32 | U64 => numbers(bytes.len(), |bytes| unsigned(bytes) as f64),
        I8 | I16 | I32 | I64 => numbers(bytes.len(), |bytes| signed(bytes) as f64),
        F32 | Vec2 | Vec3 | Vec4 => {
            numbers(4, |bytes| f32::from_bits(unsigned(bytes) as u32).into())
        }
        F64 => numbers(8, |bytes| f64::from_bits(unsigned(bytes))),
        Fixed | FixedVec2 => {
            numbers(8, |bytes| renew_fixed::Fixed::from_bits(signed(bytes)).to_f64())
        }
        Text => {
            let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
            let (text, padding) = bytes.split_at(end);
            let padded = padding.iter().all(|&byte| byte == 0);
            not_utf8(text).or((!padded).then_some("has bytes after its end"))
        }
        String => not_utf8(bytes),
        Angle | Entity | Bytes => None,
    }
}

fn not_utf8(bytes: &[u8]) -> Option<&'static str> {
    str::from_utf8(bytes).is_err().then_some("is not UTF-8")
}
