use super::Type;
use super::ty::{Enum, Field, Opaque, Place, Variant};
use crate::{DecodeError, Decoder, Persist};

/// Walks the bytes of values by their description. Either may be damaged or hostile.
pub(crate) struct Reader<'a> {
    pub(crate) input: Decoder<'a>,
    /// The lengths of the opaque values to come, for a description that cannot find their ends.
    given: &'a [usize],
    /// The lengths of the opaque values whose ends were found.
    measured: Vec<usize>,
    /// Types of no size could make any amount of work of a few bytes, so work is rationed.
    steps_left: usize,
    depth: usize,
}

impl Type {
    /// Cuts the bytes of a value into those of each of its [`fields`](Self::fields).
    ///
    /// # Errors
    /// If they end too soon, or are not of this shape.
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, DecodeError> {
        let (mut reader, whole) = (Reader::new(bytes, 1, &[]), Place::root(self));
        self.fields().iter().map(|field| reader.span(whole.inner(&field.ty))).collect()
    }
}

impl<'a> Reader<'a> {
    const STEPS_A_BYTE: usize = 32;
    const STEPS_A_VALUE: usize = 1024;
    /// Room for each of a [`Decoder`]'s 128 levels to pass through two types.
    const MAX_DEPTH: usize = 256;

    /// A reader of `count` values, of which the opaque ones have the `given` lengths, if any.
    pub(crate) fn new(bytes: &'a [u8], count: usize, given: &'a [usize]) -> Self {
        let steps_left = (bytes.len().saturating_mul(Self::STEPS_A_BYTE))
            .saturating_add(count.saturating_mul(Self::STEPS_A_VALUE));
        Self { input: Decoder::new(bytes), given, measured: Vec::new(), steps_left, depth: 0 }
    }

    /// Reads past one value, and returns its bytes.
    #[cfg(feature = "serde")]
    pub(crate) fn value_bytes(&mut self, ty: &Type) -> Result<&'a [u8], DecodeError> {
        self.span(Place::root(ty))
    }

    /// Returns the lengths of the opaque values that were read, or an error if bytes are left.
    pub(crate) fn finish(self) -> Result<Vec<usize>, DecodeError> {
        self.input.finish().map(|()| self.measured)
    }

    pub(super) fn span(&mut self, at: Place<'_>) -> Result<&'a [u8], DecodeError> {
        let start = self.input.rest();
        self.step(|reader| reader.skip(at))?;
        Ok(&start[..start.len() - self.input.rest().len()])
    }

    fn skip(&mut self, at: Place<'_>) -> Result<(), DecodeError> {
        let fields = |reader: &mut Self, fields: &[Field]| {
            fields.iter().try_for_each(|field| reader.span(at.inner(&field.ty)).map(drop))
        };
        match at.ty {
            Type::Text => self.input.bytes().map(drop),
            Type::Option(item) => match bool::decode(&mut self.input)? {
                true => self.span(at.inner(item)).map(drop),
                false => Ok(()),
            },
            Type::List(item) | Type::Array(item, _) => {
                self.items(at.ty, |reader| reader.span(at.inner(item)).map(drop)).map(drop)
            }
            Type::Struct(it) => fields(self, &it.fields),
            Type::Enum(it) => self.variant(it).and_then(|variant| fields(self, &variant.fields)),
            Type::Opaque(opaque) => self.opaque(*opaque),
            leaf => {
                let size = leaf.size().ok_or(DecodeError::new("a recursive type stands alone"))?;
                self.input.take(size).map(drop)
            }
        }
    }

    fn opaque(&mut self, opaque: Opaque) -> Result<(), DecodeError> {
        let Some(skip) = opaque.skip else {
            let len = self.given.split_off_first();
            let len = len.ok_or(DecodeError::new("the length of an opaque value is not known"))?;
            return self.input.take(*len).map(drop);
        };
        let before = self.input.rest().len();
        skip(&mut self.input)?;
        self.measured.push(before - self.input.rest().len());
        Ok(())
    }

    /// Reads an enum's number, and returns the variant that it stands for.
    pub(super) fn variant<'t>(&mut self, of: &'t Enum) -> Result<&'t Variant, DecodeError> {
        let tag = u32::decode(&mut self.input)?;
        of.variants.get(tag as usize).ok_or_else(|| super::derive::no_variant("an enum", tag))
    }

    /// Calls `read` for each item of a list or an array, and returns how many there were.
    pub(super) fn items(
        &mut self,
        container: &Type,
        mut read: impl FnMut(&mut Self) -> Result<(), DecodeError>,
    ) -> Result<usize, DecodeError> {
        if let Type::Array(_, len) = *container {
            return (0..len).try_for_each(|_| read(self)).map(|()| len);
        }
        let len = usize::decode(&mut self.input)?;
        for _ in 0..len {
            let before = self.input.rest().len();
            read(self)?;
            self.input.skip_padding(before)?;
        }
        Ok(len)
    }

    /// Copies a name out of the description. That is work too, since it can be of any length.
    pub(super) fn copy(&mut self, name: &str) -> Result<String, DecodeError> {
        self.spend(name.len() / 8).map(|()| name.to_owned())
    }

    fn spend(&mut self, steps: usize) -> Result<(), DecodeError> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.ok_or(DecodeError::new("too many values for so few bytes"))?;
        Ok(())
    }

    /// Runs `read` one level further down, within the limits of depth and work.
    pub(super) fn step<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        self.spend(1)?;
        if self.depth == Self::MAX_DEPTH {
            return Err(DecodeError::new(format!("types nest more than {} deep", Self::MAX_DEPTH)));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }
}
