use std::time::Duration;

/// The limits of a [`Server`](crate::Server). All from `bytes_per_second` on apply to each client.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerOptions {
    /// How many clients may be connected at once. The default is 256.
    pub max_clients: usize,
    /// The number of the first tick, at least 1, which is the default. Ticks count on in 64 bits.
    pub first_tick: u32,
    /// Names the scene, so that a client that reconnects can tell whether the server's handles still
    /// mean what they did. By default each server draws its own at random. Give two servers the
    /// same only if their worlds agree on every handle, as a world and its restored save do.
    pub scene_id: Option<u64>,
    /// Whether each client must [ask](crate::ServerEvent::Asked) to be let in. By default none does.
    pub judges_credentials: bool,
    /// How many connections may wait to be let in, beside the clients. Each new one then closes the
    /// oldest that has not asked. The default is 256.
    pub max_strangers: usize,
    /// The budget of a new client: 32 MiB by default, and none at `u64::MAX`.
    ///
    /// Up to a quarter of a second's worth may go at once.
    pub bytes_per_second: u64,
    /// No more values go out while this much is unacknowledged. The default is 8 MiB.
    pub max_unacknowledged_bytes: usize,
    /// A client that sends more is closed. The default is 2 MiB.
    pub max_incoming_bytes_per_second: u64,
    /// The longest of the application's messages that a client may send. The default is 1 MiB.
    pub max_message_bytes: u32,
    /// How many reliable messages a client may send in a second, and how many unreliable ones. More of
    /// the first wait on the client, and more of the second are dropped. The default is 1,000.
    pub max_messages_per_second: u64,
    /// A client for which more reliable messages wait is closed. The default is 64 MiB.
    pub max_queued_bytes: usize,
    /// The time between digests, of up to 2,048 entities each. The default is 1 s.
    pub digest_interval: Duration,
    /// A client that has not greeted the server and been let in by then is closed. The default is 10 s.
    pub handshake_timeout: Duration,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            max_clients: 256,
            first_tick: 1,
            scene_id: None,
            judges_credentials: false,
            max_strangers: 256,
            bytes_per_second: 32 << 20,
            max_unacknowledged_bytes: 8 << 20,
            max_incoming_bytes_per_second: 2 << 20,
            max_message_bytes: 1 << 20,
            max_messages_per_second: 1000,
            max_queued_bytes: 64 << 20,
            digest_interval: Duration::from_secs(1),
            handshake_timeout: Duration::from_secs(10),
        }
    }
}
