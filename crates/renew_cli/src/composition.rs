//! The options that say how a stage is composed.

use std::path::PathBuf;

use usd_sync::usd_stage::{OpenOptions, Path, VariantSelection};

#[derive(Default, PartialEq, clap::Args)]
pub(crate) struct Composition {
    /// Select a variant on a prim, or none if NAME is empty.
    #[arg(long = "variant", value_name = "PATH:SET=NAME", value_parser = parse_selection)]
    variants: Vec<VariantSelection>,
    /// Leave payloads unloaded.
    #[arg(long)]
    pub(crate) no_payloads: bool,
    /// Leave out the layers that are not in this folder.
    #[arg(long, value_name = "FOLDER")]
    confine_to: Option<PathBuf>,
}

impl Composition {
    pub(crate) fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.variants.clone_from(&self.variants);
        options.load_payloads = !self.no_payloads;
        options.confine_to.clone_from(&self.confine_to);
        options
    }
}

fn parse_selection(text: &str) -> Result<VariantSelection, String> {
    const EXPECTED: &str = "expected PATH:SET=NAME";
    let (path, choice) = text.split_once(':').ok_or(EXPECTED)?;
    let (set, name) = choice.split_once('=').filter(|(set, _)| !set.is_empty()).ok_or(EXPECTED)?;
    Ok(VariantSelection::new(prim_path(path)?, set, name))
}

pub(crate) fn prim_path(text: &str) -> Result<Path, String> {
    let path = Path::parse(text).filter(|path| !path.is_root() && path.property_name().is_none());
    path.ok_or_else(|| format!("`{text}` is not the path of a prim"))
}
