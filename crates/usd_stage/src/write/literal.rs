//! Values, as USDA spells them.

use std::fmt::Write;

use crate::{Dictionary, Elements, NumberType, Scalar, Shape, Token, Value};

/// A borrowed value to write. Numbers take the fewest digits that read back as the same bits.
#[derive(Clone, Copy, Debug)]
pub enum Literal<'a> {
    /// `None`, which hides weaker opinions.
    Block,
    /// A `bool`.
    Bool(bool),
    /// Any signed or unsigned integer.
    Int(i128),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A vector of floats.
    Floats(&'a [f32]),
    /// A vector of doubles.
    Doubles(&'a [f64]),
    /// A `matrix4d`, row by row.
    Matrix(&'a [f64; 16]),
    /// A `matrix4d[]`.
    Matrices(&'a [[f64; 16]]),
    /// An array of vectors: their components end to end, and how many each has.
    Vectors(&'a [f32], usize),
    /// A `double[]`.
    DoubleArray(&'a [f64]),
    /// An `int[]`, from the same bits unsigned.
    Indices(&'a [u32]),
    /// An array of any other integers.
    Ints(&'a [i64]),
    /// A `string` or `token`.
    Text(&'a str),
    /// A `string[]` or `token[]`.
    Texts(&'a [&'a str]),
    /// An `asset`.
    Asset(&'a str),
    /// An `asset[]`, or a list of sublayers.
    Assets(&'a [&'a str]),
    /// The targets of a relationship, or a list of internal references.
    Paths(&'a [String]),
    /// Variant sets, and the selection of each.
    Selections(&'a [(&'a str, &'a str)]),
    /// Text that is already spelt as a value.
    Verbatim(&'a str),
    /// A value that was read. One that has no spelling, or is damaged, is written as a block.
    Value(&'a Value),
}

impl Literal<'_> {
    /// Returns its spelling.
    pub fn to_text(self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    pub(super) fn write(self, out: &mut String) {
        match self {
            Self::Block => out.push_str("None"),
            Self::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Self::Int(value) => int(out, value),
            Self::Float(value) => float(out, value),
            Self::Double(value) => double(out, value),
            Self::Floats(values) => tuple(out, values.iter().copied(), float),
            Self::Doubles(values) => tuple(out, values.iter().copied(), double),
            Self::Matrix(values) => shaped(out, Shape::Matrix(4), values, double),
            Self::Vectors(values, 1) => list(out, values.iter().copied(), float),
            Self::DoubleArray(values) => list(out, values.iter().copied(), double),
            Self::Matrices(all) => list(out, all, |out, one| Literal::Matrix(one).write(out)),
            Self::Asset(value) => asset(out, value),
            Self::Vectors(values, width) => {
                list(out, values.chunks_exact(width), |out, one| Literal::Floats(one).write(out));
            }
            Self::Indices(values) => list(out, values, |out, value| int(out, value.cast_signed())),
            Self::Ints(values) => list(out, values.iter().copied(), int),
            Self::Text(value) => text(out, value),
            Self::Texts(values) => list(out, values.iter().copied(), text),
            Self::Assets(values) => list(out, values.iter().copied(), asset),
            Self::Paths([one]) => path(out, one),
            Self::Paths(values) => list(out, values.iter().map(String::as_str), path),
            Self::Selections(selections) => {
                out.push('{');
                for (set, selection) in selections {
                    entry(out, "string", set, Literal::Text(selection));
                }
                out.push_str(" }");
            }
            Self::Verbatim(text) => out.push_str(text),
            Self::Value(read) => value(out, read),
        }
    }
}

fn value(out: &mut String, value: &Value) {
    match value {
        Value::Bool(value) => Literal::Bool(*value).write(out),
        Value::Int(value) => int(out, *value),
        Value::UInt(value) => int(out, *value),
        Value::Numbers(numbers) => shaped(out, numbers.ty().shape, numbers.as_slice(), double),
        Value::Array(array) => {
            let NumberType { scalar, shape } = array.ty();
            match array.elements() {
                Ok(Elements::I32(items)) => elements(out, shape, items, int),
                Ok(Elements::I64(items)) if scalar == Scalar::UInt64 => {
                    elements(out, shape, items, |out, item| int(out, item.cast_unsigned()));
                }
                Ok(Elements::I64(items)) => elements(out, shape, items, int),
                Ok(Elements::F32(items)) => elements(out, shape, items, float),
                Ok(Elements::F64(items)) => elements(out, shape, items, double),
                Err(_) => Literal::Block.write(out),
            }
        }
        Value::Token(one) | Value::String(one) | Value::PathExpression(one) => text(out, one),
        Value::Asset(one) => asset(out, one),
        Value::Tokens(all) | Value::Strings(all) => list(out, all.iter().map(Token::as_str), text),
        Value::Assets(all) => list(out, all.iter().map(Token::as_str), asset),
        Value::Path(one) => path(out, one.as_str()),
        Value::Dictionary(entries) => dictionary(out, entries),
        _ => Literal::Block.write(out),
    }
}

/// Recurses no deeper than the reader's `value_nesting` limit let it nest.
pub(super) fn dictionary(out: &mut String, entries: &Dictionary) {
    out.push('{');
    for (key, value) in entries.iter() {
        if let Some(type_name) = type_of(value) {
            entry(out, &type_name, key, Literal::Value(value));
        }
    }
    out.push_str(" }");
}

fn entry(out: &mut String, type_name: &str, key: &str, value: Literal<'_>) {
    out.extend([" ", type_name, " "]);
    text(out, key);
    out.push_str(" = ");
    value.write(out);
    out.push(';');
}

fn type_of(value: &Value) -> Option<String> {
    let name = match value {
        Value::Numbers(numbers) => return Some(number_type(numbers.ty())),
        Value::Array(array) => return Some(number_type(array.ty()) + "[]"),
        Value::Bool(_) => "bool",
        Value::Int(value) if i32::try_from(*value).is_ok() => "int",
        Value::Int(_) => "int64",
        Value::UInt(_) => "uint64",
        Value::Token(_) => "token",
        Value::String(_) => "string",
        Value::Asset(_) => "asset",
        Value::PathExpression(_) => "pathExpression",
        Value::Tokens(_) => "token[]",
        Value::Strings(_) => "string[]",
        Value::Assets(_) => "asset[]",
        Value::Dictionary(_) => "dictionary",
        _ => return None,
    };
    Some(name.to_owned())
}

fn number_type(NumberType { scalar, shape }: NumberType) -> String {
    let name = match scalar {
        Scalar::Bool => "bool",
        Scalar::UChar => "uchar",
        Scalar::Int => "int",
        Scalar::UInt => "uint",
        Scalar::Int64 => "int64",
        Scalar::UInt64 => "uint64",
        Scalar::Half => "half",
        Scalar::Float => "float",
        Scalar::Double => "double",
        Scalar::TimeCode => "timecode",
        Scalar::Duration => "duration",
    };
    match shape {
        Shape::Scalar => name.to_owned(),
        Shape::Vector(width) => format!("{name}{width}"),
        Shape::Quaternion => format!("quat{}", &name[..1]),
        Shape::Matrix(rows) => format!("matrix{rows}d"),
    }
}

fn elements<T: Copy>(out: &mut String, shape: Shape, items: &[T], one: fn(&mut String, T)) {
    list(out, items.chunks_exact(shape.components()), |out, item| shaped(out, shape, item, one));
}

fn shaped<T: Copy>(out: &mut String, shape: Shape, components: &[T], one: fn(&mut String, T)) {
    match shape {
        Shape::Scalar => one(out, components[0]),
        Shape::Vector(_) | Shape::Quaternion => tuple(out, components.iter().copied(), one),
        Shape::Matrix(rows) => tuple(out, components.chunks_exact(rows.into()), |out, row| {
            tuple(out, row.iter().copied(), one);
        }),
    }
}

fn list<T>(out: &mut String, items: impl IntoIterator<Item = T>, one: impl Fn(&mut String, T)) {
    bracketed(out, ['[', ']'], items, one);
}

pub(super) fn tuple<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    one: impl Fn(&mut String, T),
) {
    bracketed(out, ['(', ')'], items, one);
}

fn bracketed<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    one: impl Fn(&mut String, T),
) {
    out.push(open);
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            out.push_str(", ");
        }
        one(out, item);
    }
    out.push(close);
}

fn int(out: &mut String, value: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(value));
}

fn float(out: &mut String, value: f32) {
    // Readers round to a double first, and so misread the shortest digits of ±7.038531e-26.
    if value.is_finite() && value.abs() >= 1e-20 {
        shortest(out, value);
    } else {
        double(out, value.into());
    }
}

pub(super) fn double(out: &mut String, value: f64) {
    if value.is_nan() {
        out.push_str("nan");
    } else {
        shortest(out, value);
    }
}

fn shortest(out: &mut String, value: impl zmij::Float) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value);
    out.push_str(digits.strip_suffix(".0").unwrap_or(digits));
}

fn text(out: &mut String, value: &str) {
    // A look-up takes a third fewer instructions than the comparisons.
    const IS_SPECIAL: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte == b'"' || byte == b'\\' || byte.is_ascii_control();
            byte += 1;
        }
        table
    };
    let is_special = |byte: u8| IS_SPECIAL[usize::from(byte)];
    out.push('"');
    let mut rest = value;
    while let Some(at) = rest.bytes().position(is_special) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            // Three octal digits end the escape, whatever follows.
            byte => _ = write!(out, "\\{byte:03o}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

/// An asset path has no escape for control characters, so the caller passes none.
fn asset(out: &mut String, value: &str) {
    if value.contains('@') {
        out.extend(["@@@", &value.replace("@@@", "\\@@@"), "@@@"]);
    } else {
        out.extend(["@", value, "@"]);
    }
}

fn path(out: &mut String, value: &str) {
    out.extend(["<", value, ">"]);
}
