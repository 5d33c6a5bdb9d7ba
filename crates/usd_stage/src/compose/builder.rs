//! Following the arcs of one prim until its graph is whole.

use std::collections::BTreeSet;
use std::iter::successors;

use foldhash::HashSet;

use super::Composer;
use super::graph::{ArcKind, Edge, Graph, NodeId};
use super::paths::{PathId, Step};
use super::stack::Site;
use super::variant_queue::VariantQueue;
use crate::{UsdError, UsdErrorKind};

/// The most nodes that are searched one by one for a site.
const FEW: usize = 32;

/// Work on one node. Of two arcs to one class only the first counts, so the order shows in the
/// result: it is the order here, then implied classes, then variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Task {
    References,
    Payloads,
    Inherits,
    Specializes,
    Propagate,
}

/// What an arc brings in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Inclusion {
    /// An inert node that only marks the arc's place.
    Placeholder,
    /// The site and its arcs.
    Site,
    /// The site and its arcs, unless the graph has it already.
    NewSite,
}

/// A graph that waits while the target of one of its arcs is composed from the top down.
pub(super) struct StackFrame<'a> {
    graph: &'a Graph,
    edge: &'a Edge,
    target: PathId,
    inclusion: Inclusion,
    outer: Option<&'a StackFrame<'a>>,
}

pub(super) struct Builder<'a, 'o> {
    pub(super) composer: &'a mut Composer<'o>,
    pub(super) graph: &'a mut Graph,
    pub(super) outer: Option<&'a StackFrame<'a>>,
    tasks: BTreeSet<(Task, NodeId)>,
    /// Nodes whose classes are to be implied on their parents.
    pub(super) inheritors: Vec<NodeId>,
    pub(super) variants: VariantQueue,
    /// The sites of the first `indexed` nodes.
    sites: HashSet<Site>,
    indexed: usize,
}

impl<'a, 'o> Builder<'a, 'o> {
    /// Adds the arcs that are authored on `graph`'s sites, and all that those lead to.
    pub(super) fn complete(
        composer: &'a mut Composer<'o>,
        graph: &'a mut Graph,
        outer: Option<&'a StackFrame<'a>>,
    ) -> Result<(), UsdError> {
        let (tasks, inheritors, variants, sites, indexed) = Default::default();
        let mut builder =
            Self { composer, graph, outer, tasks, inheritors, variants, sites, indexed };
        for node in builder.graph.ids() {
            builder.queue_arcs(node);
            builder.queue_variants(node);
        }
        builder.run()
    }

    fn run(&mut self) -> Result<(), UsdError> {
        loop {
            if let Some((task, node)) = self.tasks.pop_first() {
                match task {
                    Task::References => self.add_references(node, ArcKind::Reference)?,
                    Task::Payloads => self.add_references(node, ArcKind::Payload)?,
                    Task::Inherits => self.add_classes(node, ArcKind::Inherit)?,
                    Task::Specializes => self.add_classes(node, ArcKind::Specialize)?,
                    Task::Propagate => self.propagate_subtree(node)?,
                }
            } else if let Some(inheritor) = self.next_inheritor() {
                self.imply_classes(inheritor)?;
            } else if let Some(pending) = self.variants.pop(self.graph, self.composer) {
                self.select_variant(pending)?;
            } else {
                return self.composer.spend(0);
            }
        }
    }

    fn queue_arcs(&mut self, node: NodeId) {
        if !self.graph[node].is_live() {
            return;
        }
        for arcs in self.composer.arcs_at(self.graph[node].specs) {
            let authored = [
                (Task::References, !arcs.references.is_empty()),
                (Task::Payloads, !arcs.payloads.is_empty()),
                (Task::Inherits, !arcs.inherits.is_empty()),
                (Task::Specializes, !arcs.specializes.is_empty()),
            ];
            self.tasks.extend(authored.iter().filter(|it| it.1).map(|&(task, _)| (task, node)));
        }
    }

    /// Returns an edge for an arc that is authored on `parent`'s own prim.
    pub(super) fn edge(&self, kind: ArcKind, parent: NodeId, number: usize) -> Edge {
        let depth = self.composer.paths.depth(self.graph[parent].site.path);
        let to_parent = super::Mapping::identity();
        Edge { kind, parent, origin: parent, depth, number: number as u32, to_parent }
    }

    /// Adds an arc, and queues what it leads to. Returns `None` if it is a repeat.
    pub(super) fn add(
        &mut self,
        edge: Edge,
        site: Site,
        mut inclusion: Inclusion,
    ) -> Result<Option<NodeId>, UsdError> {
        self.check_arc(&edge, site)?;
        let placeholder = inclusion == Inclusion::Placeholder;
        if self.outer.is_some_and(|outer| outer.inclusion == Inclusion::NewSite) {
            inclusion = Inclusion::NewSite;
        }
        if inclusion == Inclusion::NewSite && self.has_site(site) {
            return Ok(None);
        }
        // The arcs of a prim's ancestors have a say in it, also when it is reached from elsewhere.
        let paths = &self.composer.paths;
        let from_the_top =
            !placeholder && paths.steps(site.path) > 1 && !paths.is_variant(site.path);
        let mut subgraph = if from_the_top {
            let (graph, outer) = (&*self.graph, self.outer);
            let frame = StackFrame { graph, edge: &edge, target: site.path, inclusion, outer };
            compose_target(self.composer, site, &frame)?
        } else {
            Graph::new(site, self.composer)
        };
        let top = &mut subgraph[NodeId::ROOT];
        (top.ancestral, top.direct) = (false, true);
        if placeholder {
            top.make_inert_throughout();
            top.has_clips = false;
        }

        let rules = self.graph[edge.parent].to_root.size() + edge.to_parent.size();
        let cost = subgraph.nodes.iter().map(|node| (rules + node.to_root.size()).pow(2)).sum();
        self.composer.spend(cost)?;
        let top = self.graph.insert_subgraph(edge, subgraph, self.composer);
        self.queue_subtree(top, placeholder, from_the_top);
        Ok(Some(top))
    }

    fn queue_subtree(&mut self, top: NodeId, placeholder: bool, arcs_are_done: bool) {
        let kind = self.graph[top].edge.kind;
        if placeholder && kind == ArcKind::Specialize {
            return;
        }
        if kind == ArcKind::Specialize && self.graph.unpropagated(top) != top {
            let origin = &self.graph[self.graph.unpropagated(top)];
            (self.graph[top].ancestral, self.graph[top].direct) = (origin.ancestral, origin.direct);
        }
        self.queue_inheritor(top);
        if !arcs_are_done {
            self.queue_arcs(top);
            self.queue_variants(top);
        } else if self.outer.is_none() {
            // Variants and specializes depend on the whole graph, so they have waited until now.
            self.tasks.insert((Task::Propagate, top));
            for node in self.graph.ids().skip(top.index()) {
                self.graph[node].direct |= self.graph[top].direct;
                self.queue_variants(node);
                self.queue_ancestral_variants(node);
            }
        }
    }

    /// Refuses an arc that closes a loop or passes a limit.
    fn check_arc(&mut self, edge: &Edge, mut site: Site) -> Result<(), UsdError> {
        let target = site;
        let mut nesting = 0;
        for (graph, parent, requested) in levels(self.graph, edge.parent, self.outer) {
            let paths = &mut self.composer.paths;
            for above in graph.ancestry(parent).map(|node| graph[node].site) {
                nesting += 1;
                if edge.kind != ArcKind::Variant
                    && above.stack == site.stack
                    && (paths.has_prefix(above.path, site.path)
                        || paths.has_prefix(site.path, above.path))
                {
                    return Err(self.loop_error(edge, target));
                }
            }
            site.path = path_at_target(graph, site.path, requested, self.composer);
        }
        let composer = &mut *self.composer;
        composer.arcs_added += 1;
        composer.check("arcs", composer.arcs_added, composer.options.limits.arcs)?;
        composer.check("arc_nesting", nesting, composer.options.limits.arc_nesting.into())?;
        composer.spend(Composer::ALLOCATION + nesting * composer.paths.steps(site.path) as usize)
    }

    fn loop_error(&self, edge: &Edge, target: Site) -> UsdError {
        let composer = &*self.composer;
        let name = |site: Site| composer.assets.layer(site.stack).name();
        let source = self.graph[edge.parent].site;
        let cause = format!(
            "the arc from <{}> to @{}@<{}> leads back to where it came from",
            composer.paths.to_path(source.path),
            name(target),
            composer.paths.to_path(target.path),
        );
        UsdError::new(name(source), UsdErrorKind::Loop(cause))
    }

    /// Returns `false` only if no node is at `site`, which spares a large graph most searches.
    fn may_have(&mut self, site: Site) -> bool {
        let nodes = &self.graph.nodes;
        if nodes.len() <= FEW {
            return true;
        }
        self.sites.extend(nodes[self.indexed..].iter().map(|node| node.site));
        self.indexed = nodes.len();
        self.sites.contains(&site)
    }

    pub(super) fn child_at(&mut self, parent: NodeId, site: Site) -> Option<NodeId> {
        if !self.may_have(site) {
            return None;
        }
        self.composer.work += self.graph.nodes.len() as u64;
        self.graph.children(parent).find(|&child| self.graph[child].site == site)
    }

    /// Returns whether `site` is live in this graph, or in one that waits for it.
    fn has_site(&mut self, mut site: Site) -> bool {
        let mut worth_a_search = self.may_have(site);
        levels(self.graph, NodeId::ROOT, self.outer).any(|(graph, _, requested)| {
            let nodes = if worth_a_search { &graph.nodes[..] } else { &[] };
            worth_a_search = true;
            self.composer.work += nodes.len() as u64;
            let found = nodes.iter().any(|node| node.site == site && node.is_live());
            site.path = path_at_target(graph, site.path, requested, self.composer);
            found
        })
    }

    /// Returns the path of `node`'s prim on the stage. It has none if it lies above the target of a
    /// reference.
    pub(super) fn stage_path(&mut self, node: NodeId) -> Option<PathId> {
        let paths = &mut self.composer.paths;
        let mut path = paths.plain(self.graph[node].site.path);
        let (mut graph, mut node, mut outer) = (&*self.graph, node, self.outer);
        loop {
            let edge = match outer {
                _ if node != NodeId::ROOT => &graph[node].edge,
                Some(frame) => {
                    (graph, outer) = (frame.graph, frame.outer);
                    frame.edge
                }
                None => return Some(path),
            };
            let above = match edge.kind.is_reference() {
                true => edge.to_parent.map_named(path, paths),
                false => edge.to_parent.map(path, paths),
            };
            (node, path) = (edge.parent, above?);
        }
    }
}

/// Returns `graph` and those that wait for it, innermost first. With each come the node that is
/// gaining a child, and the path that the graph is on its way down to.
fn levels<'a>(
    graph: &'a Graph,
    parent: NodeId,
    outer: Option<&'a StackFrame<'a>>,
) -> impl Iterator<Item = (&'a Graph, NodeId, Option<PathId>)> {
    successors(Some((graph, parent, outer)), |(.., outer)| {
        outer.map(|frame| (frame.graph, frame.edge.parent, frame.outer))
    })
    .map(|(graph, parent, outer)| (graph, parent, outer.map(|frame| frame.target)))
}

/// Returns what `path`, a site of `graph`, will be once the graph has come down to `requested`.
fn path_at_target(
    graph: &Graph,
    path: PathId,
    requested: Option<PathId>,
    composer: &mut Composer<'_>,
) -> PathId {
    let here = graph[NodeId::ROOT].site.path;
    requested.map_or(path, |requested| composer.paths.replace_prefix(requested, here, path))
}

/// Composes each prim on the way down to `site`, from the root or from the last variant on it.
fn compose_target(
    composer: &mut Composer<'_>,
    site: Site,
    frame: &StackFrame<'_>,
) -> Result<Graph, UsdError> {
    let (mut start, mut names) = (site, Vec::new());
    while let (Step::Child(name), true) =
        (composer.paths.step(start.path), start.path != PathId::ROOT)
    {
        names.push(name);
        start.path = composer.paths.parent(start.path);
    }
    let mut graph = Graph::new(start, composer);
    // Pixar overlooks the clips of a variant that it starts from.
    graph[NodeId::ROOT].has_clips = false;
    Builder::complete(composer, &mut graph, Some(frame))?;
    for name in names.into_iter().rev() {
        let known = composer.is_instance_above(graph[NodeId::ROOT].site);
        if known.unwrap_or_else(|| graph.is_instance(composer)) {
            graph.make_unshared_inert(&composer.paths);
        }
        graph.descend(name, composer);
        Builder::complete(composer, &mut graph, Some(frame))?;
    }
    Ok(graph)
}
