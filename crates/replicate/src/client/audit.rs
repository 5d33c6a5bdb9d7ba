//! The client's answer to a digest.

use renew_ecs::{Entity, World};

use super::binding::Bindings;
use super::replica::Replica;
use crate::PropertyType;
use crate::schema::Fnv;
use crate::wire::digest::{Group, hash_entity};

/// Returns whether the world is known to differ from what the server had at `tick`.
pub(super) fn differs(
    group: Group,
    tick: u64,
    world: &World,
    replica: &Replica,
    bindings: &Bindings,
) -> bool {
    // Datagrams can overtake the digest, and then there is nothing left to compare it with.
    let has_moved_on = |id| replica.ticks.iter().any(|ticks| ticks[id] > tick);
    !group.ids().any(has_moved_on) && hash(group, world, replica, bindings) != Some(group.hash)
}

/// Hashes what the world holds, in the server's terms, unless it has no such form.
fn hash(group: Group, world: &World, replica: &Replica, bindings: &Bindings) -> Option<u64> {
    let mut hash = Fnv::new();
    for id in group.ids() {
        let remote = replica.tree.get(id).filter(|_| replica.tree.is_intact(world, id))?;
        hash_entity(&mut hash, remote.generation, remote.place);
        for (component, binding) in bindings.iter() {
            let Some(bytes) = replica.current(world, id, binding.position) else { continue };
            hash.word(component);
            for property in binding.properties(binding.shared) {
                let value = property.slice(bytes);
                if property.ty() != PropertyType::Entity {
                    hash.bytes(value);
                    continue;
                }
                let target = replica.references.get((id, binding.position, property.offset()));
                let expected = replica.tree.resolve(target).unwrap_or(Entity::NULL);
                (value == bytemuck::bytes_of(&expected)).then_some(())?;
                hash.bytes(bytemuck::bytes_of(&target));
            }
        }
    }
    Some(hash.finish())
}
