//! What instances must have in common to share the prims below them.

use super::Composer;
use super::graph::{ArcKind, Graph};
use super::stack::Site;
use crate::Token;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Prototype {
    /// The shared arcs, with their time offsets.
    arcs: Vec<(ArcKind, Site, [u64; 2])>,
    /// The strongest selection for each set. As in Pixar, even one that chooses nothing counts.
    selections: Vec<(Token, Token)>,
}

impl Prototype {
    pub(super) fn of(graph: &Graph, composer: &Composer<'_>) -> Self {
        let shared = graph.nodes.iter().filter(|node| node.is_shared());
        let arcs = shared.map(|node| (node.edge.kind, node.site, node.to_root.time.to_bits()));
        let mut selections: Vec<_> = (graph.nodes.iter().filter(|node| node.is_live()))
            .flat_map(|node| composer.arcs_at(node.specs))
            .flat_map(|arcs| arcs.variant_selections.iter().cloned())
            .collect();
        selections.sort_by(|a, b| a.0.cmp(&b.0));
        selections.dedup_by(|a, b| a.0 == b.0);
        Self { arcs: arcs.collect(), selections }
    }
}
