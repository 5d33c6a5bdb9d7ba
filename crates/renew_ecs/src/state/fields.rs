//! [`Persist`] for the types that components are made of. These encodings are part of the saved
//! form and of every digest, so they never change.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use crate::description::{Describer, Type};
use crate::{DecodeError, Decoder, Encoder, Entity, Persist};

type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;

macro_rules! integers {
    ($kind:ident: $($type:ty),+) => {$(
        impl Persist for $type {
            #[inline]
            fn encode(&self, output: &mut Encoder) {
                output.raw(&self.to_le_bytes());
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                input.raw().map(Self::from_le_bytes)
            }

            fn describe(_: &mut Describer) -> Type {
                Type::$kind(size_of::<Self>() as u8)
            }
        }
    )+};
}

integers!(Unsigned: u8, u16, u32, u64, u128);
integers!(Signed: i8, i16, i32, i64, i128);

/// Encodes a type as another. Coming back may give `None`, for a value that it cannot hold.
/// It is described as the other too, unless it has a [`Type`] of its own.
macro_rules! converted {
    ($($type:ty as $other:ty $(where $own:ident)?: $to:expr, $from:expr;)+) => {$(
        impl Persist for $type {
            #[inline]
            fn encode(&self, output: &mut Encoder) {
                let to: fn(Self) -> $other = $to;
                to(*self).encode(output);
            }

            #[inline]
            fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let from: fn($other) -> Option<Self> = $from;
                let value = <$other>::decode(input)?;
                from(value).ok_or_else(|| DecodeError::new(format!("{value:?} is not a valid {}", stringify!($type))))
            }

            fn describe(describer: &mut Describer) -> Type {
                None$(.or(Some(Type::$own)))?.unwrap_or_else(|| describer.of::<$other>())
            }
        }
    )+};
}

// CPUs disagree on the sign and payload of a NaN, so every one is written as the same.
converted! {
    f32 as u32 where F32: |x| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits() }, |bits| Some(f32::from_bits(bits));
    f64 as u64 where F64: |x| if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() }, |bits| Some(f64::from_bits(bits));
    usize as u64: |x| x as u64, |x| x.try_into().ok();
    isize as i64: |x| x as i64, |x| x.try_into().ok();
    bool as u8 where Bool: u8::from, |byte| (byte < 2).then_some(byte == 1);
    char as u32 where Char: u32::from, char::from_u32;
}

#[cfg(feature = "fixed")]
converted! {
    renew_fixed::Fixed as i64 where Fixed: Self::to_bits, |bits| Some(Self::from_bits(bits));
    renew_fixed::Angle as u32 where Angle: Self::to_bits, |bits| Some(Self::from_bits(bits));
    renew_fixed::Vec2 as [renew_fixed::Fixed; 2]: |v| [v.x, v.y], |[x, y]| Some(Self::new(x, y));
}

#[cfg(feature = "glam")]
converted! {
    glam::Vec2 as [f32; 2]: Self::into, |array| Some(array.into());
    glam::Vec3 as [f32; 3]: Self::into, |array| Some(array.into());
    glam::DVec3 as [f64; 3]: Self::into, |array| Some(array.into());
    glam::Vec3A as [f32; 3]: Self::into, |array| Some(array.into());
    glam::Vec4 as [f32; 4]: Self::into, |array| Some(array.into());
    glam::Quat as [f32; 4]: Self::into, |array| Some(Self::from_array(array));
    glam::Mat3 as [f32; 9]: |m| m.to_cols_array(), |array| Some(Self::from_cols_array(&array));
    glam::Mat4 as [f32; 16]: |m| m.to_cols_array(), |array| Some(Self::from_cols_array(&array));
}

impl Persist for Entity {
    #[inline]
    fn encode(&self, output: &mut Encoder) {
        self.to_bits().encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        u64::decode(input).map(Self::from_bits)
    }

    #[inline]
    fn map_entities(&mut self, map: Map<'_>) {
        *self = map(*self);
    }

    fn describe(_: &mut Describer) -> Type {
        Type::Entity
    }
}

macro_rules! texts {
    ($($type:ty),+) => {$(
        impl Persist for $type {
            fn encode(&self, output: &mut Encoder) {
                output.bytes(self.as_bytes());
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let text = str::from_utf8(input.bytes()?);
                text.map(Self::from).map_err(|_| DecodeError::new("text is not UTF-8"))
            }

            fn describe(_: &mut Describer) -> Type {
                Type::Text
            }
        }
    )+};
}

texts!(String, Box<str>, Arc<str>);

impl<T: Persist> Persist for Option<T> {
    #[inline]
    fn encode(&self, output: &mut Encoder) {
        self.is_some().encode(output);
        if let Some(value) = self {
            value.encode(output);
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        bool::decode(input)?.then(|| T::decode(input)).transpose()
    }

    fn map_entities(&mut self, map: Map<'_>) {
        if let Some(value) = self {
            value.map_entities(map);
        }
    }

    fn describe(describer: &mut Describer) -> Type {
        Type::Option(describer.of::<T>().into())
    }
}

impl<T: Persist> Persist for Box<T> {
    fn encode(&self, output: &mut Encoder) {
        T::encode(self, output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.nested(T::decode).map(Self::new)
    }

    fn map_entities(&mut self, map: Map<'_>) {
        T::map_entities(self, map);
    }

    fn describe(describer: &mut Describer) -> Type {
        describer.of::<T>()
    }
}

impl<T: Persist, const N: usize> Persist for [T; N] {
    #[inline]
    fn encode(&self, output: &mut Encoder) {
        self.iter().for_each(|item| item.encode(output));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let items = (0..N).map(|_| T::decode(input)).collect::<Result<Vec<T>, _>>()?;
        Ok(items.try_into().ok().expect("N items were read"))
    }

    fn map_entities(&mut self, map: Map<'_>) {
        self.iter_mut().for_each(|item| item.map_entities(map));
    }

    fn describe(describer: &mut Describer) -> Type {
        Type::Array(describer.of::<T>().into(), N)
    }
}

macro_rules! sequences {
    ($($type:ident<T $(: $bound:ident)?>),+) => {$(
        impl<T: Persist $(+ $bound)?> Persist for $type<T> {
            fn encode(&self, output: &mut Encoder) {
                output.sequence(self.iter(), T::encode);
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                without_loss::<T, _>(input, Self::len)
            }

            fn map_entities(&mut self, map: Map<'_>) {
                *self = mapped(mem::take(self), map);
            }

            fn describe(describer: &mut Describer) -> Type {
                Type::List(describer.of::<T>().into())
            }
        }
    )+};
}

sequences!(Vec<T>, VecDeque<T>, BTreeSet<T: Ord>);

impl<K: Persist + Ord, V: Persist> Persist for BTreeMap<K, V> {
    fn encode(&self, output: &mut Encoder) {
        output.sequence(self.iter(), |(key, value), output| {
            key.encode(output);
            value.encode(output);
        });
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        without_loss::<(K, V), _>(input, Self::len)
    }

    fn map_entities(&mut self, map: Map<'_>) {
        *self = mapped(mem::take(self), map);
    }

    fn describe(describer: &mut Describer) -> Type {
        describer.of::<Vec<(K, V)>>()
    }
}

/// Reads a sequence into a collection that must keep every item. A set may have been saved as a list.
fn without_loss<T: Persist, C: FromIterator<T>>(
    input: &mut Decoder<'_>,
    len: fn(&C) -> usize,
) -> Result<C, DecodeError> {
    let mut count = 0;
    let items = input.sequence(|input| T::decode(input).inspect(|_| count += 1))?;
    if len(&items) == count { Ok(items) } else { Err(DecodeError::new("a key is repeated")) }
}

/// Collects anew, because a changed handle may move within an ordered collection.
fn mapped<T: Persist, C: IntoIterator<Item = T> + FromIterator<T>>(items: C, map: Map<'_>) -> C {
    let items = items.into_iter().map(|mut item| {
        item.map_entities(map);
        item
    });
    items.collect()
}

macro_rules! tuples {
    ($(($($T:ident $index:tt),*))+) => {$(
        impl<$($T: Persist),*> Persist for ($($T,)*) {
            #[inline]
            fn encode(&self, _output: &mut Encoder) {
                $(self.$index.encode(_output);)*
            }

            fn decode(_input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                Ok(($($T::decode(_input)?,)*))
            }

            fn map_entities(&mut self, _map: Map<'_>) {
                $(self.$index.map_entities(_map);)*
            }

            fn describe(describer: &mut Describer) -> Type {
                describer.tuple::<Self>(&[$($T::describe),*])
            }
        }
    )+};
}

tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
