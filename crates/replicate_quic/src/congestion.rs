//! CUBIC, spared the losses that say nothing of congestion.
//!
//! CUBIC takes every loss for a full queue, so on a radio link that drops 2% it uses a fraction of
//! the path. A queue that fills also lengthens the round trip, and one too short for that to show
//! loses much. So a loss counts only together with one of those two signs.
//!
//! `quinn`'s BBR is marked experimental, and its estimate of the bandwidth never falls.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn_proto::RttEstimator;

/// With no queue in sight, up to one byte in this many may be lost.
const TOLERATED: u64 = 10;
/// The share of loss is taken over about this many bytes.
const MEMORY: u64 = 256 << 10;
/// A round trip may exceed the least by this much, and by a quarter, before it shows a queue.
const JITTER: Duration = Duration::from_millis(5);

pub(crate) struct Factory;

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Arc::new(CubicConfig::default()).build(now, mtu);
        // A clean record to start from, so that the first loss is not all that is known.
        Box::new(Tolerant { cubic, is_queueing: false, delivered: MEMORY / 4, lost: 0 })
    }
}

struct Tolerant {
    cubic: Box<dyn Controller>,
    is_queueing: bool,
    delivered: u64,
    lost: u64,
}

impl Controller for Tolerant {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.is_queueing = rtt.get() > rtt.min() + rtt.min() / 4 + JITTER;
        self.delivered += bytes;
        if self.delivered > MEMORY {
            (self.delivered, self.lost) = (self.delivered / 2, self.lost / 2);
        }
        self.cubic.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost: u64) {
        self.lost += lost;
        // With nothing lost, it is a router's explicit notice.
        if persistent || lost == 0 || self.is_queueing || self.lost * TOLERATED > self.delivered {
            self.cubic.on_congestion_event(now, sent, persistent, lost);
        }
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        self.cubic.window()
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), ..*self })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn window_shrinks_for_heavy_loss_or_a_notice_but_not_for_a_stray_loss() {
        let shrinks = |persistent, lost| {
            let now = Instant::now();
            let mut controller = Arc::new(Factory).build(now, 1200);
            controller.on_congestion_event(now, now, persistent, lost);
            controller.window() < controller.initial_window()
        };
        assert!(!shrinks(false, 1200));
        assert!(shrinks(false, 12_000) && shrinks(false, 0) && shrinks(true, 1200));
    }
}
