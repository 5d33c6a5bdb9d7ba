//! The server's time and tick, as the client can know them.

use std::collections::VecDeque;
use std::time::Duration;

use crate::wire::items::{Item, Items, Ping, Pong};

/// How many answers the offset is chosen from.
const SAMPLES: usize = 16;
const PING_INTERVAL: Duration = Duration::from_millis(250);
/// That while there are few samples.
const FIRST_PING_INTERVAL: Duration = Duration::from_millis(50);
/// An error of more seconds than this is mended by a jump.
const MAX_ERROR: f64 = 0.5;
/// How much faster or slower than real time an estimate may run.
const MAX_SLEW: f64 = 0.1;

/// Where the server is, as of the client's last [`poll_datagram`](crate::Client::poll_datagram).
///
/// The estimates run up to a tenth fast or slow to follow the server, so they never go back unless
/// they are found to be half a second out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clock {
    /// How long a datagram takes there and back, smoothed.
    pub round_trip: Duration,
    /// The `now` that the server is being called with.
    pub server_time: Duration,
    /// The server's tick, and how far it is towards the next.
    pub tick: f64,
    /// The tick whose values are arriving now. Draw remote entities a little before it.
    pub arriving_tick: f64,
    /// The mean time between the server's last 64 ticks.
    pub tick_interval: Duration,
}

/// All are seconds.
#[derive(Clone, Copy, Debug)]
struct Sample {
    round_trip: f64,
    /// The server's time less the client's.
    offset: f64,
}

#[derive(Debug, Default)]
pub(super) struct Synchroniser {
    pub(super) clock: Option<Clock>,
    samples: VecDeque<Sample>,
    /// The next poll will tell when it came.
    unstamped: Option<Pong>,
    newest: Option<Pong>,
    now: Duration,
    next_ping: Duration,
    pings: usize,
}

impl Synchroniser {
    pub(super) fn handle(&mut self, pong: Pong) {
        if self.unstamped.or(self.newest).is_none_or(|last| last.sent < pong.sent) {
            self.unstamped = Some(pong);
        }
    }

    pub(super) fn fill(&mut self, items: &mut Items<'_>) {
        let least = Duration::from_micros(1);
        let round_trip = self.clock.map_or(Duration::ZERO, |clock| clock.round_trip.max(least));
        let ping = Ping { sent: self.now, round_trip };
        if self.now >= self.next_ping && items.push(Item::Ping, &ping.to_bytes()) {
            self.pings += 1;
            let wait = if self.pings < SAMPLES / 2 { FIRST_PING_INTERVAL } else { PING_INTERVAL };
            self.next_ping = self.now.saturating_add(wait);
        }
    }

    pub(super) fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.now).as_secs_f64();
        self.now = self.now.max(now);
        let mut round_trip = self.clock.map(|clock| clock.round_trip.as_secs_f64());
        if let Some(pong) = self.unstamped.take().filter(|pong| pong.sent <= now) {
            let measured = self.sample(pong);
            round_trip = Some(round_trip.map_or(measured, |old| old + (measured - old) / 8.0));
        }
        // The quickest answer has waited least in queues, and so is the least lopsided.
        let best = self.samples.iter().rev().min_by(|a, b| a.round_trip.total_cmp(&b.round_trip));
        let (Some(best), Some(pong), Some(round_trip)) = (best, self.newest, round_trip) else {
            return;
        };
        let interval = pong.interval.as_secs_f64().max(1e-6);
        let time = self.now.as_secs_f64() + best.offset;
        let ticked_at = pong.now.saturating_sub(pong.age).as_secs_f64();
        let tick = pong.tick as f64 + (time - ticked_at) / interval;
        // `unit` is how many seconds a value of 1 stands for.
        let follow = |old: fn(Clock) -> f64, target: f64, unit: f64| {
            let Some(value) = self.clock.map(|clock| old(clock) + elapsed / unit) else {
                return target;
            };
            let (error, most) = (target - value, MAX_SLEW * elapsed / unit);
            if (error * unit).abs() > MAX_ERROR { target } else { value + error.clamp(-most, most) }
        };
        let duration = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        self.clock = Some(Clock {
            round_trip: duration(round_trip),
            server_time: duration(follow(|it| it.server_time.as_secs_f64(), time, 1.0)),
            tick: follow(|it| it.tick, tick, interval),
            arriving_tick: follow(
                |it| it.arriving_tick,
                tick - round_trip / 2.0 / interval,
                interval,
            ),
            tick_interval: pong.interval,
        });
    }

    /// Returns the round trip that an answer took.
    fn sample(&mut self, pong: Pong) -> f64 {
        let round_trip = (self.now - pong.sent).saturating_sub(pong.held).as_secs_f64();
        let offset = pong.now.as_secs_f64() + round_trip / 2.0 - self.now.as_secs_f64();
        if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample { round_trip, offset });
        self.newest = Some(pong);
        round_trip
    }
}
