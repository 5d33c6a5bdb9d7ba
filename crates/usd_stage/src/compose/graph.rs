//! The tree of sites that have a say in one prim. Walked in preorder, it is strongest first.

use std::iter::successors;
use std::ops::{Index, IndexMut};

use super::Composer;
use super::mapping::Mapping;
use super::paths::{NameId, PathId, Paths, Step};
use super::stack::{Site, Specs};
use crate::assets::LayerId;

/// How a node was reached from its parent. Among siblings, an earlier kind is stronger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ArcKind {
    Root,
    Inherit,
    Variant,
    Reference,
    Payload,
    Specialize,
}

impl ArcKind {
    pub(super) fn is_class(self) -> bool {
        matches!(self, Self::Inherit | Self::Specialize)
    }

    pub(super) fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::Payload)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(u32);

impl NodeId {
    pub(super) const ROOT: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The edge from a node's parent to the node.
#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub(super) kind: ArcKind,
    /// The root is its own parent.
    pub(super) parent: NodeId,
    /// The parent, if the arc is authored there. Otherwise the class node that this is a copy of.
    pub(super) origin: NodeId,
    /// The depth of the prim that has the arc, in the parent's namespace.
    pub(super) depth: u32,
    /// The arc's place in its list.
    pub(super) number: u32,
    pub(super) to_parent: Mapping,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) edge: Edge,
    pub(super) site: Site,
    pub(super) specs: Specs,
    pub(super) to_root: Mapping,
    /// If the node's opinions do not count, the number of steps in its path from which that holds.
    inert_from: Option<u32>,
    /// Whether it is inert only for being below an instance, which a stronger layer can open.
    dormant: bool,
    /// Whether the arc is on an ancestor of the prim.
    pub(super) ancestral: bool,
    /// Whether the arc is on the prim itself, or came in with one that is. Instances share these.
    pub(super) direct: bool,
    /// Whether the site or one above it has value clips.
    pub(super) has_clips: bool,
    /// Whether the node has nothing left to say, and stays only as another's origin.
    culled: bool,
    /// The node's place among its siblings, strongest first.
    pub(super) rank: u32,
    first_child: Option<NodeId>,
    last_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
}

impl Node {
    pub(super) fn is_live(&self) -> bool {
        self.inert_from.is_none() && !self.culled
    }

    pub(super) fn has_opinions(&self) -> bool {
        self.is_live() && !self.specs.is_empty()
    }

    /// Returns whether the node's opinions count at `path`, which is its own or an ancestor's.
    pub(super) fn is_live_at(&self, path: PathId, paths: &Paths) -> bool {
        self.inert_from.is_none_or(|steps| paths.steps(path) < steps)
    }

    pub(super) fn make_inert(&mut self, paths: &Paths) {
        self.inert_from.get_or_insert(paths.steps(self.site.path));
    }

    /// Makes the node inert at its ancestors' paths as well.
    pub(super) fn make_inert_throughout(&mut self) {
        self.inert_from = Some(0);
    }

    /// Returns whether an instance shares this node with the others of its prototype.
    pub(super) fn is_shared(&self) -> bool {
        self.direct && self.has_opinions()
    }

    /// Returns whether the prim itself reaches into the root layer stack here.
    pub(super) fn is_local_arc(&self) -> bool {
        let elsewhere = !matches!(self.edge.kind, ArcKind::Root | ArcKind::Variant);
        let may_count = self.is_live() || self.dormant;
        elsewhere && self.direct && may_count && self.site.stack == LayerId::ROOT
    }

    /// Returns a node that is in no graph yet.
    pub(super) fn new(site: Site, specs: Specs, composer: &Composer<'_>) -> Self {
        let (kind, parent, to_parent) = (ArcKind::Root, NodeId::ROOT, Mapping::identity());
        Self {
            edge: Edge { kind, parent, origin: parent, depth: 0, number: 0, to_parent },
            site,
            specs,
            to_root: Mapping::identity(),
            inert_from: None,
            dormant: false,
            ancestral: false,
            direct: false,
            has_clips: composer.has_clips(specs),
            culled: false,
            rank: 0,
            first_child: None,
            last_child: None,
            next_sibling: None,
        }
    }

    fn renumber(&mut self, new: impl Fn(NodeId) -> NodeId) {
        (self.edge.parent, self.edge.origin) = (new(self.edge.parent), new(self.edge.origin));
        for link in [&mut self.first_child, &mut self.last_child, &mut self.next_sibling] {
            *link = link.map(&new);
        }
    }
}

/// Nodes in the order that they were added, until [`finalize`](Self::finalize) sorts them by
/// strength.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
}

impl Graph {
    pub(super) fn new(site: Site, composer: &mut Composer<'_>) -> Self {
        let specs = composer.specs_at(site);
        Self { nodes: vec![Node::new(site, specs, composer)] }
    }

    /// Turns the graph of a prim into the start of its child's: the same arcs, one level down.
    pub(super) fn descend(&mut self, name: NameId, composer: &mut Composer<'_>) {
        composer.work += (self.nodes.len() * Composer::ALLOCATION) as u64;
        for node in &mut self.nodes {
            node.site.path = composer.paths.join(node.site.path, Step::Child(name));
            node.specs = composer.specs_below(node.specs, Step::Child(name));
            node.has_clips |= node.is_live() && composer.has_clips(node.specs);
            (node.ancestral, node.direct) = (true, false);
        }
    }

    /// Hangs `subgraph` on `edge`, in its place among its siblings, and returns its root.
    pub(super) fn insert_subgraph(
        &mut self,
        edge: Edge,
        subgraph: Self,
        composer: &mut Composer<'_>,
    ) -> NodeId {
        let Composer { paths, work, .. } = composer;
        let top = NodeId(self.nodes.len() as u32);
        let to_root = self[edge.parent].to_root.after(&edge.to_parent, paths);
        for mut node in subgraph.nodes {
            node.renumber(|id| NodeId(id.0 + top.0));
            node.to_root = to_root.after(&node.to_root, paths);
            self.nodes.push(node);
        }
        let parent = edge.parent;
        self[top].edge = edge;

        let mut beats = |sibling: NodeId| {
            *work += self.comparison_steps(self[sibling].edge.origin);
            self.sibling_order(top, sibling, paths).is_lt()
        };
        let previous = match (self[parent].first_child, self[parent].last_child) {
            (Some(first), _) if beats(first) => None,
            (_, Some(last)) if !beats(last) => Some(last),
            _ => self.children(parent).take_while(|&sibling| !beats(sibling)).last(),
        };
        self.link(top, previous);
        *work += u64::from(self[self[parent].last_child.unwrap_or(top)].rank - self[top].rank);
        top
    }

    fn link(&mut self, node: NodeId, previous: Option<NodeId>) {
        let parent = self[node].edge.parent;
        self[node].next_sibling = match previous {
            Some(previous) => self[previous].next_sibling.replace(node),
            None => self[parent].first_child.replace(node),
        };
        if self[node].next_sibling.is_none() {
            self[parent].last_child = Some(node);
        }
        let (mut next, mut rank) = (Some(node), previous.map_or(0, |it| self[it].rank + 1));
        while let Some(sibling) = next {
            self[sibling].rank = rank;
            (next, rank) = (self[sibling].next_sibling, rank + 1);
        }
    }

    pub(super) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(super) fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        successors(self[node].first_child, |&child| self[child].next_sibling)
    }

    /// Returns `node`, its parent, and so on to the root.
    pub(super) fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        successors(Some(node), |&node| (node != NodeId::ROOT).then(|| self[node].edge.parent))
    }

    /// Returns `top` and all below it, strongest first.
    pub(super) fn subtree(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        successors(Some(top), move |&node| self.next(node, top, true))
    }

    /// Returns the next weaker node below `top`. Unless `enter`, it passes over `node`'s children.
    pub(super) fn next(&self, node: NodeId, top: NodeId, enter: bool) -> Option<NodeId> {
        self[node].first_child.filter(|_| enter).or_else(|| {
            self.ancestry(node).take_while(|&up| up != top).find_map(|up| self[up].next_sibling)
        })
    }

    /// Returns how many levels the prim lies below the one that has `node`'s arc.
    pub(super) fn levels_below_arc(&self, node: NodeId, paths: &Paths) -> u32 {
        let edge = &self[node].edge;
        paths.depth(self[edge.parent].site.path).saturating_sub(edge.depth)
    }

    /// Returns the path that `node`'s arc names: its own, or that of an ancestor.
    pub(super) fn arc_target(&self, node: NodeId, paths: &Paths) -> PathId {
        let path = self[node].site.path;
        let depth = paths.depth(path).saturating_sub(self.levels_below_arc(node, paths));
        paths.ancestry(path).find(|&prefix| paths.depth(prefix) == depth).unwrap_or(PathId::ROOT)
    }

    pub(super) fn is_instance(&self, composer: &Composer<'_>) -> bool {
        self.nodes.iter().any(Node::is_shared)
            && (self.subtree(NodeId::ROOT).filter(|&id| self[id].is_live()))
                .flat_map(|id| composer.prim_specs(self[id].specs))
                .find_map(|spec| spec.metadata.get("instanceable")?.as_bool())
                .unwrap_or(false)
    }

    /// What an instance has of its own has no say in the prims below it.
    pub(super) fn make_unshared_inert(&mut self, paths: &Paths) {
        let mut at = Some(NodeId::ROOT);
        while let Some(id) = at {
            let own = !self[id].is_shared();
            if own {
                self[id].dormant |= self[id].is_live();
                self[id].make_inert(paths);
            }
            at = self.next(id, NodeId::ROOT, own);
        }
    }

    /// Sorts the nodes by strength, and drops those with nothing to say here or further down.
    pub(super) fn finalize(&mut self, paths: &Paths) {
        if self.nodes.len() == 1 {
            return;
        }
        let mut needed = vec![false; self.nodes.len()];
        // A child comes after its parent, so it is judged first.
        for id in self.ids().rev() {
            let wanted = needed[id.index()] || self.is_wanted(id, paths);
            needed[id.index()] = wanted && !self[id].culled;
            self[id].culled = !needed[id.index()];
            needed[self[id].edge.parent.index()] |= needed[id.index()];
        }
        let mut unvisited: Vec<_> = self.ids().filter(|id| needed[id.index()]).collect();
        while let Some(id) = unvisited.pop() {
            for used in [self[id].edge.parent, self[id].edge.origin] {
                if !std::mem::replace(&mut needed[used.index()], true) {
                    unvisited.push(used);
                }
            }
        }

        let order: Vec<_> = self.subtree(NodeId::ROOT).filter(|id| needed[id.index()]).collect();
        if order.iter().copied().eq(self.ids()) {
            return;
        }
        let mut places = vec![0; self.nodes.len()];
        for (place, old) in order.iter().enumerate() {
            places[old.index()] = place;
        }
        *self = self.only(&order, |old| places[old.index()]);
    }

    /// Returns a graph of the nodes in `order`, which is by strength and has the parent and origin
    /// of each. `place` says where a node is in it.
    pub(super) fn only(&self, order: &[NodeId], place: impl Fn(NodeId) -> usize) -> Self {
        let mut graph = Self { nodes: order.iter().map(|&id| self[id].clone()).collect() };
        for id in graph.ids() {
            let node = &mut graph[id];
            (node.first_child, node.last_child, node.next_sibling) = (None, None, None);
            node.renumber(|old| NodeId(place(old) as u32));
            if id != NodeId::ROOT {
                graph.link(id, graph[graph[id].edge.parent].last_child);
            }
        }
        graph
    }

    fn is_wanted(&self, id: NodeId, paths: &Paths) -> bool {
        id == NodeId::ROOT
            || self[id].has_opinions()
            || self.levels_below_arc(id, paths) == 0
            || self.is_kept_empty(id, paths)
    }

    /// Pixar keeps a few nodes without opinions. They count when an arc further down is checked for
    /// being a repeat, so we keep the same.
    pub(super) fn is_kept_empty(&self, id: NodeId, paths: &Paths) -> bool {
        let node = &self[id];
        node.has_clips
            || (node.edge.kind == ArcKind::Inherit
                && node.site.stack == self[NodeId::ROOT].site.stack
                && paths.steps(self.arc_target(self.authored(id).0, paths)) != 1)
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}
