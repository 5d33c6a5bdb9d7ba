//! `renew tree`.

use anyhow::Context;

use crate::listing::Listing;
use crate::load::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    listing: Listing,
}

pub(crate) fn run(Args { source, listing }: &Args) -> anyhow::Result<()> {
    let (world, _stage) = source.load()?;
    listing.print(&world).with_context(|| source.file.display().to_string())
}
