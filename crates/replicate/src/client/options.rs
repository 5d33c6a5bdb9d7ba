/// The limits of a [`Client`](crate::Client). Each is checked before memory is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientOptions {
    /// A bound on the server's entity indices, and so on their number. The default is 2^22.
    pub max_entities: u32,
    /// The largest message: one geometry, or one structural record. The default is 256 MiB.
    pub max_message_bytes: u32,
    /// The most geometry to hold. Each counts as its size on the wire, and at least 1 KiB. The
    /// default is 4 GiB.
    pub max_geometry_bytes: u64,
    /// The most text to hold, in all names together. The default is 1 GiB.
    pub max_text_bytes: u64,
    /// Datagrams that overtake their structure wait in this much memory, and any more are dropped
    /// to be sent again. The default is 8 MiB.
    pub max_waiting_bytes: usize,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            max_entities: 1 << 22,
            max_message_bytes: 256 << 20,
            max_geometry_bytes: 4 << 30,
            max_text_bytes: 1 << 30,
            max_waiting_bytes: 8 << 20,
        }
    }
}
