//! The client's answer to a digest or an audit.

use std::iter;

use renew_ecs::World;

use super::binding::{Binding, Bindings};
use super::replica::{Kept, Replica};
use crate::collections::BitSet;
use crate::schema::Fnv;
use crate::wire::digest::{Group, Ids, MAX_GROUPS, hash_entity};
use crate::wire::{Message, Outbox};

/// Compares the world with what the server had at one tick.
pub(super) struct Audit<'a> {
    tick: u64,
    world: &'a World,
    replica: &'a Replica,
    /// The components that some entity may have, by the server's ids. A scene uses few of its schemas.
    used: Vec<(u64, &'a Binding)>,
}

/// The ids whose hashes are not the server's.
#[derive(Default)]
pub(super) struct Findings {
    /// Of groups in which some member differs.
    pub(super) suspects: BitSet,
    /// Those that differ themselves.
    pub(super) differing: BitSet,
    /// Those of either for which a local edit is the only explanation. A datagram that overtook the
    /// audit is another.
    pub(super) edited: BitSet,
}

impl<'a> Audit<'a> {
    pub(super) fn new(
        tick: u64,
        world: &'a World,
        replica: &'a Replica,
        bindings: &'a Bindings,
    ) -> Self {
        let is_used = |&(_, &Binding { position, .. }): &(u64, &Binding)| {
            !replica.kept[position].is_untouched()
                || replica.replicator.kind(position).column.is_in(world)
        };
        Self { tick, world, replica, used: bindings.iter().filter(is_used).collect() }
    }

    pub(super) fn check(&self, groups: &[Group]) -> Findings {
        let mut findings = Findings::default();
        for group in groups {
            match group.hashes[..] {
                [hash] if group.ids.members.count_ones() > 1 => {
                    if !self.matches(group, group.ids.iter(), hash) {
                        self.blame(group.ids, &mut findings.suspects, &mut findings.edited);
                    }
                }
                _ => {
                    for (id, &hash) in group.ids.iter().zip(&group.hashes) {
                        if !self.matches(group, iter::once(id), hash) {
                            let ids = Ids { members: 1 << (id % 64), ..group.ids };
                            self.blame(ids, &mut findings.differing, &mut findings.edited);
                        }
                    }
                }
            }
        }
        findings
    }

    fn matches(&self, group: &Group, mut ids: impl Iterator<Item = u32>, expected: u64) -> bool {
        let mut hash = Fnv::new();
        ids.all(|id| self.hash(group, id, &mut hash)) && hash.finish() == expected
    }

    fn blame(&self, ids: Ids, found: &mut BitSet, edited: &mut BitSet) {
        let has_moved_on = |id| self.replica.ticks.iter().any(|ticks| ticks[id] > self.tick);
        let is_overtaken = ids.iter().any(has_moved_on);
        for id in ids.iter().filter(|&id| self.replica.tree.get(id).is_some()) {
            found.insert(id);
            if !is_overtaken {
                edited.insert(id);
            }
        }
    }

    /// Hashes what the world holds, in the server's terms. Returns whether it has such a form.
    fn hash(&self, group: &Group, id: u32, hash: &mut Fnv) -> bool {
        let Self { world, replica, used, .. } = self;
        let Some(remote) = replica.tree.get(id).filter(|_| replica.tree.is_intact(world, id))
        else {
            return false;
        };
        let local = replica.tree.local(id);
        hash_entity(hash, remote.generation, remote.place);
        for &(component, binding) in used {
            let mask = binding.shared & !group.omitted(id, component as u32);
            let sent = match &replica.kept[binding.position][id] {
                Some(Kept { bytes, is_refused: true }) => Some(bytes.into()),
                Some(Kept { bytes, .. })
                    if replica.is_in_world(world, binding, id, bytes, mask) =>
                {
                    Some(bytes.into())
                }
                Some(_) => return false,
                None => replica.replicator.kind(binding.position).column.get(world, local),
            };
            if let Some(sent) = sent {
                hash.word(component);
                binding.properties(mask).for_each(|property| _ = hash.bytes(property.slice(&sent)));
            }
        }
        true
    }
}

/// Asks the server to inspect or to repair some entities.
pub(super) fn request(kind: Message, ids: &BitSet, outbox: &mut Outbox) {
    let words = ids.words().map(|(index, members)| Ids { index: index as u32, members });
    for part in words.collect::<Vec<_>>().chunks(MAX_GROUPS) {
        outbox.push(kind, |body| part.iter().for_each(|ids| ids.write(body)));
    }
}
