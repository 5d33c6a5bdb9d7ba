//! Version 2 of the saved form. Each type comes with its description, and numbers are LEB128.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::section::Section;
use super::{LoadError, allocator, check_order, inconsistent};
use crate::description::{Reader, Type};
use crate::state::digest::Digest;
use crate::{DecodeError, Decoder, Descriptor, Encoder, Entities, World};

type Bytes = super::form::Bytes<ByteBuf>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Saved {
    /// Two lists: the generations, and the free slots.
    entities: Bytes,
    /// In name order.
    types: Vec<SavedType>,
    /// Of all the above, in hexadecimal, since many readers of JSON round large numbers.
    checksum: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedType {
    name: String,
    /// A [`Type`], or nothing if the values are opaque.
    description: Bytes,
    /// A list of runs: how many slots lack the component, and then how many have it.
    slots: Bytes,
    has_resource: bool,
    values: Bytes,
    /// A list of the lengths of the opaque fields in `values`, so that one can be dropped or moved.
    opaque_lengths: Bytes,
}

impl Saved {
    pub(super) fn of(world: &World) -> Self {
        let types = world.descriptors().iter().filter_map(|&it| SavedType::of(world, it)).collect();
        let mut saved =
            Self { entities: write_entities(&world.entities), types, checksum: String::new() };
        saved.checksum = saved.checksum();
        saved
    }

    pub(super) fn load_into(&self, world: &mut World) -> Result<(), LoadError> {
        if self.checksum() != self.checksum {
            return Err(inconsistent("its content does not match its checksum"));
        }
        let lists = |it: &mut Decoder<'_>| {
            Ok((it.short_list(Decoder::varint)?, it.short_list(Decoder::varint)?))
        };
        let (generations, free) = Decoder::whole(&self.entities.0, lists)
            .map_err(|cause| inconsistent(format!("in its entities, {cause}")))?;
        world.entities = allocator(&generations, &free)?;
        check_order(self.types.iter().map(|it| &it.name))?;
        self.types.iter().try_for_each(|it| it.load_into(world))
    }

    fn checksum(&self) -> String {
        let mut digest = Digest::new();
        let mut add = |bytes: &[u8]| {
            digest.add(&bytes.len());
            digest.add_raw(bytes);
        };
        add(&self.entities.0);
        for it in &self.types {
            add(it.name.as_bytes());
            add(&[it.has_resource.into()]);
            [&it.description, &it.slots, &it.values, &it.opaque_lengths]
                .into_iter()
                .for_each(|it| add(&it.0));
        }
        format!("{:016x}", digest.finish())
    }
}

impl SavedType {
    /// Returns `None` if nothing has the type.
    fn of(world: &World, descriptor: Descriptor) -> Option<Self> {
        let (mut values, mut runs) = (Encoder::new(), Vec::<(u32, u32)>::new());
        let (mut end, mut count) = (0, 0);
        for entity in world.entities.iter() {
            if descriptor.kind.encode_component(world, entity, &mut values) {
                match runs.last_mut() {
                    Some((_, len)) if end == entity.index() => *len += 1,
                    _ => runs.push((entity.index() - end, 1)),
                }
                (end, count) = (entity.index() + 1, count + 1);
            }
        }
        let has_resource = descriptor.kind.encode_resource(world, &mut values);
        count += usize::from(has_resource);
        if count == 0 {
            return None;
        }
        let ty = Some(descriptor.ty()).filter(|ty| !ty.is_opaque());
        let lengths =
            ty.as_ref().and_then(|ty| opaque_lengths(ty, &values.bytes, count)).unwrap_or_default();
        Some(Self {
            name: descriptor.name().to_owned(),
            description: bytes(ty.as_ref().map(Type::to_bytes).unwrap_or_default()),
            slots: list(&runs, |&(gap, len), output| {
                output.varint(gap.into());
                output.varint(len.into());
            }),
            has_resource,
            values: bytes(values.into_bytes()),
            opaque_lengths: list(&lengths, |&len, output| output.varint(len as u64)),
        })
    }

    fn load_into(&self, world: &mut World) -> Result<(), LoadError> {
        let Self { name, has_resource, .. } = self;
        let unreadable = |cause| LoadError::Value { name: name.clone(), cause };
        let description = Some(&self.description.0).filter(|bytes| !bytes.is_empty());
        let saved = description.map(|it| Type::from_bytes(it)).transpose().map_err(unreadable)?;
        let opaque_lengths =
            &read_list(&self.opaque_lengths, |it| it.varint()).map_err(unreadable)?;
        let runs =
            read_list(&self.slots, |it| Ok((it.varint()?, it.varint()?))).map_err(unreadable)?;

        let mut end = 0_u32;
        let slots = runs.into_iter().flat_map(|(gap, len)| {
            let start = end.saturating_add(gap);
            end = start.saturating_add(len);
            start..end
        });
        let (has_resource, values) = (*has_resource, &self.values.0);
        Section { name, saved, has_resource, values, opaque_lengths }.load(world, slots, drop)
    }
}

/// The lengths of the opaque fields of `count` values, if there are any and they can be found. Without
/// them the values still load, until their type changes.
fn opaque_lengths(ty: &Type, values: &[u8], count: usize) -> Option<Vec<usize>> {
    let mut reader = Reader::new(values, count, &[]);
    let is_read =
        ty.contains(Type::is_opaque) && (0..count).all(|_| reader.value_bytes(ty).is_ok());
    reader.finish().ok().filter(|_| is_read)
}

fn write_entities(entities: &Entities) -> Bytes {
    let mut generations = vec![0; entities.slots as usize];
    let free = entities.next_handles();
    for entity in entities.iter().chain(free.iter().copied()) {
        generations[entity.index() as usize] = entity.generation();
    }
    let mut output = Encoder::new();
    output.short_list(&generations, |&generation, output| output.varint(generation.into()));
    output.short_list(&free, |entity, output| output.varint(entity.index().into()));
    bytes(output.into_bytes())
}

fn bytes(bytes: Vec<u8>) -> Bytes {
    super::form::Bytes(bytes.into())
}

fn list<I>(items: &[I], encode: impl FnMut(&I, &mut Encoder)) -> Bytes {
    let mut output = Encoder::new();
    output.short_list(items, encode);
    bytes(output.into_bytes())
}

fn read_list<I>(
    bytes: &Bytes,
    decode: impl FnMut(&mut Decoder<'_>) -> Result<I, DecodeError>,
) -> Result<Vec<I>, DecodeError> {
    Decoder::whole(&bytes.0, |input| input.short_list(decode))
}
