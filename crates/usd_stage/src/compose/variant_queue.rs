//! The variant sets of a prim that wait for a selection, and the order in which they get one.

use super::Composer;
use super::graph::{Graph, NodeId};
use super::paths::{NameId, PathId};

/// A variant set that a node has, on its own prim or on an ancestor of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct PendingSet {
    pub(super) node: NodeId,
    pub(super) path: PathId,
    pub(super) set: NameId,
    /// The set's place in the prim's list.
    pub(super) number: usize,
}

#[derive(Default)]
pub(super) struct VariantQueue {
    ready: Vec<PendingSet>,
    /// The sets that had no selection when their turn came.
    postponed: Vec<PendingSet>,
}

impl VariantQueue {
    pub(super) fn push(&mut self, set: PendingSet) {
        self.ready.push(set);
    }

    pub(super) fn postpone(&mut self, set: PendingSet) {
        self.postponed.push(set);
    }

    /// Gives the postponed sets another turn.
    pub(super) fn retry(&mut self) {
        self.ready.append(&mut self.postponed);
    }

    /// Takes the next set: those of ancestors first, and then by strength.
    pub(super) fn pop(&mut self, graph: &Graph, composer: &mut Composer<'_>) -> Option<PendingSet> {
        if self.ready.len() <= 1 {
            return self.ready.pop();
        }
        composer.work += self.ready.iter().map(|set| graph.comparison_steps(set.node)).sum::<u64>();
        let paths = &composer.paths;
        let is_own = |set: &PendingSet| set.path == graph[set.node].site.path;
        let place = |set: &PendingSet| (paths.steps(set.path), set.number);
        let precedes =
            |a: &PendingSet, b: &PendingSet| match (is_own(a) == is_own(b), a.node == b.node) {
                (false, _) => is_own(b),
                (true, false) => graph.is_stronger(a.node, b.node, paths),
                (true, true) => place(a) < place(b),
            };
        let sets = self.ready.iter().enumerate();
        let (at, _) = sets.reduce(|a, b| if precedes(b.1, a.1) { b } else { a })?;
        Some(self.ready.swap_remove(at))
    }
}
