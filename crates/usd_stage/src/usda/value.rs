//! Values of a known type: numbers, tuples, arrays, dictionaries and time samples.

use std::sync::Arc;

use super::types::{Element, ValueType};
use super::{Parser, Result};
use crate::layer::TimeSamples;
use crate::{Array, Dictionary, Elements, NumberType, Numbers, Path, Scalar, Shape, Token, Value};

impl Parser<'_> {
    /// Reads a default or a time sample, which may also be a block or an array edit.
    pub(super) fn attribute_value(&mut self, ty: ValueType) -> Result<Value> {
        if self.text.eat_word("None") {
            Ok(Value::Block)
        } else if self.text.eat_word("AnimationBlock") {
            Ok(Value::AnimationBlock)
        } else if self.text.eat_word("edit") {
            self.text.skip_value().map(|_| Value::ArrayEdit)
        } else if self.text.peek() == b'<' {
            self.path().map(Value::Path)
        } else {
            self.value(ty)
        }
    }

    pub(super) fn value(&mut self, ty: ValueType) -> Result<Value> {
        let Some(element) = ty.element else { return self.opaque() };
        Ok(match (element, ty.array) {
            (Element::Number(ty), false) => self.number(ty)?,
            (Element::Number(ty), true) => Value::Array(self.array(ty)?),
            (Element::Token, false) => Value::Token(self.token()?),
            (Element::Token, true) => Value::Tokens(self.tokens(Self::token)?),
            (Element::String, false) => Value::String(self.token()?),
            (Element::PathExpression, false) => Value::PathExpression(self.token()?),
            (Element::String | Element::PathExpression, true) => {
                Value::Strings(self.tokens(Self::token)?)
            }
            (Element::Asset, false) => Value::Asset(self.asset()?),
            (Element::Asset, true) => Value::Assets(self.tokens(Self::asset)?),
        })
    }

    pub(super) fn opaque(&mut self) -> Result<Value> {
        Ok(Value::Opaque(self.text.skip_value()?.into()))
    }

    pub(super) fn token(&mut self) -> Result<Token> {
        let text = self.text.string()?;
        Ok(self.intern(&text))
    }

    /// Old files put asset values in quotes.
    pub(super) fn asset(&mut self) -> Result<Token> {
        let text = if self.text.at_string() { self.text.string()? } else { self.text.asset()? };
        Ok(self.intern(&text))
    }

    pub(super) fn path(&mut self) -> Result<Path> {
        let at = self.text.position();
        let text = self.text.path_text()?;
        if !text.starts_with('/') {
            self.budget.spend(self.anchor.len() as u64, 1)?;
        }
        Path::anchored(text, &self.anchor)
            .ok_or_else(|| self.text.error_at(at, format!("<{text:.200}> is not a valid path")))
    }

    fn tokens(&mut self, item: impl Fn(&mut Self) -> Result<Token>) -> Result<Arc<[Token]>> {
        if self.text.peek() != b'[' {
            return Err(self.text.expected("`[`"));
        }
        if let Some((text, items)) = &self.last_token_list
            && self.text.rest().starts_with(text)
        {
            self.text.advance(text.len());
            return Ok(items.clone());
        }
        let start = self.text.position();
        let mut items = Vec::new();
        self.flattened(&mut |parser| item(parser).map(|item| items.push(item)), 1)?;
        let items = self.token_lists.get(&*items).cloned().unwrap_or_else(|| {
            let items = Arc::<[Token]>::from(items);
            self.token_lists.insert(items.clone());
            items
        });
        // A list with asset paths in it would not be right for every type.
        let text = self.text.since(start);
        if !text.contains('@') {
            self.last_token_list = Some((text, items.clone()));
        }
        Ok(items)
    }

    fn number(&mut self, ty: NumberType) -> Result<Value> {
        if ty.shape == Shape::Scalar && !ty.scalar.is_real() {
            let value = self.integer(ty.scalar)?;
            return Ok(match ty.scalar {
                Scalar::Bool => Value::Bool(value != 0),
                Scalar::UInt64 => Value::UInt(value as u64),
                _ => Value::Int(value),
            });
        }
        let (mut components, mut len) = ([0.0; 16], 0);
        self.components(ty.shape, &mut |parser| {
            components[len] = match ty.scalar {
                Scalar::Int => parser.integer(Scalar::Int)? as f64,
                _ => parser.text.real()?,
            };
            len += 1;
            Ok(())
        })?;
        Ok(Value::Numbers(Numbers::new(ty, &components[..len])))
    }

    /// A `uint64` comes back bit for bit.
    pub(super) fn integer(&mut self, scalar: Scalar) -> Result<i64> {
        let (min, max) = match scalar {
            Scalar::Bool => return self.text.boolean().map(i64::from),
            Scalar::UChar => (0, u8::MAX.into()),
            Scalar::Int => (i32::MIN.into(), i32::MAX.into()),
            Scalar::UInt => (0, u32::MAX.into()),
            Scalar::UInt64 => (0, u64::MAX.into()),
            _ => (i64::MIN.into(), i64::MAX.into()),
        };
        Ok(self.text.integer(min, max)? as i64)
    }

    /// Text is decoded at once: it must be checked anyway, and is larger than its numbers.
    fn array(&mut self, ty: NumberType) -> Result<Array> {
        let NumberType { scalar, shape } = ty;
        let elements = match scalar {
            Scalar::Bool | Scalar::UChar | Scalar::Int => {
                Elements::I32(self.elements(shape, |p| Ok(p.integer(scalar)? as i32))?)
            }
            Scalar::UInt | Scalar::Int64 | Scalar::UInt64 => {
                Elements::I64(self.elements(shape, |p| p.integer(scalar))?)
            }
            Scalar::Half | Scalar::Float => {
                Elements::F32(self.elements(shape, |p| Ok(scalar.round(p.text.real()?) as f32))?)
            }
            Scalar::Double | Scalar::TimeCode | Scalar::Duration => {
                Elements::F64(self.elements(shape, |p| p.text.real())?)
            }
        };
        Ok(Array::new(ty, elements))
    }

    fn elements<T>(
        &mut self,
        shape: Shape,
        read: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut push = |parser: &mut Self| read(parser).map(|item| items.push(item));
        self.flattened(&mut |parser| parser.components(shape, &mut push), 1)?;
        items.shrink_to_fit();
        Ok(items)
    }

    /// Reads an array's brackets and commas, and calls `read` at each element. As in Pixar, lists
    /// may nest if they are all alike, as in `[[1, 2], [3, 4]]`. Returns a nested list's length at
    /// each level.
    fn flattened(
        &mut self,
        read: &mut impl FnMut(&mut Self) -> Result<()>,
        depth: usize,
    ) -> Result<Vec<usize>> {
        self.text.expect(b'[')?;
        let (mut len, mut lens) = (0, Vec::new());
        if self.text.peek() == b'[' {
            self.budget.check_value_nesting(depth + 1)?;
            self.commas(b']', |parser| {
                let at = parser.text.position();
                let row = parser.flattened(read, depth + 1)?;
                if len > 0 && row != lens {
                    return Err(parser.text.error_at(at, "the lists in an array differ in length"));
                }
                (len, lens) = (len + 1, row);
                Ok(())
            })?;
        } else {
            self.commas(b']', |parser| read(parser).map(|()| len += 1))?;
        }
        lens.extend((depth > 1).then_some(len));
        Ok(lens)
    }

    /// Reads the brackets and commas of one value, and calls `read` at each component.
    fn components(
        &mut self,
        shape: Shape,
        read: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match shape {
            Shape::Scalar => read(self),
            Shape::Vector(n) => self.tuple(n, read),
            Shape::Quaternion => self.tuple(4, read),
            Shape::Matrix(n) => self.tuple(n, &mut |parser| parser.tuple(n, read)),
        }
    }

    pub(super) fn tuple(
        &mut self,
        len: u8,
        read: &mut impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.text.expect(b'(')?;
        for done in 1..=len {
            read(self)?;
            if !self.text.eat(b',') && done < len {
                return Err(self.text.expected(&format!("`,` and the rest of {len} components")));
            }
        }
        self.text.expect(b')')
    }

    /// Reads `[]` after a type's name, if it is there.
    pub(super) fn array_suffix(&mut self) -> Result<bool> {
        let array = self.text.eat(b'[');
        if array {
            self.text.expect(b']')?;
        }
        Ok(array)
    }

    pub(super) fn dictionary(&mut self, depth: usize) -> Result<Dictionary> {
        self.budget.check_value_nesting(depth)?;
        self.text.expect(b'{')?;
        let mut entries = Vec::new();
        self.lines(b'}', |parser| {
            let type_name = parser.text.word("a type name or `}`")?;
            let ty = ValueType::named(type_name, parser.array_suffix()?);
            let key = if parser.text.at_string() {
                parser.token()?
            } else {
                let key = parser.text.word("a key")?;
                parser.intern(key)
            };
            parser.text.equals()?;
            let value = match type_name {
                "dictionary" => Value::Dictionary(parser.dictionary(depth + 1)?),
                _ => parser.value(ty)?,
            };
            entries.push((key, value));
            Ok(())
        })?;
        Ok(entries.into_iter().collect())
    }

    pub(super) fn time_samples(&mut self, ty: ValueType) -> Result<Option<Arc<TimeSamples>>> {
        self.text.expect(b'{')?;
        let mut samples = Vec::new();
        self.commas(b'}', |parser| {
            let at = parser.text.position();
            let time = parser.text.real()?;
            if time.is_nan() {
                return Err(parser.text.error_at(at, "a sample's time must be a number"));
            }
            parser.text.expect(b':')?;
            samples.push((time, parser.attribute_value(ty)?));
            Ok(())
        })?;
        Ok(TimeSamples::from_unsorted(samples))
    }
}
