/// It has a local pose, and so a global.
pub(crate) const NODE: u8 = 1;
/// It takes its parent's pose, for itself or to hand on.
pub(crate) const LINKED: u8 = 1 << 1;
pub(crate) const ROOT: u8 = 1 << 2;
pub(crate) const ORPHAN: u8 = 1 << 3;
const ROLE: u8 = NODE | LINKED | ROOT | ORPHAN;

/// These two are as of the last time that the plan was made afresh.
pub(super) const IN_LOOP: u8 = 1 << 4;
pub(super) const IN_OR_BELOW_LOOP: u8 = 1 << 5;
/// A traversal's own mark, which it clears before it returns.
pub(super) const SEEN: u8 = 1 << 6;

/// What the world held at a pass, however little of it was recomputed.
///
/// `roots`, `orphaned` and `cyclic` never count the same node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Propagated {
    /// Living entities with a local placement. Each now has a global one.
    pub nodes: u32,
    /// Nodes with no [`Parent`](crate::Parent).
    pub roots: u32,
    /// Nodes placed like roots because their parent is dead or, in 2D, has no local placement.
    pub orphaned: u32,
    /// Loops round which placements depend on themselves: one for each, whatever its length.
    ///
    /// A loop of parents is not one of them if a member takes nothing from its parent: in 3D one
    /// that has `IgnoreParentTransform`, and in 2D one that is no node. Every placement is then well
    /// defined. Checked edits refuse such a loop all the same, and
    /// [`parent_loops`](crate::parent_loops) lists both kinds.
    pub cyclic: u32,
}

/// What each slot is to one pass, and the totals.
#[derive(Debug, Default)]
pub(super) struct Roles {
    pub(super) flags: Vec<u8>,
    pub(super) counts: Propagated,
}

impl Roles {
    #[inline]
    pub(super) fn is(&self, slot: u32, flag: u8) -> bool {
        self.flags.get(slot as usize).is_some_and(|flags| flags & flag != 0)
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, flag: u8) {
        self.flags[slot as usize] |= flag;
    }

    #[inline]
    pub(super) fn unset(&mut self, slot: u32, flag: u8) {
        self.flags[slot as usize] &= !flag;
    }

    pub(super) fn unset_all(&mut self, flag: u8) {
        self.flags.iter_mut().for_each(|flags| *flags &= !flag);
    }

    /// Returns the role that the slot had.
    #[inline]
    pub(super) fn assign(&mut self, slot: u32, role: u8) -> u8 {
        let Some(flags) = self.flags.get_mut(slot as usize) else { return 0 };
        let old = std::mem::replace(flags, *flags & !ROLE | role) & ROLE;
        let Propagated { nodes, roots, orphaned, .. } = &mut self.counts;
        for (count, flag) in [(nodes, NODE), (roots, ROOT), (orphaned, ORPHAN)] {
            *count = *count + u32::from(role & flag != 0) - u32::from(old & flag != 0);
        }
        old
    }
}
