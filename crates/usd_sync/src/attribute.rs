//! Attributes, as they are read from a prim or are yet to be written.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::cast_slice;
use renew_ecs::Entity;
use usd_stage::write::{Literal, UsdaWriter};
use usd_stage::{Prim, Scalar, UsdError, Value};

use crate::Report;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attribute {
    /// All that precedes the name, such as `uniform token`.
    pub(crate) declaration: &'static str,
    pub(crate) name: Cow<'static, str>,
    pub(crate) datum: Datum,
    pub(crate) interpolation: Option<&'static str>,
    /// One more piece of metadata, such as `elementSize`.
    pub(crate) number: Option<(&'static str, f64)>,
}

/// The owned twin of a [`Literal`].
#[derive(Clone, Debug)]
pub(crate) enum Datum {
    Block,
    Bool(bool),
    Int(i128),
    Float(f32),
    Double(f64),
    Floats(Vec<f32>),
    Vectors(Vec<f32>, usize),
    Doubles(Vec<f64>),
    Indices(Vec<u32>),
    Ints(Vec<i64>),
    Text(Cow<'static, str>),
    /// The target of a relationship.
    Entity(Entity),
    /// The targets of a relationship in which places count, so that none can be left out.
    Entities(Vec<Entity>),
    /// A shader and its output, which feed the attribute. Its value is another `Attribute`.
    Connection(Entity, &'static str),
    /// No value at all.
    Declared,
    Asset(String),
    Texts(Vec<Arc<str>>),
    Matrix(Box<[f64; 16]>),
    Matrices(Vec<[f64; 16]>),
}

impl Attribute {
    pub(crate) fn new(
        declaration: &'static str,
        name: impl Into<Cow<'static, str>>,
        datum: Datum,
    ) -> Self {
        Self { declaration, name: name.into(), datum, interpolation: None, number: None }
    }

    pub(crate) fn is_relationship(&self) -> bool {
        is_relationship(self.declaration)
    }

    pub(crate) fn is_connection(&self) -> bool {
        matches!(self.datum, Datum::Connection(..))
    }

    /// `path_of` returns the path of an entity's prim, if it has one.
    pub(crate) fn write(
        &self,
        writer: &mut UsdaWriter,
        path_of: &dyn Fn(Entity) -> Option<String>,
    ) {
        let (target, targets, texts): (_, Vec<_>, Vec<_>);
        let value = match &self.datum {
            Datum::Block => Literal::Block,
            Datum::Bool(value) => Literal::Bool(*value),
            Datum::Float(value) => Literal::Float(*value),
            Datum::Floats(values) => Literal::Floats(values),
            Datum::Vectors(values, width) => Literal::Vectors(values, *width),
            Datum::Indices(values) => Literal::Indices(values),
            Datum::Int(value) => Literal::Int(*value),
            Datum::Double(value) => Literal::Double(*value),
            Datum::Doubles(values) => Literal::DoubleArray(values),
            Datum::Ints(values) => Literal::Ints(values),
            Datum::Text(text) => Literal::Text(text),
            Datum::Entity(entity) => {
                target = path_of(*entity);
                Literal::Paths(target.as_slice())
            }
            Datum::Entities(entities) => {
                let path =
                    |(place, &it)| path_of(it).unwrap_or_else(|| format!("/Missing_{place}"));
                targets = entities.iter().enumerate().map(path).collect();
                Literal::Paths(&targets)
            }
            Datum::Connection(shader, output) => {
                let source = (*shader != Entity::NULL).then(|| path_of(*shader)).flatten();
                let source = source.map(|path| format!("{path}.{output}"));
                return writer.connections(self.declaration, &self.name, source.as_slice());
            }
            Datum::Declared => return writer.declare(self.declaration, &self.name),
            Datum::Asset(path) => Literal::Asset(path),
            Datum::Texts(all) => {
                texts = all.iter().map(|text| &**text).collect();
                Literal::Texts(&texts)
            }
            Datum::Matrix(matrix) => Literal::Matrix(matrix),
            Datum::Matrices(matrices) => Literal::Matrices(matrices),
        };
        let number = self.number.map(|(key, number)| (key, Literal::Double(number)));
        let interpolation = self.interpolation.map(|name| ("interpolation", Literal::Text(name)));
        let metadata = Vec::from_iter(number.into_iter().chain(interpolation));
        writer.property_with(self.declaration, &self.name, value, &metadata);
    }
}

impl Datum {
    pub(crate) const DISCONNECTED: Self = Self::Connection(Entity::NULL, "");

    /// Returns `value`, with its vectors in single precision, or `None` if no field has its type.
    pub(crate) fn of(value: &Value) -> Result<Option<Self>, UsdError> {
        Ok(Some(match value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Int(number) => Self::Int((*number).into()),
            Value::UInt(number) => Self::Int((*number).into()),
            Value::Numbers(numbers) => match numbers.as_slice() {
                [number] => Self::Double(*number),
                vector => Self::Floats(vector.iter().map(|&x| x as f32).collect()),
            },
            Value::Array(array) => match array.ty().shape.components() {
                1 if !array.ty().scalar.is_real() => Self::Ints(array.to_i64()?.into_owned()),
                1 if array.ty().scalar == Scalar::Double => {
                    Self::Doubles(array.to_f64()?.into_owned())
                }
                width => Self::Vectors(array.to_f32()?.into_owned(), width),
            },
            Value::Tokens(all) | Value::Strings(all) => {
                Self::Texts(all.iter().map(|it| it.as_str().into()).collect())
            }
            _ => return Ok(value.as_str().map(|text| Self::Text(text.to_owned().into()))),
        }))
    }

    /// Returns any single number.
    pub(crate) fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }

    /// Returns a boolean, or whether a number is not zero.
    pub(crate) fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = *self { Some(value) } else { self.as_f64().map(|it| it != 0.0) }
    }

    /// Whether it is a block, or an array with no first vector.
    pub(crate) fn is_nothing(&self) -> bool {
        matches!(self, Self::Block) || matches!(self, Self::Vectors(all, _) if all.is_empty())
    }
}

pub(crate) fn is_relationship(declaration: &str) -> bool {
    declaration.ends_with("rel")
}

/// By bits, so that a value with a NaN in it does not look edited.
impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |a: &[f32], b: &[f32]| cast_slice::<_, u32>(a) == cast_slice::<_, u32>(b);
        match (self, other) {
            (Self::Block, Self::Block) | (Self::Declared, Self::Declared) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Double(a), Self::Double(b)) => a.to_bits() == b.to_bits(),
            (Self::Floats(a), Self::Floats(b)) => is_same(a, b),
            (Self::Vectors(a, m), Self::Vectors(b, n)) => m == n && is_same(a, b),
            (Self::Doubles(a), Self::Doubles(b)) => {
                cast_slice::<_, u64>(a) == cast_slice::<_, u64>(b)
            }
            (Self::Indices(a), Self::Indices(b)) => a == b,
            (Self::Ints(a), Self::Ints(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Entity(a), Self::Entity(b)) => a == b,
            (Self::Entities(a), Self::Entities(b)) => a == b,
            (Self::Connection(a, x), Self::Connection(b, y)) => (a, x) == (b, y),
            (Self::Asset(a), Self::Asset(b)) => a == b,
            (Self::Texts(a), Self::Texts(b)) => a == b,
            (Self::Matrix(a), Self::Matrix(b)) => a.map(f64::to_bits) == b.map(f64::to_bits),
            (Self::Matrices(a), Self::Matrices(b)) => {
                cast_slice::<_, u64>(a) == cast_slice::<_, u64>(b)
            }
            _ => false,
        }
    }
}

/// Returns what must be authored over `base` to give `wanted`: new values, and blocks.
pub(crate) fn difference(mut wanted: Vec<Attribute>, base: &[Attribute]) -> Vec<Attribute> {
    let blocks: Vec<_> = base
        .iter()
        .filter(|old| !wanted.iter().any(|new| new.name == old.name))
        .map(|old| Attribute::new(old.declaration, old.name.clone(), Datum::Block))
        .collect();
    wanted.retain(|new| !base.contains(new));
    wanted.extend(blocks);
    wanted
}

/// Returns the authored value of an attribute, if it has one at `time`.
pub(crate) fn value_of(prim: Prim<'_>, name: &str, time: f64) -> Result<Option<Value>, UsdError> {
    prim.attribute(name).map_or(Ok(None), |attribute| attribute.get(time))
}

pub(crate) fn mistyped(prim: Prim<'_>, name: &str, report: &mut Report) {
    report.add(&format!("{name} has an unusable value, and is ignored"), || prim.path());
}

/// Adds those of `more` that `all` has no say on yet, since a prim holds each name once.
pub(crate) fn add_unless_named(all: &mut Vec<Attribute>, more: Vec<Attribute>) {
    let known = all.len();
    for new in more {
        if all[..known].iter().all(|old| old.name != new.name) {
            all.push(new);
        }
    }
}
