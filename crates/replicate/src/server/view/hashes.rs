//! Digests and audits: hashes of what a client should have.

use super::View;
use crate::mirror::Mirror;
use crate::schema::Fnv;
use crate::server::lane::Lane;
use crate::wire::digest::{self, Group, Ids, MAX_OMISSIONS, Omission};
use crate::wire::{Message, Outbox, Put};

impl View {
    /// Writes a digest or an audit of those `candidates` that it can cover, with a hash for each
    /// group or for `each` entity.
    pub(crate) fn write_hashes(
        &self,
        mirror: &Mirror,
        kind: Message,
        candidates: &[Ids],
        each: bool,
        outbox: &mut Outbox,
    ) {
        if candidates.is_empty() {
            return;
        }
        let lanes: Vec<_> = self.lanes.iter().filter(|lane| lane.is_used(mirror)).collect();
        let max_omissions = if kind == Message::Audit { MAX_OMISSIONS } else { 0 };
        let groups = candidates.iter().filter_map(|&candidates| {
            let mut group = self.group(mirror, &lanes, candidates, max_omissions)?;
            let mut hash = Fnv::new();
            for slot in group.ids.iter() {
                digest::hash_entity(&mut hash, self.known[slot], mirror.structure.place(slot));
                for lane in &lanes {
                    lane.hash(mirror, slot, group.omitted(slot, lane.component), &mut hash);
                }
                if each {
                    group.hashes.push(std::mem::replace(&mut hash, Fnv::new()).finish());
                }
            }
            group.hashes.extend((!each).then(|| hash.finish()));
            Some(group)
        });
        let groups: Vec<_> = groups.collect();
        if !groups.is_empty() {
            outbox.push(kind, |body| {
                body.put_number(mirror.tick);
                groups.iter().for_each(|group| group.write(kind, body));
            });
        }
    }

    /// Chooses the candidates that the client has all of, but for the properties that are omitted.
    fn group(
        &self,
        mirror: &Mirror,
        lanes: &[&Lane],
        candidates: Ids,
        max_omissions: usize,
    ) -> Option<Group> {
        let (mut members, mut omissions) = (0, Vec::<Omission>::new());
        for slot in candidates.iter().filter(|&it| self.knows(it) && !self.outdated.contains(it)) {
            let bit = 1 << (slot % 64);
            let is_covered = lanes.iter().all(|lane| {
                let Some((mask, _)) = lane.unacknowledged(lane.track(mirror), slot) else {
                    return true;
                };
                let (component, has_room) = (lane.component, omissions.len() < max_omissions);
                match omissions.iter_mut().find(|it| (it.component, it.mask) == (component, mask)) {
                    Some(same) => same.members |= bit,
                    None if has_room => omissions.push(Omission { component, mask, members: bit }),
                    None => return false,
                }
                true
            });
            members |= if is_covered { bit } else { 0 };
        }
        let ids = Ids { members, ..candidates };
        (members != 0).then_some(Group { ids, omissions, hashes: Vec::new() })
    }
}
