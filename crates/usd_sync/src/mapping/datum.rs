//! A field's bytes, as a USD value and back, without loss.

use renew_ecs::description::{Type, Value};
use replicate::{Property, PropertyType};

use super::Binding;
use crate::attribute::Datum;

/// The declaration of what USD has no type for.
pub(super) const BYTES: &str = "custom uchar[]";

/// Returns how a custom attribute of this type is declared, if USD has such a type.
pub(super) fn declaration(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool | Type::Flag => "custom bool",
        Type::Unsigned(1) => "custom uchar",
        Type::Unsigned(2 | 4) | Type::Angle => "custom uint",
        Type::Unsigned(8) => "custom uint64",
        Type::Signed(1 | 2 | 4) => "custom int",
        Type::Signed(8) | Type::Fixed => "custom int64",
        Type::F32 => "custom float",
        Type::F64 => "custom double",
        Type::Char | Type::Text | Type::PaddedText(_) => "custom string",
        Type::Entity => "custom rel",
        Type::Choice(_) => "custom token",
        Type::Enum(it) if it.variants().iter().all(|it| it.fields().is_empty()) => "custom token",
        Type::Option(item) if !matches!(**item, Type::Option(_)) => declaration(item)?,
        Type::Array(item, len @ 2..=4) if matches!(**item, Type::F32) => {
            ["custom float2", "custom float3", "custom float4"][len - 2]
        }
        Type::Array(item, _) | Type::List(item) => match **item {
            Type::Unsigned(1) => BYTES,
            Type::Unsigned(2 | 4) | Type::Signed(1 | 2 | 4 | 8) | Type::Fixed => "custom int64[]",
            _ => return None,
        },
        _ => return None,
    })
}

/// Returns the declaration and the type of a schema's property.
pub(super) fn of_property(property: &Property) -> (Option<&'static str>, Type) {
    use PropertyType::*;
    let (size, array) = (property.size(), |item: Type, len| Type::Array(item.into(), len));
    let ty = match property.ty() {
        // These two come in any width.
        Bool => return (Some("custom bool"), Type::Unsigned(size as u8)),
        Enum { .. } => return (Some("custom uint"), Type::Unsigned(size as u8)),
        U8 | U16 | U32 | U64 | Angle => Type::Unsigned(size as u8),
        I8 | I16 | I32 | I64 | Fixed => Type::Signed(size as u8),
        F32 => Type::F32,
        F64 => Type::F64,
        Vec2 | Vec3 | Vec4 => array(Type::F32, size / 4),
        FixedVec2 => array(Type::Fixed, 2),
        Entity => Type::Entity,
        Text => Type::PaddedText(size),
        _ => array(Type::Unsigned(1), size),
    };
    (declaration(&ty), ty)
}

/// Returns `None` for a value that is not authored.
pub(super) fn from_bytes(binding: &Binding, bytes: &[u8]) -> Option<Datum> {
    if binding.is_raw {
        return Some(Datum::Ints(bytes.iter().map(|&byte| byte.into()).collect()));
    }
    let ty = &binding.ty;
    let is = |usd_type| binding.declaration.ends_with(usd_type);
    let value = match ty.read(bytes).ok()? {
        Value::Option(value) => *value?,
        value => value,
    };
    Some(match value {
        Value::Bool(value) => Datum::Bool(value),
        Value::Integer(number) if is("bool") => Datum::Bool(number != 0),
        Value::Integer(_) if is("token") => return None,
        Value::Integer(number) => Datum::Int(number),
        Value::Float(number) if matches!(inner(ty), Type::F64) => Datum::Double(number),
        Value::Float(number) => Datum::Float(number as f32),
        Value::Text(text) | Value::Variant(text, _) => Datum::Text(text.into()),
        Value::Bytes(text) => {
            Datum::Text(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned().into())
        }
        Value::Entity(entity) => Datum::Entity(entity),
        Value::List(items) => {
            let floats = items
                .iter()
                .map_while(|it| if let Value::Float(x) = it { Some(*x as f32) } else { None });
            let ints = items
                .iter()
                .map_while(|it| if let Value::Integer(n) = it { Some(*n as i64) } else { None });
            match floats.collect::<Vec<_>>() {
                floats if floats.is_empty() => Datum::Ints(ints.collect()),
                floats if is("[]") => Datum::Vectors(floats, items.len()),
                floats => Datum::Floats(floats),
            }
        }
        _ => return None,
    })
}

/// Returns `None` if `datum` has another type, or does not fit.
pub(super) fn to_bytes(binding: &Binding, datum: &Datum) -> Option<Vec<u8>> {
    let floats = |all: &[f32]| Value::List(all.iter().map(|&it| Value::Float(it.into())).collect());
    let ty = &binding.ty;
    let is_bool = binding.declaration.ends_with("bool");
    let value = match (inner(ty), datum) {
        (_, Datum::Ints(bytes)) if binding.is_raw => {
            Value::Bytes(bytes.iter().map(|&byte| byte.try_into().ok()).collect::<Option<_>>()?)
        }
        (_, Datum::Block) => Value::Option(None),
        (Type::Unsigned(_), _) if is_bool => Value::Integer(datum.as_bool()?.into()),
        (Type::Bool | Type::Flag, _) => Value::Bool(datum.as_bool()?),
        (Type::F32, _) => Value::Float((datum.as_f64()? as f32).into()),
        (Type::F64, _) => Value::Float(datum.as_f64()?),
        (Type::Enum(_), Datum::Text(name)) => Value::Variant(name.to_string(), Vec::new()),
        (Type::Choice(_), Datum::Int(_)) => return None,
        (_, Datum::Int(number)) => Value::Integer(*number),
        (_, Datum::Text(text)) => Value::Text(text.to_string()),
        (_, Datum::Entity(entity)) => Value::Entity(*entity),
        (_, Datum::Ints(all)) => {
            Value::List(all.iter().map(|&it| Value::Integer(it.into())).collect())
        }
        // Of an array, a vector takes the first.
        (_, Datum::Vectors(all, width)) if binding.declaration.ends_with("[]") => {
            floats(all.get(..*width)?)
        }
        (_, Datum::Floats(all)) if !binding.declaration.ends_with("[]") => floats(all),
        _ => return None,
    };
    ty.write(&value).ok()
}

/// The type of what an option holds, or else the type itself.
fn inner(ty: &Type) -> &Type {
    if let Type::Option(item) = ty { item } else { ty }
}
