//! The server's half of the synchronised clock.

use std::collections::VecDeque;
use std::time::Duration;

use crate::wire::items::{Item, Items, Ping, Pong};

/// How many ticks the interval is a mean of.
const WINDOW: usize = 64;
/// A client is answered no more often than this.
const ANSWER_INTERVAL: Duration = Duration::from_millis(40);
const MAX_ROUND_TRIP: Duration = Duration::from_secs(10);

/// When the last ticks were made.
#[derive(Debug, Default)]
pub(super) struct TickTimes(VecDeque<Duration>);

impl TickTimes {
    pub(super) fn push(&mut self, now: Duration) {
        if self.0.len() > WINDOW {
            self.0.pop_front();
        }
        self.0.push_back(now);
    }

    /// The time of the last tick, and the mean time between two.
    fn last_and_interval(&self) -> Option<(Duration, Duration)> {
        let (first, last) = (*self.0.front()?, *self.0.back()?);
        Some((last, last.saturating_sub(first).checked_div(self.0.len() as u32 - 1)?))
    }
}

/// One client's requests for the time.
#[derive(Debug, Default)]
pub(super) struct Pings {
    /// With when it came.
    unanswered: Option<(Ping, Duration)>,
    next_answer: Duration,
    pub(super) round_trip: Option<Duration>,
}

impl Pings {
    pub(super) fn handle(&mut self, ping: Ping, now: Duration) {
        self.unanswered = Some((ping, now));
        if !ping.round_trip.is_zero() {
            self.round_trip = Some(ping.round_trip.min(MAX_ROUND_TRIP));
        }
    }

    pub(super) fn fill(
        &mut self,
        times: &TickTimes,
        tick: u64,
        now: Duration,
        items: &mut Items<'_>,
    ) {
        if let Some((Ping { sent, .. }, came)) = self.unanswered.filter(|_| now >= self.next_answer)
            && let Some((last, interval)) = times.last_and_interval()
        {
            let (held, age) = (now.saturating_sub(came), now.saturating_sub(last));
            if items.push(Item::Pong, &Pong { tick, sent, held, now, age, interval }.to_bytes()) {
                (self.unanswered, self.next_answer) = (None, now.saturating_add(ANSWER_INTERVAL));
            }
        }
    }
}
