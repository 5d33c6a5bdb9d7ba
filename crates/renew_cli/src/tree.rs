//! `renew tree`.

use std::io;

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
    let (world, _stage) = source.load(|_| ())?;
    // The file is to blame for a missing prim, but not for a failing stdout.
    listing.print(&world).map_err(|error| match error.is::<io::Error>() {
        true => error,
        false => error.context(source.file.display().to_string()),
    })
}
