//! The checks on a value that comes from someone who is not trusted.

use std::ops::RangeInclusive;

use super::ty::{Field, Place};
use super::value::widen;
use super::{Reader, Type};
use crate::{DecodeError, Decoder, Persist};

type Range<'a> = Option<&'a RangeInclusive<f64>>;

impl Type {
    /// Checks that `bytes` are one value whose floats are finite, whose numbers are within their
    /// fields' ranges, and whose booleans, choices and texts are valid, at any depth. The inside of an
    /// opaque value is not checked.
    ///
    /// # Errors
    /// If they are not. The error names the field.
    pub fn check(&self, bytes: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes, 1, &[]);
        reader.check(Place::root(self), None)?;
        reader.finish().map(drop)
    }
}

impl Reader<'_> {
    fn check(&mut self, at: Place<'_>, range: Range<'_>) -> Result<(), DecodeError> {
        let fields = |reader: &mut Self, fields: &[Field]| {
            fields.iter().try_for_each(|field| {
                let checked = reader.check(at.inner(&field.ty), field.range.as_ref().or(range));
                checked.map_err(|error| error.within(field.name()))
            })
        };
        self.step(|reader| match at.ty {
            Type::Option(item) => match bool::decode(&mut reader.input)? {
                true => reader.check(at.inner(item), range),
                false => Ok(()),
            },
            Type::List(item) | Type::Array(item, _) => {
                reader.items(at.ty, |reader| reader.check(at.inner(item), range)).map(drop)
            }
            Type::Struct(it) => fields(reader, &it.fields),
            Type::Enum(it) => reader.variant(it).and_then(|it| fields(reader, &it.fields)),
            leaf => check_leaf(leaf, reader.span(at)?, range),
        })
    }
}

fn check_leaf(ty: &Type, bytes: &[u8], range: Range<'_>) -> Result<(), DecodeError> {
    const FIXED_ONE: f64 = (1_u64 << 32) as f64;
    let require = |holds: bool, or: &'static str| holds.then_some(()).ok_or(DecodeError::new(or));
    let input = &mut Decoder::new(bytes);
    let number = match ty {
        Type::Unsigned(_) => widen(bytes, false) as u128 as f64,
        Type::Signed(_) => widen(bytes, true) as f64,
        Type::Fixed => widen(bytes, true) as f64 / FIXED_ONE,
        Type::F32 => f32::decode(input)?.into(),
        Type::F64 => f64::decode(input)?,
        Type::Bool | Type::Flag => return require(widen(bytes, false) <= 1, "it is not a boolean"),
        Type::Choice(names) => {
            return require(widen(bytes, false) < names.len() as i128, "it is not a variant");
        }
        Type::Char => return char::decode(input).map(drop),
        Type::Text => return String::decode(input).map(drop),
        Type::PaddedText(_) => {
            let text = str::from_utf8(bytes).map(|text| text.trim_end_matches('\0'));
            return require(text.is_ok_and(|text| !text.contains('\0')), "it is not text");
        }
        _ => return Ok(()),
    };
    require(number.is_finite(), "it is not finite")?;
    require(range.is_none_or(|range| range.contains(&number)), "it is out of its range")
}
