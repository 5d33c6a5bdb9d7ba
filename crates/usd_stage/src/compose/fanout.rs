//! Handing a wide graph down to a prim's children.
//!
//! Thousands of references may each give a prim one child. Taking the whole graph down to each
//! child would cost their square, so a child starts from only the nodes that can matter to it.

use foldhash::{HashMap, HashSet};

use super::Composer;
use super::graph::{ArcKind, Graph, Node, NodeId};
use super::paths::{NameId, Paths, Step};
use super::stack::Site;
use crate::assets::LayerId;

/// The most nodes of a graph that is handed down whole.
const NARROW: usize = 16;

/// Which nodes of a prim's graph matter to which child.
pub(super) struct Fanout {
    /// The nodes that have a spec of each child.
    holders: HashMap<NameId, Vec<NodeId>>,
    /// The nodes that matter to every child.
    common: Vec<NodeId>,
    /// For each node, those that following its arcs looks at.
    dependencies: Vec<Vec<NodeId>>,
    sites: HashSet<Site>,
    has_specializes: bool,
}

impl Fanout {
    /// Returns `None` if the finalized `graph` is too small to gain by it.
    pub(super) fn of(graph: &Graph, composer: &mut Composer<'_>) -> Option<Box<Self>> {
        if graph.nodes.len() <= NARROW {
            return None;
        }
        let Composer { assets, paths, specs, selections, work, .. } = composer;
        let above_selections: HashSet<Site> = (selections.keys())
            .map(|&(prim, _)| Site { stack: LayerId::ROOT, path: paths.parent(prim) })
            .collect();
        let mut fanout = Self {
            holders: HashMap::default(),
            common: vec![NodeId::ROOT],
            dependencies: vec![Vec::new(); graph.nodes.len()],
            sites: graph.nodes.iter().map(|node| node.site).collect(),
            has_specializes: graph.nodes.iter().any(|node| node.edge.kind == ArcKind::Specialize),
        };
        for id in graph.ids() {
            let node = &graph[id];
            for spec in &specs[node.specs.range()] {
                let layer = assets.layer(spec.layer);
                for &child in &layer[spec.id].children {
                    fanout.holders.entry(paths.name_id(&layer[child].name)).or_default().push(id);
                    *work += 1;
                }
            }
            if graph.is_kept_empty(id, paths) || above_selections.contains(&node.site) {
                fanout.common.push(id);
            }
            let (parent, origin) = (node.edge.parent, node.edge.origin);
            fanout.dependencies[id.index()].extend([parent, origin]);
            // Implying a class looks at the other classes of its inheritor, and at their copies.
            if origin != parent || (node.edge.kind.is_class() && parent != NodeId::ROOT) {
                fanout.dependencies[origin.index()].push(id);
            }
        }
        Some(fanout.into())
    }

    /// Returns the part of `graph` that the child called `name` starts from.
    pub(super) fn part(&self, graph: &Graph, name: NameId) -> Graph {
        let holders = self.holders.get(&name).into_iter().flatten();
        let mut unvisited: Vec<NodeId> = holders.chain(&self.common).copied().collect();
        let mut kept = HashSet::default();
        while let Some(id) = unvisited.pop() {
            if kept.insert(id) {
                unvisited.extend(&self.dependencies[id.index()]);
            }
        }
        let mut kept = Vec::from_iter(kept);
        kept.sort_unstable();
        graph.only(&kept, |old| kept.partition_point(|&id| id < old))
    }

    /// Returns whether `added`, a new node of the child called `name`, might have come out
    /// otherwise in the whole graph: as a repeat of a site, or in another place among the
    /// specializes, whose order depends on every one of them.
    pub(super) fn may_affect(&self, added: &Node, name: NameId, paths: &Paths) -> bool {
        let Site { stack, path } = added.site;
        (self.has_specializes && added.edge.kind == ArcKind::Specialize)
            || (paths.step(path) == Step::Child(name)
                && self.sites.contains(&Site { stack, path: paths.parent(path) }))
    }
}
