//! The walk over a stage's namespace.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::builder::Builder;
use super::clip_sets::{AnchoredClips, ClipSets};
use super::fanout::Fanout;
use super::graph::{ArcKind, Graph, Node, NodeId};
use super::paths::{NameId, PathId};
use super::prototype::Prototype;
use super::stack::Site;
use super::{Composer, Mapping};
use crate::UsdError;
use crate::assets::LayerId;
use crate::clips::Clips;
use crate::layer::{ListEdit, SpecId, Specifier};
use crate::list::List;

/// A composed prim. Those below an instance are composed once, under the first of its kind.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) path: PathId,
    pub(crate) opinions: Range<u32>,
    pub(crate) children: Range<u32>,
    /// Of an instance, the path that its children were composed under.
    pub(crate) prototype: Option<PathId>,
    pub(crate) specifier: Specifier,
    pub(crate) active: bool,
    pub(crate) hides_child_opinions: bool,
    /// Whether all its opinions are those of a draft at its path, or come by arcs from there.
    pub(crate) is_drafted: bool,
}

impl Record {
    /// Returns whether a traversal that reaches the prim's parent lists the prim.
    pub(crate) fn is_concrete(&self) -> bool {
        self.active && self.specifier == Specifier::Def
    }
}

/// One source of values for a prim, with the way from its paths and times to the stage's.
#[derive(Debug)]
pub(crate) struct Opinion {
    pub(crate) source: Source,
    pub(crate) to_stage: Mapping,
}

#[derive(Debug)]
pub(crate) enum Source {
    Spec(LayerId, SpecId),
    Clips(Box<Clips>),
}

/// The records of a stage, `/` first, and their opinions, strongest first.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub(crate) records: Vec<Record>,
    pub(crate) opinions: Vec<Opinion>,
    /// Each arc into the root layer stack, as the record where it starts and its target; by record.
    pub(crate) local_arcs: Vec<(u32, PathId)>,
}

/// The specs that give a prim children. Prims with the same ones have all but the same subtree.
type SubtreeKey = Vec<(LayerId, SpecId)>;

#[derive(Clone, Copy, Default)]
struct Cost {
    prims: usize,
    work: u64,
}

/// A prim whose children are being composed.
struct Parent {
    record: usize,
    graph: Graph,
    fanout: Option<Box<Fanout>>,
    clips: Vec<Arc<AnchoredClips>>,
    names: std::vec::IntoIter<NameId>,
    prototype: Option<Prototype>,
    subtree_key: Option<SubtreeKey>,
    /// The totals before its first child.
    before: Cost,
}

/// A subtree for the second pass.
struct Deferred {
    parent: Parent,
    above: Vec<(PathId, bool)>,
    estimated: Cost,
}

/// Composes depth first, without recursing.
///
/// A few lines of references can ask for more prims than there is time to refuse one by one. So a
/// subtree that is like a finished one is deferred, and charged what that one cost. The first pass
/// then meets each kind of subtree once, and already knows whether the stage is over a limit.
struct Walk<'a, 'o> {
    composer: &'a mut Composer<'o>,
    tree: Tree,
    clip_sets: ClipSets,
    /// For each prototype, the record of its first instance and the number of prims below it.
    prototypes: HashMap<Prototype, (usize, usize)>,
    /// Each later instance, and the first of its prototype.
    sharing: Vec<(usize, usize)>,
    costs: HashMap<SubtreeKey, Cost>,
    deferred: Vec<Deferred>,
    first_pass: bool,
    /// Prims so far, with those below instances and those estimated.
    prims: usize,
    /// For each layer, the specs that have been checked for what we do not evaluate.
    checked: Vec<Vec<bool>>,
}

impl Composer<'_> {
    pub(crate) fn compose(&mut self) -> Result<Tree, UsdError> {
        self.open_stack(LayerId::ROOT)?;
        let graph = Graph::new(Site { stack: LayerId::ROOT, path: PathId::ROOT }, self);
        let mut walk = Walk {
            composer: self,
            tree: Tree::default(),
            clip_sets: ClipSets::default(),
            prototypes: HashMap::default(),
            sharing: Vec::new(),
            costs: HashMap::default(),
            deferred: Vec::new(),
            first_pass: true,
            prims: 0,
            checked: Vec::new(),
        };
        walk.reserve(1);
        if let Some(root) = walk.record(0, graph, &[])? {
            walk.descendants(root)?;
        }
        walk.first_pass = false;
        for Deferred { parent, above, estimated } in std::mem::take(&mut walk.deferred) {
            walk.prims -= estimated.prims;
            walk.composer.work -= estimated.work;
            walk.composer.above = above;
            walk.descendants(parent)?;
        }
        let mut tree = walk.tree;
        for (instance, first) in walk.sharing {
            tree.records[instance].children = tree.records[first].children.clone();
            tree.records[instance].prototype = tree.records[first].prototype;
        }
        tree.local_arcs.sort_by_key(|&(record, _)| record);
        self.check_selections();
        Ok(tree)
    }

    fn child_graph(&mut self, parent: &Parent, name: NameId) -> Result<Graph, UsdError> {
        if let Some(fanout) = &parent.fanout {
            let mut part = fanout.part(&parent.graph, name);
            let old = part.nodes.len();
            // Whatever may depend on the rest of the graph is done again with the whole.
            if self.step_down(&mut part, name).is_ok()
                && !self.used_outside_selection
                && !part.nodes[old..].iter().any(|node| fanout.may_affect(node, name, &self.paths))
            {
                return Ok(part);
            }
        }
        let mut graph = parent.graph.clone();
        self.step_down(&mut graph, name).map(|()| graph)
    }

    /// Turns the graph of a prim into that of its child.
    fn step_down(&mut self, graph: &mut Graph, name: NameId) -> Result<(), UsdError> {
        graph.descend(name, self);
        (self.arcs_added, self.implying, self.used_outside_selection) = (0, 0, false);
        self.prim_start = Some(self.work);
        let outcome = Builder::complete(self, graph, None);
        self.prim_start = None;
        outcome
    }
}

impl Walk<'_, '_> {
    fn descendants(&mut self, top: Parent) -> Result<(), UsdError> {
        let mut stack = vec![self.enter(top)?];
        while let Some(parent) = stack.last_mut() {
            let Some(name) = parent.names.next() else {
                stack.pop().into_iter().for_each(|parent| self.leave(parent));
                continue;
            };
            let record = self.tree.records[parent.record].children.end as usize;
            let record = record - parent.names.len() - 1;
            let mut graph = self.composer.child_graph(parent, name)?;
            self.composer.check_references(&graph);
            let local = graph.nodes.iter().filter(|node| node.is_local_arc());
            self.tree.local_arcs.extend(local.map(|node| (record as u32, node.site.path)));
            graph.finalize(&self.composer.paths);
            if let Some(child) = self.record(record, graph, &parent.clips)? {
                stack.push(self.enter(child)?);
            }
        }
        Ok(())
    }

    fn enter(&mut self, mut parent: Parent) -> Result<Parent, UsdError> {
        let names = self.child_names(&parent.graph, parent.prototype.is_some())?;
        parent.before = Cost { prims: self.prims, work: self.composer.work };
        self.count(names.len())?;
        if names.len() > 1 {
            parent.fanout = Fanout::of(&parent.graph, self.composer);
        }
        self.tree.records[parent.record].children = self.reserve(names.len());
        if !names.is_empty() {
            let limit = self.composer.options.limits.prim_nesting;
            self.composer.check("prim_nesting", self.composer.above.len() + 1, limit)?;
        }
        parent.names = names.into_iter();
        let path = self.tree.records[parent.record].path;
        self.composer.above.push((path, parent.prototype.is_some()));
        Ok(parent)
    }

    fn leave(&mut self, parent: Parent) {
        self.composer.above.pop();
        let prims = self.prims - parent.before.prims;
        if let Some(prototype) = parent.prototype {
            self.prototypes.insert(prototype, (parent.record, prims));
        }
        if let Some(subtree_key) = parent.subtree_key {
            self.costs
                .insert(subtree_key, Cost { prims, work: self.composer.work - parent.before.work });
        }
    }

    fn count(&mut self, prims: usize) -> Result<(), UsdError> {
        self.prims = self.prims.saturating_add(prims);
        self.composer.check("prims", self.prims, self.composer.options.limits.prims)
    }

    fn reserve(&mut self, count: usize) -> Range<u32> {
        let blank = Record {
            path: PathId::ROOT,
            opinions: 0..0,
            children: 0..0,
            prototype: None,
            specifier: Specifier::Def,
            active: true,
            hides_child_opinions: false,
            is_drafted: false,
        };
        let start = self.tree.records.len();
        self.tree.records.resize(start + count, blank);
        start as u32..(start + count) as u32
    }

    /// Fills in a prim's record. Returns the prim if it has children to compose now.
    fn record(
        &mut self,
        at: usize,
        mut graph: Graph,
        clips_above: &[Arc<AnchoredClips>],
    ) -> Result<Option<Parent>, UsdError> {
        let mut clips = self.clip_sets.of_prim(&graph, clips_above, self.composer)?;
        let opinions = self.opinions(&graph, &clips);
        let composer = &*self.composer;
        let live = || graph.nodes.iter().filter(|node| node.is_live());
        let gives_children =
            |node: &Node| composer.prim_specs(node.specs).any(|spec| !spec.children.is_empty());
        let record = &mut self.tree.records[at];
        (record.path, record.opinions) = (graph[NodeId::ROOT].site.path, opinions);
        if record.path != PathId::ROOT {
            let mut specs = live().flat_map(|node| composer.prim_specs(node.specs));
            record.active =
                specs.find_map(|spec| spec.metadata.get("active")?.as_bool()) != Some(false);
            record.specifier = specifier(&graph, composer);
            record.is_drafted = composer.assets.drafted.is_some_and(|draft| {
                let ancestral = graph.nodes[1..].iter().filter(|it| it.is_live() && !it.direct);
                let own = &composer.specs[graph[NodeId::ROOT].specs.range()];
                matches!(own, [only] if only.layer == draft.layer())
                    && ancestral.map(|node| node.specs).all(|specs| specs.is_empty())
            });
        }
        let mut prototype = None;
        if record.active && graph.is_instance(composer) {
            record.hides_child_opinions = live().any(|node| !node.direct && gives_children(node));
            let key = Prototype::of(&graph, composer);
            if let Some(&(first, prims)) = self.prototypes.get(&key) {
                self.sharing.push((at, first));
                return self.count(prims).map(|()| None);
            }
            (record.prototype, prototype) = (Some(record.path), Some(key));
            graph.make_unshared_inert(&composer.paths);
            // As in Pixar, clips on an instance or above it do not reach into the prototype.
            clips.clear();
        } else if !record.active || !live().any(gives_children) {
            return Ok(None);
        }
        let has_arcs = graph.nodes.iter().any(|node| node.direct);
        let subtree_key = (self.first_pass && has_arcs).then(|| subtree_key(&graph, composer));
        let (fanout, names, before) = Default::default();
        self.defer_if_known(Parent {
            record: at,
            graph,
            fanout,
            clips,
            names,
            prototype,
            subtree_key,
            before,
        })
    }

    fn defer_if_known(&mut self, mut parent: Parent) -> Result<Option<Parent>, UsdError> {
        let known = parent.subtree_key.as_ref().and_then(|subtree_key| self.costs.get(subtree_key));
        // Deferring a subtree takes memory too, which is not worth it for a small one.
        let Some(&estimated) = known.filter(|cost| cost.work > 10_000) else {
            return Ok(Some(parent));
        };
        if let Some(prototype) = &parent.prototype {
            self.prototypes.insert(prototype.clone(), (parent.record, estimated.prims));
        }
        parent.subtree_key = None;
        self.deferred.push(Deferred { parent, above: self.composer.above.clone(), estimated });
        self.composer.work += estimated.work;
        self.count(estimated.prims)?;
        self.composer.spend(self.composer.above.len()).map(|()| None)
    }

    fn opinions(&mut self, graph: &Graph, clips: &[Arc<AnchoredClips>]) -> Range<u32> {
        let start = self.tree.opinions.len() as u32;
        for node in graph.nodes.iter().filter(|node| node.is_live()) {
            // Clips come right after the layer that names their files.
            let paths = &self.composer.paths;
            let mut clips: Vec<_> =
                clips.iter().filter(|set| set.covers(node.site, paths)).collect();
            clips.sort_by_key(|set| set.position);
            let mut clips = clips.into_iter().peekable();
            for at in node.specs.range().map(Some).chain([None]) {
                let spec = at.map(|at| self.composer.specs[at]);
                let position = spec.map_or(u32::MAX, |spec| spec.position);
                while let Some(set) = clips.next_if(|set| set.position < position) {
                    let source = Source::Clips(set.clips_at(node.site.path, self.composer).into());
                    let mut to_stage = Mapping::identity();
                    to_stage.time = set.to_stage;
                    self.tree.opinions.push(Opinion { source, to_stage });
                }
                let Some(spec) = spec else { break };
                let mut to_stage = node.to_root.clone();
                let offset = self.composer.layer_offset(node.site.stack, position);
                to_stage.time = to_stage.time.after(offset);
                let source = Source::Spec(spec.layer, spec.id);
                self.tree.opinions.push(Opinion { source, to_stage });
                self.check_once(spec.layer, spec.id, node.site.path);
            }
        }
        start..self.tree.opinions.len() as u32
    }

    fn check_once(&mut self, layer: LayerId, spec: SpecId, path: PathId) {
        let unseen = &self.composer.assets.layers[self.checked.len()..];
        self.checked.extend(unseen.iter().map(|layer| vec![false; layer.spec_count()]));
        if !std::mem::replace(&mut self.checked[layer.index()][spec.index()], true) {
            self.composer.check_spec(layer, spec, path);
        }
    }

    /// Weaker opinions name their children first, and each may reorder those so far.
    fn child_names(&mut self, graph: &Graph, instance: bool) -> Result<Vec<NameId>, UsdError> {
        let composer = &mut *self.composer;
        let mut names = List::new();
        let counts = |node: &&Node| if instance { node.is_shared() } else { node.is_live() };
        let nodes = graph.nodes.iter().rev().filter(counts);
        for at in nodes.flat_map(|node| node.specs.range().rev()) {
            let Composer { assets, paths, specs, .. } = composer;
            let layer = assets.layer(specs[at].layer);
            let spec = &layer[specs[at].id];
            let own = spec.children.iter().map(|&child| paths.name_id(&layer[child].name));
            let mut steps = own.len();
            if names.is_empty() {
                // One spec names no child twice.
                names = List::Short(own.collect());
            } else if steps > 0 {
                names.edit(ListEdit::Add, own.collect());
            }
            if let Some(order) = spec.metadata.get("primOrder").and_then(|order| order.as_tokens())
            {
                let order = order.iter().map(|name| paths.name_id(name)).collect();
                steps += names.edit(ListEdit::Reorder, order);
            }
            composer.spend(steps)?;
        }
        Ok(names.into_vec())
    }
}

fn subtree_key(graph: &Graph, composer: &Composer<'_>) -> SubtreeKey {
    let live = graph.nodes.iter().filter(|node| node.is_live());
    let specs = live.flat_map(|node| &composer.specs[node.specs.range()]);
    (specs.map(|spec| (spec.layer, spec.id)))
        .filter(|&(layer, id)| !composer.assets.layer(layer)[id].children.is_empty())
        .collect()
}

/// Returns the strongest specifier that is not `over`. Inheriting from a class does not make a
/// class of a prim that is defined anywhere else.
fn specifier(graph: &Graph, composer: &Composer<'_>) -> Specifier {
    let mut found = Specifier::Over;
    let inherits = |id: NodeId| graph[id].edge.kind == ArcKind::Inherit && !graph[id].ancestral;
    for id in graph.ids().filter(|&id| graph[id].is_live()) {
        for spec in composer.prim_specs(graph[id].specs) {
            match spec.specifier {
                Specifier::Over => {}
                Specifier::Class if graph.ancestry(id).any(inherits) => found = Specifier::Class,
                defining => return defining,
            }
        }
    }
    found
}
