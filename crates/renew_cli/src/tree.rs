//! `renew tree`.

use std::io;

use crate::listing::Listing;
use crate::load::Source;
use crate::origin::Origin;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    origin: Origin,
}

pub(crate) fn run(Args { source, listing, origin }: &Args) -> anyhow::Result<()> {
    let (world, _stage) = origin.load(source, |_| ())?;
    // The file is to blame for a missing prim, but not for a failing stdout.
    listing.print(&world).map_err(|error| match error.is::<io::Error>() {
        true => error,
        false => error.context(source.file.display().to_string()),
    })
}
