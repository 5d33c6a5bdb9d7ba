//! What a user may choose on a prim: its variants, its payload and its references.

use foldhash::HashMap;

use crate::assets::LayerId;
use crate::draft::respell;
use crate::layer::{Arcs, LayerOffset, ListEdit};
use crate::list::List;
use crate::location::Location;
use crate::write::Literal;
use crate::{Path, Prim};

/// One of a prim's variant sets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariantSet {
    /// Its name.
    pub name: String,
    /// What can be selected, in order of name.
    pub variants: Vec<String>,
    /// What is selected, by the caller or by the strongest layer. It may be none of the `variants`.
    pub selection: Option<String>,
}

/// A reference to another file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reference {
    /// The file, as the stage's root layer would name it.
    pub asset: String,
    /// The prim in it, or `None` for its default prim.
    pub prim: Option<Path>,
    offset: LayerOffset,
}

impl Reference {
    /// Returns a reference to `prim` of `asset`, or to its default prim.
    pub fn new(asset: impl Into<String>, prim: Option<Path>) -> Self {
        Self { asset: asset.into(), prim, offset: LayerOffset::IDENTITY }
    }

    pub(crate) fn authored(reference: &crate::layer::Reference) -> Self {
        Self { offset: reference.offset, ..Self::new(&*reference.asset, reference.prim.clone()) }
    }
}

/// Prints it as USDA spells it: `@chair.usd@</Chair>`.
impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.asset.is_empty() {
            f.write_str(&Literal::Asset(&self.asset).to_text())?;
        }
        if self.prim.is_some() || self.asset.is_empty() {
            write!(f, "<{}>", self.prim.as_ref().map_or("", Path::as_str))?;
        }
        if self.offset != LayerOffset::IDENTITY {
            let [offset, scale] =
                [self.offset.offset, self.offset.scale].map(|it| Literal::Double(it).to_text());
            write!(f, " (offset = {offset}; scale = {scale})")?;
        }
        Ok(())
    }
}

impl<'a> Prim<'a> {
    /// Returns the variant sets, those of stronger opinions first. A set that is nested in a variant
    /// is listed while that is selected.
    pub fn variant_sets(self) -> Vec<VariantSet> {
        let mut names = List::new();
        for arcs in self.arcs().rev() {
            // An explicit list replaces those of its own site alone.
            for (edit, sets) in arcs.variant_set_names.edits() {
                let edit = if edit == ListEdit::Explicit { ListEdit::Prepend } else { edit };
                names.edit(edit, sets.to_vec());
            }
        }
        names.into_vec().iter().map(|name| self.variant_set(name)).collect()
    }

    fn variant_set(self, name: &str) -> VariantSet {
        let mut variants = Vec::new();
        for (layer, spec) in self.layers_and_specs() {
            let sets = spec.arcs.iter().flat_map(|arcs| &arcs.variant_sets);
            let ids = sets.filter(|set| set.name == name).flat_map(|set| &set.variants);
            variants.extend(ids.map(|&id| layer[id].name.to_string()));
        }
        variants.sort();
        variants.dedup();

        let paths = Vec::from_iter(std::iter::once(self.path()).chain(self.local_arcs()));
        let by_caller = paths.iter().find_map(|path| {
            let mut all = self.stage().options.variants.iter();
            all.rfind(|it| it.prim == *path && it.set == name).map(|it| it.variant.as_str())
        });
        let mut authored = self.arcs().flat_map(|arcs| &arcs.variant_selections);
        let selection = by_caller.or_else(|| Some(&*authored.find(|it| it.0 == name)?.1));
        let selection = selection.filter(|it| !it.is_empty()).map(str::to_owned);
        VariantSet { name: name.to_owned(), variants, selection }
    }

    /// Returns whether its payload is loaded, or `None` if it has none.
    pub fn payload_is_loaded(self) -> Option<bool> {
        let mut edits = self.arcs().flat_map(|arcs| arcs.payloads.edits());
        let has_one = edits.any(|(edit, all)| edit != ListEdit::Delete && !all.is_empty());
        has_one.then(|| self.stage().options.loads(&self.path()))
    }

    /// Returns the references to other files that the root layer and its sublayers author at this
    /// prim's own path, strongest first. Those are the ones that a stronger layer can delete.
    ///
    /// Costs a look at each of those layers.
    pub fn references(self) -> Vec<Reference> {
        let (stage, path) = (self.stage(), self.path());
        let root = Location::of_file(&stage.named.locations[LayerId::ROOT.index()].file);
        let (mut order, mut all) = (List::new(), HashMap::default());
        for id in stage.root_stack.iter().rev() {
            let (layer, location) = (&stage.layers[id.index()], &stage.named.locations[id.index()]);
            let Some(arcs) = layer.find(&path).and_then(|id| layer[id].arcs.as_ref()) else {
                continue;
            };
            order.apply(&arcs.references, |authored| {
                let mut reference = Reference::authored(authored);
                if reference.asset.is_empty() {
                    return None;
                }
                if location.folder() != root.folder() || !location.entries.is_empty() {
                    reference.asset = respell(&reference.asset, location, &root)?;
                }
                let identity =
                    (reference.asset.clone(), reference.prim.clone(), reference.offset.to_bits());
                all.insert(identity.clone(), reference);
                Some(identity)
            });
        }
        order.into_vec().iter().map(|identity| all[identity].clone()).collect()
    }

    fn arcs(self) -> impl DoubleEndedIterator<Item = &'a Arcs> {
        self.layers_and_specs().filter_map(|(_, spec)| spec.arcs.as_deref())
    }
}
