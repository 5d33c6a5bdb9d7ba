use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use renew_ecs::internal::{ChangeLog, ChangedSlots};
use renew_ecs::{Cached, Changes, Cursor, Entities, Entity, Store, World};

use super::{NONE, release_if_large};
use crate::structure::LoopWatch;
use crate::{Parent, SiblingOrder};

/// The stores that say who is under whom.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a> {
    /// Who is alive.
    pub entities: &'a Entities,
    /// `None` stands for an empty store.
    pub parents: Option<&'a Store<Parent>>,
    /// `None` stands for an empty store.
    pub orders: Option<&'a Store<SiblingOrder>>,
}

impl<'a> Structure<'a> {
    /// The structure of a world.
    #[inline]
    pub fn of(world: &'a World) -> Self {
        Self { entities: world.entities(), parents: world.store(), orders: world.store() }
    }

    /// The handle in the entity's [`Parent`], alive or not.
    #[inline]
    pub fn link(&self, entity: Entity) -> Option<Entity> {
        Some(self.parents?.get(entity)?.0)
    }

    #[inline]
    fn order(&self, entity: Entity) -> Option<SiblingOrder> {
        self.orders?.get(entity).copied()
    }

    #[inline]
    fn sort_key(&self, slot: u32) -> (SiblingOrder, u32) {
        (self.entities.at(slot).and_then(|entity| self.order(entity)).unwrap_or_default(), slot)
    }

    #[inline]
    fn changes(&self, [alive, parents, orders]: &mut [Cursor; 3]) -> [ChangedSlots<'a>; 3] {
        [
            self.entities.changes(alive).into_slots(),
            Changes::of(self.parents, parents).into_slots(),
            Changes::of(self.orders, orders).into_slots(),
        ]
    }
}

/// In place of a parent: the slot is in the list of roots that have a [`SiblingOrder`].
const TOP: u32 = u32::MAX - 1;
/// In place of a parent: the slot is in `pending`.
const PENDING: u32 = u32::MAX - 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    parent: u32,
    pub(super) first_child: u32,
    pub(super) next: u32,
    /// Of a first child, the last one.
    previous: u32,
}

impl Default for Link {
    fn default() -> Self {
        Self { parent: NONE, first_child: NONE, next: NONE, previous: NONE }
    }
}

/// The children of every living entity, as linked lists over slot indices.
///
/// It follows a [`Structure`] by cursor, at a constant cost for each edit. Loops are kept as they
/// are. Lists are in sibling order only after [`refresh`](Self::refresh): propagation needs no
/// order, so it does not pay for one.
#[derive(Debug, Default)]
pub struct ChildIndex {
    links: Vec<Link>,
    /// Its children are the roots that have a key.
    top: Link,
    /// A bit for each slot whose children are out of order, and the words that may have one set.
    unsorted: Vec<u64>,
    unsorted_words: Option<(usize, usize)>,
    is_top_unsorted: bool,
    /// Children of handles that are not alive, both ways: a restore can revive a parent.
    orphans_of: BTreeSet<(Entity, u32)>,
    awaited_by: BTreeMap<u32, Entity>,
    /// Slots whose occupant or parent changed.
    relinked: ChangeLog,
    cursors: [Cursor; 3],
    pending: Vec<u32>,
    /// Only checked edits read this and bring it up to date.
    pub(crate) loops: LoopWatch,
}

impl ChildIndex {
    /// The world's index, up to date and in sibling order.
    pub fn of(world: &World) -> Cached<'_, Self> {
        let structure = Structure::of(world);
        world.cache(|index: &Self| index.is_fresh(structure), |index| index.refresh(structure))
    }

    /// Catches up with `structure`, and puts every list in sibling order.
    #[inline]
    pub fn refresh(&mut self, structure: Structure<'_>) {
        self.catch_up(structure);
        self.settle(None, structure);
        let Some((first, last)) = self.unsorted_words.take() else { return };
        for word in first..=last {
            while self.unsorted[word] != 0 {
                let parent = word as u32 * 64 + self.unsorted[word].trailing_zeros();
                self.settle(Some(parent), structure);
            }
        }
    }

    /// Puts one list in sibling order, once caught up: a slot's children, or else the keyed roots.
    #[inline]
    pub(crate) fn settle(&mut self, parent: Option<u32>, structure: Structure<'_>) {
        let is_unsorted = match parent {
            Some(slot) => {
                let (word, bit) = (&mut self.unsorted[slot as usize / 64], 1 << (slot % 64));
                std::mem::replace(word, *word & !bit) & bit != 0
            }
            None => std::mem::take(&mut self.is_top_unsorted),
        };
        if is_unsorted {
            self.sort_children(parent.unwrap_or(TOP), structure);
        }
    }

    /// The slot of the living parent of the living entity in `slot`.
    #[inline]
    pub fn parent(&self, slot: u32) -> Option<u32> {
        self.follow(slot, |link| link.parent)
    }

    /// The first of the slot's children.
    #[inline]
    pub fn first_child(&self, slot: u32) -> Option<u32> {
        self.follow(slot, |link| link.first_child)
    }

    /// The last of the slot's children.
    #[inline]
    pub fn last_child(&self, slot: u32) -> Option<u32> {
        self.follow(self.first_child(slot)?, |link| link.previous)
    }

    /// The next child of the same parent; of a root with a key, the next such root.
    #[inline]
    pub fn next_sibling(&self, slot: u32) -> Option<u32> {
        self.follow(slot, |link| link.next)
    }

    /// The slot's children.
    #[inline]
    pub fn children(&self, slot: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        self.siblings_from(self.first_child(slot))
    }

    /// The roots that have a [`SiblingOrder`]. Those without one are in no list.
    pub fn keyed_roots(&self) -> impl Iterator<Item = u32> + Clone + '_ {
        self.siblings_from(as_slot(self.top.first_child))
    }

    /// The last of the [`keyed_roots`](Self::keyed_roots).
    pub fn last_keyed_root(&self) -> Option<u32> {
        self.follow(self.top.first_child, |link| link.previous)
    }

    /// Each slot's links, for a loop that cannot spare a branch on whether they lead anywhere.
    #[inline]
    pub(super) fn links(&self) -> &[Link] {
        &self.links
    }

    /// Asks the CPU for the memory of a slot's links.
    #[inline(always)]
    pub(super) fn prefetch(&self, slot: u32) {
        prefetch_index::prefetch_index(&self.links, slot as usize);
    }

    /// Asks the CPU for what moving `child` under `parent` will touch, so that the misses overlap.
    #[inline]
    pub(crate) fn prefetch_move(&self, child: u32, parent: Option<u32>, structure: Structure<'_>) {
        self.prefetch(child);
        self.relinked.prefetch(child);
        structure.parents.inspect(|parents| parents.prefetch_write(child));
        structure.orders.inspect(|orders| orders.prefetch_write(child));
        if let Some(first) = parent.and_then(|parent| self.first_child(parent)) {
            self.prefetch(first);
            structure.orders.inspect(|orders| orders.prefetch(first));
        }
        if let Some(link) = self.links.get(child as usize) {
            [link.parent, link.previous, link.next]
                .into_iter()
                .for_each(|slot| self.prefetch(slot));
        }
    }

    /// The slots whose occupant or parent changed since `cursor` last read.
    #[inline]
    pub(crate) fn relinked(&self, cursor: &mut Cursor) -> ChangedSlots<'_> {
        self.relinked.read(cursor)
    }

    fn is_fresh(&self, structure: Structure<'_>) -> bool {
        let is_sorted = self.unsorted_words.is_none() && !self.is_top_unsorted;
        is_sorted && structure.changes(&mut { self.cursors }).iter().all(ChangedSlots::is_idle)
    }

    /// Brings the links up to date, in any order.
    #[inline]
    pub fn catch_up(&mut self, structure: Structure<'_>) {
        let changes = structure.changes(&mut self.cursors);
        if !changes.iter().all(ChangedSlots::is_idle) {
            self.apply(changes, structure);
        }
    }

    /// Catches up, without searching the logs, when only the link and key of `entity` have changed.
    #[inline]
    pub(crate) fn catch_up_with(&mut self, entity: Entity, structure: Structure<'_>) {
        let _known = structure.changes(&mut self.cursors);
        self.detach_and_report(entity.index());
        self.pending.clear();
        self.links[entity.index() as usize].parent = NONE;
        self.attach(entity, structure);
    }

    fn apply(&mut self, changes: [ChangedSlots<'_>; 3], structure: Structure<'_>) {
        let is_reset = changes.iter().any(ChangedSlots::is_reset);
        if is_reset {
            *self = Self { cursors: self.cursors, ..Self::default() };
        }
        // A restore can take slots away again. Their links stay, unused.
        let slots = self.links.len().max(structure.entities.slot_count() as usize);
        self.links.resize(slots, Link::default());
        self.unsorted.resize(slots.div_ceil(64), 0);
        if is_reset {
            structure.entities.iter().for_each(|entity| self.attach(entity, structure));
            return;
        }

        // Detach all before attaching any, so that a newcomer is compared with settled keys only.
        let [alive, parents, orders] = changes;
        for slot in alive {
            self.detach_family(slot, structure);
        }
        for slot in parents.take_while(|&slot| (slot as usize) < slots) {
            self.detach_and_report(slot);
        }
        for slot in orders.take_while(|&slot| (slot as usize) < slots) {
            self.detach(slot);
        }
        for at in 0..self.pending.len() {
            let slot = self.pending[at];
            self.links[slot as usize].parent = NONE;
            if let Some(entity) = structure.entities.at(slot) {
                self.attach(entity, structure);
            }
        }
        self.pending.clear();
        release_if_large(&mut self.pending, slots / 8);
    }

    /// Detaches a slot that changed hands, the old occupant's children and the new one's.
    fn detach_family(&mut self, slot: u32, structure: Structure<'_>) {
        if slot as usize >= self.links.len() {
            return;
        }
        self.detach_and_report(slot);
        while let Some(child) = self.first_child(slot) {
            self.detach_and_report(child);
        }
        if let Some(entity) = structure.entities.at(slot) {
            while let Some(&(_, child)) = self.orphans_of.range((entity, 0)..=(entity, NONE)).next()
            {
                self.detach_and_report(child);
            }
        }
    }

    fn detach_and_report(&mut self, slot: u32) {
        self.detach(slot);
        self.relinked.mark(slot);
    }

    fn detach(&mut self, slot: u32) {
        let Link { parent, next, previous, .. } = self.links[slot as usize];
        if parent == PENDING {
            return;
        }
        if parent != NONE {
            let first = self.head(parent).first_child;
            if first == slot {
                self.head(parent).first_child = next;
            } else {
                self.links[previous as usize].next = next;
            }
            self.links[if next == NONE { first } else { next } as usize].previous = previous;
        }
        if let Some(awaited) = self.awaited_by.remove(&slot) {
            self.orphans_of.remove(&(awaited, slot));
        }
        let link = &mut self.links[slot as usize];
        (link.parent, link.next) = (PENDING, NONE);
        self.pending.push(slot);
    }

    fn attach(&mut self, entity: Entity, structure: Structure<'_>) {
        let slot = entity.index();
        let order = structure.order(entity);
        let parent = match structure.link(entity) {
            Some(parent) if structure.entities.is_alive(parent) => parent.index(),
            dangling => {
                if let Some(awaited) = dangling {
                    self.orphans_of.insert((awaited, slot));
                    self.awaited_by.insert(slot, awaited);
                }
                if order.is_none() {
                    return;
                }
                TOP
            }
        };
        if let Some(before) = self.append(parent, slot)
            && structure.sort_key(before) > (order.unwrap_or_default(), slot)
        {
            self.note_unsorted(parent);
        }
    }

    /// Returns the sibling that was last before.
    fn append(&mut self, parent: u32, slot: u32) -> Option<u32> {
        let first = as_slot(self.head(parent).first_child);
        let last = first.map(|first| self.links[first as usize].previous);
        match last {
            Some(last) => self.links[last as usize].next = slot,
            None => self.head(parent).first_child = slot,
        }
        let link = &mut self.links[slot as usize];
        (link.parent, link.next, link.previous) = (parent, NONE, last.unwrap_or(slot));
        self.links[first.unwrap_or(slot) as usize].previous = slot;
        last
    }

    fn note_unsorted(&mut self, parent: u32) {
        if parent == TOP {
            self.is_top_unsorted = true;
            return;
        }
        let word = parent as usize / 64;
        self.unsorted[word] |= 1 << (parent % 64);
        let (first, last) = self.unsorted_words.unwrap_or((word, word));
        self.unsorted_words = Some((first.min(word), last.max(word)));
    }

    fn sort_children(&mut self, parent: u32, structure: Structure<'_>) {
        let first = std::mem::replace(&mut self.head(parent).first_child, NONE);
        let siblings = self.siblings_from(as_slot(first));
        let mut keys: Vec<_> = siblings.map(|slot| structure.sort_key(slot)).collect();
        // The stable sort is linear on a sorted list with a few newcomers at its end.
        keys.sort();
        for (_, slot) in keys {
            self.append(parent, slot);
        }
    }

    fn head(&mut self, parent: u32) -> &mut Link {
        if parent == TOP { &mut self.top } else { &mut self.links[parent as usize] }
    }

    #[inline]
    fn follow(&self, slot: u32, field: impl FnOnce(&Link) -> u32) -> Option<u32> {
        as_slot(field(self.links.get(slot as usize)?))
    }

    #[inline]
    fn siblings_from(&self, first: Option<u32>) -> impl Iterator<Item = u32> + Clone + '_ {
        iter::successors(first, |&slot| self.next_sibling(slot))
    }
}

#[inline]
fn as_slot(field: u32) -> Option<u32> {
    (field < PENDING).then_some(field)
}
