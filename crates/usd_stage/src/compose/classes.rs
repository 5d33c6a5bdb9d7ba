//! Inherits and specializes.
//!
//! A class stays open to overrides from every layer stack above the one that names it. So each
//! class arc is implied again on the parent of its node, and so on up to the root.
//!
//! A specialize is weaker than everything else, wherever it is authored. So it leaves an inert
//! placeholder, and the live node is propagated to the root, where it sorts last.

use super::Mapping;
use super::builder::{Builder, Inclusion};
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
            let to_parent = to_parent.with_root_identity(paths);
            self.add_class(Edge { to_parent, ..self.edge(kind, node, number) }, class)?;
        }
        Ok(())
    }

    /// Returns the node that holds the class's opinions, unless they are in the graph elsewhere.
    fn add_class(&mut self, edge: Edge, class: PathId) -> Result<Option<NodeId>, UsdError> {
        let Edge { kind, parent, origin, .. } = edge;
        let site = Site { path: class, ..self.graph[parent].site };
        let implied = origin != parent;
        if let Some(duplicate) = self.child_at(parent, site) {
            // Of two specializes that arrive at the root, the one from the stronger place counts.
            let contest = implied && kind == ArcKind::Specialize && parent == NodeId::ROOT;
            let holder = self.graph[duplicate].edge.origin;
            if !contest || !self.graph.is_stronger(origin, holder, &self.composer.paths) {
                return Ok(Some(duplicate));
            }
            for loser in Vec::from_iter(self.graph.subtree(duplicate)) {
                self.graph[loser].make_inert(&self.composer.paths);
            }
        }
        if kind == ArcKind::Specialize && (parent != NodeId::ROOT || self.outer.is_some()) {
            let placeholder = self.add(edge, site, Inclusion::Placeholder)?;
            let Some(placeholder) = placeholder.filter(|_| self.outer.is_none()) else {
                return Ok(placeholder);
            };
            let propagated = self.propagate(placeholder)?;
            if propagated
                .is_some_and(|propagated| self.graph[propagated].edge.origin != placeholder)
            {
                self.queue_inheritor(placeholder);
            }
            return Ok(propagated);
        }
        // A class that is implied onto its own site adds nothing, but must still travel upwards.
        let in_place = implied && site == self.graph[origin].site;
        self.add(edge, site, if in_place { Inclusion::Placeholder } else { Inclusion::NewSite })
    }

    pub(super) fn propagate_subtree(&mut self, top: NodeId) -> Result<(), UsdError> {
        let is_placeholder = |&node: &NodeId| self.graph[node].edge.kind == ArcKind::Specialize;
        let placeholders: Vec<NodeId> = self.graph.subtree(top).filter(is_placeholder).collect();
        placeholders.into_iter().try_for_each(|placeholder| self.propagate(placeholder).map(drop))
    }

    fn propagate(&mut self, placeholder: NodeId) -> Result<Option<NodeId>, UsdError> {
        if let Some(duplicate) = self.child_at(NodeId::ROOT, self.graph[placeholder].site) {
            return Ok(Some(duplicate));
        }
        let node = &self.graph[placeholder];
        let edge = self.edge(ArcKind::Specialize, NodeId::ROOT, node.edge.number as usize);
        let edge = Edge { origin: placeholder, to_parent: node.to_root.clone(), ..edge };
        self.add(edge, node.site, Inclusion::NewSite)
    }

    /// Queues the classes that came in with `node` to be implied further up. A chain of classes
    /// travels as one, from the node that inherits it.
    pub(super) fn queue_inheritor(&mut self, node: NodeId) {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let mut inheritor = node;
        if !graph[node].edge.kind.is_class() && self.classes_of(node).is_empty() {
            return;
        }
        while graph[inheritor].edge.kind.is_class() {
            let class;
            (inheritor, class) = graph.inheritor(inheritor, paths);
            // A class that lies inside an ancestor's class is implied within that one first.
            if paths.has_prefix(graph[class].site.path, graph.arc_target(inheritor, paths)) {
                break;
            }
        }
        if inheritor != NodeId::ROOT && !self.inheritors.contains(&inheritor) {
            self.inheritors.push(inheritor);
        }
    }

    /// Takes the strongest of the waiting nodes that have no waiting node below them.
    pub(super) fn next_inheritor(&mut self) -> Option<NodeId> {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let steps = self.inheritors.iter().map(|&inheritor| graph.comparison_steps(inheritor));
        self.composer.work += steps.sum::<u64>();
        let below = |a, b| graph.ancestry(a).any(|above| above == b);
        let first = |a, b| below(a, b) || (!below(b, a) && graph.is_stronger(a, b, paths));
        let inheritor =
            self.inheritors.iter().copied().reduce(|a, b| if first(b, a) { b } else { a })?;
        self.inheritors.retain(|&other| other != inheritor);
        Some(inheritor)
    }

    pub(super) fn imply_classes(&mut self, inheritor: NodeId) -> Result<(), UsdError> {
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let edge = graph[inheritor].edge.clone();
        let mut classes = self.classes_of(inheritor);
        if edge.kind.is_class() {
            // The next links of the inheritor's own chain are not classes of its parent.
            let level = graph.levels_below_arc(inheritor, paths);
            classes.retain(|&class| graph.levels_below_arc(class, paths) != level);
        }
        let across = edge.to_parent.with_root_identity(&mut self.composer.paths);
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
            let is_copy = |&node: &NodeId| {
                graph[node].edge.origin == class && graph.unpropagated(node) == node
            };
            let known = graph.children(parent).find(is_copy);
            let copy = match known {
                Some(copy) => Some(copy),
                None => self.copy_class(class, parent, across)?,
            };
            if let Some(copy) = copy {
                self.composer.implying += 1;
                let limit = self.composer.options.limits.arc_nesting.into();
                self.composer.check("arc_nesting", self.composer.implying, limit)?;
                self.imply(self.classes_of(class), self.graph.propagated(copy), across)?;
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
        let to_parent = across.map_class_arc(&source.edge.to_parent, paths);
        let edge = self.edge(source.edge.kind, parent, source.edge.number as usize);
        self.add_class(Edge { origin: class, to_parent, ..edge }, path)
    }

    fn classes_of(&self, node: NodeId) -> Vec<NodeId> {
        let children = self.graph.children(self.graph.propagated(node));
        children.filter(|&child| self.graph[child].edge.kind.is_class()).collect()
    }
}
