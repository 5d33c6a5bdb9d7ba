//! What the code of `#[derive(Persist)]` calls.

use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

pub use renew_derive::implement;

use super::ty::{Enum, Field, Migration, Names, Struct, Variant, Version};
use super::{Describer, Type};
use crate::{DecodeError, Encoder, Persist};

/// A name, and the former ones.
type Naming = (&'static str, &'static [&'static str]);

/// Finds a field in a value, and so tells its type.
type Borrow<T, F> = fn(&T) -> Option<&F>;

pub fn version(number: u32) -> Version {
    Version::new(number)
}

pub fn version_from<Earlier: Persist, T: Persist + From<Earlier>>(number: u32) -> Version {
    let migration = Migration {
        describe: Earlier::describe,
        earlier: OnceLock::new(),
        upgrade: |input, output| Earlier::decode(input).map(|old| T::from(old).encode(output)),
    };
    Version { number, migration: Some(migration) }
}

pub fn structure<T: Persist>(
    describer: &mut Describer,
    version: Version,
    fields: fn(&mut Describer) -> Vec<Field>,
) -> Type {
    describer
        .composite::<T>(version, |it, version| Type::Struct(Struct { version, fields: fields(it) }))
}

pub fn enumeration<T: Persist>(
    describer: &mut Describer,
    version: Version,
    variants: fn(&mut Describer) -> Vec<Variant>,
) -> Type {
    describer
        .composite::<T>(version, |it, version| Type::Enum(Enum { version, variants: variants(it) }))
}

pub fn variant((now, former): Naming, fields: Vec<Field>) -> Variant {
    Variant { names: Names { now: now.into(), former }, fields }
}

pub fn field<T, F: Persist>(
    describer: &mut Describer,
    _: Borrow<T, F>,
    (now, former): Naming,
    default: fn(&mut Encoder) -> Option<()>,
    range: Option<RangeInclusive<f64>>,
    is_local: bool,
    hints: &'static [(&'static str, &'static str)],
) -> Field {
    let (names, ty) = (Names { now: now.into(), former }, describer.of::<F>());
    Field { names, ty, default, range, is_local, hints }
}

pub fn range<N: Into<f64>>(range: RangeInclusive<N>) -> Option<RangeInclusive<f64>> {
    let (low, high) = range.into_inner();
    Some(low.into()..=high.into())
}

pub fn encode_field<T, F: Persist>(
    whole: &T,
    field: Borrow<T, F>,
    output: &mut Encoder,
) -> Option<()> {
    field(whole).map(|field| field.encode(output))
}

pub fn no_variant(type_name: &str, tag: u32) -> DecodeError {
    DecodeError::new(format!("{type_name} has no variant {tag}"))
}

/// Gives `T`'s default if it has one: an inherent function wins over a trait's, where it applies.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: Default> Probe<T> {
    pub fn default_value() -> Option<T> {
        Some(T::default())
    }
}

pub trait WithoutDefault<T> {
    fn default_value() -> Option<T> {
        None
    }
}

impl<T> WithoutDefault<T> for Probe<T> {}
