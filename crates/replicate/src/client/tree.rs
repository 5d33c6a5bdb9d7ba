//! The server's entities as the client knows them, and their places in the client's world.
//!
//! Siblings sort by `SiblingOrder` and then by index, and the client's indices are not the
//! server's. So the client copies the server's key where that gives the right order, and otherwise
//! makes one up.

use renew_ecs::{Entity, World};
use renew_tree::{Parent, SiblingOrder};

use super::siblings::{Rank, Siblings};
use crate::collections::Paged;
use crate::wire::record::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    #[default]
    Fresh,
    /// The server has not mentioned it since the last restart.
    Stale,
    /// It is from another scene, so its id and generation may now be those of something else.
    Foreign,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Remote {
    /// The generation on the server, or zero for an id that is not in use.
    pub(super) generation: u32,
    pub(super) place: Place,
    /// The `SiblingOrder` in the client's world.
    key: Option<u32>,
    standing: Standing,
    /// Whether it is among the `siblings`.
    hung: bool,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    remotes: Paged<Remote>,
    /// The bits of each id's handle in the client's world, apart because every row needs them.
    locals: Paged<u64>,
    /// By the client's slot: the id that it was last used for.
    ids: Paged<u32>,
    siblings: Siblings,
    /// The ids that wait for [`hang_loose`](Self::hang_loose).
    loose: Vec<u32>,
    /// How many entities are not stale.
    pub(super) fresh: u32,
}

impl Tree {
    pub(super) fn get(&self, id: u32) -> Option<&Remote> {
        Some(&self.remotes[id]).filter(|remote| remote.generation != 0)
    }

    #[inline]
    pub(super) fn local(&self, id: u32) -> Entity {
        Entity::from_bits(self.locals[id])
    }

    /// The client's handle for one of the server's.
    pub(super) fn resolve(&self, entity: Entity) -> Option<Entity> {
        self.is(entity.index(), entity.generation()).then(|| self.local(entity.index()))
    }

    /// The server's handle for one of the client's.
    pub(super) fn remote(&self, local: Entity) -> Option<Entity> {
        let id = self.ids[local.index()];
        let remote = Entity::from_bits(u64::from(self.get(id)?.generation) << 32 | u64::from(id));
        (self.resolve(remote) == Some(local)).then_some(remote)
    }

    fn spawn(&mut self, world: &mut World, id: u32) {
        let local = world.spawn();
        (self.locals[id], self.ids[local.index()]) = (local.to_bits(), id);
    }

    /// Whether `id` stands for this generation of the server's present scene.
    pub(super) fn is(&self, id: u32, generation: u32) -> bool {
        self.get(id)
            .is_some_and(|it| it.generation == generation && it.standing != Standing::Foreign)
    }

    pub(super) fn is_fresh(&self, id: u32) -> bool {
        self.get(id).is_some_and(|remote| remote.standing == Standing::Fresh)
    }

    pub(super) fn restart(&mut self) {
        self.demote(Standing::Stale);
    }

    /// Makes sure that no entity is ever taken back.
    pub(super) fn disown(&mut self) {
        self.demote(Standing::Foreign);
    }

    fn demote(&mut self, to: Standing) {
        for id in self.siblings.ids() {
            self.remotes[id].standing = to.max(self.remotes[id].standing);
        }
        self.fresh = 0;
    }

    pub(super) fn stale(&self) -> Vec<u32> {
        let stale = self.remotes.iter().filter(|(_, remote)| remote.standing != Standing::Fresh);
        stale.map(|(id, _)| id).collect()
    }

    /// Makes an entity for an id that is not in use, or takes a stale one back.
    pub(super) fn adopt(&mut self, world: &mut World, id: u32, generation: u32) {
        if self.get(id).is_none() {
            self.spawn(world, id);
            self.remotes[id] =
                Remote { generation, standing: Standing::Stale, ..Remote::default() };
        }
        self.fresh += u32::from(std::mem::take(&mut self.remotes[id].standing) != Standing::Fresh);
    }

    /// Makes a new entity for an id whose own the application has despawned. It keeps its children.
    pub(super) fn revive(&mut self, world: &mut World, id: u32) {
        self.spawn(world, id);
        while let Some(child) = self.siblings.first_child(id) {
            self.loosen(child, self.remotes[child].place);
        }
    }

    /// Destroys an entity. Any children that it leaves become loose roots.
    pub(super) fn despawn(&mut self, world: &mut World, id: u32) {
        self.unhang(id);
        while let Some(child) = self.siblings.first_child(id) {
            self.loosen(child, Place { parent: None, ..self.remotes[child].place });
        }
        world.despawn(Entity::from_bits(self.locals.take(id)));
        self.fresh -= u32::from(self.remotes.take(id).standing == Standing::Fresh);
    }

    /// Gives an entity a new place, which the world learns of in `hang_loose`.
    pub(super) fn loosen(&mut self, id: u32, place: Place) {
        self.unhang(id);
        self.remotes[id].place = place;
        self.loose.push(id);
    }

    /// Writes the `Parent` and `SiblingOrder` of every loose entity.
    pub(super) fn hang_loose(&mut self, world: &mut World) {
        for id in std::mem::take(&mut self.loose) {
            if self.get(id).is_some_and(|remote| !remote.hung) {
                // The application may have despawned the entity, which an audit will find.
                _ = world.set_or_remove(self.local(id), self.parent(id));
                let (before, after) = self.siblings.insert(self.rank(id));
                self.choose_key(world, id, before, after);
                self.remotes[id].hung = true;
            }
        }
    }

    /// Whether the entity is alive, and hangs where it was put.
    pub(super) fn is_intact(&self, world: &World, id: u32) -> bool {
        let entity = self.local(id);
        world.is_alive(entity)
            && world.get::<Parent>(entity).copied() == self.parent(id)
            && world.get::<SiblingOrder>(entity).map(|order| order.0) == self.remotes[id].key
    }

    fn parent(&self, id: u32) -> Option<Parent> {
        self.remotes[id].place.parent.map(|parent| Parent(self.local(parent)))
    }

    fn rank(&self, id: u32) -> Rank {
        let Place { parent, order } = self.remotes[id].place;
        (parent, order.unwrap_or(0), id)
    }

    fn unhang(&mut self, id: u32) {
        if std::mem::take(&mut self.remotes[id].hung) {
            self.siblings.remove(self.rank(id));
        }
    }

    fn key(&self, id: u32) -> i64 {
        self.remotes[id].key.unwrap_or(0).into()
    }

    fn set_key(&mut self, world: &mut World, id: u32, key: Option<u32>) {
        self.remotes[id].key = key;
        _ = world.set_or_remove(self.local(id), key.map(SiblingOrder));
    }

    /// Gives `id` a key between those of the siblings `before` and `after` it.
    fn choose_key(&mut self, world: &mut World, id: u32, before: Option<u32>, after: Option<u32>) {
        let index = |id| self.local(id).index();
        let low = before.map_or(0, |other| self.key(other) + i64::from(index(other) > index(id)));
        let high = after
            .map_or(u32::MAX.into(), |other| self.key(other) - i64::from(index(other) < index(id)));
        let order = self.remotes[id].place.order;
        if (low..=high).contains(&i64::from(order.unwrap_or(0))) {
            return self.set_key(world, id, order);
        }
        let keyed = |other| (other, SiblingOrder(self.remotes[other].key.unwrap_or(0)));
        let (before, after) = self.siblings.around(self.rank(id));
        for (id, key) in SiblingOrder::between(before.map(keyed), id, after.map(keyed)) {
            self.set_key(world, id, Some(key.0));
        }
    }
}
