//! What one layer says about a prim or a property.

use std::sync::Arc;

use super::{ListOp, Spline};
use crate::{Dictionary, Path, Token, Value};

/// A prim spec's place in its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpecId(pub(crate) u32);

impl SpecId {
    /// The spec of `/`, whose children are the root prims and whose metadata is the layer's.
    pub const ROOT: Self = Self(0);

    /// Returns a number below the layer's [`spec_count`](super::Layer::spec_count).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The word that opens a prim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Specifier {
    /// `def`: it is part of the scene.
    Def,
    /// `over`: it only has opinions on a prim that something else may define.
    #[default]
    Over,
    /// `class`: it is there to be inherited or referenced.
    Class,
}

/// A layer's opinions on one prim, or the contents of one variant.
#[derive(Debug, Default)]
pub struct PrimSpec {
    /// The prim's name, or the variant's.
    pub name: Token,
    pub specifier: Specifier,
    pub type_name: Option<Token>,
    /// All metadata that [`Arcs`] does not hold: `active`, `instanceable`, `kind`, `apiSchemas`,
    /// `clips`, `clipSets` and so on. `reorder nameChildren` and `reorder rootPrims` are the tokens
    /// `primOrder`; `reorder properties` is `propertyOrder`; `doc` is `documentation`.
    pub metadata: Dictionary,
    /// In authored order.
    pub children: Box<[SpecId]>,
    /// In order of name.
    pub properties: Box<[PropertySpec]>,
    pub arcs: Option<Box<Arcs>>,
}

impl PrimSpec {
    /// Returns the property called `name`, in logarithmic time.
    pub fn property(&self, name: &str) -> Option<&PropertySpec> {
        // Most names differ in length, which makes a short scan cheaper than ordering them.
        if self.properties.len() <= 16 {
            return self.properties.iter().find(|property| property.name == name);
        }
        let at = self.properties.binary_search_by(|property| property.name.as_str().cmp(name));
        at.ok().map(|at| &self.properties[at])
    }
}

/// The part of a prim spec that brings in other specs.
#[derive(Debug, Default)]
pub struct Arcs {
    pub inherits: ListOp<Path>,
    pub specializes: ListOp<Path>,
    pub references: ListOp<Reference>,
    pub payloads: ListOp<Reference>,
    /// The `variantSets` metadata: which sets take part, and in what order.
    pub variant_set_names: ListOp<Token>,
    /// The `variants` metadata, as set and selection, in order of set.
    pub variant_selections: Vec<(Token, Token)>,
    /// In order of name.
    pub variant_sets: Vec<VariantSet>,
    /// Whether `relocates` are authored here. On [`SpecId::ROOT`] they are the layer's.
    pub has_relocates: bool,
}

impl Arcs {
    /// Sets `variant_sets` from sets and their variants. Of two of one name, the last is kept.
    pub(crate) fn set_variants(&mut self, mut variants: Vec<(Token, SpecId)>, specs: &[PrimSpec]) {
        let name = |id: SpecId| &specs[id.index()].name;
        variants.reverse();
        variants.sort_by(|a, b| (&a.0, name(a.1)).cmp(&(&b.0, name(b.1))));
        variants.dedup_by(|a, b| a.0 == b.0 && name(a.1) == name(b.1));
        self.variant_sets = (variants.chunk_by(|a, b| a.0 == b.0))
            .map(|set| VariantSet {
                name: set[0].0.clone(),
                variants: set.iter().map(|(_, id)| *id).collect(),
            })
            .collect();
    }
}

#[derive(Debug)]
pub struct VariantSet {
    pub name: Token,
    /// In order of name.
    pub variants: Vec<SpecId>,
}

/// A reference or a payload.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// As authored; empty for a prim of the same layer stack.
    pub asset: Token,
    /// `None` for the target's default prim.
    pub prim: Option<Path>,
    pub offset: LayerOffset,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SubLayer {
    pub asset: Token,
    pub offset: LayerOffset,
}

/// Takes a time in the target layer to `time * scale + offset`. As authored: it may not be finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayerOffset {
    pub offset: f64,
    pub scale: f64,
}

impl LayerOffset {
    pub const IDENTITY: Self = Self { offset: 0.0, scale: 1.0 };
}

/// A layer's opinions on one attribute or relationship.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PropertySpec {
    pub name: Token,
    /// An attribute's type, such as `point3f[]`; `None` on a relationship.
    pub type_name: Option<Token>,
    pub custom: bool,
    pub uniform: bool,
    pub default: Option<Value>,
    /// Never empty.
    pub time_samples: Option<Arc<TimeSamples>>,
    pub spline: Option<Arc<Spline>>,
    /// A relationship's targets, or an attribute's connections.
    pub targets: Option<Arc<ListOp<Path>>>,
    pub metadata: Dictionary,
}

impl PropertySpec {
    /// Names the first thing here that we do not evaluate.
    pub(crate) fn unevaluated(&self) -> Option<&'static str> {
        let samples = self.time_samples.iter().flat_map(|samples| &samples.values);
        self.default.iter().chain(samples).find_map(Value::unevaluated)
    }
}

/// Values at strictly increasing times, none of them NaN. The two lists have the same length.
#[derive(Debug, PartialEq)]
pub struct TimeSamples {
    pub times: Arc<[f64]>,
    pub values: Box<[Value]>,
}

impl TimeSamples {
    /// Takes samples in any order, none at NaN. Of two at one time, the last is kept.
    pub(crate) fn from_unsorted(mut samples: Vec<(f64, Value)>) -> Option<Arc<Self>> {
        if !samples.is_sorted_by(|a, b| a.0 < b.0) {
            samples.reverse();
            // Adding zero makes the two zeros one time.
            samples.sort_by(|a, b| (a.0 + 0.0).total_cmp(&(b.0 + 0.0)));
            samples.dedup_by(|a, b| a.0 == b.0);
        }
        (!samples.is_empty()).then(|| {
            let times = samples.iter().map(|(time, _)| *time).collect();
            Arc::new(Self { times, values: samples.into_iter().map(|(_, value)| value).collect() })
        })
    }
}
