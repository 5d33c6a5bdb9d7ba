use std::collections::BTreeSet;

use renew_ecs::{Entity, World};

use super::{Mirror, Structure};
use crate::collections::Paged;
use crate::schema::{Fnv, Kind};
use crate::{PropertyType, SceneReplicator};

impl SceneReplicator {
    /// Returns a hash of all that a [`Server`](crate::Server) would replicate from `world`.
    ///
    /// It covers the tree in sibling order, every registered property that is not private, and
    /// whom references point at. It does not depend on handles or on the order of registration, so it is equal on a
    /// server and on a client that has caught up, has the same schemas and only `Transient`
    /// entities of its own. It costs a copy of the scene, and a sort of each list of siblings.
    ///
    /// It knows no history, so it counts the orphans of a `Transient` entity, which a server that
    /// saw their parent keeps hidden.
    pub fn digest(&self, world: &World) -> u64 {
        let mut mirror = Mirror::new(self.registry());
        mirror.update(world, 1);
        mirror.tracks.retain(|track| !track.kind.is_private && !track.present.is_empty());
        mirror.tracks.sort_by_key(|track| track.kind.schema.hash());
        let order = depth_first(&mirror.structure);
        let mut numbers = Paged::<u64>::default();
        (1..).zip(&order).for_each(|(number, &slot)| numbers[slot] = number);

        let number = |target: Entity| match mirror.structure.is_alive(target) {
            true => numbers[target.index()],
            false => 0,
        };

        let (mut hash, mut bytes) = (Fnv::new(), Vec::new());
        for slot in order {
            hash.word(mirror.structure.forest.parent(slot).map_or(0, |parent| numbers[parent]));
            for track in &mirror.tracks {
                let Some(row) = track.row(slot) else { continue };
                let Kind { schema, column, .. } = &track.kind;
                row.bytes.clone_into(&mut bytes);
                // Numbers stand in for handles. A value that cannot be read back counts as it is.
                _ = column
                    .map_entities(schema, &mut bytes, &mut |it| Entity::from_bits(number(it)));
                let mut sum = schema.hash().0;
                for property in schema.properties() {
                    let (mut part, value) = (Fnv::new(), property.slice(&bytes));
                    part.word(property.hash().0);
                    if property.ty() != PropertyType::Entity || value.iter().any(|&byte| byte != 0)
                    {
                        part.bytes(value);
                    }
                    sum = sum.wrapping_add(part.finish());
                }
                hash.word(sum);
                for &asset in track.assets(slot) {
                    hash.word(mirror.assets.holds(asset).into());
                }
            }
        }
        hash.finish()
    }
}

/// The replicated slots, each before its children, and siblings in their order.
fn depth_first(structure: &Structure) -> Vec<u32> {
    let push = |stack: &mut Vec<u32>, siblings: &mut dyn Iterator<Item = u32>| {
        let start = stack.len();
        stack.extend(siblings.filter(|&slot| !structure.is_hidden(slot, &BTreeSet::new())));
        let key = |&slot: &u32| std::cmp::Reverse((structure.place(slot).order.unwrap_or(0), slot));
        stack[start..].sort_unstable_by_key(key);
    };
    let (mut stack, mut order) = (Vec::new(), Vec::new());
    push(
        &mut stack,
        &mut structure.slots().filter(|&slot| structure.forest.parent(slot).is_none()),
    );
    while let Some(slot) = stack.pop() {
        order.push(slot);
        push(&mut stack, &mut structure.forest.children(slot));
    }
    order
}
