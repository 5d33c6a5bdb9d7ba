//! What each entity inherits, and which entities a frame's changes reach.

use std::collections::BTreeSet;

use glam::Vec3;
use hierarchy::{GlobalTransform, IgnoreParentTransform, Parent, Visibility, parent_of};
use renew_ecs::{Component, Cursor, Entity, World};

use crate::{
    Abstract, DisplayColor, DisplayOpacity, Instance, Instancer, MaterialBinding, Purpose,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Inherited {
    pub(super) global: GlobalTransform,
    pub(super) visible: bool,
    /// Whether it is abstract, or lies below an instancer other than in one of its instances.
    pub(super) in_prototype: bool,
    is_instancer: bool,
    pub(super) purpose: Purpose,
    pub(super) material: Option<Entity>,
    /// This and the opacity are finite, so that a value is equal to itself.
    pub(super) color: Option<Vec3>,
    pub(super) opacity: f32,
}

impl Inherited {
    const ROOT: Self = Self {
        global: GlobalTransform::IDENTITY,
        visible: true,
        in_prototype: false,
        is_instancer: false,
        purpose: Purpose::Default,
        material: None,
        color: None,
        opacity: 1.0,
    };

    fn below(&self, world: &World, entity: Entity) -> Self {
        let color = world.get(entity).map(|own: &DisplayColor| own.color);
        let opacity = world.get(entity).map(|own: &DisplayOpacity| own.opacity);
        let is_apart = world.get::<IgnoreParentTransform>(entity).is_some();
        let above = if is_apart { &GlobalTransform::IDENTITY } else { &self.global };
        Self {
            global: *world.get(entity).unwrap_or(above),
            visible: self.visible && is_shown(world, entity),
            in_prototype: self.in_prototype
                || world.get::<Abstract>(entity).is_some()
                || self.is_instancer && world.get::<Instance>(entity).is_none(),
            is_instancer: world.get::<Instancer>(entity).is_some(),
            purpose: *world.get(entity).unwrap_or(&self.purpose),
            material: world.get(entity).map_or(self.material, bound),
            color: color.filter(|it| it.is_finite()).or(self.color),
            opacity: opacity.filter(|it| it.is_finite()).unwrap_or(self.opacity),
        }
    }
}

pub(super) fn is_shown(world: &World, entity: Entity) -> bool {
    world.get(entity).is_none_or(|own: &Visibility| own.is_visible())
}

pub(super) fn bound(binding: &MaterialBinding) -> Option<Entity> {
    Some(binding.material).filter(|&material| material != Entity::NULL)
}

/// Pairs of slots, which can be listed by the first.
#[derive(Debug, Default)]
pub(super) struct Links(pub(super) BTreeSet<(u32, u32)>);

impl Links {
    pub(super) fn of(&self, slot: u32) -> impl Iterator<Item = u32> {
        self.0.range((slot, 0)..=(slot, u32::MAX)).map(|link| link.1)
    }
}

/// The slots that changed in some stores.
#[derive(Debug, Default)]
pub(super) struct Changed {
    pub(super) slots: Vec<u32>,
    /// Whether a store was replaced, so that any slot may have changed.
    pub(super) is_reset: bool,
}

/// [`Changed::read`] for one type.
pub(super) type Read = fn(&mut Changed, &World, &mut Cursor);

impl Changed {
    pub(super) fn read_each<const N: usize>(
        &mut self,
        world: &World,
        reads: [Read; N],
        cursors: &mut [Cursor; N],
    ) {
        reads.iter().zip(cursors).for_each(|(read, cursor)| read(self, world, cursor));
    }

    pub(super) fn read<T: Component>(&mut self, world: &World, cursor: &mut Cursor) {
        let changes = world.changes::<T>(cursor);
        self.is_reset |= changes.is_reset();
        self.slots.extend(changes.map(|change| change.index));
    }
}

#[derive(Debug, Default)]
pub(super) struct Inheritance {
    lives: Cursor,
    cursors: [Cursor; 11],
    /// By slot: the parent's slot, and what the entity has. A free slot has what a root inherits.
    nodes: Vec<(Option<u32>, Inherited)>,
    /// The world forgets the children of an entity that is despawned, so they are kept here.
    children: Links,
}

impl Inheritance {
    pub(super) fn of(&self, entity: Entity) -> &Inherited {
        self.nodes.get(entity.index() as usize).map_or(&Inherited::ROOT, |node| &node.1)
    }

    /// Catches up, and returns the slots whose own components or inheritance changed, with the old
    /// and new parents of those that were spawned, despawned or moved. They may repeat.
    pub(super) fn update(&mut self, world: &World) -> Changed {
        let [parents, rest @ ..] = &mut self.cursors;
        let lives = world.entities().changes(&mut self.lives);
        let is_reset = lives.is_reset();
        let mut changed = Changed { slots: lives.map(|it| it.index).collect(), is_reset };
        let orphans: Vec<_> = changed.slots.iter().flat_map(|&it| self.children.of(it)).collect();
        changed.slots.extend(orphans);
        changed.read::<Parent>(world, parents);
        let relinked = changed.slots.len();
        let reads: [Read; _] = [
            Changed::read::<GlobalTransform>,
            Changed::read::<IgnoreParentTransform>,
            Changed::read::<Visibility>,
            Changed::read::<Purpose>,
            Changed::read::<MaterialBinding>,
            Changed::read::<DisplayColor>,
            Changed::read::<DisplayOpacity>,
            Changed::read::<Instancer>,
            Changed::read::<Instance>,
            Changed::read::<Abstract>,
        ];
        changed.read_each(world, reads, rest);

        let slots = self.nodes.len().max(world.entities().slot_count() as usize);
        self.nodes.resize(slots, (None, Inherited::ROOT));
        if changed.is_reset {
            changed.slots = (0..slots as u32).collect();
        }
        let relinked = if changed.is_reset { slots } else { relinked };
        let parents: Vec<_> =
            changed.slots[..relinked].iter().flat_map(|&it| self.relink(world, it)).collect();
        self.hand_down(world, &mut changed.slots);
        changed.slots.extend(parents.into_iter().flatten());
        changed
    }

    /// Returns the old and the new parent.
    fn relink(&mut self, world: &World, slot: u32) -> [Option<u32>; 2] {
        let parent = world.entities().at(slot).and_then(|entity| parent_of(world, entity));
        let new = parent.map(Entity::index);
        let old = std::mem::replace(&mut self.nodes[slot as usize].0, new);
        if old != new {
            old.inspect(|&old| _ = self.children.0.remove(&(old, slot)));
            self.children.0.extend(new.map(|new| (new, slot)));
        }
        [old, new]
    }

    /// Works out `slots` again, and adds those below them that change as a result. A loop of
    /// parents settles within two rounds of it.
    fn hand_down(&mut self, world: &World, slots: &mut Vec<u32>) {
        let mut pending: Vec<_> = slots.iter().rev().copied().collect();
        // Out of order, a subtree may be done once for each change above it. That could be often.
        if slots.len() > self.nodes.len() / 8 {
            let roots = (0..).zip(&self.nodes).filter(|(_, node)| node.0.is_none());
            let mut downwards: Vec<u32> = roots.map(|(slot, _)| slot).collect();
            let mut next = 0;
            while let Some(&slot) = downwards.get(next) {
                downwards.extend(self.children.of(slot));
                next += 1;
            }
            for slot in downwards {
                slots.extend(self.inherit(world, slot).then_some(slot));
            }
        }
        while let Some(slot) = pending.pop() {
            if self.inherit(world, slot) {
                slots.push(slot);
                pending.extend(self.children.of(slot));
            }
        }
    }

    /// Returns whether that changed anything.
    fn inherit(&mut self, world: &World, slot: u32) -> bool {
        let parent = self.nodes[slot as usize].0;
        let above = parent.map_or(&Inherited::ROOT, |parent| &self.nodes[parent as usize].1);
        let new = world.entities().at(slot).map_or(Inherited::ROOT, |it| above.below(world, it));
        std::mem::replace(&mut self.nodes[slot as usize].1, new) != new
    }
}
