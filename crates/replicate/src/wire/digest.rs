//! Digests: a tick, then groups of entities with the hash that each should have.

use super::record::Place;
use super::{ProtocolError, Put, Reader};
use crate::collections::ones;
use crate::schema::Fnv;

/// The most groups in one message, which bounds what a digest costs either side.
pub(crate) const MAX_GROUPS: usize = 32;

/// Some of the 64 ids from `64 * index` up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    pub(crate) index: u32,
    pub(crate) members: u64,
    pub(crate) hash: u64,
}

impl Group {
    pub(crate) fn ids(self) -> impl Iterator<Item = u32> {
        ones(self.members).map(move |bit| self.index * 64 + bit as u32)
    }

    pub(crate) fn write(self, body: &mut Vec<u8>) {
        body.put_number(self.index.into());
        body.put(&self.members.to_le_bytes());
        body.put(&self.hash.to_le_bytes());
    }
}

/// Returns the tick and the groups.
pub(crate) fn read(mut body: Reader<'_>) -> Result<(u64, Vec<Group>), ProtocolError> {
    let (tick, mut groups) = (body.number()?, Vec::new());
    while !body.is_empty() {
        if groups.len() == MAX_GROUPS {
            let (what, limit) = ("groups in a digest", MAX_GROUPS as u64);
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        groups.push(Group {
            index: body.count("groups of entities", u32::MAX as usize / 64)? as u32,
            members: u64::from_le_bytes(body.array()?),
            hash: u64::from_le_bytes(body.array()?),
        });
    }
    Ok((tick, groups))
}

/// Starts an entity's part of a hash. Each of its components follows: the id, then the properties.
pub(crate) fn hash_entity(hash: &mut Fnv, generation: u32, place: Place) {
    let optional = |number: Option<u32>| number.map_or(0, |number| u64::from(number) + 1);
    hash.word(generation.into()).word(optional(place.parent)).word(optional(place.order));
}
