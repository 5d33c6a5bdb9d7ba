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
            // A blob may be megabytes long, and any byte will do.
            Type::List(item) if matches!(**item, Type::Unsigned(1)) && range.is_none() => {
                reader.input.bytes().map(drop)
            }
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
    // The `f32` that is written as 0.1 is a little more than the bound that is written so.
    let round = |bound: &f64| if matches!(ty, Type::F32) { (*bound as f32).into() } else { *bound };
    let holds = range.is_none_or(|it| (round(it.start())..=round(it.end())).contains(&number));
    require(holds, "it is out of its range")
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
