use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::Describer;
use crate::{DecodeError, Decoder, Encoder, Persist};

/// What the bytes of a [`Persist`] type mean.
///
/// Two are equal if they give the same bytes the same meaning: the same names, types and versions,
/// in the same order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Type {
    /// One byte, 0 or 1.
    Bool,
    /// A boolean in four bytes, as a `Pod` struct needs it. Anything but zero is true.
    Flag,
    /// An unsigned integer of this many bytes.
    Unsigned(u8),
    /// A signed integer of this many bytes.
    Signed(u8),
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
    /// A Q32.32 number, as its raw `i64`.
    Fixed,
    /// A binary angle, as its raw `u32`.
    Angle,
    /// A `char`.
    Char,
    /// UTF-8 of any length.
    Text,
    /// UTF-8, padded with zeros to this many bytes.
    PaddedText(usize),
    /// An [`Entity`](crate::Entity).
    Entity,
    /// An [`AssetId`](crate::AssetId).
    Asset,
    /// Any `u32`, of which the first few have these names.
    Choice(Vec<Cow<'static, str>>),
    /// A value, or none.
    Option(Box<Type>),
    /// Any number of values. A map is a list of pairs.
    List(Box<Type>),
    /// This many values. Vectors and matrices are arrays.
    Array(Box<Type>, usize),
    /// A struct or a tuple.
    Struct(Struct),
    /// An enum.
    Enum(Enum),
    /// A struct or enum that encloses this place: the nearest is 0.
    Recursive(usize),
    /// Bytes that only their own type can read.
    Opaque(Opaque),
}

/// The description of a struct or a tuple.
#[derive(Clone, Debug)]
pub struct Struct {
    pub(super) version: Version,
    pub(super) fields: Vec<Field>,
}

/// The description of an enum.
#[derive(Clone, Debug)]
pub struct Enum {
    pub(super) version: Version,
    pub(super) variants: Vec<Variant>,
}

/// One variant of an [`Enum`].
#[derive(Clone, Debug)]
pub struct Variant {
    pub(super) names: Names,
    pub(super) fields: Vec<Field>,
}

/// One field of a [`Struct`] or a [`Variant`].
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) names: Names,
    pub(super) ty: Type,
    /// Writes the default, if there is one.
    pub(super) default: fn(&mut Encoder) -> Option<()>,
    pub(super) range: Option<RangeInclusive<f64>>,
    pub(super) is_local: bool,
    pub(super) hints: &'static [(&'static str, &'static str)],
}

/// A type with a [`Persist`] of its own that does not describe itself.
#[derive(Clone, Copy, Debug)]
pub struct Opaque {
    /// Reads past one value. A description that was itself read from bytes cannot.
    pub(super) skip: Option<Skip>,
}

type Skip = fn(&mut Decoder<'_>) -> Result<(), DecodeError>;

#[derive(Clone, Debug)]
pub(super) struct Names {
    pub(super) now: Cow<'static, str>,
    pub(super) former: &'static [&'static str],
}

/// A type's version, and the way to it from an earlier one.
#[derive(Clone, Debug)]
pub struct Version {
    pub(super) number: u32,
    pub(super) migration: Option<Migration>,
}

#[derive(Clone, Debug)]
pub(super) struct Migration {
    pub(super) describe: fn(&mut Describer) -> Type,
    /// Made on first use, since the earlier type may hold the present one.
    pub(super) earlier: OnceLock<Box<Type>>,
    /// Reads a value of the earlier type, and writes it as the present one.
    pub(super) upgrade: fn(&mut Decoder<'_>, &mut Encoder) -> Result<(), DecodeError>,
}

impl Type {
    /// Describes `T`. That builds the whole description, so keep it rather than ask again.
    pub fn of<T: Persist>() -> Self {
        Describer::present().of::<T>()
    }

    /// The version of a struct or an enum. Any other type has version 1.
    pub fn version(&self) -> u32 {
        self.versioning().map_or(1, |version| version.number)
    }

    /// The fields of a struct, in the order of their bytes. Any other type has none.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Struct(it) => &it.fields,
            _ => &[],
        }
    }

    /// The same without a struct's own [local](Field::is_local) fields: the type that peers share.
    #[must_use]
    pub fn without_local_fields(mut self) -> Self {
        if let Self::Struct(it) = &mut self {
            it.fields.retain(|field| !field.is_local);
        }
        self
    }

    /// How many bytes each value takes, or `None` if that depends on the value.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::Flag | Self::F32 | Self::Angle | Self::Char | Self::Choice(_) => Some(4),
            Self::F64 | Self::Fixed | Self::Entity => Some(8),
            Self::Asset => Some(32),
            Self::Unsigned(bytes) | Self::Signed(bytes) => Some((*bytes).into()),
            Self::PaddedText(bytes) => Some(*bytes),
            Self::Array(item, len) => item.size()?.checked_mul(*len),
            Self::Struct(it) => {
                it.fields.iter().try_fold(0, |sum, field| field.ty.size()?.checked_add(sum))
            }
            Self::Text
            | Self::Option(_)
            | Self::List(_)
            | Self::Enum(_)
            | Self::Recursive(_)
            | Self::Opaque(_) => None,
        }
    }

    pub(crate) fn opaque<T: Persist>() -> Self {
        Self::Opaque(Opaque { skip: Some(|input| T::decode(input).map(drop)) })
    }

    /// Whether `test` holds for this type, or for any inside it.
    pub(crate) fn contains(&self, test: fn(&Self) -> bool) -> bool {
        let any = |fields: &[Field]| fields.iter().any(|field| field.ty.contains(test));
        test(self)
            || match self {
                Self::Option(item) | Self::List(item) | Self::Array(item, _) => item.contains(test),
                Self::Struct(it) => any(&it.fields),
                Self::Enum(it) => it.variants.iter().any(|variant| any(&variant.fields)),
                _ => false,
            }
    }

    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self, Self::Opaque(_))
    }

    /// Whether a value may hold an [`AssetId`](crate::AssetId). An opaque one may.
    pub fn can_name_assets(&self) -> bool {
        self.contains(|ty| matches!(ty, Self::Asset | Self::Opaque(_)))
    }

    /// Whether a value may hold an [`Entity`](crate::Entity). An opaque one may.
    pub fn can_name_entities(&self) -> bool {
        self.contains(|ty| matches!(ty, Self::Entity | Self::Opaque(_)))
    }

    /// What a value of this type is, for an error.
    pub(super) fn in_words(&self) -> String {
        let words = match self {
            Self::Bool | Self::Flag => "a boolean",
            Self::Unsigned(bytes) => return format!("an unsigned integer of {bytes} bytes"),
            Self::Signed(bytes) => return format!("a signed integer of {bytes} bytes"),
            Self::F32 => "a number that fits an f32",
            Self::F64 => "a number",
            Self::Fixed => "a fixed-point number",
            Self::Angle => "a binary angle",
            Self::Char => "one character",
            Self::Text => "text",
            Self::PaddedText(bytes) => return format!("text of up to {bytes} bytes"),
            Self::Entity => "an entity",
            Self::Asset => "an asset",
            Self::Choice(names) => return format!("one of {names:?}"),
            Self::Option(_) => "an option",
            Self::List(_) => "a list",
            Self::Array(_, len) => return format!("a list of {len} items"),
            Self::Struct(_) | Self::Recursive(_) => "a struct",
            Self::Enum(_) => "a variant",
            Self::Opaque(_) => "encoded bytes",
        };
        words.to_owned()
    }

    /// `Some` for exactly the types that [`Recursive`](Self::Recursive) counts.
    pub(super) fn versioning(&self) -> Option<&Version> {
        match self {
            Self::Struct(Struct { version, .. }) | Self::Enum(Enum { version, .. }) => {
                Some(version)
            }
            _ => None,
        }
    }
}

impl Struct {
    /// The fields, in the order of their bytes.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }
}

impl Enum {
    /// The variants, each at the place of its number.
    pub fn variants(&self) -> &[Variant] {
        &self.variants
    }

    /// The variant that has or had this name, and its number.
    pub(super) fn find(&self, name: &str) -> Result<(u32, &Variant), DecodeError> {
        let found = (0..).zip(&self.variants).find(|(_, variant)| variant.names.answers_to(name));
        found.ok_or_else(|| DecodeError::new(format!("there is no variant {name:?}")))
    }
}

impl Variant {
    /// The name in saved and shared data.
    pub fn name(&self) -> &str {
        &self.names.now
    }

    /// The fields, in the order of their bytes.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }
}

impl Field {
    pub(crate) fn new(name: impl Into<Cow<'static, str>>, ty: Type) -> Self {
        let names = Names { now: name.into(), former: &[] };
        Self { names, ty, default: |_| None, range: None, is_local: false, hints: &[] }
    }

    /// The name in saved and shared data. In a tuple it is the field's place, from `"0"`.
    pub fn name(&self) -> &str {
        &self.names.now
    }

    /// The type.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The bytes of the value that it takes where data has none, if it has a default.
    pub fn default_bytes(&self) -> Option<Vec<u8>> {
        let mut output = Encoder::new();
        (self.default)(&mut output).map(|()| output.into_bytes())
    }

    pub(super) fn write_default(&self, output: &mut Encoder) -> Result<(), DecodeError> {
        let missing = || format!("the field {:?} is missing, and has no default", self.name());
        (self.default)(output).ok_or_else(|| DecodeError::new(missing()))
    }

    /// The values that a number, or each element of a vector, may take when it comes from a peer.
    pub fn range(&self) -> Option<RangeInclusive<f64>> {
        self.range.clone()
    }

    /// Whether each peer keeps its own value. It is saved, but not replicated or exported.
    pub fn is_local(&self) -> bool {
        self.is_local
    }

    /// The texts of the field's `#[hint(key = "..")]` attributes, which other crates interpret.
    pub fn hints(&self, key: &str) -> impl Iterator<Item = &'static str> {
        self.hints.iter().filter(move |hint| hint.0 == key).map(|hint| hint.1)
    }
}

impl Names {
    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.now == name || self.former.contains(&name)
    }
}

impl Version {
    pub(super) const fn new(number: u32) -> Self {
        Self { number, migration: None }
    }
}

impl Migration {
    pub(super) fn earlier(&self) -> &Type {
        self.earlier.get_or_init(|| Box::new((self.describe)(&mut Describer::present())))
    }
}

/// A place in a description, which knows what encloses it, and so can follow a recursive type.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) ty: &'a Type,
    outer: Option<&'a Place<'a>>,
}

impl<'a> Place<'a> {
    pub(super) fn root(ty: &'a Type) -> Self {
        Self { ty, outer: None }
    }

    /// The place of `ty`, which is directly inside this one.
    pub(super) fn inner<'b>(&'b self, ty: &'b Type) -> Place<'b> {
        let enclosing = std::iter::successors(Some(self), |place| place.outer);
        let target = match ty {
            Type::Recursive(levels) => {
                enclosing.filter(|it| it.ty.versioning().is_some()).nth(*levels)
            }
            _ => None,
        };
        target.copied().unwrap_or(Place { ty, outer: Some(self) })
    }
}
