//! Digests and audits: a tick, then groups of entities with the hashes that they should have.
//!
//! A digest has one hash for each group, and covers only entities that are at rest. An audit can
//! leave out the properties that are on their way, and can give a hash for each entity.

use super::record::Place;
use super::{Message, ProtocolError, Put, Reader};
use crate::collections::ones;
use crate::schema::Fnv;

/// The most groups in one message, which bounds what it costs either side.
pub(crate) const MAX_GROUPS: usize = 32;
pub(crate) const MAX_OMISSIONS: usize = 256;

/// Some of the 64 ids from `64 * index` up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ids {
    pub(crate) index: u32,
    pub(crate) members: u64,
}

impl Ids {
    pub(crate) fn iter(self) -> impl Iterator<Item = u32> {
        ones(self.members).map(move |bit| self.index * 64 + bit as u32)
    }

    pub(crate) fn write(self, body: &mut Vec<u8>) {
        body.put_number(self.index.into());
        body.put(&self.members.to_le_bytes());
    }

    pub(crate) fn read(body: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        let index = body.count("groups of entities", u32::MAX as usize / 64)? as u32;
        Ok(Self { index, members: u64::from_le_bytes(body.array()?) })
    }
}

/// Properties of a component that are left out of the hashes of some members.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Omission {
    pub(crate) component: u32,
    pub(crate) mask: u64,
    pub(crate) members: u64,
}

#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) ids: Ids,
    pub(crate) omissions: Vec<Omission>,
    /// One for all the members, or one for each.
    pub(crate) hashes: Vec<u64>,
}

impl Group {
    /// The properties of a member's component that its hash leaves out.
    pub(crate) fn omitted(&self, id: u32, component: u32) -> u64 {
        let applies =
            |it: &&Omission| it.component == component && it.members >> (id % 64) & 1 != 0;
        self.omissions.iter().find(applies).map_or(0, |omission| omission.mask)
    }

    pub(crate) fn write(&self, kind: Message, body: &mut Vec<u8>) {
        self.ids.write(body);
        if kind == Message::Audit {
            body.put_number(self.omissions.len() as u64);
            for omission in &self.omissions {
                body.put_number(omission.component.into());
                body.put_number(omission.mask);
                body.put(&omission.members.to_le_bytes());
            }
            body.put_number(self.hashes.len() as u64);
        }
        self.hashes.iter().for_each(|hash| body.put(&hash.to_le_bytes()));
    }

    fn read(kind: Message, body: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        let (ids, mut omissions, mut count) = (Ids::read(body)?, Vec::new(), 1);
        if kind == Message::Audit {
            for _ in 0..body.count("omissions in a group", MAX_OMISSIONS)? {
                let (component, mask) = (body.number32()?, body.number()?);
                let members = u64::from_le_bytes(body.array()?);
                omissions.push(Omission { component, mask, members });
            }
            count = body.number32()?;
            if count != 1 && count != ids.members.count_ones() {
                return Err(ProtocolError::Malformed("hashes that do not match their entities"));
            }
        }
        let hashes = (0..count).map(|_| body.array().map(u64::from_le_bytes));
        Ok(Self { ids, omissions, hashes: hashes.collect::<Result<_, _>>()? })
    }
}

/// Returns the tick and the groups.
pub(crate) fn read(
    kind: Message,
    mut body: Reader<'_>,
) -> Result<(u64, Vec<Group>), ProtocolError> {
    let (tick, mut groups) = (body.number()?, Vec::new());
    while !body.is_empty() {
        if groups.len() == MAX_GROUPS {
            let (what, limit) = ("groups in a digest", MAX_GROUPS as u64);
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        groups.push(Group::read(kind, &mut body)?);
    }
    Ok((tick, groups))
}

/// Starts an entity's part of a hash. Each of its components follows: the id, then the properties.
pub(crate) fn hash_entity(hash: &mut Fnv, generation: u32, place: Place) {
    let optional = |number: Option<u32>| number.map_or(0, |number| u64::from(number) + 1);
    hash.word(generation.into()).word(optional(place.parent)).word(optional(place.order));
}
