use std::{iter, mem};

/// In place of a slot: there is none.
pub(crate) const NONE: u32 = u32::MAX;
/// In place of a parent: the slot is in the list of roots.
const TOP: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relatives {
    parent: u32,
    pub(crate) first_child: u32,
    pub(crate) next: u32,
    /// Of a first child, the last one.
    previous: u32,
}

impl Default for Relatives {
    fn default() -> Self {
        Self { parent: NONE, first_child: NONE, next: NONE, previous: NONE }
    }
}

/// Ordered lists of children over plain indices, here called slots. An edit takes constant time.
///
/// A slot starts out detached. Where a method takes a `parent`, `None` stands for a list of roots,
/// which holds only the slots that were attached to it. Loops are kept as they are made. It takes
/// 16 bytes for every slot up to the highest one used, so bound an index that comes from outside.
///
/// ```
/// let mut forest = renew_tree::Forest::new();
/// for (slot, parent) in [(1, 0), (2, 0), (3, 1)] {
///     forest.attach(slot, parent);
/// }
/// assert!(forest.descendants(0).eq([1, 3, 2]));
/// forest.attach(1, 0);
/// assert!(forest.children(0).eq([2, 1]));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Forest {
    slots: Vec<Relatives>,
    /// Its children are the roots.
    top: Relatives,
}

impl Forest {
    /// Returns a forest in which every slot is detached.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the slot's parent.
    #[inline]
    pub fn parent(&self, slot: u32) -> Option<u32> {
        as_slot(self.slots.get(slot as usize)?.parent)
    }

    /// Returns whether the slot is in some list: of a parent's children, or of the roots.
    #[inline]
    pub fn is_attached(&self, slot: u32) -> bool {
        self.slots.get(slot as usize).is_some_and(|own| own.parent != NONE)
    }

    /// Returns the first of the children.
    #[inline]
    pub fn first_child(&self, parent: impl Into<Option<u32>>) -> Option<u32> {
        let head = parent.into().map_or(Some(&self.top), |slot| self.slots.get(slot as usize));
        as_slot(head?.first_child)
    }

    /// Returns the last of the children.
    #[inline]
    pub fn last_child(&self, parent: impl Into<Option<u32>>) -> Option<u32> {
        Some(self.slots[self.first_child(parent)? as usize].previous)
    }

    /// Returns the slot that follows this one in its list.
    #[inline]
    pub fn next_sibling(&self, slot: u32) -> Option<u32> {
        as_slot(self.slots.get(slot as usize)?.next)
    }

    /// Returns the children in order.
    #[inline]
    pub fn children(&self, parent: impl Into<Option<u32>>) -> impl Iterator<Item = u32> + Clone {
        iter::successors(self.first_child(parent), |&slot| self.next_sibling(slot))
    }

    /// Returns the slots below `root`, depth first. Even in a loop each comes once, and `root` never.
    #[inline]
    pub fn descendants(&self, root: u32) -> impl Iterator<Item = u32> + Clone {
        let mut last = Some(root);
        iter::from_fn(move || {
            last = self.next_below(root, last?);
            last
        })
    }

    /// Makes `slot` the last child of `parent`, wherever it was.
    ///
    /// # Panics
    /// If either is one of the two highest values of a `u32`.
    #[inline]
    pub fn attach(&mut self, slot: u32, parent: impl Into<Option<u32>>) {
        let parent = parent.into();
        self.make_room(slot.max(parent.unwrap_or(0)));
        self.detach(slot);
        self.append(slot, parent);
    }

    /// Takes `slot` out of its list. It keeps its children.
    #[inline]
    pub fn detach(&mut self, slot: u32) {
        let Some(own) = self.slots.get_mut(slot as usize).filter(|own| own.parent != NONE) else {
            return;
        };
        let Relatives { parent, next, previous, .. } = *own;
        (own.parent, own.next) = (NONE, NONE);
        let first = self.head(parent).first_child;
        if first == slot {
            self.head(parent).first_child = next;
        } else {
            self.slots[previous as usize].next = next;
        }
        self.slots[if next == NONE { first } else { next } as usize].previous = previous;
    }

    /// Sorts the children by `key` and then by slot. That is linear if only the last few are astray.
    pub fn sort_children<K: Ord>(
        &mut self,
        parent: impl Into<Option<u32>>,
        mut key: impl FnMut(u32) -> K,
    ) {
        let parent = parent.into();
        let mut keys: Vec<_> = self.children(parent).map(|slot| (key(slot), slot)).collect();
        keys.sort();
        if !keys.is_empty() {
            self.head(parent.unwrap_or(TOP)).first_child = NONE;
        }
        keys.into_iter().for_each(|(_, slot)| _ = self.append(slot, parent));
    }

    /// Makes room for every slot up to `highest`.
    #[inline]
    pub(crate) fn make_room(&mut self, highest: u32) {
        if self.slots.len() <= highest as usize {
            assert!(highest < TOP, "slot {highest} is out of range");
            self.slots.resize(highest as usize + 1, Relatives::default());
        }
    }

    /// The slot after `slot` in a depth-first listing of the subtree of `root`.
    #[inline]
    pub(crate) fn next_below(&self, root: u32, mut slot: u32) -> Option<u32> {
        // Each slot has one parent, so a loop can lead back to nothing but the root.
        let past_root = |slot| if slot == root { self.next_sibling(slot) } else { Some(slot) };
        let mut next = self.first_child(slot).and_then(past_root);
        while next.is_none() && slot != root {
            next = self.next_sibling(slot).and_then(past_root);
            slot = self.parent(slot)?;
        }
        next
    }

    /// Returns whether `slot` is `root` or lies below it, or `None` if that takes over `budget` steps.
    ///
    /// It climbs from `slot`, but no further than `root` has descendants. So it costs the smaller of
    /// the depth and the subtree, and ends even in a loop.
    #[inline]
    pub(crate) fn is_within(&self, mut slot: u32, root: u32, budget: &mut usize) -> Option<bool> {
        let mut subtree = self.descendants(root);
        while slot != root {
            *budget = budget.checked_sub(1)?;
            match subtree.next().and_then(|_| self.parent(slot)) {
                Some(parent) => slot = parent,
                None => return Some(false),
            }
        }
        Some(true)
    }

    /// For a traversal that cannot spare a branch on whether a link leads anywhere.
    #[inline]
    pub(crate) fn relatives(&self) -> &[Relatives] {
        &self.slots
    }

    /// As `attach`, for a detached slot that there is room for. Returns the sibling before it.
    #[inline]
    pub(crate) fn append(&mut self, slot: u32, parent: Option<u32>) -> Option<u32> {
        let parent = parent.unwrap_or(TOP);
        let first = self.head(parent).first_child;
        let last =
            self.slots.get_mut(first as usize).map(|it| mem::replace(&mut it.previous, slot));
        match last {
            Some(last) => self.slots[last as usize].next = slot,
            None => self.head(parent).first_child = slot,
        }
        let own = &mut self.slots[slot as usize];
        (own.parent, own.next, own.previous) = (parent, NONE, last.unwrap_or(slot));
        last
    }

    #[inline]
    fn head(&mut self, parent: u32) -> &mut Relatives {
        if parent == TOP { &mut self.top } else { &mut self.slots[parent as usize] }
    }
}

#[inline]
fn as_slot(field: u32) -> Option<u32> {
    (field < TOP).then_some(field)
}
