use std::time::Duration;

/// Credit is counted in billionths of a byte, so that frequent calls lose nothing to rounding.
const BYTE: i128 = 1_000_000_000;

/// The two ways to a client.
#[derive(Clone, Copy, Debug)]
pub(super) enum Channel {
    Stream,
    Datagrams,
}

/// A token bucket for each channel. Each fills at half the rate, and spills into the other, so one
/// busy channel gets the whole rate and neither can starve the other.
#[derive(Debug)]
pub(super) struct Budget {
    pub(super) bytes_per_second: u64,
    credit: [i128; 2],
    filled_at: Duration,
}

impl Budget {
    pub(super) fn new(bytes_per_second: u64, now: Duration) -> Self {
        let mut budget = Self { bytes_per_second, credit: [0; 2], filled_at: now };
        budget.credit = [budget.capacity(); 2];
        budget
    }

    /// An eighth of a second's worth.
    fn capacity(&self) -> i128 {
        (i128::from(self.bytes_per_second) * BYTE) >> 3
    }

    /// Returns how many bytes the channel may send now, rounded up.
    pub(super) fn available(&mut self, channel: Channel, now: Duration) -> usize {
        let elapsed = now.saturating_sub(self.filled_at).min(Duration::from_secs(3600));
        self.filled_at = self.filled_at.max(now);
        let half = (i128::from(self.bytes_per_second) * elapsed.as_nanos() as i128) >> 1;
        let capacity = self.capacity();
        let [a, b] = self.credit.map(|credit| credit + half);
        let filled = |own: i128, other: i128| capacity.min(own + (other - capacity).max(0));
        self.credit = [filled(a, b), filled(b, a)];
        let credit = u64::try_from(self.credit[channel as usize].max(0)).unwrap_or(u64::MAX);
        usize::try_from(credit.div_ceil(BYTE as u64)).unwrap_or(usize::MAX)
    }

    /// The credit that a datagram waits for, or headers would take all of a small budget: enough to
    /// fill `buffer`, or a twenty-fifth of a second's worth.
    pub(super) fn worth_a_datagram(&self, buffer: &[u8]) -> usize {
        (self.bytes_per_second / 25).clamp(1, buffer.len() as u64) as usize
    }

    /// Takes the bytes, even if that leaves a debt.
    pub(super) fn spend(&mut self, channel: Channel, bytes: usize) {
        self.credit[channel as usize] -= bytes as i128 * BYTE;
    }
}
