//! Version 1 of the saved form, which is only read. Its values have no description.

use serde::{Deserialize, Serialize};

use super::form::Bytes;
use super::section::{Loaded, Section};
use super::{LoadError, allocator, check_order, inconsistent};
use crate::state::digest::Digest;
use crate::{Descriptor, Encoder, World};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Saved {
    pub(super) generations: Vec<u32>,
    pub(super) free: Vec<u32>,
    /// In name order.
    pub(super) types: Vec<SavedType>,
    /// That of the world that was saved, in hexadecimal.
    pub(super) digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedType {
    name: String,
    /// The slots that have this component, ascending.
    slots: Vec<u32>,
    has_resource: bool,
    values: Bytes<Vec<u8>>,
}

impl Saved {
    pub(super) fn load_into(&self, world: &mut World) -> Result<(), LoadError> {
        world.entities = allocator(&self.generations, &self.free)?;
        check_order(self.types.iter().map(|it| &it.name))?;
        let digests = self.types.iter().map(|it| it.load_into(world));
        let digests = digests.collect::<Result<Vec<_>, _>>()?;
        let digest = Digest::of_world(&world.entities, digests.into_iter());
        if format!("{digest:016x}") != self.digest {
            return Err(inconsistent("its content does not match its digest"));
        }
        Ok(())
    }
}

impl SavedType {
    /// Returns its name, and the digests that its components and its resource had when they were saved.
    fn load_into(&self, world: &mut World) -> Result<(&str, Option<u64>, Option<u64>), LoadError> {
        let Self { name, slots, has_resource, values: Bytes(values) } = self;
        let has_resource = *has_resource;
        let section = Section { name, saved: None, has_resource, values, opaque_lengths: &[] };
        let mut loaded = Vec::new();
        section.load(world, slots.iter().copied(), |value| loaded.push(value))?;

        let descriptor = world.descriptor(name).expect("its values were loaded");
        let (components, resource) = loaded.split_at(slots.len());
        let digest = |values: &[Loaded<'_>]| {
            let mut digest = Digest::new();
            values.iter().for_each(|&value| add_as_saved(&mut digest, world, descriptor, value));
            (!values.is_empty()).then(|| digest.finish())
        };
        Ok((name, digest(components), digest(resource)))
    }
}

/// Loading may have upgraded a value, so it is its saved bytes that count. Only a value that puts
/// something else in a digest, such as its hash, has to be asked.
fn add_as_saved(
    digest: &mut Digest,
    world: &World,
    descriptor: Descriptor,
    (owner, saved): Loaded<'_>,
) {
    let encode = |mut output: Encoder| {
        match owner {
            Some(entity) => descriptor.kind.encode_component(world, entity, &mut output),
            None => descriptor.kind.encode_resource(world, &mut output),
        };
        output.into_bytes()
    };
    owner.iter().for_each(|entity| digest.add(entity));
    let hashed = encode(Encoder::for_digest());
    let stands_in = hashed != saved && hashed != encode(Encoder::new());
    digest.add_raw(if stands_in { &hashed } else { saved });
}
