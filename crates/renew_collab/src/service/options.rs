use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::{Components, Journal, Site, UsdFollower};

/// What a [`Service`](crate::Service) keeps, and where it listens.
#[derive(Debug)]
#[non_exhaustive]
pub struct ServiceOptions {
    /// The types that the scene holds.
    pub components: Components,
    /// Where the journal is.
    pub journal: Journal,
    /// A hash of what the world was made from, such as [`hash_stage`](crate::hash_stage) gives. A journal
    /// that began from something else is not opened. With `None`, the default, any is.
    pub source: Option<[u8; 32]>,
    /// The absolute path of the file that it was made from, for those who export the [`Past`](crate::Past).
    /// It is kept only if it is UTF-8.
    pub source_file: Option<PathBuf>,
    /// What guests are told [about](crate::Guest::about) the scene. It is not stored.
    pub about: BTreeMap<String, String>,
    /// How many bytes of the latest edits are kept for the [`Past`](crate::Past), at least. Up to about
    /// twice as many are. The default is 16 MiB, in which 50,000 small ones fit.
    pub history_bytes: u64,
    /// The UDP address to listen on. By default it is on loopback. Without a port it has the last one
    /// that the folder had, so that URLs stay the same.
    pub address: Option<SocketAddr>,
    /// The TCP address on which to serve HTTP and WebSocket, if any. The same goes for its port.
    pub http: Option<SocketAddr>,
    /// What browsers get there.
    pub site: Site,
    /// How many clients may be connected at once. The default is 1,024.
    pub max_clients: usize,
    /// The source, and the file in which to keep an override layer of it current.
    pub save: Option<(UsdFollower, PathBuf)>,
    /// The source, if clients are to see it [played](crate::Service::set_time).
    pub play: Option<UsdFollower>,
    /// The source, if each guest may [play it](crate::Guest::seek) for itself. It is not used beside `play`.
    pub timeline: Option<UsdFollower>,
}

impl Default for ServiceOptions {
    fn default() -> Self {
        let (components, journal, source, source_file, about, address, http, save, play) =
            Default::default();
        let (history_bytes, max_clients) = (16 << 20, 1024);
        Self {
            components,
            journal,
            source,
            source_file,
            about,
            history_bytes,
            address,
            http,
            site: Site::default(),
            max_clients,
            save,
            play,
            timeline: None,
        }
    }
}
