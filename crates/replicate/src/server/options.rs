use std::time::Duration;

/// The limits of a [`Server`](crate::Server). All but the first three apply to each client.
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
    /// The budget of a new client: 32 MiB by default, and none at `u64::MAX`.
    ///
    /// Up to a quarter of a second's worth may go at once.
    pub bytes_per_second: u64,
    /// No more values go out while this much is unacknowledged. The default is 8 MiB.
    pub max_unacknowledged_bytes: usize,
    /// A client that sends more is closed. The default is 2 MiB.
    pub max_incoming_bytes_per_second: u64,
    /// The time between digests, of up to 2,048 entities each. The default is 1 s.
    pub digest_interval: Duration,
    /// A client that has not greeted the server by then is closed. The default is 10 s.
    pub handshake_timeout: Duration,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            max_clients: 256,
            first_tick: 1,
            scene_id: None,
            bytes_per_second: 32 << 20,
            max_unacknowledged_bytes: 8 << 20,
            max_incoming_bytes_per_second: 2 << 20,
            digest_interval: Duration::from_secs(1),
            handshake_timeout: Duration::from_secs(10),
        }
    }
}
