//! Numbers, and arrays of them.

use half::f16;

use super::compression::{check_count, integers};
use super::cursor::Cursor;
use super::{Reader, Rep, Result, damaged};
use crate::{Array, Elements, NumberType, Numbers, Scalar, Shape, UsdError, Value};

/// Shorter arrays are stored plainly, even when they are marked as compressed.
const SHORTEST_COMPRESSED: u64 = 16;

impl<'a> Reader<'a> {
    /// Reads a value that is not an array.
    pub(super) fn number(&self, rep: Rep, ty: NumberType) -> Result<Value> {
        let NumberType { scalar, shape } = ty;
        let inline = rep.inline().to_le_bytes();
        let size = width(scalar) * shape.components();
        let mut components = [0.0; 16];
        let components = &mut components[..shape.components()];
        if rep.is_inline() && size > inline.len() {
            // A wide value is inline when narrower numbers hold it exactly.
            let small = inline.map(|byte| f64::from(byte as i8));
            match (scalar, shape) {
                (Scalar::Int64, _) => return Ok(Value::Int(i32::from_le_bytes(inline).into())),
                (Scalar::UInt64, _) => return Ok(Value::UInt(rep.inline().into())),
                (_, Shape::Scalar) => components[0] = f32::from_le_bytes(inline).into(),
                (_, Shape::Matrix(n)) => {
                    let diagonal = components.iter_mut().step_by(usize::from(n) + 1);
                    diagonal.zip(small).for_each(|(component, value)| *component = value);
                }
                _ => components.copy_from_slice(&small[..shape.components()]),
            }
        } else {
            let bytes =
                if rep.is_inline() { &inline[..size] } else { self.at(rep)?.take(size as u64)? };
            match scalar {
                Scalar::Bool => return Ok(Value::Bool(bytes[0] != 0)),
                Scalar::UInt64 => return Ok(Value::UInt(integer(scalar, bytes) as u64)),
                _ if !scalar.is_real() && shape == Shape::Scalar => {
                    return Ok(Value::Int(integer(scalar, bytes)));
                }
                _ => {}
            }
            for (component, bytes) in components.iter_mut().zip(bytes.chunks_exact(width(scalar))) {
                *component = real(scalar, bytes);
            }
        }
        real_part_first(shape, components);
        Ok(Value::Numbers(Numbers::new(ty, components)))
    }

    /// Returns an array's length, and a cursor on its elements.
    pub(super) fn array_start(&self, rep: Rep) -> Result<(u64, Cursor<'a>)> {
        let mut cursor = self.at(rep)?;
        let len = match self.tables.version {
            _ if rep.offset() == 0 => 0,
            // The first number is a rank, which was always one.
            ..5 => cursor.u32().and_then(|_| cursor.u32())?.into(),
            5..7 => cursor.u32()?.into(),
            7.. => cursor.u64()?,
        };
        Ok((len, cursor))
    }

    /// Checks an array's bounds and pays for it, but leaves it undecoded.
    pub(super) fn array(&mut self, rep: Rep, ty: NumberType) -> Result<Array> {
        let (len, cursor) = self.array_start(rep)?;
        let compressed = rep.is_compressed() && len >= SHORTEST_COMPRESSED;
        let start = cursor.position() as u64;
        Encoding::read(cursor, ty, len, compressed)?;
        let decoded = if ty.scalar == Scalar::UInt { 8 } else { width(ty.scalar).max(4) };
        let len = self.budget.spend(len, decoded * ty.shape.components())?;
        let (name, bytes) = (self.name.clone(), self.bytes.clone());
        Ok(Array::lazy(ty, len, move || {
            Cursor::at(&bytes, start)
                .and_then(|cursor| Encoding::read(cursor, ty, len as u64, compressed))
                .and_then(|encoding| encoding.decode(ty, len))
                .map_err(|kind| UsdError::new(&*name, kind))
        }))
    }
}

enum Encoding<'a> {
    Plain(&'a [u8]),
    /// Also for real numbers that are all whole.
    Integers(&'a [u8]),
    /// A few distinct real numbers, and packed indices into them.
    Table(&'a [u8], &'a [u8]),
}

impl<'a> Encoding<'a> {
    fn read(mut cursor: Cursor<'a>, ty: NumberType, len: u64, compressed: bool) -> Result<Self> {
        let size = (width(ty.scalar) * ty.shape.components()) as u64;
        if !compressed {
            return cursor.take(len.saturating_mul(size)).map(Self::Plain);
        }
        if ty.shape != Shape::Scalar || size == 1 {
            return Err(damaged("an array of this type cannot be compressed"));
        }
        let table = match if ty.scalar.is_real() { cursor.u8()? } else { b'i' } {
            b'i' => None,
            b't' => Some(cursor.u32().and_then(|count| cursor.take(u64::from(count) * size))?),
            _ => return Err(damaged("an array is compressed in no known way")),
        };
        let packed = cursor.block()?;
        check_count(packed, len)?;
        Ok(table.map_or(Self::Integers(packed), |table| Self::Table(table, packed)))
    }

    fn decode(&self, ty: NumberType, len: usize) -> Result<Elements> {
        // Naming each scalar lets the compiler make a plain copying loop of it.
        use Scalar::{Bool, Double, Float, Half, Int, Int64, UChar, UInt, UInt64};
        let int = |value: i64| value as i32;
        Ok(match ty.scalar {
            Bool => Elements::I32(self.items::<1, _>(ty, len, |b| int(integer(Bool, b)), int)?),
            UChar => Elements::I32(self.items::<1, _>(ty, len, |b| int(integer(UChar, b)), int)?),
            Int => Elements::I32(self.items::<4, _>(ty, len, |b| int(integer(Int, b)), int)?),
            UInt => Elements::I64(self.items::<4, _>(
                ty,
                len,
                |b| integer(UInt, b),
                |n| (n as u32).into(),
            )?),
            Int64 | UInt64 => {
                Elements::I64(self.items::<8, _>(ty, len, |b| integer(Int64, b), |n| n)?)
            }
            Half => Elements::F32(self.items::<2, _>(
                ty,
                len,
                |b| real(Half, b) as f32,
                |n| int(n) as f32,
            )?),
            Float => Elements::F32(self.items::<4, _>(
                ty,
                len,
                |b| real(Float, b) as f32,
                |n| int(n) as f32,
            )?),
            _ => Elements::F64(self.items::<8, _>(
                ty,
                len,
                |b| real(Double, b),
                |n| int(n).into(),
            )?),
        })
    }

    fn items<const WIDTH: usize, T: Copy>(
        &self,
        ty: NumberType,
        len: usize,
        from_bytes: impl Fn(&[u8]) -> T,
        from_integer: impl Fn(i64) -> T,
    ) -> Result<Vec<T>> {
        let plain =
            |bytes: &[u8]| bytes.as_chunks::<WIDTH>().0.iter().map(|b| from_bytes(b)).collect();
        match *self {
            Self::Plain(bytes) => {
                let mut items: Vec<T> = plain(bytes);
                real_part_first(ty.shape, &mut items);
                Ok(items)
            }
            Self::Integers(packed) if WIDTH == 8 && !ty.scalar.is_real() => {
                integers::<8, _>(packed, len, from_integer)
            }
            Self::Integers(packed) => integers::<4, _>(packed, len, from_integer),
            Self::Table(table, packed) => {
                let table = plain(table);
                let indices = integers::<4, _>(packed, len, |index| index as u32)?;
                let items = indices.into_iter().map(|index| table.get(index as usize).copied());
                items
                    .collect::<Option<_>>()
                    .ok_or_else(|| damaged("an element is not in its table"))
            }
        }
    }
}

/// A file stores a quaternion's real part last.
fn real_part_first<T>(shape: Shape, components: &mut [T]) {
    if shape == Shape::Quaternion {
        components.chunks_exact_mut(4).for_each(|quaternion| quaternion.rotate_right(1));
    }
}

pub(super) fn width(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool | Scalar::UChar => 1,
        Scalar::Half => 2,
        Scalar::Int | Scalar::UInt | Scalar::Float => 4,
        Scalar::Int64 | Scalar::UInt64 | Scalar::Double | Scalar::TimeCode | Scalar::Duration => 8,
    }
}

#[inline(always)]
fn integer(scalar: Scalar, bytes: &[u8]) -> i64 {
    match scalar {
        Scalar::Bool => (bytes[0] != 0).into(),
        Scalar::UChar => bytes[0].into(),
        Scalar::Int => i32::from_le_bytes(first(bytes)).into(),
        Scalar::UInt => u32::from_le_bytes(first(bytes)).into(),
        _ => i64::from_le_bytes(first(bytes)),
    }
}

#[inline(always)]
pub(super) fn real(scalar: Scalar, bytes: &[u8]) -> f64 {
    match scalar {
        Scalar::Int => integer(scalar, bytes) as f64,
        Scalar::Half => f16::from_le_bytes(first(bytes)).to_f64(),
        Scalar::Float => f32::from_le_bytes(first(bytes)).into(),
        _ => f64::from_le_bytes(first(bytes)),
    }
}

#[inline(always)]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("the caller took the scalar's width")
}
