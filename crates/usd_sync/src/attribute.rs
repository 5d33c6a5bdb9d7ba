//! Attributes that are yet to be written.

use std::borrow::Cow;

use bytemuck::cast_slice;
use renew_ecs::Entity;
use usd_stage::Value;
use usd_stage::write::{Literal, UsdaWriter};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attribute {
    /// All that precedes the name, such as `uniform token`.
    pub(crate) declaration: &'static str,
    pub(crate) name: Cow<'static, str>,
    pub(crate) datum: Datum,
    pub(crate) interpolation: Option<&'static str>,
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
    Indices(Vec<u32>),
    Ints(Vec<i64>),
    Text(Cow<'static, str>),
    /// The target of a relationship.
    Entity(Entity),
}

impl Attribute {
    pub(crate) fn new(
        declaration: &'static str,
        name: impl Into<Cow<'static, str>>,
        datum: Datum,
    ) -> Self {
        Self { declaration, name: name.into(), datum, interpolation: None }
    }

    pub(crate) fn is_relationship(&self) -> bool {
        self.declaration == Datum::RELATIONSHIP
    }

    /// `path_of` returns the path of an entity's prim, if it has one.
    pub(crate) fn write(
        &self,
        writer: &mut UsdaWriter,
        path_of: &dyn Fn(Entity) -> Option<String>,
    ) {
        let target;
        let value = match &self.datum {
            Datum::Block => Literal::Block,
            Datum::Bool(value) => Literal::Bool(*value),
            Datum::Float(value) => Literal::Float(*value),
            Datum::Floats(values) => Literal::Floats(values),
            Datum::Vectors(values, width) => Literal::Vectors(values, *width),
            Datum::Indices(values) => Literal::Indices(values),
            Datum::Int(value) => Literal::Int(*value),
            Datum::Double(value) => Literal::Double(*value),
            Datum::Ints(values) => Literal::Ints(values),
            Datum::Text(text) => Literal::Text(text),
            Datum::Entity(entity) => {
                target = path_of(*entity);
                Literal::Paths(target.as_slice())
            }
        };
        let metadata = self.interpolation.map(|name| ("interpolation", Literal::Text(name)));
        writer.property_with(self.declaration, &self.name, value, metadata.as_slice());
    }
}

impl Datum {
    pub(crate) const RELATIONSHIP: &str = "custom rel";

    /// Returns `value` in single precision, or `None` if no built-in component has its type.
    pub(crate) fn of(value: &Value) -> Result<Option<Self>, usd_stage::UsdError> {
        Ok(match value {
            Value::Bool(value) => Some(Self::Bool(*value)),
            Value::Numbers(vector) if vector.as_slice().len() > 1 => {
                Some(Self::Floats(vector.as_slice().iter().map(|&x| x as f32).collect()))
            }
            Value::Array(array) => {
                Some(Self::Vectors(array.to_f32()?.into_owned(), array.ty().shape.components()))
            }
            Value::Token(text) | Value::String(text) => Some(Self::Text(text.to_string().into())),
            _ => value.as_f64().map(|number| Self::Float(number as f32)),
        })
    }
}

/// By bits, so that a value with a NaN in it does not look edited.
impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |a: &[f32], b: &[f32]| cast_slice::<_, u32>(a) == cast_slice::<_, u32>(b);
        match (self, other) {
            (Self::Block, Self::Block) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Double(a), Self::Double(b)) => a.to_bits() == b.to_bits(),
            (Self::Floats(a), Self::Floats(b)) => is_same(a, b),
            (Self::Vectors(a, m), Self::Vectors(b, n)) => m == n && is_same(a, b),
            (Self::Indices(a), Self::Indices(b)) => a == b,
            (Self::Ints(a), Self::Ints(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Entity(a), Self::Entity(b)) => a == b,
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
