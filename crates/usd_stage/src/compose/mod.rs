//! Composition: from layers to a tree of prims, each with its opinions in order of strength.
//!
//! `tree` walks the namespace. For each prim it takes the parent's `graph` of sites one level down,
//! and `builder` adds the arcs found there: `references`, `classes` and `variants`. `strength`
//! orders them, and `fanout` spares the children of a wide graph most of it. Only the opinions
//! outlive the walk. The words are those of Pixar's Pcp library, where a graph is a prim index.

mod builder;
mod classes;
mod clip_sets;
mod fanout;
mod graph;
mod mapping;
mod paths;
mod prototype;
mod references;
mod stack;
mod strength;
mod tree;
mod variant_queue;
mod variants;

use std::fmt;

use foldhash::{HashMap, HashSet};
pub(crate) use mapping::Mapping;
pub(crate) use paths::{PathId, Paths};
pub(crate) use tree::{Opinion, Record, Source, Tree};

use self::paths::NameId;
use self::stack::{Site, SiteSpec, Specs, Stack};
use crate::assets::{Assets, LayerId};
use crate::layer::{PropertySpec, SpecId};
use crate::value::is_expression;
use crate::warning::Warnings;
use crate::{Limits, OpenOptions, Token, UsdError, UsdErrorKind, WarningKind};

/// What all the prims of a stage share while it is composed.
pub(crate) struct Composer<'o> {
    options: &'o OpenOptions,
    pub(crate) assets: Assets<'o>,
    pub(crate) paths: Paths,
    pub(crate) warnings: Warnings,
    stacks: HashMap<LayerId, Stack>,
    specs: Vec<SiteSpec>,
    /// The specs of the sites that arcs have led to.
    sites: HashMap<Site, Specs>,
    /// For the sites with many specs, those of each child.
    child_index: HashMap<Specs, HashMap<NameId, Specs>>,
    /// The caller's selections by prim and set, and whether each has chosen a variant.
    selections: HashMap<(PathId, NameId), (NameId, bool)>,
    /// The prims above the one being composed, from `/` down, and whether each is an instance.
    above: Vec<(PathId, bool)>,
    /// The assets that a warning has named.
    reported: HashSet<(LayerId, Token)>,
    /// Arcs added to the prim being composed.
    arcs_added: usize,
    /// The depth of the chain of classes being implied.
    implying: usize,
    /// Whether a variant of the prim being composed was chosen by what some other prim selects.
    used_outside_selection: bool,
    /// Steps taken, and those estimated for the subtrees that are deferred.
    work: u64,
    /// The steps taken before the arcs of the present prim, while those are being followed.
    prim_start: Option<u64>,
}

impl<'o> Composer<'o> {
    /// The steps that we charge for making something that takes memory, beside one for a look.
    const ALLOCATION: usize = 8;
    /// The steps for each distinct path, which the stage keeps.
    const PATH: u64 = 32;

    pub(crate) fn new(assets: Assets<'o>, options: &'o OpenOptions) -> Self {
        let mut paths = Paths::new();
        let selections = options.variants.iter().map(|selection| {
            let [set, variant] =
                [&selection.set, &selection.variant].map(|name| paths.name_id(&name[..].into()));
            ((paths.intern(&selection.prim), set), (variant, false))
        });
        Self {
            options,
            assets,
            selections: selections.collect(),
            paths,
            warnings: Warnings::default(),
            stacks: HashMap::default(),
            specs: Vec::new(),
            sites: HashMap::default(),
            child_index: HashMap::default(),
            above: Vec::new(),
            reported: HashSet::default(),
            arcs_added: 0,
            implying: 0,
            used_outside_selection: false,
            work: 0,
            prim_start: None,
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), UsdError> {
        self.work = self.work.saturating_add(steps as u64);
        let Limits { work, prim_work, .. } = self.options.limits;
        if self.prim_start.is_some_and(|start| self.work - start > prim_work) {
            return Err(self.over("prim_work", prim_work));
        }
        if self.work.saturating_add(self.paths.len() as u64 * Self::PATH) > work {
            return Err(self.over("work", work));
        }
        Ok(())
    }

    pub(crate) fn check(&self, limit: &'static str, n: usize, most: usize) -> Result<(), UsdError> {
        if n > most { Err(self.over(limit, most as u64)) } else { Ok(()) }
    }

    fn over(&self, limit: &'static str, value: u64) -> UsdError {
        UsdError::new(self.assets.layer(LayerId::ROOT).name(), UsdErrorKind::Limit { limit, value })
    }

    /// Returns whether `site` is an instance, if it is a prim above the one being composed.
    fn is_instance_above(&self, site: Site) -> Option<bool> {
        let &(path, instance) = self.above.get(self.paths.steps(site.path) as usize)?;
        (site == Site { stack: LayerId::ROOT, path }).then_some(instance)
    }

    /// Returns the layer that `from` names at `at`, or `None` after a warning. Only a limit stops
    /// the stage from opening.
    fn load(
        &mut self,
        from: LayerId,
        at: PathId,
        asset: &Token,
    ) -> Result<Option<LayerId>, UsdError> {
        let id = self.assets.resolve(from, asset);
        let (kind, cause) = if is_expression(asset) {
            (WarningKind::Unsupported, format!("the expression {asset} is not evaluated"))
        } else if self.assets.location(id).has_extension("mtlx") {
            (WarningKind::Unsupported, format!("the MaterialX layer @{asset}@ is not read"))
        } else {
            match self.assets.load(id) {
                Ok(layer) => return Ok(Some(layer)),
                Err(error) if matches!(error.kind(), UsdErrorKind::Limit { .. }) => {
                    return Err(error);
                }
                Err(error) => (WarningKind::Layer, format!("@{asset}@ is left out: {error}")),
            }
        };
        if self.reported.insert((from, asset.clone())) {
            self.warn(kind, from, at, format_args!("{cause}"));
        }
        Ok(None)
    }

    fn warn(&mut self, kind: WarningKind, layer: LayerId, at: PathId, cause: fmt::Arguments<'_>) {
        let file = self.assets.layer(layer).name();
        let message = match at {
            PathId::ROOT => format!("{file}: {cause}"),
            _ => format!("{file}: <{}>: {cause}", self.paths.to_path(at)),
        };
        self.work += message.len() as u64;
        self.warnings.add(kind, message);
    }

    fn check_relocates(&mut self, layer: LayerId, spec: SpecId, at: PathId) {
        if self.assets.layer(layer)[spec].arcs.as_ref().is_some_and(|arcs| arcs.has_relocates) {
            let cause = format_args!("relocates are not applied, so prims keep their old paths");
            self.warn(WarningKind::Unsupported, layer, at, cause);
        }
    }

    /// Warns of what a spec holds that we do not evaluate.
    fn check_spec(&mut self, layer: LayerId, spec: SpecId, at: PathId) {
        self.check_relocates(layer, spec, at);
        let found =
            |property: &PropertySpec| Some((property.name.clone(), property.unevaluated()?));
        let properties = self.assets.layer(layer)[spec].properties.iter();
        for (name, what) in Vec::from_iter(properties.filter_map(found)) {
            let cause = format_args!("the {what} of `{name}` is not evaluated");
            self.warn(WarningKind::Unsupported, layer, at, cause);
        }
    }
}
