//! Variants. They are chosen last, when every site that could hold a selection is in the graph.

use super::builder::{Builder, Inclusion};
use super::graph::{ArcKind, Edge, NodeId};
use super::paths::{NameId, PathId, Step};
use super::stack::{Site, Specs};
use super::variant_queue::PendingSet;
use super::{Composer, is_expression};
use crate::assets::LayerId;
use crate::list::List;
use crate::{UsdError, WarningKind};

impl Builder<'_, '_> {
    pub(super) fn queue_variants(&mut self, node: NodeId) {
        if self.outer.is_none() && self.graph[node].is_live() {
            self.queue_sets(node, self.graph[node].site.path, self.graph[node].specs);
        }
    }

    /// Queues the sets of the prims above `node`'s, up to the variant that it is in.
    pub(super) fn queue_ancestral_variants(&mut self, node: NodeId) {
        let mut site = self.graph[node].site;
        while self.composer.paths.steps(site.path) > 1 {
            site.path = self.composer.paths.parent(site.path);
            self.composer.work += 1;
            if self.graph[node].is_live_at(site.path, &self.composer.paths) {
                let specs = self.composer.specs_at(site);
                self.queue_sets(node, site.path, specs);
                if self.composer.paths.is_variant(site.path) {
                    break;
                }
            }
        }
    }

    fn queue_sets(&mut self, node: NodeId, path: PathId, specs: Specs) {
        if self.composer.arcs_at(specs).all(|arcs| arcs.variant_set_names.is_empty()) {
            return;
        }
        let mut sets = List::new();
        self.composer.visit_arcs(specs, |composer, _, arcs| {
            let steps =
                sets.apply(&arcs.variant_set_names, |set| Some(composer.paths.name_id(set)));
            composer.work += (steps * Composer::ALLOCATION) as u64;
        });
        for (number, set) in sets.into_vec().into_iter().enumerate() {
            self.variants.push(PendingSet { node, path, set, number });
        }
    }

    pub(super) fn select_variant(&mut self, pending: PendingSet) -> Result<(), UsdError> {
        let PendingSet { node, path, set, number } = pending;
        self.composer.spend(0)?;
        if !self.graph[node].is_live_at(path, &self.composer.paths) {
            return Ok(());
        }
        let Some(variant) = self.selection(pending) else {
            self.variants.postpone(pending);
            return Ok(());
        };
        let (graph, paths) = (&*self.graph, &mut self.composer.paths);
        let site = graph[node].site;
        let body = Site { path: paths.join(path, Step::Variant { set, variant }), ..site };
        let target = Site { path: paths.replace_prefix(site.path, path, body.path), ..site };
        // What an ancestor's variant adds to a class is, like the class, taken only once.
        let of_class = |above: NodeId| {
            graph[above].edge.kind.is_class()
                && graph[above].is_live()
                && graph.levels_below_arc(above, paths) == 0
        };
        let once = target != body && graph.ancestry(node).any(of_class);
        let depth = paths.depth(path);
        let edge = Edge { depth, ..self.edge(ArcKind::Variant, node, number) };
        if self
            .add(edge, target, if once { Inclusion::NewSite } else { Inclusion::Site })?
            .is_some()
        {
            let specs = self.composer.specs_at(body);
            let key = (self.graph[NodeId::ROOT].site.path, set);
            if let Some((_, used)) = self.composer.selections.get_mut(&key) {
                *used |= !specs.is_empty();
            }
            if self.composer.arcs_at(specs).next().is_some() {
                // The variant may have brought the selection that another set lacked.
                self.variants.retry();
            }
        }
        Ok(())
    }

    /// Returns the variant already taken from a set of this name on this prim, or else the
    /// strongest selection anywhere in the graph.
    fn selection(&mut self, pending: PendingSet) -> Option<NameId> {
        let sites = self.sites_of_prim(pending);
        let (graph, paths) = (&*self.graph, &self.composer.paths);
        let variant_of = |node: NodeId| {
            (graph[node].edge.kind == ArcKind::Variant).then(|| graph.arc_target(node, paths))
        };
        let mut live = Vec::with_capacity(sites.len());
        for (node, path) in sites {
            let body = variant_of(node);
            if let Some(body) = body
                && let Step::Variant { set, variant } = paths.step(body)
                && set == pending.set
                && paths.ancestry(body).find(|&prefix| !paths.is_variant(prefix)) == Some(path)
            {
                return Some(variant);
            }
            if graph[node].is_live_at(path, paths) {
                live.push((graph[node].site.stack, path, body));
            }
        }
        let variant = live.into_iter().find_map(|(stack, mut path, body)| {
            if let Some(body) = body {
                let paths = &mut self.composer.paths;
                path = paths.replace_prefix(path, paths.plain(body), body);
            }
            self.composer.authored_selection(Site { stack, path }, pending.set)
        })?;
        (!self.composer.paths.name(variant).is_empty()).then_some(variant)
    }

    /// Returns, strongest first, each node that knows the prim of `pending`, and its path there.
    fn sites_of_prim(&mut self, pending: PendingSet) -> Vec<(NodeId, PathId)> {
        let (graph, paths) = (&*self.graph, &mut self.composer.paths);
        let (mut top, mut path) = (pending.node, paths.plain(pending.path));
        while top != NodeId::ROOT {
            if let Some(on_stage) = graph[top].to_root.map(path, paths) {
                (top, path) = (NodeId::ROOT, on_stage);
            } else if let Some(above) = graph[top].edge.to_parent.map(path, paths) {
                (top, path) = (graph[top].edge.parent, above);
            } else {
                break;
            }
        }
        let is_old = top == NodeId::ROOT || graph[top].ancestral;
        self.composer.used_outside_selection |= is_old && path != paths.plain(graph[top].site.path);
        self.composer.work += (graph.nodes.len() * Composer::ALLOCATION) as u64;
        let mut known = vec![None; graph.nodes.len()];
        let locate = |node: NodeId| {
            let edge = &graph[node].edge;
            let here = match node == top {
                true => path,
                false => edge.to_parent.map_back(known[edge.parent.index()]?, paths)?,
            };
            known[node.index()] = Some(here);
            Some((node, here))
        };
        graph.subtree(top).filter_map(locate).collect()
    }
}

impl Composer<'_> {
    fn authored_selection(&mut self, site: Site, set: NameId) -> Option<NameId> {
        if site.stack == LayerId::ROOT
            && let Some(&(variant, _)) = self.selections.get(&(site.path, set))
        {
            return Some(variant);
        }
        let specs = self.specs_at(site);
        for at in specs.range() {
            let spec = self.specs[at];
            let Some(arcs) = &self.assets.layer(spec.layer)[spec.id].arcs else { continue };
            let (selections, name) = (&arcs.variant_selections, self.paths.name(set));
            let Ok(found) = selections.binary_search_by_key(&name, |(set, _)| set) else {
                continue;
            };
            let variant = selections[found].1.clone();
            if !is_expression(&variant) {
                return Some(self.paths.name_id(&variant));
            }
            let cause = format_args!("the expression {variant} is not evaluated");
            self.warn(WarningKind::Unsupported, spec.layer, site.path, cause);
        }
        None
    }

    /// Warns of the caller's selections that chose nothing.
    pub(super) fn check_selections(&mut self) {
        for selection in &self.options.variants {
            let (set, variant) = (&selection.set, &selection.variant);
            let key = (self.paths.intern(&selection.prim), self.paths.name_id(&set[..].into()));
            if !variant.is_empty() && !self.selections[&key].1 {
                let cause = format_args!("there is no variant `{variant}` to select in `{set}`");
                self.warn(WarningKind::Selection, LayerId::ROOT, key.0, cause);
            }
        }
    }
}
