//! Layer stacks, and the specs that one has at a path.

use std::ops::Range;

use foldhash::HashMap;

use super::Composer;
use super::paths::{NameId, PathId, Step};
use crate::assets::{Drafted, LayerId};
use crate::layer::{Arcs, LayerOffset, PrimSpec, SpecId};
use crate::{UsdError, UsdErrorKind, WarningKind};

/// The most specs at a site that are asked one by one for a child.
const FEW: usize = 16;

/// A layer and all its sublayers, strongest first, each with its offset to the first.
pub(super) type Stack = Box<[(LayerId, LayerOffset)]>;

/// A path in the layer stack of one root layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub(super) stack: LayerId,
    pub(super) path: PathId,
}

/// One layer's spec at a site.
#[derive(Clone, Copy, Debug)]
pub(super) struct SiteSpec {
    pub(super) layer: LayerId,
    /// The layer's place in the stack.
    pub(super) position: u32,
    pub(super) id: SpecId,
}

/// All the specs at a site, strongest first, as a range of [`Composer::specs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Specs(u32, u32);

impl Specs {
    pub(super) fn is_empty(self) -> bool {
        self.0 == self.1
    }

    pub(super) fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl Composer<'_> {
    /// Reads the sublayers of `root`, unless that is done.
    pub(super) fn open_stack(&mut self, root: LayerId) -> Result<(), UsdError> {
        if self.stacks.contains_key(&root) {
            return Ok(());
        }
        let session =
            self.assets.drafted.and_then(Drafted::session).filter(|_| root == LayerId::ROOT);
        let tops = session.into_iter().chain([root]);
        let mut stack = Vec::from_iter(tops.map(|layer| (layer, LayerOffset::IDENTITY)));
        // The layers that lead to the present one, each with the next of its sublayers to read.
        let mut open = vec![(root, LayerOffset::IDENTITY, 0)];
        while let Some((id, outer, next)) = open.pop() {
            let layer = self.assets.layer(id).clone();
            if next == 0 {
                self.check_relocates(id, SpecId::ROOT, PathId::ROOT);
            }
            let Some(sublayer) = layer.sublayers().get(next) else { continue };
            open.push((id, outer, next + 1));
            self.spend(open.len() + Self::ALLOCATION)?;
            let Some(inner) = self.load(id, PathId::ROOT, &sublayer.asset)? else { continue };
            if open.iter().any(|&(above, ..)| above == inner) {
                let cause = format!("sublayer @{}@ leads back to this layer", sublayer.asset);
                return Err(UsdError::new(layer.name(), UsdErrorKind::Loop(cause)));
            }
            let offset = self.valid_offset(sublayer.offset, id, PathId::ROOT);
            let offset = outer.after(offset.between(&layer, self.assets.layer(inner)));
            stack.push((inner, offset));
            open.push((inner, offset, 0));
            self.check("arcs", stack.len(), self.options.limits.arcs)?;
            self.check("arc_nesting", open.len(), self.options.limits.arc_nesting.into())?;
        }
        let start = self.specs.len() as u32;
        let roots = stack.iter().zip(0..);
        self.specs.extend(roots.map(|(&(layer, _), position)| SiteSpec {
            layer,
            position,
            id: SpecId::ROOT,
        }));
        let site = Site { stack: root, path: PathId::ROOT };
        self.sites.insert(site, Specs(start, self.specs.len() as u32));
        self.stacks.insert(root, stack.into());
        Ok(())
    }

    /// Returns the root layer and its sublayers, strongest first.
    pub(crate) fn root_stack(&self) -> Vec<LayerId> {
        self.stacks[&LayerId::ROOT].iter().map(|&(layer, _)| layer).collect()
    }

    pub(super) fn valid_offset(
        &mut self,
        offset: LayerOffset,
        layer: LayerId,
        path: PathId,
    ) -> LayerOffset {
        if offset.is_valid() {
            return offset;
        }
        let LayerOffset { offset, scale } = offset;
        let cause = format_args!("the time offset {offset} with scale {scale} is ignored");
        self.warn(WarningKind::Invalid, layer, path, cause);
        LayerOffset::IDENTITY
    }

    /// Returns the offset from a layer of a stack to the stack's root layer.
    pub(super) fn layer_offset(&self, stack: LayerId, position: u32) -> LayerOffset {
        if position == 0 { LayerOffset::IDENTITY } else { self.stacks[&stack][position as usize].1 }
    }

    /// Returns the specs at any site of an open stack.
    pub(super) fn specs_at(&mut self, site: Site) -> Specs {
        let mut unknown = Vec::new();
        let mut at = site;
        let mut specs = loop {
            if let Some(&specs) = self.sites.get(&at) {
                break specs;
            }
            unknown.push(at);
            at.path = self.paths.parent(at.path);
        };
        for at in unknown.into_iter().rev() {
            specs = self.specs_below(specs, self.paths.step(at.path));
            self.sites.insert(at, specs);
        }
        specs
    }

    /// Returns the specs one step below `specs`.
    pub(super) fn specs_below(&mut self, specs: Specs, step: Step) -> Specs {
        if let Step::Child(name) = step
            && specs.range().len() > FEW
        {
            if !self.child_index.contains_key(&specs) {
                let children = self.children_of(specs);
                self.child_index.insert(specs, children);
            }
            let below = self.child_index[&specs].get(&name).copied().unwrap_or(Specs(0, 0));
            self.work += (below.range().len() * Self::ALLOCATION) as u64;
            return below;
        }
        let start = self.specs.len();
        for at in specs.range() {
            let spec = self.specs[at];
            let layer = self.assets.layer(spec.layer);
            let below = match step {
                Step::Child(name) => layer.child(spec.id, self.paths.name(name)),
                Step::Variant { set, variant } => {
                    layer.variant(spec.id, self.paths.name(set), self.paths.name(variant))
                }
            };
            self.specs.extend(below.map(|id| SiteSpec { id, ..spec }));
        }
        self.work += (specs.range().len() + (self.specs.len() - start) * Self::ALLOCATION) as u64;
        Specs(start as u32, self.specs.len() as u32)
    }

    /// Returns the specs of every child of a site.
    fn children_of(&mut self, specs: Specs) -> HashMap<NameId, Specs> {
        let mut children = Vec::new();
        for &spec in &self.specs[specs.range()] {
            let layer = self.assets.layer(spec.layer);
            for &id in &layer[spec.id].children {
                children.push((self.paths.name_id(&layer[id].name), SiteSpec { id, ..spec }));
            }
        }
        self.work += (specs.range().len() + children.len() * Self::ALLOCATION) as u64;
        children.sort_by_key(|&(name, _)| name);
        let keep = |child: &[(NameId, SiteSpec)]| {
            let start = self.specs.len() as u32;
            self.specs.extend(child.iter().map(|&(_, spec)| spec));
            (child[0].0, Specs(start, self.specs.len() as u32))
        };
        children.chunk_by(|a, b| a.0 == b.0).map(keep).collect()
    }

    pub(super) fn prim_specs(&self, specs: Specs) -> impl DoubleEndedIterator<Item = &PrimSpec> {
        self.specs[specs.range()].iter().map(|spec| &self.assets.layer(spec.layer)[spec.id])
    }

    pub(super) fn arcs_at(&self, specs: Specs) -> impl Iterator<Item = &Arcs> {
        self.prim_specs(specs).filter_map(|spec| spec.arcs.as_deref())
    }

    /// Visits the arcs of a site from the weakest layer up, the order in which lists are edited.
    pub(super) fn visit_arcs(
        &mut self,
        specs: Specs,
        mut visit: impl FnMut(&mut Self, SiteSpec, &Arcs),
    ) {
        for at in specs.range().rev() {
            let spec = self.specs[at];
            let layer = self.assets.layer(spec.layer).clone();
            if let Some(arcs) = &layer[spec.id].arcs {
                visit(self, spec, arcs);
            }
        }
    }
}
