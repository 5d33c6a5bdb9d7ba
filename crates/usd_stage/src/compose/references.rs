//! References and payloads.

use foldhash::HashMap;

use super::builder::{Builder, Inclusion};
use super::graph::{ArcKind, Edge, Graph, NodeId};
use super::paths::PathId;
use super::stack::{Site, SiteSpec};
use super::{Composer, Mapping};
use crate::assets::{AssetId, LayerId};
use crate::layer::Reference;
use crate::list::List;
use crate::{Path, UsdError, WarningKind};

/// What makes two references the same to a list edit, whichever layers spell them.
type Identity = (Option<AssetId>, Option<Path>, [u64; 2]);

impl Builder<'_, '_> {
    pub(super) fn add_references(&mut self, node: NodeId, kind: ArcKind) -> Result<(), UsdError> {
        if !self.graph[node].is_live() || kind == ArcKind::Payload && !self.is_loaded(node) {
            return Ok(());
        }
        let mut order = List::<Identity>::new();
        let mut authors = HashMap::default();
        self.composer.visit_arcs(self.graph[node].specs, |composer, spec, arcs| {
            let edits = if kind == ArcKind::Payload { &arcs.payloads } else { &arcs.references };
            let steps = order.apply(edits, |reference| {
                composer.work += Composer::ALLOCATION as u64;
                let asset = Some(&reference.asset).filter(|asset| !asset.is_empty());
                let file = asset.map(|asset| composer.assets.resolve(spec.layer, asset));
                let identity = (file, reference.prim.clone(), reference.offset.to_bits());
                authors.insert(identity.clone(), (spec, reference.clone()));
                Some(identity)
            });
            composer.work += steps as u64;
        });
        for (number, identity) in order.into_vec().iter().enumerate() {
            let (author, reference) = &authors[identity];
            let site = self.graph[node].site;
            if let Some((target, to_parent)) = self.composer.follow(site, *author, reference)? {
                self.add(
                    Edge { to_parent, ..self.edge(kind, node, number) },
                    target,
                    Inclusion::Site,
                )?;
            }
        }
        Ok(())
    }

    /// Nobody could ask for the payloads of a prim that is not on the stage, so those are loaded.
    fn is_loaded(&mut self, node: NodeId) -> bool {
        let options = self.composer.options;
        options.load_payloads && options.payloads.is_empty()
            || self
                .stage_path(node)
                .is_none_or(|it| options.loads(&self.composer.paths.to_path(it)))
    }
}

impl Composer<'_> {
    /// Returns where a reference that `author` has at `site` leads, or `None` after a warning.
    fn follow(
        &mut self,
        site: Site,
        author: SiteSpec,
        reference: &Reference,
    ) -> Result<Option<(Site, Mapping)>, UsdError> {
        let mut time = self.valid_offset(reference.offset, author.layer, site.path);
        let mut stack = site.stack;
        if !reference.asset.is_empty() {
            let Some(layer) = self.load(author.layer, site.path, &reference.asset)? else {
                return Ok(None);
            };
            self.open_stack(layer)?;
            stack = layer;
            time = (self.layer_offset(site.stack, author.position).after(time))
                .between(self.assets.layer(author.layer), self.assets.layer(layer));
        }
        let Some(prim) = reference.prim.clone().or_else(|| self.default_prim(stack)) else {
            let file = self.assets.layer(stack).name().to_owned();
            let cause = format_args!("an arc names no prim, and {file} has no `defaultPrim`");
            self.warn(WarningKind::Invalid, author.layer, site.path, cause);
            return Ok(None);
        };
        let Some(path) = self.arc_path(&prim, author.layer, site.path) else { return Ok(None) };
        let mut mapping = Mapping::new(path, self.paths.plain(site.path), time);
        if reference.asset.is_empty() {
            mapping = mapping.with_root_identity(&mut self.paths);
        }
        Ok(Some((Site { stack, path }, mapping)))
    }

    fn default_prim(&self, layer: LayerId) -> Option<Path> {
        Path::anchored(self.assets.layer(layer).metadata().get("defaultPrim")?.as_str()?, "/")
    }

    /// Returns the id of an arc's target, or `None` after a warning if that is not a prim.
    pub(super) fn arc_path(&mut self, target: &Path, layer: LayerId, at: PathId) -> Option<PathId> {
        if target.is_root() || target.property_name().is_some() {
            let cause = format_args!("an arc leads to <{target}>, which is not a prim");
            self.warn(WarningKind::Invalid, layer, at, cause);
            return None;
        }
        Some(self.paths.intern(target))
    }

    /// Warns of the prim's references that found nothing. Only the whole graph can tell: the target
    /// may exist through an arc on one of its ancestors.
    pub(super) fn check_references(&mut self, graph: &Graph) {
        for id in graph.ids() {
            let node = &graph[id];
            if node.edge.kind.is_reference()
                && !node.ancestral
                && graph.subtree(id).all(|below| graph[below].specs.is_empty())
            {
                let source = graph[node.edge.parent].site;
                let file = self.assets.layer(node.site.stack).name().to_owned();
                let target = self.paths.to_path(node.site.path);
                let cause = format_args!("an arc leads to <{target}>, which {file} does not have");
                self.warn(WarningKind::Invalid, source.stack, source.path, cause);
            }
        }
    }
}
