//! How many bytes of datagrams to queue in one update.
//!
//! A datagram goes stale while it waits in QUIC's queue, whereas a change that waits in the server
//! is merged with later ones. So the queue should hold little more than the path carries between
//! two updates, whatever that is.

/// The least that the queue may hold.
const FLOOR: usize = 32 << 10;

#[derive(Debug)]
pub(crate) struct Allowance {
    /// The size of QUIC's queue.
    capacity: usize,
    /// How full the queue may get.
    limit: usize,
    /// How full it was after the last update.
    queued: usize,
}

impl Allowance {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { capacity, limit: FLOOR, queued: 0 }
    }

    /// Starts an update, given the free space in QUIC's queue.
    pub(crate) fn renew(&mut self, space: usize) {
        let waiting = self.capacity.saturating_sub(space);
        let wanted = 2 * self.queued.saturating_sub(waiting);
        // An empty queue shows only that the path can carry at least what it was given.
        self.limit = if waiting == 0 { wanted.max(self.limit) } else { wanted };
        self.limit = self.limit.max(FLOOR).min(self.capacity);
        self.queued = waiting;
    }

    pub(crate) fn covers(&self, bytes: usize) -> bool {
        self.queued + bytes <= self.limit
    }

    pub(crate) fn spend(&mut self, bytes: usize) {
        self.queued += bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAPACITY: usize = 2 << 20;

    /// Runs updates that want to send `demand` over a path that carries `rate` between them, and
    /// returns the queue's length after the last.
    fn run(allowance: &mut Allowance, updates: usize, demand: usize, rate: usize) -> usize {
        for _ in 0..updates {
            allowance.renew(CAPACITY - allowance.queued.saturating_sub(rate));
            for _ in 0..demand / 1024 {
                if allowance.covers(1024) {
                    allowance.spend(1024);
                }
            }
        }
        allowance.queued
    }

    #[test]
    fn queue_follows_the_path() {
        let mut allowance = Allowance::new(CAPACITY);
        assert_eq!(run(&mut allowance, 8, 8 << 20, usize::MAX), CAPACITY);
        assert_eq!(run(&mut allowance, 30, 8 << 20, 100 << 10), 200 << 10);
        assert_eq!(run(&mut allowance, 300, 8 << 20, 1 << 10), FLOOR);
    }

    #[test]
    fn idle_spell_keeps_what_was_learnt() {
        let mut allowance = Allowance::new(CAPACITY);
        run(&mut allowance, 8, 1 << 20, usize::MAX);
        assert_eq!(run(&mut allowance, 100, 0, usize::MAX), 0);
        assert_eq!(run(&mut allowance, 1, 1 << 20, usize::MAX), 1 << 20);
    }
}
