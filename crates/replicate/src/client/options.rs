use crate::Credential;

/// The credential and the limits of a [`Client`](crate::Client). Each limit is checked before memory is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientOptions {
    /// What to show a server that [judges credentials](crate::ServerOptions::judges_credentials).
    pub credential: Option<Credential>,
    /// A bound on the server's entity indices, and so on their number. The default is 2^22.
    pub max_entities: u32,
    /// The largest message: one asset, or one structural record. The default is 256 MiB.
    pub max_message_bytes: u32,
    /// The most geometry and other assets to hold. Each counts as its size on the wire, and at least
    /// 1 KiB. The default is 4 GiB.
    pub max_geometry_bytes: u64,
    /// The most text to hold, in all names, texts and lists together. The default is 1 GiB.
    pub max_text_bytes: u64,
    /// Datagrams that overtake their structure wait in this much memory, and any more are dropped
    /// to be sent again. The default is 8 MiB.
    pub max_waiting_bytes: usize,
    /// The most of the application's messages that may wait to be sent, and to be read. The default is
    /// 64 MiB of each.
    pub max_queued_bytes: usize,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            credential: None,
            max_entities: 1 << 22,
            max_message_bytes: 256 << 20,
            max_geometry_bytes: 4 << 30,
            max_text_bytes: 1 << 30,
            max_waiting_bytes: 8 << 20,
            max_queued_bytes: 64 << 20,
        }
    }
}
