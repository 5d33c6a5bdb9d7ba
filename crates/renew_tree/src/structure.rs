use renew_ecs::{ChangedSlots, Changes, Cursor, Entities, Entity, Store, World};

use crate::parent::Parent;
use crate::sibling_order::SiblingOrder;

/// The stores that say who is under whom, whether or not a [`World`] holds them.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a> {
    pub(crate) entities: &'a Entities,
    /// `None` stands for an empty store.
    pub(crate) parents: Option<&'a Store<Parent>>,
    orders: Option<&'a Store<SiblingOrder>>,
}

impl<'a> Structure<'a> {
    /// Returns the structure of bare stores. Without `orders`, siblings are in index order.
    #[inline]
    pub fn new(
        entities: &'a Entities,
        parents: &'a Store<Parent>,
        orders: Option<&'a Store<SiblingOrder>>,
    ) -> Self {
        Self { entities, parents: Some(parents), orders }
    }

    /// Returns the structure of a world.
    #[inline]
    pub fn of(world: &'a World) -> Self {
        Self { entities: world.entities(), parents: world.store(), orders: world.store() }
    }

    /// Returns who is alive.
    #[inline]
    pub fn entities(&self) -> &'a Entities {
        self.entities
    }

    /// Returns the parent of `entity`, if that is alive.
    #[inline]
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.link(entity).filter(|&parent| self.entities.is_alive(parent))
    }

    /// The handle in the entity's [`Parent`], alive or not.
    #[inline]
    pub(crate) fn link(&self, entity: Entity) -> Option<Entity> {
        Some(self.parents?.get(entity)?.0)
    }

    #[inline]
    pub(crate) fn order(&self, entity: Entity) -> Option<SiblingOrder> {
        self.orders?.get(entity).copied()
    }

    /// The key by which the entity in a slot sorts.
    #[inline]
    pub(crate) fn key(&self, slot: u32) -> SiblingOrder {
        self.entities.at(slot).and_then(|entity| self.order(entity)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn changes(&self, cursors: &mut [Cursor; 3]) -> [ChangedSlots<'a>; 3] {
        [
            self.entities.changes(&mut cursors[0]).into_slots(),
            Changes::of(self.parents, &mut cursors[1]).into_slots(),
            Changes::of(self.orders, &mut cursors[2]).into_slots(),
        ]
    }
}
