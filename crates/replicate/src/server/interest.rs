use std::collections::BTreeSet;
use std::{iter, mem};

use renew_ecs::Entity;

use crate::collections::{BitSet, Paged};
use crate::mirror::Structure;

/// The part of the scene that one client receives, by subtree.
///
/// It follows the tree: what moves into a chosen subtree arrives, and what moves out is despawned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interest {
    only: Option<BTreeSet<Entity>>,
    except: BTreeSet<Entity>,
}

impl Interest {
    /// Returns the whole scene, which is the default.
    pub fn all() -> Self {
        Self::default()
    }

    /// Returns the subtrees of `roots`, and their ancestors, which place them in the world.
    pub fn only(roots: impl IntoIterator<Item = Entity>) -> Self {
        Self { only: Some(roots.into_iter().collect()), except: BTreeSet::new() }
    }

    /// Leaves out the subtrees of `roots`, whatever was chosen inside them.
    ///
    /// A death reveals nothing: an entity whose parent is despawned counts as inside the subtrees
    /// that it was in, until its `Parent` is changed or removed.
    #[must_use]
    pub fn except(mut self, roots: impl IntoIterator<Item = Entity>) -> Self {
        self.except.extend(roots);
        self
    }
}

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
    reach: Paged<Reach>,
    /// The ancestors of the chosen subtrees.
    above: BTreeSet<u32>,
    pub(super) members: BitSet,
    pub(super) count: u32,
    /// The slots that came in or went out, until the owner has dealt with them.
    pub(super) flipped: BitSet,
}

impl Scope {
    pub(super) fn set_interest(&mut self, structure: &Structure, interest: Interest) {
        let (old, new) = (mem::replace(&mut self.interest, interest), &self.interest);
        if old.only.is_some() != new.only.is_some() {
            return self.update(structure, structure.slots());
        }
        let only =
            old.only.iter().zip(&new.only).flat_map(|(old, new)| old.symmetric_difference(new));
        let differing = only.chain(old.except.symmetric_difference(&new.except));
        let mut slots: Vec<u32> = differing.map(|entity| entity.index()).collect();
        if old.except != new.except {
            slots.extend(structure.orphans());
        }
        self.update(structure, slots.into_iter());
    }

    /// Judges the `changed` slots again, and their subtrees as far as the outcome differs.
    pub(super) fn update(&mut self, structure: &Structure, changed: impl Iterator<Item = u32>) {
        let mut below = Vec::new();
        // A root that opens a loop is hidden by any other member.
        for slot in changed.chain(structure.cuts.iter().copied()) {
            let mut next = Some(slot);
            while let Some(slot) = next {
                let reach = self.judge(structure, slot);
                if reach != self.reach[slot] {
                    self.reach[slot] = reach;
                    self.settle(slot);
                    below.extend(structure.forest.children(slot));
                }
                next = below.pop();
            }
        }

        let above = self.ancestors(structure);
        let old = mem::replace(&mut self.above, above);
        for slot in &old ^ &self.above {
            self.settle(slot);
        }
    }

    fn judge(&self, structure: &Structure, slot: u32) -> Reach {
        let entity = structure.entity(slot);
        let inherited = structure.forest.parent(slot).map_or(Reach::Outside, |up| self.reach[up]);
        if structure.is_hidden(slot, &self.interest.except) {
            Reach::Barred
        } else if inherited == Reach::Outside
            && self.interest.only.as_ref().is_none_or(|only| only.contains(&entity))
        {
            Reach::Inside
        } else {
            inherited
        }
    }

    fn ancestors(&self, structure: &Structure) -> BTreeSet<u32> {
        let mut above = BTreeSet::new();
        for &root in self.interest.only.iter().flatten() {
            if structure.is_alive(root) && self.reach[root.index()] == Reach::Inside {
                let parent = |&slot: &u32| structure.forest.parent(slot);
                iter::successors(parent(&root.index()), parent).all(|slot| above.insert(slot));
            }
        }
        above
    }

    fn settle(&mut self, slot: u32) {
        let wanted = self.reach[slot] == Reach::Inside || self.above.contains(&slot);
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
