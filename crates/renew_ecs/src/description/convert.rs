//! Values that were saved as one type, rewritten as the type that it has since become.

use std::mem::discriminant;

use super::ty::{Field, Place};
use super::{Reader, Type, value};
use crate::{DecodeError, Decoder, Encoder, Persist};

/// Reads one value of the type `saved`, and writes it as `present`.
pub(crate) fn convert(
    reader: &mut Reader<'_>,
    saved: &Type,
    present: &Type,
    output: &mut Encoder,
) -> Result<(), DecodeError> {
    reader.convert(Place::root(saved), Place::root(present), output)
}

impl Reader<'_> {
    fn convert(
        &mut self,
        from: Place<'_>,
        to: Place<'_>,
        output: &mut Encoder,
    ) -> Result<(), DecodeError> {
        if from.ty.is_opaque() || to.ty.is_opaque() {
            return self.span(from).map(|bytes| output.raw(bytes));
        }
        let (saved, present) = (from.ty.version(), to.ty.version());
        let migration = to.ty.versioning().and_then(|version| version.migration.as_ref());
        match migration.filter(|it| saved < present && saved <= it.earlier().version()) {
            Some(migration) => {
                let mut earlier = Encoder::new();
                self.step(|it| it.convert(from, Place::root(migration.earlier()), &mut earlier))?;
                Decoder::whole(&earlier.into_bytes(), |input| (migration.upgrade)(input, output))
            }
            None => self.step(|reader| reader.convert_by_shape(from, to, output)),
        }
    }

    fn convert_by_shape(
        &mut self,
        from: Place<'_>,
        to: Place<'_>,
        output: &mut Encoder,
    ) -> Result<(), DecodeError> {
        let (saved, present) = (from.ty.version(), to.ty.version());
        match (from.ty, to.ty) {
            (Type::Option(old), Type::Option(new)) => {
                let is_some = bool::decode(&mut self.input)?;
                is_some.encode(output);
                if is_some { self.convert(from.inner(old), to.inner(new), output) } else { Ok(()) }
            }
            (_, Type::Option(new)) => {
                true.encode(output);
                self.convert(from, to.inner(new), output)
            }
            _ if saved > present => Err(DecodeError::new(format!(
                "it has version {saved}, which is newer than this program's {present}"
            ))),
            (Type::List(old) | Type::Array(old, _), Type::List(new)) => {
                let mut items = Encoder::new();
                let len = self.items(from.ty, |reader| {
                    items.padded(|items| reader.convert(from.inner(old), to.inner(new), items))
                })?;
                len.encode(output);
                output.raw(&items.into_bytes());
                Ok(())
            }
            (Type::Array(old, old_len), Type::Array(new, len)) if old_len == len => {
                (0..*len).try_for_each(|_| self.convert(from.inner(old), to.inner(new), output))
            }
            (Type::Struct(old), Type::Struct(new)) => {
                self.convert_fields((from, &old.fields), (to, &new.fields), output)
            }
            (Type::Enum(old), Type::Enum(new)) => {
                let old = self.variant(old)?;
                let (tag, new) = new.find(old.name())?;
                tag.encode(output);
                self.convert_fields((from, &old.fields), (to, &new.fields), output)
            }
            (old, new) if is_same_leaf(old, new) => self.span(from).map(|bytes| output.raw(bytes)),
            (old, new) if means_the_same(old, new) => value::write(to, &self.value(from)?, output),
            (old, new) => {
                let (old, new) = (old.in_words(), new.in_words());
                Err(DecodeError::new(format!("it was {old}, and is now {new}")))
            }
        }
    }

    fn convert_fields(
        &mut self,
        (from, saved): (Place<'_>, &[Field]),
        (to, present): (Place<'_>, &[Field]),
        output: &mut Encoder,
    ) -> Result<(), DecodeError> {
        let mut values = vec![None; present.len()];
        let mut lost = None;
        for old in saved {
            let Some(place) = present.iter().position(|new| new.names.answers_to(old.name()))
            else {
                self.span(from.inner(&old.ty))?;
                lost = Some(old);
                continue;
            };
            let (new, mut value) = (&present[place], Encoder::new());
            self.convert(from.inner(&old.ty), to.inner(&new.ty), &mut value)
                .map_err(|error| error.within(new.name()))?;
            values[place] = Some(value.into_bytes());
        }
        for (new, value) in present.iter().zip(values) {
            match (value, lost) {
                (Some(bytes), _) => output.raw(&bytes),
                // It may be the same field under another name, whose value would silently be lost.
                (None, Some(old)) if from.ty.version() == to.ty.version() => {
                    let (old, new) = (old.name(), new.name());
                    return Err(DecodeError::new(format!(
                        "the field {old:?} is gone and {new:?} is new: mark it with \
                         `#[persist(was = {old:?})]` if it was renamed, or else raise the version"
                    )));
                }
                (None, _) => new.write_default(output)?,
            }
        }
        Ok(())
    }
}

/// A choice is kept by its number, whatever that is called.
fn is_same_leaf(old: &Type, new: &Type) -> bool {
    discriminant(old) == discriminant(new)
        && old.size() == new.size()
        && !matches!(old, Type::Array(..))
}

/// Whether a value of one is also a value of the other, provided that it fits.
fn means_the_same(old: &Type, new: &Type) -> bool {
    use Type::{Bool, Char, F32, F64, Flag, PaddedText, Signed, Text, Unsigned};
    matches!(
        (old, new),
        (Bool | Flag, Bool | Flag)
            | (Unsigned(_) | Signed(_), Unsigned(_) | Signed(_))
            | (Unsigned(_) | Signed(_) | F32 | F64, F32 | F64)
            | (Char | Text | PaddedText(_), Text | PaddedText(_))
    )
}
