use renew_ecs::bulk::Step;

use crate::forest::Forest;
use crate::planner::{LINKED, NODE, ORPHAN, Planner, Propagated, ROOT};

/// The planner of a [`Propagator`](crate::Propagator), for nodes that are places in plain arrays.
///
/// The nodes may be in any order. One whose parent is out of range is placed as a root.
///
/// ```
/// use renew_tree::{SlicePlanner, renew_ecs::bulk::Step};
///
/// let (parents, mut planner) = ([2, Step::NO_SOURCE, 1], SlicePlanner::new());
/// planner.update(&parents, None);
/// assert!(planner.steps().iter().map(|step| step.slot).eq([1, 2, 0]));
/// planner.update(&parents, Some(&[2]));
/// assert_eq!(planner.steps(), [Step::new(2, Some(1)), Step::new(0, Some(2))]);
/// ```
#[derive(Debug)]
pub struct SlicePlanner {
    planner: Planner,
    forest: Forest,
    /// As of the last update.
    parents: Vec<u32>,
    changed: Vec<u32>,
    is_partial: bool,
}

impl Default for SlicePlanner {
    fn default() -> Self {
        // One list of steps, since a slice is written by one thread.
        let (planner, forest) = (Planner::with_grain(usize::MAX), Forest::new());
        Self { planner, forest, parents: Vec::new(), changed: Vec::new(), is_partial: false }
    }
}

impl SlicePlanner {
    /// Returns one that knows no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plans to place the subtrees of `changed`, or every node, given the index of each one's parent.
    ///
    /// `changed` lists the nodes whose pose or parent differs from the last call's. It may repeat
    /// some, and need not list those that came or went at the end. The cost follows those subtrees.
    /// Without the list, or if the length changed, it also compares all the parents.
    ///
    /// # Panics
    /// If there are 2^32 - 2 nodes or more.
    pub fn update(&mut self, parents: &[u32], changed: Option<&[u32]>) -> Propagated {
        let old_len = self.parents.len();
        self.changed.clear();
        if old_len != parents.len() {
            let slots = u32::try_from(old_len.max(parents.len())).unwrap_or(u32::MAX);
            self.forest.make_room(slots);
            self.planner.make_room(slots);
            self.parents.resize(slots as usize, Step::NO_SOURCE);
            (0..slots).for_each(|slot| self.review(slot, parents));
            self.parents.truncate(parents.len());
        } else if changed.is_none() && self.parents != parents {
            (0..old_len as u32).for_each(|slot| self.review(slot, parents));
        }
        for &slot in changed.unwrap_or_default().iter().filter(|&&it| (it as usize) < parents.len())
        {
            self.review(slot, parents);
            self.changed.push(slot);
        }

        let budget = self.planner.budget(parents.len());
        self.is_partial = changed.is_some()
            && self.planner.partial(&self.forest, &self.changed, budget).is_some();
        if !self.is_partial {
            self.planner.full(&self.forest);
        }
        self.planner.counts()
    }

    /// Returns the loops to place first, as [`Locals::place_loop`](crate::Locals::place_loop) takes them.
    pub fn loops(&self) -> &[Vec<u32>] {
        if self.is_partial { &[] } else { &self.planner.plan.loops }
    }

    /// Returns the other nodes to place, each after its parent.
    pub fn steps(&self) -> &[Step] {
        if self.is_partial { &self.planner.walk.steps } else { &self.planner.plan.serial }
    }

    /// Gives a slot its place and its role, and counts it as changed if either did.
    #[inline]
    fn review(&mut self, slot: u32, parents: &[u32]) {
        let link = parents.get(slot as usize).copied();
        let parent = link.filter(|&parent| (parent as usize) < parents.len());
        let role = match link {
            None => 0,
            Some(Step::NO_SOURCE) => NODE | ROOT,
            Some(_) => NODE | if parent.is_some() { LINKED } else { ORPHAN },
        };
        self.parents[slot as usize] = link.unwrap_or(Step::NO_SOURCE);
        let is_relinked = self.forest.parent(slot) != parent;
        match parent {
            _ if !is_relinked => {}
            Some(parent) => self.forest.attach(slot, parent),
            None => self.forest.detach(slot),
        }
        if self.planner.assign(&self.forest, slot, role, is_relinked) != role || is_relinked {
            self.changed.push(slot);
        }
    }
}
