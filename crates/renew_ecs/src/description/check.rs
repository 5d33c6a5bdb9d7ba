//! The checks on a value that comes from someone who is not trusted.

use std::ops::RangeInclusive;

use super::ty::{Field, Place};
use super::{Reader, Type};
use crate::integers::widen;
use crate::{DecodeError, Persist};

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

    /// Returns what [`check`](Self::check) has against one number, boolean, choice, character or
    /// text, such as "is not finite". A text is given without its length. Other types have no fault.
    pub fn fault(&self, bytes: &[u8], range: Option<&RangeInclusive<f64>>) -> Option<&'static str> {
        const FIXED_ONE: f64 = (1_u64 << 32) as f64;
        let unsigned = || widen(bytes, false) as u128;
        let number = match self {
            Self::Unsigned(_) => unsigned() as f64,
            Self::Signed(_) => widen(bytes, true) as f64,
            Self::Fixed => widen(bytes, true) as f64 / FIXED_ONE,
            Self::F32 => f32::from_bits(unsigned() as u32).into(),
            Self::F64 => f64::from_bits(unsigned() as u64),
            Self::Bool | Self::Flag => return (unsigned() > 1).then_some("is not a boolean"),
            Self::Choice(names) => {
                return (unsigned() >= names.len() as u128).then_some("is not a variant");
            }
            Self::Char => {
                return char::from_u32(unsigned() as u32).is_none().then_some("is not a character");
            }
            Self::Text => return str::from_utf8(bytes).is_err().then_some("is not UTF-8"),
            Self::PaddedText(_) => {
                let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
                let stray = bytes[end..].iter().any(|&byte| byte != 0);
                let stray = stray.then_some("has bytes after its end");
                return Self::Text.fault(&bytes[..end], None).or(stray);
            }
            _ => return None,
        };
        if !number.is_finite() {
            return Some("is not finite");
        }
        // The `f32` that is written as 0.1 is a little more than the bound that is written so.
        let round =
            |&bound: &f64| if matches!(self, Self::F32) { (bound as f32).into() } else { bound };
        let range = round(range?.start())..=round(range?.end());
        (!range.contains(&number)).then_some("is out of its range")
    }

    /// As [`check`](Self::check), for the field at `place`, or the whole of a type that has none.
    pub(crate) fn check_field(&self, place: usize, bytes: &[u8]) -> Result<(), DecodeError> {
        let Some(field) = self.fields().get(place) else { return self.check(bytes) };
        let mut reader = Reader::new(bytes, 1, &[]);
        let checked = reader.check(Place::root(self).inner(&field.ty), field.range.as_ref());
        checked.and_then(|()| reader.finish().map(drop)).map_err(|it| it.within(field.name()))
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
            // A blob may be megabytes long, and any byte will do.
            Type::List(item) if matches!(**item, Type::Unsigned(1)) && range.is_none() => {
                reader.input.bytes().map(drop)
            }
            Type::List(item) | Type::Array(item, _) => {
                reader.items(at.ty, |reader| reader.check(at.inner(item), range)).map(drop)
            }
            Type::Struct(it) => fields(reader, &it.fields),
            Type::Enum(it) => reader.variant(it).and_then(|it| fields(reader, &it.fields)),
            Type::Text => check_leaf(at.ty, reader.input.bytes()?, range),
            leaf => check_leaf(leaf, reader.span(at)?, range),
        })
    }
}

fn check_leaf(ty: &Type, bytes: &[u8], range: Range<'_>) -> Result<(), DecodeError> {
    ty.fault(bytes, range).map_or(Ok(()), |fault| Err(DecodeError::new(format!("it {fault}"))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Encoder;

    #[derive(Clone, Persist)]
    #[persist(crate = crate)]
    enum Order {
        Wait,
        Steer {
            #[persist(range = -0.1..=0.1)]
            turns: Vec<Option<[f32; 2]>>,
            #[persist(range = 1.0..=9.0)]
            gears: Vec<u8>,
            then: Box<Order>,
        },
        Say(String, f64, Vec<u8>),
    }

    fn check(order: &Order) -> Result<(), String> {
        Type::of::<Order>().check(&Encoder::bytes_of(order)).map_err(|error| error.to_string())
    }

    fn steer(turn: f32, gear: u8, then: Order) -> Order {
        let turns = vec![None, Some([0.0, turn])];
        Order::Steer { turns, gears: vec![1, gear], then: then.into() }
    }

    #[test]
    fn fault_at_any_depth_is_named() {
        assert_eq!(check(&steer(0.1, 9, Order::Say("é".into(), -1e300, vec![255]))), Ok(()));
        for (order, fault) in [
            (steer(0.11, 9, Order::Wait), r#"in "turns": it is out of its range"#),
            (steer(f32::NAN, 9, Order::Wait), r#"in "turns": it is not finite"#),
            (steer(0.0, 0, Order::Wait), r#"in "gears": it is out of its range"#),
            (
                steer(0.0, 1, Order::Say(String::new(), f64::INFINITY, Vec::new())),
                r#"in "then": in "1": it is not finite"#,
            ),
        ] {
            assert_eq!(check(&order), Err(fault.into()));
        }
    }

    #[test]
    fn bytes_that_no_value_writes_are_refused() {
        for (ty, good, bad) in [
            (Type::Bool, &[1][..], &[2][..]),
            (Type::Bool, &[1], &[1, 0]),
            (Type::Flag, &[1, 0, 0, 0], &[0, 1, 0, 0]),
            (Type::Char, &[65, 0, 0, 0], &[0, 0xd8, 0, 0]),
            (Type::Choice(vec!["only".into()]), &[0; 4], &[1, 0, 0, 0]),
            (Type::PaddedText(3), b"a\0\0", b"a\0b"),
            (Type::PaddedText(1), b"a", &[0xff]),
            (Type::Text, &[1, 0, 0, 0, 0, 0, 0, 0, 65], &[1, 0, 0, 0, 0, 0, 0, 0, 0xff]),
        ] {
            assert!(ty.check(good).is_ok() && ty.check(bad).is_err(), "{ty:?}");
        }
    }
}
