//! One file's opinions, before composition. A layer never changes once it is read.

mod format;
mod list_op;
mod spec;

use std::sync::OnceLock;

pub use format::Format;
pub use list_op::{ListEdit, ListOp};
pub use spec::{
    Arcs, LayerOffset, PrimSpec, PropertySpec, Reference, SpecId, Specifier, SubLayer, TimeSamples,
    VariantSet,
};

pub use crate::bytes::Bytes;
pub use crate::path::is_identifier;
pub use crate::spline::Spline;
pub use crate::usdz::Package;
use crate::{Dictionary, Path};

/// A tree of prim specs, stored flat so that nothing recurses over it. Index it by [`SpecId`].
#[derive(Debug)]
pub struct Layer {
    name: String,
    sublayers: Vec<SubLayer>,
    specs: Vec<PrimSpec>,
    /// Parent and child, for the parents of many, in order of parent and child's name.
    wide: OnceLock<Vec<(SpecId, SpecId)>>,
}

/// The most children that are searched one by one.
const NARROW: usize = 16;

impl Layer {
    pub(crate) fn new(name: &str, sublayers: Vec<SubLayer>, mut specs: Vec<PrimSpec>) -> Self {
        specs.shrink_to_fit();
        Self { name: name.to_owned(), sublayers, specs, wide: OnceLock::new() }
    }

    /// Returns the name that the layer was read under, which errors give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the sublayers, strongest first.
    pub fn sublayers(&self) -> &[SubLayer] {
        &self.sublayers
    }

    /// Returns `defaultPrim`, `upAxis`, `timeCodesPerSecond`, `fallbackPrimTypes` and the like.
    pub fn metadata(&self) -> &Dictionary {
        &self[SpecId::ROOT].metadata
    }

    /// Returns the number of prim specs, variants and the root included.
    pub fn spec_count(&self) -> usize {
        self.specs.len()
    }

    /// Returns every prim spec and variant, each parent before its children.
    pub fn specs(&self) -> impl ExactSizeIterator<Item = (SpecId, &PrimSpec)> {
        self.specs.iter().enumerate().map(|(index, spec)| (SpecId(index as u32), spec))
    }

    /// Returns the child of `parent` called `name`, in logarithmic time once an index is built.
    pub fn child(&self, parent: SpecId, name: &str) -> Option<SpecId> {
        let children = &self[parent].children;
        if children.len() <= NARROW {
            return children.iter().copied().find(|&child| self[child].name == name);
        }
        let key = |&(parent, child): &(SpecId, SpecId)| (parent, self[child].name.as_str());
        let wide = self.wide.get_or_init(|| {
            let parents = self.specs().filter(|(_, spec)| spec.children.len() > NARROW);
            let mut pairs: Vec<_> = parents
                .flat_map(|(id, spec)| spec.children.iter().map(move |&child| (id, child)))
                .collect();
            pairs.sort_unstable_by_key(key);
            pairs
        });
        wide.binary_search_by_key(&(parent, name), key).ok().map(|at| wide[at].1)
    }

    /// Returns the contents of one of `prim`'s variants, in logarithmic time.
    pub fn variant(&self, prim: SpecId, set: &str, variant: &str) -> Option<SpecId> {
        let sets = &self[prim].arcs.as_ref()?.variant_sets;
        let variants = &sets[sets.binary_search_by_key(&set, |set| &set.name).ok()?].variants;
        variants.binary_search_by_key(&variant, |&id| &self[id].name).ok().map(|at| variants[at])
    }

    /// Returns the spec of the prim at `path`. It does not look inside variants.
    pub fn find(&self, path: &Path) -> Option<SpecId> {
        path.prim_names().try_fold(SpecId::ROOT, |parent, name| self.child(parent, name))
    }
}

impl std::ops::Index<SpecId> for Layer {
    type Output = PrimSpec;

    fn index(&self, id: SpecId) -> &PrimSpec {
        &self.specs[id.index()]
    }
}
