//! Which of two arcs from one node is the stronger.

use std::cmp::{Ordering, Reverse};
use std::iter::successors;

use super::graph::{ArcKind, Graph, NodeId};
use super::paths::Paths;

impl Graph {
    /// Returns `Less` if `a` is stronger than its sibling `b`.
    pub(super) fn sibling_order(&self, a: NodeId, b: NodeId, paths: &Paths) -> Ordering {
        let (x, y) = (&self[a].edge, &self[b].edge);
        if x.kind == ArcKind::Specialize && y.kind == x.kind {
            return self.specialize_order(a, b, paths);
        }
        (x.kind, Reverse(x.depth))
            .cmp(&(y.kind, Reverse(y.depth)))
            .then_with(|| self.order(x.origin, y.origin))
            .then(x.number.cmp(&y.number))
    }

    /// Returns whether `a` is stronger than `b`, judged where their branches part. Specializes do
    /// not rank transitively, so this can differ from their order in the graph.
    pub(super) fn is_stronger(&self, a: NodeId, b: NodeId, paths: &Paths) -> bool {
        match self.diverging_siblings(a, b) {
            Ok((a, b)) => self.sibling_order(a, b, paths).is_lt(),
            Err(by_depth) => by_depth.is_lt(),
        }
    }

    /// Returns the steps to charge for ranking `node` against another.
    pub(super) fn comparison_steps(&self, node: NodeId) -> u64 {
        2 * self.ancestry(node).count() as u64
    }

    /// Returns the two siblings that `a` and `b` are at or below. If one is at or below the other,
    /// the error compares their depths.
    fn diverging_siblings(&self, a: NodeId, b: NodeId) -> Result<(NodeId, NodeId), Ordering> {
        let [a_depth, b_depth] = [a, b].map(|node| self.ancestry(node).count());
        let level = a_depth.min(b_depth);
        let pairs =
            (self.ancestry(a).skip(a_depth - level)).zip(self.ancestry(b).skip(b_depth - level));
        pairs.take_while(|(a, b)| a != b).last().ok_or(a_depth.cmp(&b_depth))
    }

    /// Specializes from the whole graph meet under its root. They rank by where they came from.
    fn specialize_order(&self, a: NodeId, b: NodeId, paths: &Paths) -> Ordering {
        let (x, y) = (&self[a].edge, &self[b].edge);
        let ((a_source, a_copies), (b_source, b_copies)) = (self.authored(a), self.authored(b));
        let nested = self.is_within(a_source, b_source) || self.is_within(b_source, a_source);
        if !nested && x.depth != y.depth {
            return y.depth.cmp(&x.depth);
        }
        // A copy that was implied into another site is more local than one that was propagated.
        let propagated = |node: NodeId| self[node].site == self[self[node].edge.origin].site;
        let locality = match (a_copies, b_copies) {
            (0, _) | (_, 0) => Ordering::Equal,
            _ => propagated(a).cmp(&propagated(b)),
        };
        if x.origin == y.origin {
            return if a_copies == 0 { x.number.cmp(&y.number) } else { locality };
        }
        if a_source != b_source {
            return self.order(a_source, b_source);
        }
        let inheritor_depth = |origin: NodeId, copies: usize| match copies {
            0 => 0,
            _ => self[self.inheritor(origin, paths).0].edge.depth,
        };
        let local = |node: NodeId| self[node].site.stack == self[NodeId::ROOT].site.stack;
        (inheritor_depth(x.origin, a_copies).cmp(&inheritor_depth(y.origin, b_copies)))
            .then(b_copies.cmp(&a_copies))
            .then(if local(a) && local(b) { locality } else { Ordering::Equal })
            .then_with(|| self.order(x.origin, y.origin))
    }

    /// Returns `Less` if `a` comes before `b` in the graph as it stands.
    fn order(&self, a: NodeId, b: NodeId) -> Ordering {
        if a == b {
            return Ordering::Equal;
        }
        self.diverging_siblings(a, b)
            .map_or_else(|by_depth| by_depth, |(a, b)| self[a].rank.cmp(&self[b].rank))
    }

    /// Returns the authored arc that `node` is a copy of, and the number of copies between them.
    pub(super) fn authored(&self, mut node: NodeId) -> (NodeId, usize) {
        let mut copies = 0;
        while self[node].edge.origin != self[node].edge.parent {
            (node, copies) = (self[node].edge.origin, copies + 1);
        }
        (node, copies)
    }

    /// Returns whether `node` would lie below `top`, had no specialize been propagated.
    fn is_within(&self, node: NodeId, top: NodeId) -> bool {
        let up = |&node: &NodeId| match self.unpropagated(node) {
            NodeId::ROOT => None,
            placeholder if placeholder != node => Some(placeholder),
            _ => Some(self[node].edge.parent),
        };
        successors(Some(node), up).any(|above| above == top)
    }

    /// Returns the placeholder that a propagated specialize stands for; any other node as it is.
    pub(super) fn unpropagated(&self, id: NodeId) -> NodeId {
        let node = &self[id];
        let propagated = node.edge.kind == ArcKind::Specialize
            && node.edge.parent == NodeId::ROOT
            && node.site == self[node.edge.origin].site;
        if propagated { node.edge.origin } else { id }
    }

    /// Returns the propagated copy of a specialize's placeholder; any other node as it is.
    pub(super) fn propagated(&self, id: NodeId) -> NodeId {
        if self[id].edge.kind != ArcKind::Specialize {
            return id;
        }
        let copies = self.children(NodeId::ROOT).filter(|&copy| copy != id);
        copies.filter(|&copy| self.unpropagated(copy) == id).last().unwrap_or(id)
    }

    /// Climbs the chain of classes that `class` is in. Returns the node that inherits the chain,
    /// and the chain's first class.
    pub(super) fn inheritor(&self, class: NodeId, paths: &Paths) -> (NodeId, NodeId) {
        let mut first = self.unpropagated(class);
        let level = self.levels_below_arc(first, paths);
        loop {
            let above = self.unpropagated(self[first].edge.parent);
            if !self[above].edge.kind.is_class() || self.levels_below_arc(above, paths) != level {
                return (above, first);
            }
            first = above;
        }
    }
}
