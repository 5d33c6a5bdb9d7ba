use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Deref;

use renew_ecs::{Cached, ChangeLog, ChangedSlots, Cursor, Entity, World};

use crate::forest::{Forest, NONE};
use crate::loops::LoopWatch;
use crate::structure::Structure;

/// The children of every living entity: a [`Forest`] over their slots that follows a [`Structure`].
///
/// It catches up by cursor, at a constant cost for each edit. The child of a dead parent is a root,
/// until a rollback revives that parent. The forest's list of roots holds only those that have a
/// [`SiblingOrder`](crate::SiblingOrder). Loops are kept as they are.
#[derive(Debug, Default)]
pub struct ChildIndex {
    forest: Forest,
    /// A bit for each slot whose children are out of order, and the words that may have one set.
    unsorted: Vec<u64>,
    unsorted_words: Option<(usize, usize)>,
    are_roots_unsorted: bool,
    /// Children of handles that are not alive, both ways.
    orphans_of: BTreeSet<(Entity, u32)>,
    awaited_by: BTreeMap<u32, Entity>,
    relinked: ChangeLog,
    cursors: [Cursor; 3],
    /// The slots that an update has taken out of their lists. May have repeats.
    detached: Vec<u32>,
    /// Only checked edits read this and bring it up to date.
    loops: LoopWatch,
}

impl Deref for ChildIndex {
    type Target = Forest;

    #[inline]
    fn deref(&self) -> &Forest {
        &self.forest
    }
}

impl ChildIndex {
    /// Returns an index of nothing, which the first update fills.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the world's own index, up to date and in sibling order.
    pub fn of(world: &World) -> Cached<'_, Self> {
        let structure = Structure::of(world);
        world.cache(|index: &Self| index.is_fresh(structure), |index| index.sort(structure))
    }

    /// Catches up with `structure`, and may leave children out of order: propagation needs none.
    #[inline]
    pub fn update(&mut self, structure: Structure<'_>) {
        let changes = structure.changes(&mut self.cursors);
        if !changes.iter().all(ChangedSlots::is_idle) {
            self.apply(changes, structure);
        }
    }

    /// Catches up with `structure`, and puts every list in sibling order.
    #[inline]
    pub fn sort(&mut self, structure: Structure<'_>) {
        self.update(structure);
        self.sort_children(None, structure);
        let Some((first, last)) = self.unsorted_words.take() else { return };
        for word in first..=last {
            while self.unsorted[word] != 0 {
                let parent = word as u32 * 64 + self.unsorted[word].trailing_zeros();
                self.sort_children(Some(parent), structure);
            }
        }
    }

    /// Returns the slots whose occupant or parent an update may have changed since `cursor` last read.
    ///
    /// If the result [`is_reset`](ChangedSlots::is_reset), any slot may have, listed or not.
    #[inline]
    pub fn relinked(&self, cursor: &mut Cursor) -> ChangedSlots<'_> {
        self.relinked.read(cursor)
    }

    /// Catches up with `structure`, and returns a living `root` and all below it, depth first.
    ///
    /// It sorts only the subtree's own lists: a long one elsewhere may be out of order in every frame.
    pub fn subtree(&mut self, structure: Structure<'_>, root: Entity) -> Vec<Entity> {
        self.update(structure);
        let mut subtree = Vec::new();
        let mut next = structure.entities.is_alive(root).then_some(root.index());
        while let Some(slot) = next {
            subtree.extend(structure.entities.at(slot));
            self.sort_children(Some(slot), structure);
            next = self.next_below(root.index(), slot);
        }
        subtree
    }

    /// Puts one list in sibling order, once caught up.
    #[inline]
    pub(crate) fn sort_children(&mut self, parent: Option<u32>, structure: Structure<'_>) {
        let is_unsorted = match parent {
            Some(slot) => {
                let (word, bit) = (&mut self.unsorted[slot as usize / 64], 1 << (slot % 64));
                mem::replace(word, *word & !bit) & bit != 0
            }
            None => mem::take(&mut self.are_roots_unsorted),
        };
        if is_unsorted {
            self.forest.sort_children(parent, |slot| structure.key(slot));
        }
    }

    #[inline]
    pub(crate) fn has_loop(&mut self) -> bool {
        self.loops.has_loop(&self.forest, &self.relinked)
    }

    /// Catches up with a checked link, which with the child's key is all that changed since the check.
    #[inline]
    pub(crate) fn note_link(&mut self, child: Entity, structure: Structure<'_>) {
        let _known = structure.changes(&mut self.cursors);
        self.detach_and_report(child.index());
        self.detached.clear();
        self.attach(child, structure);
        self.loops.trust(&self.relinked);
    }

    fn is_fresh(&self, structure: Structure<'_>) -> bool {
        let is_sorted = self.unsorted_words.is_none() && !self.are_roots_unsorted;
        is_sorted && structure.changes(&mut { self.cursors }).iter().all(ChangedSlots::is_idle)
    }

    fn apply(&mut self, changes: [ChangedSlots<'_>; 3], structure: Structure<'_>) {
        let is_reset = changes.iter().any(ChangedSlots::is_reset);
        if is_reset {
            *self = Self { cursors: self.cursors, ..Self::default() };
        }
        self.forest.make_room(structure.entities.slot_count().saturating_sub(1));
        // A restore can take slots away again. Their room stays, unused.
        let slots = self.relatives().len();
        self.unsorted.resize(slots.div_ceil(64), 0);
        if is_reset {
            return structure.entities.iter().for_each(|entity| self.attach(entity, structure));
        }

        // Detach all before attaching any, so that a newcomer is compared with settled keys only.
        let is_known = |&slot: &u32| (slot as usize) < slots;
        let [alive, parents, orders] = changes.map(|changed| changed.take_while(is_known));
        for slot in alive {
            self.detach_family(slot, structure);
        }
        for slot in parents {
            self.detach_and_report(slot);
        }
        for slot in orders {
            self.detach(slot);
        }
        for at in 0..self.detached.len() {
            let slot = self.detached[at];
            if !self.is_attached(slot)
                && let Some(entity) = structure.entities.at(slot)
            {
                self.attach(entity, structure);
            }
        }
        self.detached.clear();
        self.detached.shrink_to(slots / 4 + 1024);
    }

    /// Detaches a slot that changed hands, the old occupant's children and the new one's.
    fn detach_family(&mut self, slot: u32, structure: Structure<'_>) {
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
        self.forest.detach(slot);
        if !self.awaited_by.is_empty()
            && let Some(awaited) = self.awaited_by.remove(&slot)
        {
            self.orphans_of.remove(&(awaited, slot));
        }
        self.detached.push(slot);
    }

    fn attach(&mut self, entity: Entity, structure: Structure<'_>) {
        let (slot, order) = (entity.index(), structure.order(entity));
        let parent = match structure.link(entity) {
            Some(parent) if structure.entities.is_alive(parent) => Some(parent.index()),
            Some(awaited) => {
                self.orphans_of.insert((awaited, slot));
                self.awaited_by.insert(slot, awaited);
                None
            }
            None => None,
        };
        if parent.is_none() && order.is_none() {
            return;
        }
        let last = self.forest.append(slot, parent);
        if last.is_some_and(|last| (structure.key(last), last) > (order.unwrap_or_default(), slot))
        {
            self.note_unsorted(parent);
        }
    }

    fn note_unsorted(&mut self, parent: Option<u32>) {
        let Some(parent) = parent else { return self.are_roots_unsorted = true };
        let word = parent as usize / 64;
        self.unsorted[word] |= 1 << (parent % 64);
        let (first, last) = self.unsorted_words.unwrap_or((word, word));
        self.unsorted_words = Some((first.min(word), last.max(word)));
    }
}
