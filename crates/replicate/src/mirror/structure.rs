use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::{iter, mem};

use hierarchy::Transient;
use renew_ecs::{Changes, Cursor, Entity, World};
use renew_tree::{Forest, Parent, SiblingOrder, find_loops};

use super::ancestry::Ancestry;
use crate::collections::{BitSet, Paged};
use crate::wire::record::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    /// Zero in an empty slot.
    generation: u32,
    /// The `Parent` as it was written, which may be dead or close a loop.
    link: Option<Entity>,
    order: Option<u32>,
    transient: bool,
}

/// Who is alive and where they hang, always as a sound forest.
///
/// An entity whose parent is dead is a root here, and so is the lowest member of a loop.
#[derive(Debug, Default)]
pub(crate) struct Structure {
    nodes: Paged<Node>,
    /// One more than the highest slot ever seen.
    slots: u32,
    pub(crate) forest: Forest,
    /// The slots that changed in the last update.
    pub(crate) changed: BitSet,
    /// Dead parents with their children, since a rollback can bring a parent back.
    dangling: BTreeSet<(Entity, u32)>,
    /// What each of those parents hung under when it was last seen alive.
    dead_parents: BTreeMap<Entity, Arc<Ancestry>>,
    /// The nodes that this update has overwritten, by ascending slot.
    overwritten: Vec<(u32, Node)>,
    /// The slots whose links were ignored to open a loop.
    pub(crate) cuts: Vec<u32>,
    cursors: [Cursor; 4],
    written: BitSet,
    unlinked: BitSet,
}

impl Structure {
    pub(crate) fn slots(&self) -> std::ops::Range<u32> {
        0..self.slots
    }

    /// The generation in a slot, or zero.
    pub(crate) fn generation(&self, slot: u32) -> u32 {
        self.nodes[slot].generation
    }

    pub(crate) fn entity(&self, slot: u32) -> Entity {
        Entity::from_bits(u64::from(self.generation(slot)) << 32 | u64::from(slot))
    }

    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        entity.generation() != 0 && self.generation(entity.index()) == entity.generation()
    }

    /// Whether the slot is empty, or is hidden otherwise than by its ancestors in the forest: it is
    /// `Transient` or `excepted`, or is a root here whose `Parent` leads or led to one that is.
    pub(crate) fn is_hidden(&self, slot: u32, excepted: &BTreeSet<Entity>) -> bool {
        let hides = |slot| self.nodes[slot].transient || excepted.contains(&self.entity(slot));
        let node = &self.nodes[slot];
        if node.generation == 0 || hides(slot) {
            return true;
        }
        match node.link.filter(|_| self.forest.parent(slot).is_none()) {
            None => false,
            Some(link) if self.is_alive(link) => {
                iter::successors(Some(link.index()), |&at| self.forest.parent(at)).any(hides)
            }
            Some(link) => self.dead_parents.get(&link).is_some_and(|dead| dead.hides(excepted)),
        }
    }

    /// The slots whose parents are dead.
    pub(crate) fn orphans(&self) -> impl Iterator<Item = u32> {
        self.dangling.iter().map(|&(_, slot)| slot)
    }

    pub(crate) fn place(&self, slot: u32) -> Place {
        Place { parent: self.forest.parent(slot), order: self.nodes[slot].order }
    }

    pub(super) fn update(&mut self, world: &World) {
        self.changed.clear();
        self.slots = self.slots.max(world.entities().slot_count());
        let ([alive, parents, orders, transients], written) =
            (&mut self.cursors, &mut self.written);
        let reset = collect(world.entities().changes(alive), written)
            | collect(world.changes::<Parent>(parents), written)
            | collect(world.changes::<SiblingOrder>(orders), written)
            | collect(world.changes::<Transient>(transients), written);
        if reset {
            self.slots().for_each(|slot| self.written.insert(slot));
        }
        while let Some(slot) = self.written.pop_first() {
            self.set(slot, read(world, slot).unwrap_or_default());
        }
        if !self.unlinked.is_empty() {
            self.relink();
            self.remember_dead_parents();
        }
        self.overwritten.clear();
    }

    fn set(&mut self, slot: u32, node: Node) {
        if self.nodes[slot] == node {
            return;
        }
        self.changed.insert(slot);
        let old = mem::replace(&mut self.nodes[slot], node);
        if old.generation != 0 {
            self.overwritten.push((slot, old));
        }
        if old.link != node.link {
            if let Some(link) = old.link {
                self.dangling.remove(&(link, slot));
            }
            self.unlinked.insert(slot);
        }
        if old.generation != node.generation {
            let entity = self.entity(slot);
            let waiting =
                self.dangling.range((entity, 0)..=(entity, u32::MAX)).map(|(_, child)| *child);
            self.forest.children(slot).chain(waiting).for_each(|child| self.unlinked.insert(child));
        }
    }

    fn relink(&mut self) {
        // Any edit may have opened a loop elsewhere than at its cut.
        self.cuts.drain(..).for_each(|slot| self.unlinked.insert(slot));
        for slot in self.unlinked.iter() {
            let link = self.nodes[slot].link;
            let parent = link.filter(|&link| self.is_alive(link));
            match (link, parent) {
                (Some(link), None) => self.dangling.insert((link, slot)),
                (Some(link), Some(_)) => self.dangling.remove(&(link, slot)),
                (None, _) => false,
            };
            match parent {
                Some(parent) => self.forest.attach(slot, parent.index()),
                None => self.forest.detach(slot),
            }
        }
        let inner = self.unlinked.iter().filter(|&slot| self.forest.first_child(slot).is_some());
        let loops = find_loops(inner, |slot| self.forest.parent(slot));
        self.cuts.extend(loops.iter().filter_map(|members| members.iter().min()));
        for &slot in &self.cuts {
            self.forest.detach(slot);
            self.changed.insert(slot);
        }
        self.changed.extend(&self.unlinked);
    }

    fn remember_dead_parents(&mut self) {
        let mut climbed = BTreeMap::new();
        while let Some(slot) = self.unlinked.pop_first() {
            if let Some(link) = self.nodes[slot].link.filter(|&link| !self.is_alive(link))
                && let Some(ancestry) = self.ancestry(link, &mut climbed)
            {
                self.dead_parents.insert(link, ancestry);
            }
        }
        for link in self.overwritten.iter().filter_map(|(_, old)| old.link) {
            if self.dangling.range((link, 0)..=(link, u32::MAX)).next().is_none() {
                self.dead_parents.remove(&link);
            }
        }
    }

    /// Returns what `entity` hung under before this update. No entity is `climbed` twice.
    fn ancestry(
        &self,
        entity: Entity,
        climbed: &mut BTreeMap<Entity, Option<Arc<Ancestry>>>,
    ) -> Option<Arc<Ancestry>> {
        let (mut path, mut next, mut above) = (Vec::new(), Some(entity), None);
        while let Some(at) = next {
            let old = self.overwritten.binary_search_by_key(&at.index(), |&(slot, _)| slot);
            let old = old.map_or(self.nodes[at.index()], |found| self.overwritten[found].1);
            let old = Some(old).filter(|old| old.generation == at.generation());
            let known = self.dead_parents.get(&at).filter(|_| old.is_none());
            if known.is_some() || climbed.contains_key(&at) {
                above = known.or_else(|| climbed[&at].as_ref()).cloned();
                break;
            }
            // To meet this mark is to have gone round a loop.
            climbed.insert(at, None);
            path.push((at, old.is_some_and(|old| old.transient)));
            next = old.and_then(|old| old.link);
        }
        for (at, transient) in path.into_iter().rev() {
            above = Some(Ancestry::new(at, transient, above));
            climbed.insert(at, above.clone());
        }
        above
    }
}

/// Adds the changed slots to `slots`, and returns whether the cursor was reset.
fn collect<T>(changes: Changes<'_, T>, slots: &mut BitSet) -> bool {
    let reset = changes.is_reset();
    changes.for_each(|change| slots.insert(change.index));
    reset
}

fn read(world: &World, slot: u32) -> Option<Node> {
    let entity = world.entities().at(slot)?;
    Some(Node {
        generation: entity.generation(),
        link: world.get::<Parent>(entity).map(|parent| parent.0),
        order: world.get::<SiblingOrder>(entity).map(|order| order.0),
        transient: world.get::<Transient>(entity).is_some(),
    })
}
