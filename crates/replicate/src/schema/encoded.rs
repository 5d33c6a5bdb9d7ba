//! Components that are not their own bytes, and so travel by their descriptions.
//!
//! The protocol handles such a component as an *image*: its fields of a fixed size, at offsets as in
//! a `Pod` struct, and then each of the others after a `u32` length.

use std::borrow::Cow;
use std::ops::Range;

use renew_ecs::description::{Field, Type};
use renew_ecs::{Cursor, DecodeError, Descriptor, Entity, World};

use super::column::{Column, Visitor};
use super::described::flatten;
use super::{ComponentSchema, Property, SchemaError};

/// A field that would make more properties than this is one property.
const MAX_PIECES: usize = 16;

pub(super) struct EncodedColumn {
    descriptor: Descriptor,
    ty: Type,
    /// For each field, where it lies in an image, or `None` if it follows those that have a place.
    /// A type that is no struct is one field.
    places: Vec<Option<Range<usize>>>,
    fixed_bytes: usize,
}

impl EncodedColumn {
    pub(super) fn new(descriptor: Descriptor) -> Result<(Self, ComponentSchema), SchemaError> {
        let ty = descriptor.ty();
        let (mut places, mut properties, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        let (mut fixed_bytes, mut varying, mut lacking) = (0, 0, None);
        for (name, ty, field) in parts(&ty) {
            let pieces = fixed_size(ty).map(|size| (size, flatten(ty, name, field, fixed_bytes)));
            let own = match pieces.filter(|(_, pieces)| pieces.len() <= MAX_PIECES) {
                Some((size, pieces)) => {
                    places.push(Some(fixed_bytes..fixed_bytes + size));
                    fixed_bytes += size;
                    pieces
                }
                None => {
                    places.push(None);
                    varying += 1;
                    vec![(Property::varying(name, varying - 1), ty)]
                }
            };
            let default = field.and_then(Field::default_bytes);
            if field.is_some_and(Field::is_local) {
                lacking = lacking.or(default.is_none().then_some(name.to_owned()));
            } else {
                properties.extend(own.into_iter().map(|(it, ty)| (it, ty.to_bytes())));
            }
            let size = places.last().into_iter().flatten().map(Range::len).sum();
            defaults.push(default.unwrap_or_else(|| vec![0; size]));
        }

        let column = Self { descriptor, ty, places, fixed_bytes };
        let default = column.join(&defaults.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mut schema = ComponentSchema::new(descriptor.name(), column.ty.version(), &default);
        for (property, description) in properties {
            schema = schema.with(property.described(description, fixed_bytes));
        }
        match lacking {
            Some(name) => Err(schema.refusal(format!("needs a default for its local {name:?}"))),
            None => Ok((column, schema)),
        }
    }

    fn join(&self, fields: &[&[u8]]) -> Vec<u8> {
        let mut image = vec![0; self.fixed_bytes];
        for (place, bytes) in self.places.iter().zip(fields) {
            match place {
                Some(place) => image[place.clone()].copy_from_slice(bytes),
                None => image.extend([&(bytes.len() as u32).to_le_bytes(), *bytes].concat()),
            }
        }
        image
    }

    /// Returns `None` for a value that nests too deep for its own type to read.
    fn image(&self, encoded: &[u8]) -> Option<Vec<u8>> {
        let is_struct = matches!(self.ty, Type::Struct(_));
        Some(self.join(&if is_struct { self.ty.split(encoded).ok()? } else { vec![encoded] }))
    }

    fn encoded(&self, image: &[u8]) -> Vec<u8> {
        let mut rest = varying_spans(image, self.fixed_bytes);
        let spans = self.places.iter().filter_map(|place| place.clone().or_else(|| rest.next()));
        spans.map(|span| &image[span]).collect::<Vec<_>>().concat()
    }
}

/// Where the fields of no fixed size lie in an image, in which the first starts `from` there.
pub(super) fn varying_spans(image: &[u8], mut from: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = from + size_of::<u32>();
        from = start + u32::from_le_bytes(*image[from..].first_chunk()?) as usize;
        Some(start..from)
    })
}

fn parts(ty: &Type) -> Vec<(&str, &Type, Option<&Field>)> {
    match ty {
        Type::Struct(it) => it.fields().iter().map(|it| (it.name(), it.ty(), Some(it))).collect(),
        _ => vec![("value", ty, None)],
    }
}

/// As [`Type::size`], but an enum with no fields is only its number.
pub(super) fn fixed_size(ty: &Type) -> Option<usize> {
    match ty {
        Type::Enum(it) if it.variants().iter().all(|it| it.fields().is_empty()) => Some(4),
        _ => ty.size(),
    }
}

impl Column for EncodedColumn {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<Cow<'w, [u8]>> {
        self.image(&self.descriptor.get(world, entity)?).map(Cow::Owned)
    }

    fn set(&self, world: &mut World, entity: Entity, image: &[u8]) -> Result<(), DecodeError> {
        self.descriptor.insert(world, entity, &self.encoded(image))
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        self.descriptor.remove(world, entity);
    }

    fn is_in(&self, world: &World) -> bool {
        self.descriptor.is_in(world)
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool {
        self.descriptor.changes(world, cursor, |slot| {
            let entity = world.entities().at(slot);
            let image = entity.and_then(|entity| self.get(world, entity));
            visit(&[(slot, entity.zip(image.as_deref()))]);
        })
    }

    fn check(&self, image: &[u8]) -> Result<(), DecodeError> {
        self.ty.check(&self.encoded(image))
    }

    fn map_entities(
        &self,
        _: &ComponentSchema,
        image: &mut Vec<u8>,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(), DecodeError> {
        let mapped = self.descriptor.map_entities(&self.encoded(image), map)?;
        *image = self.image(&mapped).ok_or(DecodeError::new("it nests too deep"))?;
        Ok(())
    }
}
