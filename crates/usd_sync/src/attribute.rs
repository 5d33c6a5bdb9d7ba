//! Attributes that are yet to be written.

use std::borrow::Cow;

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
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Datum {
    Block,
    Bool(bool),
    Float(f32),
    Floats(Vec<f32>),
    Vectors(Vec<f32>, usize),
    Indices(Vec<u32>),
    Text(Cow<'static, str>),
}

impl Attribute {
    pub(crate) fn new(
        declaration: &'static str,
        name: impl Into<Cow<'static, str>>,
        datum: Datum,
    ) -> Self {
        Self { declaration, name: name.into(), datum, interpolation: None }
    }

    pub(crate) fn write(&self, writer: &mut UsdaWriter) {
        let value = match &self.datum {
            Datum::Block => Literal::Block,
            Datum::Bool(value) => Literal::Bool(*value),
            Datum::Float(value) => Literal::Float(*value),
            Datum::Floats(values) => Literal::Floats(values),
            Datum::Vectors(values, width) => Literal::Vectors(values, *width),
            Datum::Indices(values) => Literal::Indices(values),
            Datum::Text(text) => Literal::Text(text),
        };
        let metadata = self.interpolation.map(|name| ("interpolation", Literal::Text(name)));
        writer.property_with(self.declaration, &self.name, value, metadata.as_slice());
    }
}

impl Datum {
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
