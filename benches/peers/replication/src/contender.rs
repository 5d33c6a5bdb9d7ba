//! What each library is asked to do.

use std::time::{Duration, Instant};

/// The largest datagram, for both sides.
pub const MTU: usize = 1200;

/// The replicated component's 40 bytes: a translation, a quaternion and a scale.
pub type Fields = [f32; 10];

/// What one tick cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The application's writes, with whatever change tracking they carry.
    pub writes: Duration,
    /// Finding and encoding the changes, and reading the client's acknowledgements.
    pub server: Duration,
    /// Decoding and applying them, and acknowledging.
    pub client: Duration,
    /// From the server to the client.
    pub bytes: usize,
}

/// A server and one client, joined in memory with no loss.
pub trait Contender {
    fn spawn(&mut self, scene: &[Fields]);

    /// Gives the entities at these places in the scene new values.
    fn write(&mut self, changes: &[(usize, Fields)]);

    /// Brings the client up to date.
    fn tick(&mut self, cost: &mut Cost);

    /// Returns the client's copy of the entity at this place in the scene.
    fn mirrored(&self, index: usize) -> Option<Fields>;
}

pub fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
