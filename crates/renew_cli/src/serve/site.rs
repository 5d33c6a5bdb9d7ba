//! What `renew serve --http` gives to browsers.

use std::path::PathBuf;

use anyhow::ensure;
use renew_collab::Site;
use renew_collab::replicate_web::Origin;

/// The viewer's files, which are none without the feature `viewer`.
const VIEWER: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/viewer.rs"));

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct SiteArgs {
    /// Let pages from this site connect too, as in `https://example.com`.
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<Origin>,
    /// Serve the files in this folder to anyone, in place of the viewer.
    #[arg(long, value_name = "DIR", requires = "http")]
    page: Option<PathBuf>,
}

impl SiteArgs {
    pub(super) fn site(&self) -> anyhow::Result<Site> {
        let mut site = Site::default();
        self.allow_origin.iter().for_each(|origin| site.allow(origin.clone()));
        match &self.page {
            None => VIEWER.iter().for_each(|&(name, bytes)| site.add_file(name, bytes)),
            Some(folder) => {
                ensure!(folder.join("index.html").exists(), "{}: no index.html", folder.display());
                site.add_folder(folder)?;
            }
        }
        Ok(site)
    }
}
