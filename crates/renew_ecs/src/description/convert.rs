//! Values that were saved as one type, rewritten as the type that it has since become.

use std::mem::discriminant;

use super::ty::{Field, Migration, Place};
use super::{Reader, Type, Value, value};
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

/// Rewrites values that come cut into fields, as a patch holds them.
pub(crate) struct FieldConverter<'a> {
    saved: &'a Type,
    present: &'a Type,
    /// Whether each field goes into `present` by its name, and so needs none of the others.
    is_by_name: bool,
}

impl<'a> FieldConverter<'a> {
    /// Makes the checks that read all of `saved`, which may be far larger than a value.
    pub(crate) fn new(saved: &'a Type, present: &'a Type) -> Result<Self, DecodeError> {
        let (old, new) = (saved.fields(), present.fields());
        if old.iter().any(|it| !it.ty.is_opaque() && it.ty.contains(Type::is_opaque)) {
            return Err(refusal("holds opaque values whose lengths are not known"));
        }
        let is_by_name = !old.is_empty()
            && !new.is_empty()
            && saved.version() <= present.version()
            && present.migration_from(saved)?.is_none();
        if is_by_name {
            check_not_renamed((Place::root(saved), old), (Place::root(present), new))?;
        }
        Ok(Self { saved, present, is_by_name })
    }

    /// Rewrites some or `all` fields of a value, each given with its place. A type with no fields is
    /// given as one. Of some, those that the type has lost are dropped.
    pub(crate) fn convert(
        &self,
        fields: &[(usize, &[u8])],
        all: bool,
    ) -> Result<Vec<(usize, Vec<u8>)>, DecodeError> {
        let Self { saved, present, is_by_name } = *self;
        let type_at = |place: usize| saved.fields().get(place).map_or(saved, Field::ty);
        let opaque = fields.iter().filter(|(place, _)| type_at(*place).is_opaque());
        let lengths: Vec<_> = opaque.map(|(_, bytes)| bytes.len()).collect();
        let bytes = fields.iter().map(|(_, bytes)| *bytes).collect::<Vec<_>>().concat();
        let mut reader = Reader::new(&bytes, 1, &lengths);

        let values = if is_by_name && !all {
            let given = fields.iter().map(|(place, _)| &saved.fields()[*place]);
            reader.convert_each(
                (Place::root(saved), given),
                (Place::root(present), present.fields()),
            )?
        } else if fields.len() >= saved.fields().len() {
            let mut whole = Encoder::new();
            convert(&mut reader, saved, present, &mut whole)?;
            match present.fields() {
                [] => vec![Some(whole.bytes)],
                _ => present.split(&whole.bytes)?.into_iter().map(|it| Some(it.into())).collect(),
            }
        } else {
            return Err(refusal("cannot take some fields without the rest"));
        };
        reader.finish()?;
        Ok(values.into_iter().enumerate().filter_map(|(place, it)| Some((place, it?))).collect())
    }
}

fn refusal(why: &str) -> DecodeError {
    DecodeError::new(format!("the type has changed, and {why}"))
}

impl Type {
    /// Fails unless bytes that came with no description can be of this type: they are of version 1.
    pub(crate) fn check_first_version(&self) -> Result<(), DecodeError> {
        if self.contains(|ty| ty.version() > 1) {
            return Err(refusal("needs a migration, since its fields were saved without names"));
        }
        Ok(())
    }

    /// Fails if the migration starts before the saved version. Most likely the earlier type lacks its
    /// `version`, and to go by the fields' names would silently skip its `From`.
    fn migration_from(&self, saved: &Self) -> Result<Option<&Migration>, DecodeError> {
        let version = saved.version();
        let migration = self.versioning().and_then(|it| it.migration.as_ref());
        match migration.filter(|_| version < self.version()) {
            Some(it) if it.earlier().version() < version => Err(DecodeError::new(format!(
                "it was saved as version {version}, but comes `from` a type of version {}: give \
                 the type that was saved `#[persist(version = {version})]`, and come from that",
                it.earlier().version(),
            ))),
            migration => Ok(migration),
        }
    }
}

impl Reader<'_> {
    fn convert(
        &mut self,
        from: Place<'_>,
        to: Place<'_>,
        output: &mut Encoder,
    ) -> Result<(), DecodeError> {
        match to.ty.migration_from(from.ty)? {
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
            (Type::Opaque(_), _) | (_, Type::Opaque(_)) => {
                to.ty.check_first_version()?;
                value::write(to, &Value::Bytes(self.span(from)?.into()), output)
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
            (old, new) if means_the_same(old, new) => match self.value(from)? {
                // Written as another type, they would be another value.
                Value::Bytes(_) => Err(DecodeError::new(format!("expected {}", new.in_words()))),
                Value::Integer(number) if is_rounded(number, new) => {
                    Err(DecodeError::new(format!("{number} would be rounded")))
                }
                value => value::write(to, &value, output),
            },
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
        if values.contains(&None) {
            check_not_renamed((from, saved), (to, present))?;
        }
        for (field, value) in present.iter().zip(values) {
            match value {
                Some(bytes) => output.raw(&bytes),
                None => field.write_default(output)?,
            }
        }
        Ok(())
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
            if values[place].replace(value.into_bytes()).is_some() {
                return Err(refusal(&format!("{:?} was saved under two of its names", new.name())));
            }
        }
        Ok(values)
    }
}

/// A new field beside a lost one may be that one under another name, whose value would silently go.
fn check_not_renamed(
    (from, saved): (Place<'_>, &[Field]),
    (to, present): (Place<'_>, &[Field]),
) -> Result<(), DecodeError> {
    let became = |old: &Field, new: &Field| new.names.answers_to(old.name());
    let lost = saved.iter().find(|old| !present.iter().any(|new| became(old, new)));
    let new = present.iter().find(|new| !saved.iter().any(|old| became(old, new)));
    match lost.zip(new).filter(|_| from.ty.version() == to.ty.version()) {
        None => Ok(()),
        Some((old, new)) => Err(DecodeError::new(format!(
            "the field {0:?} is gone and {1:?} is new: mark it with `#[persist(was = {0:?})]` if it \
             was renamed, or else raise the version",
            old.name(),
            new.name(),
        ))),
    }
}

fn is_rounded(number: i128, as_type: &Type) -> bool {
    match as_type {
        Type::F32 => number as f32 as i128 != number,
        Type::F64 => number as f64 as i128 != number,
        _ => false,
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
