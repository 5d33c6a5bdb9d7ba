//! Inherits and specializes.
//!
//! A class stays open to overrides from every layer stack above the one that names it. So each
//! class arc is implied again on the parent of its node, and so on up to the root.
//!
//! A specialize is weaker than everything else, wherever it is authored. So it leaves a muted stub
//! in place, and the live node is hoisted to the root, where it sorts last.

use super::Mapping;
use super::builder::{Builder, Reach};
use super::graph::{ArcKind, Edge, NodeId};
use super::paths::PathId;
use super::stack::Site;
use crate::UsdError;
use crate::layer::LayerOffset;
use crate::list::List;

impl Builder<'_, '_> {
    pub(super) fn add_classes(&mut self, node: NodeId, kind: ArcKind) -> Result<(), UsdError> {
        if !self.graph[node].is_live() {
            return Ok(());
        }
        let here = self.graph[node].site.path;
        let mut classes = List::new();
        self.composer.visit_arcs(self.graph[node].specs, |composer, spec, arcs| {
            let edits = if kind == ArcKind::Inherit { &arcs.inherits } else { &arcs.specializes };
            let steps = classes.apply(edits, |class| composer.arc_path(class, spec.layer, here));
            composer.work += steps as u64;
        });
        for (number, class) in classes.into_vec().into_iter().enumerate() {
            let paths = &mut self.composer.paths;
            let to_parent = Mapping::new(class, paths.plain(here), LayerOffset::IDENTITY);
            let to_parent = to_parent.keeping_the_rest(paths);
            self.add_class(Edge { to_parent, ..self.edge(kind, node, number) }, class)?;
        }
        Ok(())
    }

    /// Returns the node that holds the class's opinions, unless they are in the graph elsewhere.
    fn add_class(&mut self, edge: Edge, class: PathId) -> Result<Option<NodeId>, UsdError> {
        let Edge { kind, parent, origin, .. } = edge;
        let site = Site { path: class, ..self.graph[parent].site };
        let implied = origin != parent;
        if let Some(twin) = self.child_at(parent, site) {
            // Of two specializes that arrive at the root, the one from the stronger place counts.
            let contest = implied && kind == ArcKind::Specialize && parent == NodeId::ROOT;
            let holder = self.graph[twin].edge.origin;
            if !contest || !self.graph.outranks(origin, holder, &self.composer.paths) {
                return Ok(Some(twin));
            }
            for loser in Vec::from_iter(self.graph.subtree(twin)) {
                self.graph[loser].mute(&self.composer.paths);
            }
        }
        if kind == ArcKind::Specialize && (parent != NodeId::ROOT || self.outer.is_some()) {
            let stub = self.add(edge, site, Reach::Stub)?;
            let Some(stub) = stub.filter(|_| self.outer.is_none()) else { return Ok(stub) };
            let hoisted = self.hoist(stub)?;
            if hoisted.is_some_and(|hoisted| self.graph[hoisted].edge.origin != stub) {
                self.queue_heir(stub);
            }
            return Ok(hoisted);
        }
        // A class that is implied onto its own site adds nothing, but must still travel upwards.
        let in_place = implied && site == self.graph[origin].site;
        self.add(edge, site, if in_place { Reach::Stub } else { Reach::NewSite })
    }

    pub(super) fn hoist_subtree(&mut self, top: NodeId) -> Result<(), UsdError> {
        let is_stub = |&node: &NodeId| self.graph[node].edge.kind == ArcKind::Specialize;
        let stubs: Vec<NodeId> = self.graph.subtree(top).filter(is_stub).collect();
        stubs.into_iter().try_for_each(|stub| self.hoist(stub).map(drop))
    }

    fn hoist(&mut self, stub: NodeId) -> Result<Option<NodeId>, UsdError> {
        if let Some(twin) = self.child_at(NodeId::ROOT, self.graph[stub].site) {
            return Ok(Some(twin));
        }
        let node = &self.graph[stub];
        let edge = self.edge(ArcKind::Specialize, NodeId::ROOT, node.edge.number as usize);
        let edge = Edge { origin: stub, to_parent: node.to_root.clone(), ..edge };
        self.add(edge, node.site, Reach::NewSite)
    }

    /// Queues the classes that came in with `node` to be implied further up. A chain of classes
    /// travels as one, from the node that inherits it.
    pub(super) fn queue_heir(&mut self, node: NodeId) {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let mut heir = node;
        if !graph[node].edge.kind.is_class() && self.classes_of(node).is_empty() {
            return;
        }
        while graph[heir].edge.kind.is_class() {
            let class;
            (heir, class) = graph.heir(heir, paths);
            // A class that lies inside an ancestor's class is implied within that one first.
            if paths.has_prefix(graph[class].site.path, graph.arc_target(heir, paths)) {
                break;
            }
        }
        if heir != NodeId::ROOT && !self.heirs.contains(&heir) {
            self.heirs.push(heir);
        }
    }

    /// Takes the strongest of the waiting nodes that have no waiting node below them.
    pub(super) fn next_heir(&mut self) -> Option<NodeId> {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let steps = self.heirs.iter().map(|&heir| graph.comparison_steps(heir));
        self.composer.work += steps.sum::<u64>();
        let below = |a, b| graph.ancestry(a).any(|above| above == b);
        let first = |a, b| below(a, b) || (!below(b, a) && graph.outranks(a, b, paths));
        let heir = self.heirs.iter().copied().reduce(|a, b| if first(b, a) { b } else { a })?;
        self.heirs.retain(|&other| other != heir);
        Some(heir)
    }

    pub(super) fn imply_classes(&mut self, heir: NodeId) -> Result<(), UsdError> {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let edge = graph[heir].edge.clone();
        let mut classes = self.classes_of(heir);
        if edge.kind.is_class() {
            // The next links of the heir's own chain are not classes of its parent.
            let level = graph.levels_below_arc(heir, paths);
            classes.retain(|&class| graph.levels_below_arc(class, paths) != level);
        }
        let across = edge.to_parent.keeping_the_rest(&mut self.composer.paths);
        self.imply(classes, edge.parent, &across)
    }

    /// Copies `classes`, and the classes of those, to `parent`. Each call goes one arc deeper, so
    /// the limit on nested arcs bounds the recursion.
    fn imply(
        &mut self,
        classes: Vec<NodeId>,
        parent: NodeId,
        across: &Mapping,
    ) -> Result<(), UsdError> {
        for class in classes {
            self.composer.spend(self.graph.nodes.len())?;
            let graph = &*self.graph;
            let is_copy =
                |&node: &NodeId| graph[node].edge.origin == class && graph.unhoisted(node) == node;
            let known = graph.children(parent).find(is_copy);
            let copy = match known {
                Some(copy) => Some(copy),
                None => self.copy_class(class, parent, across)?,
            };
            if let Some(copy) = copy {
                self.composer.implying += 1;
                let limit = self.composer.options.limits.arc_nesting.into();
                self.composer.check("arc_nesting", self.composer.implying, limit)?;
                self.imply(self.classes_of(class), self.graph.hoisted(copy), across)?;
                self.composer.implying -= 1;
            }
        }
        Ok(())
    }

    fn copy_class(
        &mut self,
        class: NodeId,
        parent: NodeId,
        across: &Mapping,
    ) -> Result<Option<NodeId>, UsdError> {
        let (source, paths) = (&self.graph[class], &mut self.composer.paths);
        let Some(mut path) = across.map(paths.plain(source.site.path), paths) else {
            return Ok(None);
        };
        // Under a variant, the class is looked for in that variant.
        let variant = paths.ancestry(self.graph[parent].site.path).find(|&p| paths.is_variant(p));
        if let Some(variant) = variant {
            path = paths.replace_prefix(path, paths.plain(variant), variant);
        }
        let to_parent = across.carry(&source.edge.to_parent, paths);
        let edge = self.edge(source.edge.kind, parent, source.edge.number as usize);
        self.add_class(Edge { origin: class, to_parent, ..edge }, path)
    }

    fn classes_of(&self, node: NodeId) -> Vec<NodeId> {
        let children = self.graph.children(self.graph.hoisted(node));
        children.filter(|&child| self.graph[child].edge.kind.is_class()).collect()
    }
}
