//! What a client may send on the stream. It is told, so that it never meets a limit by accident.

use std::time::Duration;

use crate::ProtocolError;

const NANOS: u128 = 1_000_000_000;

/// A total that grows at a steady rate, but no more than half a second's worth ahead of its use.
#[derive(Debug, Default)]
pub(super) struct Credit {
    used: u64,
    announced: u64,
    /// In billionths.
    earned: u128,
    earned_at: Option<Duration>,
}

impl Credit {
    /// Returns whether the client is running short, and there is more for it.
    pub(super) fn earn(&mut self, per_second: u64, now: Duration) -> bool {
        let window = per_second.div_ceil(2);
        let elapsed = self.earned_at.replace(now).map(|then| now.saturating_sub(then));
        let elapsed = elapsed.unwrap_or(Duration::MAX).min(Duration::from_secs(1));
        let most = u128::from(self.used.saturating_add(window)) * NANOS;
        self.earned = most.min(self.earned + u128::from(per_second) * elapsed.as_nanos());
        self.announced - self.used <= window / 2 && self.total() > self.announced
    }

    pub(super) fn announce(&mut self) -> u64 {
        self.announced = self.total();
        self.announced
    }

    pub(super) fn spend(&mut self, amount: usize) -> Result<(), ProtocolError> {
        if amount as u64 > self.announced - self.used {
            return Err(ProtocolError::Malformed("more messages than the server gave credit for"));
        }
        self.used += amount as u64;
        Ok(())
    }

    fn total(&self) -> u64 {
        (self.earned / NANOS) as u64
    }
}
