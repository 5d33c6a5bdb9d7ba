//! Values that were saved as one type, rewritten as the type that it has since become.

use std::mem::discriminant;

use super::ty::{Field, Migration, Place};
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

/// Rewrites some or `all` fields of a value, each given with its place. A type with no fields is
/// given as one. Of some, those that the type has lost are dropped.
pub(crate) fn convert_fields(
    saved: &Type,
    present: &Type,
    fields: &[(usize, &[u8])],
    all: bool,
) -> Result<Vec<(usize, Vec<u8>)>, DecodeError> {
    let refusal = |why| DecodeError::new(format!("the type has changed, and {why}"));
    let type_at = |place: usize| saved.fields().get(place).map_or(saved, Field::ty);
    if saved.fields().iter().any(|it| !it.ty.is_opaque() && it.ty.contains(Type::is_opaque)) {
        return Err(refusal("holds opaque values whose lengths are not known"));
    }
    let opaque = fields.iter().filter(|(place, _)| type_at(*place).is_opaque());
    let lengths: Vec<_> = opaque.map(|(_, bytes)| bytes.len()).collect();
    let bytes = fields.iter().map(|(_, bytes)| *bytes).collect::<Vec<_>>().concat();
    let (mut reader, mut converted) = (Reader::new(&bytes, 1, &lengths), Vec::new());

    if all || fields.len() >= saved.fields().len() && !saved.keeps_fields_in(present) {
        let mut whole = Encoder::new();
        convert(&mut reader, saved, present, &mut whole)?;
        let fields = present.split(&whole.bytes)?;
        converted.extend(fields.into_iter().map(Vec::from).enumerate());
        if converted.is_empty() {
            converted.push((0, whole.into_bytes()));
        }
    } else if saved.keeps_fields_in(present) {
        let (from, to) =
            ((Place::root(saved), saved.fields()), (Place::root(present), present.fields()));
        let is_new =
            |new: &&Field| !saved.fields().iter().any(|it| new.names.answers_to(it.name()));
        present
            .fields()
            .iter()
            .filter(is_new)
            .try_for_each(|new| check_not_renamed(new, from, to))?;
        let places = fields.iter().map(|(place, _)| &saved.fields()[*place]);
        let values = reader.convert_each((from.0, places), to)?;
        converted
            .extend(values.into_iter().enumerate().filter_map(|(place, it)| Some((place, it?))));
    } else {
        return Err(refusal("cannot take some fields without the rest"));
    }
    reader.finish().map(|_| converted)
}

impl Type {
    /// Whether this struct's fields go into `present` by name, with no migration.
    fn keeps_fields_in(&self, present: &Self) -> bool {
        let are_structs = !self.fields().is_empty() && !present.fields().is_empty();
        are_structs && self.version() <= present.version() && present.migration_from(self).is_none()
    }

    fn migration_from(&self, saved: &Self) -> Option<&Migration> {
        let migration = self.versioning()?.migration.as_ref()?;
        let version = saved.version();
        (version < self.version() && version <= migration.earlier().version()).then_some(migration)
    }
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
        match to.ty.migration_from(from.ty) {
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
                self.convert_record((from, &old.fields), (to, &new.fields), output)
            }
            (Type::Enum(old), Type::Enum(new)) => {
                let old = self.variant(old)?;
                let (tag, new) = new.find(old.name())?;
                tag.encode(output);
                self.convert_record((from, &old.fields), (to, &new.fields), output)
            }
            (old, new) if is_same_leaf(old, new) => self.span(from).map(|bytes| output.raw(bytes)),
            (old, new) if means_the_same(old, new) => value::write(to, &self.value(from)?, output),
            (old, new) => {
                let (old, new) = (old.in_words(), new.in_words());
                Err(DecodeError::new(format!("it was {old}, and is now {new}")))
            }
        }
    }

    fn convert_record(
        &mut self,
        (from, saved): (Place<'_>, &[Field]),
        (to, present): (Place<'_>, &[Field]),
        output: &mut Encoder,
    ) -> Result<(), DecodeError> {
        let values = self.convert_each((from, saved.iter()), (to, present))?;
        present.iter().zip(values).try_for_each(|(field, value)| match value {
            Some(bytes) => {
                output.raw(&bytes);
                Ok(())
            }
            None => {
                check_not_renamed(field, (from, saved), (to, present))?;
                field.write_default(output)
            }
        })
    }

    /// Reads the `saved` fields, and returns the bytes of each `present` one that is among them.
    fn convert_each<'f>(
        &mut self,
        (from, saved): (Place<'_>, impl Iterator<Item = &'f Field>),
        (to, present): (Place<'_>, &[Field]),
    ) -> Result<Vec<Option<Vec<u8>>>, DecodeError> {
        let mut values = vec![None; present.len()];
        for old in saved {
            let Some(place) = present.iter().position(|new| new.names.answers_to(old.name()))
            else {
                self.span(from.inner(&old.ty))?;
                continue;
            };
            let (new, mut value) = (&present[place], Encoder::new());
            self.convert(from.inner(&old.ty), to.inner(&new.ty), &mut value)
                .map_err(|error| error.within(new.name()))?;
            values[place] = Some(value.into_bytes());
        }
        Ok(values)
    }
}

/// A `new` field beside a lost one may be that one under another name, whose value would silently go.
fn check_not_renamed(
    new: &Field,
    (from, saved): (Place<'_>, &[Field]),
    (to, present): (Place<'_>, &[Field]),
) -> Result<(), DecodeError> {
    let is_lost = |old: &&Field| !present.iter().any(|it| it.names.answers_to(old.name()));
    match saved.iter().find(is_lost).filter(|_| from.ty.version() == to.ty.version()) {
        None => Ok(()),
        Some(old) => Err(DecodeError::new(format!(
            "the field {0:?} is gone and {1:?} is new: mark it with `#[persist(was = {0:?})]` if it \
             was renamed, or else raise the version",
            old.name(),
            new.name(),
        ))),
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
