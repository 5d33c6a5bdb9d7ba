//! Values of any described type, for code that does not know the type.

use super::ty::{Field, Place};
use super::{Reader, Type};
use crate::integers::widen;
use crate::{AssetId, DecodeError, Decoder, Encoder, Entity, Persist};

/// A value of some [`Type`], as a tree that an inspector or an exporter can walk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A boolean or a flag.
    Bool(bool),
    /// An integer; the raw bits of a fixed-point number or an angle; or a choice with no name.
    /// A `u128` that does not fit is held as [`Bytes`](Self::Bytes).
    Integer(i128),
    /// A float of either width.
    Float(f64),
    /// Text, a `char`, or the name of a choice.
    Text(String),
    /// A handle.
    Entity(Entity),
    /// The name of an asset.
    Asset(AssetId),
    /// An `Option`.
    Option(Option<Box<Value>>),
    /// The items of a list or an array.
    List(Vec<Value>),
    /// The fields of a struct or a tuple, by name.
    Struct(Vec<(String, Value)>),
    /// The name of an enum's variant, and its fields.
    Variant(String, Vec<(String, Value)>),
    /// A value as it is encoded, where nothing more can be said of it.
    Bytes(Vec<u8>),
}

impl Type {
    /// Reads the value that [`Persist::encode`] wrote for this type.
    ///
    /// # Errors
    /// If the bytes are anything but one whole value.
    pub fn read(&self, bytes: &[u8]) -> Result<Value, DecodeError> {
        let mut reader = Reader::new(bytes, 1, &[]);
        let value = reader.value(Place::root(self))?;
        reader.finish().map(|_| value)
    }

    /// Returns the bytes of `value`, for [`Persist::decode`]. Fields may come in any order, and one
    /// that is missing takes its default. An integer will do for a float, and anything for its `Some`.
    ///
    /// # Errors
    /// If the value has another shape, or a number or text does not fit. The error names the field.
    pub fn write(&self, value: &Value) -> Result<Vec<u8>, DecodeError> {
        let mut output = Encoder::new();
        write(Place::root(self), value, &mut output).map(|()| output.into_bytes())
    }
}

impl Reader<'_> {
    pub(super) fn value(&mut self, at: Place<'_>) -> Result<Value, DecodeError> {
        let fields = |reader: &mut Self, fields: &[Field]| -> Result<_, DecodeError> {
            let read = |it: &Field| Ok((reader.copy(it.name())?, reader.value(at.inner(&it.ty))?));
            fields.iter().map(read).collect()
        };
        self.step(|reader| match at.ty {
            Type::Option(item) => {
                let value = bool::decode(&mut reader.input)?.then(|| reader.value(at.inner(item)));
                Ok(Value::Option(value.transpose()?.map(Box::new)))
            }
            Type::List(item) | Type::Array(item, _) => {
                let mut items = Vec::new();
                reader
                    .items(at.ty, |it| it.value(at.inner(item)).map(|value| items.push(value)))?;
                Ok(Value::List(items))
            }
            Type::Struct(it) => fields(reader, &it.fields).map(Value::Struct),
            Type::Enum(it) => {
                let variant = reader.variant(it)?;
                Ok(Value::Variant(reader.copy(variant.name())?, fields(reader, &variant.fields)?))
            }
            Type::Choice(names) => {
                let number = u32::decode(&mut reader.input)?;
                let name = names.get(number as usize).map(|name| reader.copy(name));
                Ok(name.transpose()?.map_or(Value::Integer(number.into()), Value::Text))
            }
            leaf => read_leaf(leaf, reader.span(at)?),
        })
    }
}

fn read_leaf(ty: &Type, bytes: &[u8]) -> Result<Value, DecodeError> {
    let input = &mut Decoder::new(bytes);
    Ok(match ty {
        Type::Bool => Value::Bool(bool::decode(input)?),
        Type::Flag => Value::Bool(u32::decode(input)? != 0),
        Type::Signed(_) | Type::Fixed => Value::Integer(widen(bytes, true)),
        Type::Unsigned(_) | Type::Angle if widen(bytes, false) >= 0 => {
            Value::Integer(widen(bytes, false))
        }
        Type::F32 => Value::Float(f32::decode(input)?.into()),
        Type::F64 => Value::Float(f64::decode(input)?),
        Type::Char => Value::Text(char::decode(input)?.into()),
        Type::Text => Value::Text(String::decode(input)?),
        Type::PaddedText(_) => match str::from_utf8(bytes) {
            Ok(text) => Value::Text(text.trim_end_matches('\0').to_owned()),
            Err(_) => Value::Bytes(bytes.to_vec()),
        },
        Type::Entity => Value::Entity(Entity::decode(input)?),
        Type::Asset => Value::Asset(AssetId::decode(input)?),
        _ => Value::Bytes(bytes.to_vec()),
    })
}

pub(super) fn write(at: Place<'_>, value: &Value, output: &mut Encoder) -> Result<(), DecodeError> {
    match (at.ty, value) {
        (Type::Option(_), Value::Option(None)) => false.encode(output),
        (Type::Option(item), value) => {
            true.encode(output);
            let value = if let Value::Option(Some(value)) = value { value } else { value };
            write(at.inner(item), value, output)?;
        }
        (Type::List(item), Value::List(items)) => {
            items.len().encode(output);
            for value in items {
                output.padded(|output| write(at.inner(item), value, output))?;
            }
        }
        (Type::Array(item, len), Value::List(items)) if items.len() == *len => {
            items.iter().try_for_each(|value| write(at.inner(item), value, output))?;
        }
        (Type::Struct(it), Value::Struct(values)) => write_fields(at, &it.fields, values, output)?,
        (Type::Enum(it), Value::Variant(name, values)) => {
            let (tag, variant) = it.find(name)?;
            tag.encode(output);
            write_fields(at, &variant.fields, values, output)?;
        }
        (_, Value::Bytes(bytes)) => {
            let mut reader = Reader::new(bytes, 1, &[]);
            output.raw(reader.span(at)?);
            reader.finish()?;
        }
        (leaf, value) => write_leaf(leaf, value, output)
            .ok_or_else(|| DecodeError::new(format!("expected {}", leaf.in_words())))?,
    }
    Ok(())
}

fn write_fields(
    at: Place<'_>,
    fields: &[Field],
    values: &[(String, Value)],
    output: &mut Encoder,
) -> Result<(), DecodeError> {
    let is_field = |name: &str| fields.iter().any(|field| field.name() == name);
    if let Some((name, _)) = values.iter().find(|(name, _)| !is_field(name)) {
        return Err(DecodeError::new(format!("there is no field {name:?}")));
    }
    fields.iter().try_for_each(|field| match values.iter().rfind(|it| it.0 == field.name()) {
        Some((name, value)) => {
            write(at.inner(&field.ty), value, output).map_err(|it| it.within(name))
        }
        None => field.write_default(output),
    })
}

/// Returns `None` if the value is of another kind, or does not fit.
fn write_leaf(ty: &Type, value: &Value, output: &mut Encoder) -> Option<()> {
    match (ty, value) {
        (Type::Bool, Value::Bool(value)) => value.encode(output),
        (Type::Flag, &Value::Bool(value)) => u32::from(value).encode(output),
        (
            Type::Unsigned(_) | Type::Signed(_) | Type::Fixed | Type::Angle | Type::Choice(_),
            &Value::Integer(number),
        ) => {
            let (bytes, is_signed) =
                (number.to_le_bytes(), matches!(ty, Type::Signed(_) | Type::Fixed));
            let fits =
                |bytes: &&[u8]| widen(bytes, is_signed) == number && (is_signed || number >= 0);
            output.raw(bytes.get(..ty.size()?).filter(fits)?);
        }
        (Type::F32 | Type::F64, &Value::Integer(number)) => {
            write_leaf(ty, &Value::Float(number as f64), output)?;
        }
        (Type::F32, &Value::Float(number)) if (number as f32).is_finite() == number.is_finite() => {
            (number as f32).encode(output);
        }
        (Type::F64, Value::Float(number)) => number.encode(output),
        (Type::Char, Value::Text(text)) => text.parse::<char>().ok()?.encode(output),
        (Type::Text, Value::Text(text)) => text.encode(output),
        (&Type::PaddedText(size), Value::Text(text)) => {
            let padding = size.checked_sub(text.len())?;
            output.raw(text.as_bytes());
            (0..padding).for_each(|_| 0_u8.encode(output));
        }
        (Type::Choice(names), Value::Text(name)) => {
            (names.iter().position(|known| known == name)? as u32).encode(output);
        }
        (Type::Entity, Value::Entity(entity)) => entity.encode(output),
        (Type::Asset, Value::Asset(id)) => id.encode(output),
        _ => return None,
    }
    Some(())
}
