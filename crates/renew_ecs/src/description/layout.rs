//! A description as bytes. They are part of saved worlds, so the tags never change.

use super::Type;
use super::ty::{Enum, Field, Names, Opaque, Struct, Variant, Version};
use crate::{DecodeError, Decoder, Encoder};

impl Type {
    /// The names, types and versions, which is all that it takes to read values. Defaults, ranges
    /// and hints are left out.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut output = Encoder::new();
        write(self, &mut output);
        output.into_bytes()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are anything but one whole description, or it nests more than 128 deep.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Decoder::whole(bytes, |input| read(input, 0))
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl Eq for Type {}

fn write(ty: &Type, output: &mut Encoder) {
    let (tag, number) = match ty {
        Type::Opaque(_) => (0, None),
        Type::Bool => (1, None),
        Type::Flag => (2, None),
        Type::Unsigned(bytes) => (3, Some((*bytes).into())),
        Type::Signed(bytes) => (4, Some((*bytes).into())),
        Type::F32 => (5, None),
        Type::F64 => (6, None),
        Type::Fixed => (7, None),
        Type::Angle => (8, None),
        Type::Char => (9, None),
        Type::Text => (10, None),
        Type::PaddedText(bytes) => (11, Some(*bytes)),
        Type::Entity => (12, None),
        Type::Asset => (13, None),
        Type::Choice(_) => (14, None),
        Type::Option(_) => (15, None),
        Type::List(_) => (16, None),
        Type::Array(_, len) => (17, Some(*len)),
        Type::Struct(_) => (18, Some(ty.version() as usize)),
        Type::Enum(_) => (19, Some(ty.version() as usize)),
        Type::Recursive(levels) => (20, Some(*levels)),
    };
    output.varint(tag);
    number.into_iter().for_each(|number| output.varint(number as u64));
    match ty {
        Type::Choice(names) => output.short_list(names, |name, output| output.short_text(name)),
        Type::Option(item) | Type::List(item) | Type::Array(item, _) => write(item, output),
        Type::Struct(it) => write_fields(&it.fields, output),
        Type::Enum(it) => output.short_list(&it.variants, |variant, output| {
            output.short_text(variant.name());
            write_fields(&variant.fields, output);
        }),
        _ => {}
    }
}

fn write_fields(fields: &[Field], output: &mut Encoder) {
    output.short_list(fields, |field, output| {
        output.short_text(field.name());
        write(&field.ty, output);
    });
}

/// `enclosing` is the number of structs and enums around this type.
fn read(input: &mut Decoder<'_>, enclosing: usize) -> Result<Type, DecodeError> {
    let item = |input: &mut Decoder<'_>| input.nested(|it| read(it, enclosing)).map(Box::new);
    let width = |input: &mut Decoder<'_>| match input.varint()? {
        bytes @ (1 | 2 | 4 | 8 | 16) => Ok(bytes),
        bytes => Err(DecodeError::new(format!("no integer has {bytes} bytes"))),
    };
    Ok(match input.varint::<u64>()? {
        0 => Type::Opaque(Opaque { skip: None }),
        1 => Type::Bool,
        2 => Type::Flag,
        3 => Type::Unsigned(width(input)?),
        4 => Type::Signed(width(input)?),
        5 => Type::F32,
        6 => Type::F64,
        7 => Type::Fixed,
        8 => Type::Angle,
        9 => Type::Char,
        10 => Type::Text,
        11 => Type::PaddedText(input.varint()?),
        12 => Type::Entity,
        13 => Type::Asset,
        14 => Type::Choice(input.short_list(|input| Ok(input.short_text()?.to_owned().into()))?),
        15 => Type::Option(item(input)?),
        16 => Type::List(item(input)?),
        17 => {
            let len = input.varint()?;
            Type::Array(item(input)?, len)
        }
        18 => Type::Struct(Struct {
            version: Version::new(input.varint()?),
            fields: read_fields(input, enclosing + 1)?,
        }),
        19 => Type::Enum(Enum {
            version: Version::new(input.varint()?),
            variants: input.short_list(|input| {
                let names = Names { now: input.short_text()?.to_owned().into(), former: &[] };
                Ok(Variant { names, fields: read_fields(input, enclosing + 1)? })
            })?,
        }),
        20 => match input.varint()? {
            levels if levels < enclosing => Type::Recursive(levels),
            _ => return Err(DecodeError::new("a recursive type refers to nothing")),
        },
        tag => return Err(DecodeError::new(format!("type number {tag} is not known"))),
    })
}

fn read_fields(input: &mut Decoder<'_>, enclosing: usize) -> Result<Vec<Field>, DecodeError> {
    input.short_list(|input| {
        let name = input.short_text()?.to_owned();
        Ok(Field::new(name, input.nested(|input| read(input, enclosing))?))
    })
}
