//! Loading the values of one type, whichever version of the form they came in.

use super::{LoadError, inconsistent};
use crate::description::{Describer, Reader, Type, convert};
use crate::{DecodeError, Decoder, Descriptor, Encoder, Entity, World};

pub(super) struct Section<'a> {
    pub(super) name: &'a str,
    /// The type that the values were saved as, if it was described.
    pub(super) saved: Option<Type>,
    pub(super) has_resource: bool,
    /// The value of each owner, then the resource.
    pub(super) values: &'a [u8],
    pub(super) opaque_lengths: &'a [usize],
}

/// A value as it was saved, and its owner, or `None` for the resource.
pub(super) type Loaded<'a> = (Option<Entity>, &'a [u8]);

impl<'a> Section<'a> {
    /// Gives the values to the entities in `slots`, and shows each to `visit`.
    pub(super) fn load(
        self,
        world: &mut World,
        slots: impl Iterator<Item = u32>,
        visit: impl FnMut(Loaded<'a>),
    ) -> Result<(), LoadError> {
        let name = self.name;
        let unknown = || LoadError::UnknownName { name: name.to_owned() };
        let descriptor = world.descriptor(name).ok_or_else(unknown)?;
        let owners = slots.map(|index| {
            let absent = || inconsistent(format!("slot {index} has {name:?}, but no entity"));
            world.entities.at(index).ok_or_else(absent).map(Some)
        });
        let mut owners = owners.collect::<Result<Vec<_>, _>>()?;
        if !owners.is_sorted_by(|a, b| a < b) {
            return Err(inconsistent(format!(
                "the slots of {name:?} are repeated or out of order"
            )));
        }
        owners.extend(self.has_resource.then_some(None));
        self.read(world, descriptor, &owners, visit)
            .map_err(|cause| LoadError::Value { name: name.to_owned(), cause })
    }

    fn read(
        self,
        world: &mut World,
        descriptor: Descriptor,
        owners: &[Option<Entity>],
        mut visit: impl FnMut(Loaded<'a>),
    ) -> Result<(), DecodeError> {
        let (kind, present) = (descriptor.kind, descriptor.ty());
        let earliest = || {
            let ty = kind.describe(&mut Describer::earliest());
            ty.check_first_version().map(|()| ty)
        };
        let saved = self.saved.map_or_else(earliest, Ok)?;
        let is_unchanged = saved == present || present.is_opaque();
        let mut reader = Reader::new(self.values, owners.len(), self.opaque_lengths);
        let mut converted = Encoder::new();
        for &owner in owners {
            let start = reader.input.rest();
            if is_unchanged {
                kind.decode(world, owner, &mut reader.input)?;
            } else {
                converted.bytes.clear();
                convert(&mut reader, &saved, &present, &mut converted)?;
                Decoder::whole(&converted.bytes, |input| kind.decode(world, owner, input))?;
            }
            visit((owner, &start[..start.len() - reader.input.rest().len()]));
        }
        reader.finish().map(drop)
    }
}
