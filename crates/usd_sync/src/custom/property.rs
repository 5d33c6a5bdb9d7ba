//! A property's bytes, as a USD value and back, without loss.

use bytemuck::pod_read_unaligned;
use replicate::PropertyType as Type;
use usd_stage::Value;

use crate::attribute::Datum;

/// Returns the attribute's declaration and value, or `None` for a type that USD is not given.
pub(super) fn encode(ty: Type, bytes: &[u8]) -> Option<(&'static str, Datum)> {
    let integer = || Datum::Int(integer(bytes, is_signed(ty)));
    let floats = || Datum::Floats(bytes.chunks_exact(4).map(pod_read_unaligned).collect());
    Some(match ty {
        Type::Bool => ("custom bool", Datum::Bool(bytes.iter().any(|&byte| byte != 0))),
        Type::U8 => ("custom uchar", integer()),
        Type::U16 | Type::U32 | Type::Angle | Type::Enum { .. } => ("custom uint", integer()),
        Type::U64 => ("custom uint64", integer()),
        Type::I8 | Type::I16 | Type::I32 => ("custom int", integer()),
        Type::I64 | Type::Fixed => ("custom int64", integer()),
        Type::F32 => ("custom float", Datum::Float(pod_read_unaligned(bytes))),
        Type::F64 => ("custom double", Datum::Double(pod_read_unaligned(bytes))),
        Type::Vec2 => ("custom float2", floats()),
        Type::Vec3 => ("custom float3", floats()),
        Type::Vec4 => ("custom float4", floats()),
        Type::FixedVec2 => {
            ("custom int64[]", Datum::Ints(bytes.chunks_exact(8).map(pod_read_unaligned).collect()))
        }
        Type::Bytes => ("custom uchar[]", Datum::Ints(bytes.iter().map(|&it| it.into()).collect())),
        Type::Text => {
            let text = String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
            ("custom string", Datum::Text(text.into()))
        }
        Type::Entity => (Datum::RELATIONSHIP, Datum::Entity(pod_read_unaligned(bytes))),
        _ => return None,
    })
}

/// Returns `None`, and leaves `bytes` alone, if `value` has another type or does not fit.
pub(super) fn decode(ty: Type, value: &Value, bytes: &mut [u8]) -> Option<()> {
    let size = bytes.len();
    let narrow = |number: i128| {
        let narrowed = number.to_le_bytes().get(..size)?.to_vec();
        (integer(&narrowed, is_signed(ty)) == number).then_some(narrowed)
    };
    let items = || value.as_array()?.to_i64().ok();
    let decoded: Vec<u8> = match (ty, value) {
        (Type::Bool, _) => narrow(value.as_bool()?.into())?,
        (Type::F32, _) => (value.as_f64()? as f32).to_le_bytes().into(),
        (Type::F64, _) => value.as_f64()?.to_le_bytes().into(),
        (Type::Vec2 | Type::Vec3 | Type::Vec4, Value::Numbers(vector)) => {
            vector.as_slice().iter().flat_map(|&it| (it as f32).to_le_bytes()).collect()
        }
        (Type::Vec2 | Type::Vec3 | Type::Vec4, _) => return None,
        (Type::FixedVec2, _) => items()?.iter().flat_map(|it| it.to_le_bytes()).collect(),
        (Type::Bytes, _) => items()?.iter().map(|&it| it.try_into().ok()).collect::<Option<_>>()?,
        (Type::Text, _) => {
            let mut text = value.as_str()?.as_bytes().to_vec();
            text.resize(text.len().max(size), 0);
            text
        }
        (_, &Value::Int(number)) => narrow(number.into())?,
        (_, &Value::UInt(number)) => narrow(number.into())?,
        _ => return None,
    };
    (decoded.len() == size).then(|| bytes.copy_from_slice(&decoded))
}

fn is_signed(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::Fixed)
}

fn integer(bytes: &[u8], is_signed: bool) -> i128 {
    let is_negative = is_signed && bytes.last().is_some_and(|&top| top >= 0x80);
    bytes.iter().rev().fold(-i128::from(is_negative), |high, &byte| high << 8 | i128::from(byte))
}
