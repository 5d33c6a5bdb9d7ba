use std::collections::BTreeSet;
use std::{iter, mem};

use super::interest::Interest;
use super::vicinity::Vicinity;
use crate::collections::{BitSet, Paged};
use crate::mirror::{GridKey, Mirror, Structure};

/// What an entity passes on to its subtree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Reach {
    /// Dead, transient or left out.
    #[default]
    Barred,
    /// Not chosen, though a descendant may be.
    Outside,
    Inside,
}

/// The entities that an [`Interest`] stands for. With an entity it always holds its ancestors.
#[derive(Debug, Default)]
pub(super) struct Scope {
    interest: Interest,
    vicinity: Option<Vicinity>,
    reach: Paged<Reach>,
    /// The entities that were chosen by name, and their ancestors.
    named: BTreeSet<u32>,
    pub(super) members: BitSet,
    pub(super) count: u32,
    /// The slots that came in or went out, until the owner has dealt with them.
    pub(super) flipped: BitSet,
}

impl Scope {
    pub(super) fn grid(&self) -> Option<GridKey> {
        self.vicinity.as_ref().map(Vicinity::grid)
    }

    pub(super) fn set_interest(&mut self, mirror: &mut Mirror, interest: Interest) {
        let (old, new) = (mem::replace(&mut self.interest, interest), &self.interest);
        if old.horizon != new.horizon {
            self.vicinity = new.horizon.map(Vicinity::new);
            self.grid().into_iter().for_each(|key| mirror.need_grid(key));
        }
        if (old.has_roots, old.horizon) != (new.has_roots, new.horizon) {
            return self.judge_all(mirror);
        }
        let subtrees = old.subtrees.symmetric_difference(&new.subtrees);
        let differing = subtrees.chain(old.except.symmetric_difference(&new.except));
        let mut slots: Vec<u32> = differing.map(|entity| entity.index()).collect();
        if old.except != new.except {
            slots.extend(mirror.structure.orphans());
        }
        self.update(mirror, slots.into_iter());
    }

    pub(super) fn judge_all(&mut self, mirror: &Mirror) {
        self.vicinity.iter_mut().for_each(|vicinity| _ = vicinity.update(mirror));
        self.update(mirror, mirror.structure.slots());
    }

    /// Takes in what the mirror's last update changed.
    pub(super) fn observe(&mut self, mirror: &Mirror) {
        if let Some(vicinity) = self.vicinity.as_mut().filter(|it| it.is_outdated(mirror)) {
            let moved = vicinity.update(mirror);
            self.update(mirror, moved.into_iter().chain(mirror.touched.iter()));
        } else if !mirror.structure.changed.is_empty() {
            self.update(mirror, mirror.structure.changed.iter());
        }
    }

    /// Judges the `changed` slots again, and their subtrees as far as the outcome differs.
    fn update(&mut self, mirror: &Mirror, changed: impl Iterator<Item = u32>) {
        let (structure, mut below) = (&mirror.structure, Vec::new());
        // A root that opens a loop is hidden by any other member.
        for slot in changed.chain(structure.cuts.iter().copied()) {
            let mut next = Some(slot);
            while let Some(slot) = next {
                let reach = self.judge(mirror, slot);
                if reach != self.reach[slot] {
                    self.reach[slot] = reach;
                    self.settle(slot);
                    below.extend(structure.forest.children(slot));
                }
                next = below.pop();
            }
        }

        let named = self.named_and_above(structure);
        let old = mem::replace(&mut self.named, named);
        for slot in &old ^ &self.named {
            self.settle(slot);
        }
    }

    fn judge(&self, mirror: &Mirror, slot: u32) -> Reach {
        let (structure, Interest { has_roots, subtrees, except, .. }) =
            (&mirror.structure, &self.interest);
        let at_root = if *has_roots { Reach::Inside } else { Reach::Outside };
        let inherited = structure.forest.parent(slot).map_or(at_root, |up| self.reach[up]);
        if inherited == Reach::Barred || structure.is_hidden(slot, except) {
            Reach::Barred
        } else if subtrees.contains(&structure.entity(slot)) {
            Reach::Inside
        } else if self.vicinity.as_ref().is_some_and(|it| it.is_far(mirror, slot)) {
            Reach::Outside
        } else {
            inherited
        }
    }

    fn named_and_above(&self, structure: &Structure) -> BTreeSet<u32> {
        let mut named = BTreeSet::new();
        for &entity in self.interest.subtrees.iter().chain(&self.interest.entities) {
            if structure.is_alive(entity) && self.reach[entity.index()] != Reach::Barred {
                let parent = |&slot: &u32| structure.forest.parent(slot);
                iter::successors(Some(entity.index()), parent).all(|slot| named.insert(slot));
            }
        }
        named
    }

    fn settle(&mut self, slot: u32) {
        let wanted = self.reach[slot] == Reach::Inside || self.named.contains(&slot);
        if wanted == self.members.contains(slot) {
            return;
        }
        self.flipped.insert(slot);
        if wanted {
            self.members.insert(slot);
            self.count += 1;
        } else {
            self.members.remove(slot);
            self.count -= 1;
        }
    }
}
