//! The handles of removed entities, so that an undo can mend the references to them.

use std::collections::{BTreeMap, HashMap, HashSet};

use hierarchy::Parent;
use renew_ecs::{Cursor, Entity, Persist, StableId, World};

use super::ledger::SeatId;

#[derive(Clone, Default, Persist)]
pub(super) struct Graves(BTreeMap<StableId, Grave>);

#[derive(Clone, Persist)]
struct Grave {
    entity: Entity,
    /// Who removed it. Nobody else may take over what refers to it.
    seat: SeatId,
    /// Whether it has been through a [`Graves::tidy`].
    is_old: bool,
}

impl Graves {
    pub(super) fn handle(&self, id: StableId) -> Option<Entity> {
        self.0.get(&id).map(|grave| grave.entity)
    }

    pub(super) fn bury(&mut self, id: StableId, entity: Entity, seat: SeatId) {
        self.0.insert(id, Grave { entity, seat, is_old: false });
    }

    /// Points the references to the former selves of `made` at them. If there are any such, this reads
    /// every component that can hold one.
    pub(super) fn revive(&mut self, world: &mut World, made: &[(StableId, Entity)], seat: SeatId) {
        let former = |(id, entity): &(StableId, Entity)| {
            self.0.remove(id).filter(|grave| grave.seat == seat).map(|it| (it.entity, *entity))
        };
        let revived: HashMap<_, _> = made.iter().filter_map(former).collect();
        if !revived.is_empty() {
            map_references(world, |entity| revived.get(&entity).copied().unwrap_or(entity));
        }
    }

    /// Forgets the old ones to which nothing refers.
    pub(super) fn tidy(&mut self, world: &mut World) {
        let mut named = HashSet::new();
        if self.0.values().any(|grave| grave.is_old) {
            map_references(world, |entity| {
                named.insert(entity);
                entity
            });
        }
        self.0
            .retain(|_, it| !std::mem::replace(&mut it.is_old, true) || named.contains(&it.entity));
    }
}

/// No entity of a scene has a dead parent, so parents are passed over.
fn map_references(world: &mut World, mut map: impl FnMut(Entity) -> Entity) {
    let mut referring = world.descriptors().to_vec();
    referring.retain(|it| !it.is::<Parent>() && it.ty().can_name_entities());
    for descriptor in referring {
        let mut owners = Vec::new();
        descriptor
            .changes(world, &mut Cursor::new(), |slot| owners.extend(world.entities().at(slot)));
        for owner in owners {
            let Some(value) = descriptor.get(world, owner) else { continue };
            if let Some(new) =
                descriptor.map_entities(&value, &mut map).ok().filter(|it| *it != value)
            {
                _ = descriptor.insert(world, owner, &new);
            }
        }
    }
}
