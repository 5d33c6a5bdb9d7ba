//! What the caller may choose when opening a stage.

use std::collections::BTreeMap;
use std::iter::successors;
use std::path::PathBuf;

use crate::{Limits, Path};

/// How a stage is opened. The default loads everything, as Pixar's library does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Whether payloads are loaded. If not, a prim that has one is still listed, without the
    /// payload's opinions and children. Default: `true`.
    pub load_payloads: bool,
    /// Exceptions to `load_payloads`: whether those at a prim and below it are loaded. The nearest
    /// prim counts. An instance's prims are shared, so name none of them. Default: none.
    pub payloads: BTreeMap<Path, bool>,
    /// Selections that override the authored ones, as in a session layer. One that selects nothing
    /// gives a warning. Default: none.
    pub variants: Vec<VariantSelection>,
    /// The only folder that the root layer's assets may come from, after following symbolic links.
    /// Any other asset is left out, with a warning. Default: `None`, any regular file.
    pub confine_to: Option<PathBuf>,
    /// Bounds on the size of the stage.
    pub limits: Limits,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self {
            load_payloads: true,
            payloads: BTreeMap::new(),
            variants: Vec::new(),
            confine_to: None,
            limits: Limits::default(),
        }
    }
}

impl OpenOptions {
    /// Returns whether a payload of the prim at `path` is loaded.
    pub(crate) fn loads(&self, path: &Path) -> bool {
        let mut lineage = successors(Some(path.clone()), Path::parent);
        lineage.find_map(|it| self.payloads.get(&it).copied()).unwrap_or(self.load_payloads)
    }
}

/// The caller's choice of a variant on one prim.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariantSelection {
    /// The prim's path on the stage.
    pub prim: Path,
    /// The name of the variant set.
    pub set: String,
    /// The name of the variant, or `""` for none.
    pub variant: String,
}

impl VariantSelection {
    /// Returns the choice of `variant` from `set` on `prim`.
    pub fn new(prim: Path, set: impl Into<String>, variant: impl Into<String>) -> Self {
        Self { prim, set: set.into(), variant: variant.into() }
    }
}
