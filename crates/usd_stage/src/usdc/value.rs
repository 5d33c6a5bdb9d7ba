//! Values other than numbers.

use std::sync::Arc;

use super::cursor::Cursor;
use super::rep::kind;
use super::tables::NONE;
use super::{Reader, Rep, Result, damaged};
use crate::layer::{ListEdit, ListOp, TimeSamples};
use crate::{Array, Dictionary, Elements, NumberType, Path, Scalar, Shape, Token, Value};

/// A list op starts with a byte of flags. These say which lists follow, in this order.
const LISTS: [(u8, ListEdit); 6] = [
    (2, ListEdit::Explicit),
    (4, ListEdit::Add),
    (32, ListEdit::Prepend),
    (64, ListEdit::Append),
    (8, ListEdit::Delete),
    (16, ListEdit::Reorder),
];
const IS_EXPLICIT: u8 = 1;

impl<'a> Reader<'a> {
    pub(super) fn at(&self, rep: Rep) -> Result<Cursor<'a>> {
        Cursor::at(self.bytes, rep.offset())
    }

    /// Returns a cursor on a value that has to be of one kind.
    pub(super) fn expect(&self, rep: Rep, kind: u8) -> Result<Cursor<'a>> {
        if rep.kind() != kind || rep.is_array() || rep.is_inline() {
            return Err(damaged("a field has a value of the wrong type"));
        }
        self.at(rep)
    }

    pub(super) fn value(&mut self, rep: Rep) -> Result<Value> {
        self.nested_value(rep, 1)
    }

    fn nested_value(&mut self, rep: Rep, depth: usize) -> Result<Value> {
        if rep.is_array_edit() {
            return Ok(Value::ArrayEdit);
        }
        if !rep.is_array() {
            if let Some(ty) = rep.number_type() {
                self.budget.spend(ty.shape.components() as u64, 8)?;
                return self.number(rep, ty);
            }
            if rep.is_inline() {
                return self.small_value(rep, rep.inline());
            }
        }
        let is_container = !rep.is_array()
            && matches!(rep.kind(), kind::DICTIONARY | kind::VALUE | kind::UNREGISTERED);
        // Only the outermost are shared: a chain of shared dictionaries could be deeper than any
        // one read of it, and a lattice of them would take for ever to compare.
        if is_container && depth > 1 {
            return self.container(rep, depth);
        }
        if let Some(value) = self.values.get(&rep) {
            return Ok(value.clone());
        }
        self.budget.spend(1, 256)?;
        let value = if is_container {
            self.container(rep, depth)?
        } else if rep.is_array() {
            self.any_array(rep)?
        } else {
            self.list_value(rep)?
        };
        self.values.insert(rep, value.clone());
        Ok(value)
    }

    /// A value of at most four bytes.
    fn small_value(&self, rep: Rep, bits: u32) -> Result<Value> {
        Ok(match rep.kind() {
            kind::STRING => Value::String(self.tables.string(bits)?.clone()),
            kind::TOKEN => Value::Token(self.tables.token(bits)?.clone()),
            kind::ASSET if rep.is_inline() => Value::Asset(self.tables.token(bits)?.clone()),
            kind::ASSET => Value::Asset(self.tables.string(bits)?.clone()),
            kind::PATH_EXPRESSION => Value::PathExpression(self.tables.string(bits)?.clone()),
            kind::DICTIONARY => Value::Dictionary(Dictionary::default()),
            kind::PERMISSION => Value::Token(if bits == 0 { "public" } else { "private" }.into()),
            kind::BLOCK => Value::Block,
            kind::ANIMATION_BLOCK => Value::AnimationBlock,
            1..=kind::LAST => Value::Opaque(Token::default()),
            _ => return Err(damaged("a value is of no known type")),
        })
    }

    fn container(&mut self, rep: Rep, depth: usize) -> Result<Value> {
        let mut cursor = self.at(rep)?;
        if rep.kind() == kind::DICTIONARY {
            return self.dictionary(&mut cursor, depth).map(Value::Dictionary);
        }
        self.budget.check_value_nesting(depth)?;
        Ok(match self.boxed_value(&mut cursor, depth + 1)? {
            Value::String(text) if rep.kind() == kind::UNREGISTERED => Value::Opaque(text),
            value => value,
        })
    }

    /// A value inside another is written first, and its rep after it.
    fn boxed_value(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<Value> {
        cursor.jump()?;
        self.budget.spend(1, 64)?;
        self.nested_value(Rep(cursor.u64()?), depth)
    }

    pub(super) fn dictionary(
        &mut self,
        cursor: &mut Cursor<'a>,
        depth: usize,
    ) -> Result<Dictionary> {
        self.budget.check_value_nesting(depth)?;
        let entries = self.vector(cursor, 20, |reader, cursor| {
            Ok((reader.string(cursor)?, reader.boxed_value(cursor, depth + 1)?))
        })?;
        Ok(entries.into_iter().collect())
    }

    fn any_array(&mut self, rep: Rep) -> Result<Value> {
        if let Some(ty) = rep.number_type() {
            return self.array(rep, ty).map(Value::Array);
        }
        let (len, mut cursor) = self.array_start(rep)?;
        cursor.clone().take(len.saturating_mul(4))?;
        let len = self.budget.spend(len, size_of::<Token>())?;
        let item = if rep.kind() == kind::TOKEN { Self::token } else { Self::string };
        let items = (0..len).map(|_| item(self, &mut cursor)).collect::<Result<_>>()?;
        match rep.kind() {
            kind::TOKEN => Ok(Value::Tokens(items)),
            kind::STRING | kind::PATH_EXPRESSION => Ok(Value::Strings(items)),
            kind::ASSET => Ok(Value::Assets(items)),
            _ => Err(damaged("an array is of no known type")),
        }
    }

    fn list_value(&mut self, rep: Rep) -> Result<Value> {
        let cursor = &mut self.at(rep)?;
        let mut integers = |read: fn(&mut Cursor) -> Result<i64>| {
            self.list_op(cursor, |_, cursor| read(cursor)).map(|op| Value::IntListOp(op.into()))
        };
        Ok(match rep.kind() {
            kind::INT_LIST_OP => integers(|cursor| Ok((cursor.u32()? as i32).into()))?,
            kind::UINT_LIST_OP => integers(|cursor| Ok(cursor.u32()?.into()))?,
            kind::INT64_LIST_OP | kind::UINT64_LIST_OP => {
                integers(|cursor| Ok(cursor.u64()? as i64))?
            }
            kind::TOKEN_LIST_OP => Value::TokenListOp(self.list_op(cursor, Self::token)?.into()),
            kind::STRING_LIST_OP => Value::TokenListOp(self.list_op(cursor, Self::string)?.into()),
            kind::TOKEN_VECTOR => Value::Tokens(self.vector(cursor, 4, Self::token)?.into()),
            kind::STRING_VECTOR => Value::Strings(self.vector(cursor, 4, Self::string)?.into()),
            kind::DOUBLE_VECTOR => {
                let ty = NumberType { scalar: Scalar::Double, shape: Shape::Scalar };
                Value::Array(Array::new(ty, Elements::F64(self.vector(cursor, 8, |_, c| c.f64())?)))
            }
            _ => self.small_value(rep, cursor.u32()?)?,
        })
    }

    pub(super) fn token(&mut self, cursor: &mut Cursor<'a>) -> Result<Token> {
        self.text(self.tables.token(cursor.u32()?)?)
    }

    pub(super) fn string(&mut self, cursor: &mut Cursor<'a>) -> Result<Token> {
        self.text(self.tables.string(cursor.u32()?)?)
    }

    /// Text is shared, but each use is paid for in full, since each may be hashed or compared.
    pub(super) fn text(&mut self, text: &Token) -> Result<Token> {
        self.budget.spend(text.len() as u64, 1).map(|_| text.clone())
    }

    /// Reads a count, and that many items of at least `size` bytes.
    pub(super) fn vector<T>(
        &mut self,
        cursor: &mut Cursor<'a>,
        size: u64,
        mut item: impl FnMut(&mut Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let len = self.budget.spend(cursor.count(size)?, size_of::<T>())?;
        let mut items = Vec::with_capacity(len);
        for _ in 0..len {
            items.push(item(self, cursor)?);
        }
        Ok(items)
    }

    pub(super) fn list_op<T>(
        &mut self,
        cursor: &mut Cursor<'a>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'a>) -> Result<T>,
    ) -> Result<ListOp<T>> {
        let flags = cursor.u8()?;
        let mut op = ListOp::NONE;
        if flags & IS_EXPLICIT != 0 {
            op.set(ListEdit::Explicit, Vec::new());
        }
        for (_, edit) in LISTS.into_iter().filter(|(flag, _)| flags & flag != 0) {
            op.set(edit, self.vector(cursor, 4, &mut item)?);
        }
        Ok(op)
    }

    pub(super) fn path(&mut self, cursor: &mut Cursor<'a>) -> Result<Path> {
        self.optional_path(cursor)?.ok_or_else(|| damaged("a path is empty"))
    }

    /// Paths are spelt out only when a value holds them: all of them would cost their depth each.
    pub(super) fn optional_path(&mut self, cursor: &mut Cursor<'a>) -> Result<Option<Path>> {
        let index = cursor.u32()?;
        if let Some(path) = self.paths.get(&index) {
            return Ok(Some(path.clone()));
        }
        let tables = self.tables;
        let Some(mut node) = tables.path(index)? else { return Ok(None) };
        let mut parts = Vec::new();
        while node.parent != NONE {
            let element = self.tables.element(node)?;
            self.budget.spend(element.len() as u64 + 32, 1)?;
            parts.push(element.as_str());
            if node.is_property() {
                parts.push(".");
            } else if !element.starts_with(['{', '[', '.']) {
                parts.push("/");
            }
            node = &tables.nodes[node.parent as usize];
        }
        parts.reverse();
        let path = if parts.is_empty() { Some(Path::root()) } else { Path::parse(&parts.concat()) };
        let path = path.ok_or_else(|| damaged("a path has an illegal name in it"))?;
        self.paths.insert(index, path.clone());
        Ok(Some(path))
    }

    pub(super) fn time_samples(&mut self, rep: Rep) -> Result<Option<Arc<TimeSamples>>> {
        let mut cursor = self.expect(rep, kind::TIME_SAMPLES)?;
        cursor.jump()?;
        let times = self.sample_times(Rep(cursor.u64()?))?;
        cursor.jump()?;
        let values =
            self.vector(&mut cursor, 8, |reader, cursor| reader.value(Rep(cursor.u64()?)))?;
        if values.len() != times.len() {
            return Err(damaged("time samples have more or fewer values than times"));
        }
        Ok((!times.is_empty()).then(|| Arc::new(TimeSamples { times, values: values.into() })))
    }

    fn sample_times(&mut self, rep: Rep) -> Result<Arc<[f64]>> {
        if let Some(times) = self.times.get(&rep) {
            return Ok(times.clone());
        }
        let value = self.value(rep)?;
        let times = value.as_array().and_then(|times| times.to_f64().ok());
        let ordered =
            |times: &[f64]| times.is_sorted_by(|a, b| a < b) && !times.iter().any(|t| t.is_nan());
        let times = times.filter(|times| ordered(times));
        let times =
            Arc::<[f64]>::from(times.ok_or_else(|| damaged("sample times are out of order"))?);
        self.times.insert(rep, times.clone());
        Ok(times)
    }
}
