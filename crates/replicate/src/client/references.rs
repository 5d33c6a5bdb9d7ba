use std::collections::{BTreeMap, BTreeSet};

use renew_ecs::Entity;

/// A property of type `Entity`: its owner's id, its component's position, and its offset.
pub(super) type Holder = (u32, usize, usize);

/// The server's handles behind the client's references, since a target may come and go.
#[derive(Debug, Default)]
pub(super) struct References {
    targets: BTreeMap<Holder, Entity>,
    /// By the target's id.
    holders: BTreeSet<(u32, Holder)>,
}

impl References {
    pub(super) fn get(&self, holder: Holder) -> Entity {
        self.targets.get(&holder).copied().unwrap_or(Entity::NULL)
    }

    pub(super) fn set(&mut self, holder: Holder, target: Entity) {
        if let Some(old) = self.targets.remove(&holder) {
            self.holders.remove(&(old.index(), holder));
        }
        if target != Entity::NULL {
            self.targets.insert(holder, target);
            self.holders.insert((target.index(), holder));
        }
    }

    /// Drops the references that one component holds.
    pub(super) fn remove(&mut self, id: u32, position: usize) {
        let range = (id, position, 0)..=(id, position, usize::MAX);
        while let Some((&holder, _)) = self.targets.range(range.clone()).next() {
            self.set(holder, Entity::NULL);
        }
    }

    pub(super) fn holders_of(&self, id: u32) -> Vec<Holder> {
        let from = self.holders.range((id, (0, 0, 0))..);
        from.take_while(|(target, _)| *target == id).map(|(_, holder)| *holder).collect()
    }
}
