//! How much of the stream, and how many datagrams, to give QUIC in one update.
//!
//! What waits in QUIC's queues goes stale, whereas a change that waits in the server is merged with
//! later ones. So the queues should hold little more than the path carries between two updates. And
//! QUIC sends every datagram before any of the stream, so while both want the path, the datagrams
//! must leave the stream what it needs, up to half.

/// What datagrams are allowed before anything is known of the path.
const FIRST_LIMIT: usize = 32 << 10;

/// What QUIC says of a connection at the start of an update. All are bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    /// All that it has ever sent.
    pub(crate) sent: u64,
    /// Its congestion window.
    pub(crate) window: usize,
    /// The datagrams that it has yet to send.
    pub(crate) datagrams: usize,
    /// The stream that it has yet to send, or to have acknowledged.
    pub(crate) stream: usize,
}

#[derive(Debug)]
pub(crate) struct Allowance {
    sent: u64,
    /// How full the queue of datagrams may get.
    limit: usize,
    /// How full it is.
    queued: usize,
    /// How much more than their share the datagrams have had, while the stream wanted the path.
    lead: isize,
    /// How much more of the stream may be written.
    pub(crate) stream: usize,
}

impl Allowance {
    pub(crate) fn new() -> Self {
        Self { sent: 0, limit: FIRST_LIMIT, queued: 0, lead: 0, stream: 0 }
    }

    /// Starts an update.
    pub(crate) fn renew(&mut self, path: Path) {
        let carried = path.sent.saturating_sub(self.sent) as usize;
        let drained = self.queued.saturating_sub(path.datagrams);
        let is_contended = path.stream > if path.datagrams == 0 { path.window / 2 } else { 0 };
        if is_contended {
            let share = carried - path.stream.clamp(carried / 8, carried / 2);
            // Packets leave in bursts, so what one update misjudges the next ones make up for.
            let most = path.window as isize / 2;
            self.lead = (self.lead + drained as isize - share as isize).clamp(-most, most);
            self.limit = share.saturating_add_signed(-self.lead);
        } else if path.datagrams != 0 {
            self.limit = (2 * carried).max(path.window.min(FIRST_LIMIT));
        } else if self.queued >= self.limit {
            // All went, and there was more. With stream about, the limit of the path is met gently.
            let step = if path.stream == 0 { self.limit } else { self.limit / 4 };
            self.limit = (self.limit + step).max(path.window / 4);
        }
        if path.stream == 0 {
            self.lead = 0;
        }
        (self.sent, self.queued) = (path.sent, path.datagrams);
        // The second window keeps the path full while a lost packet is sent again.
        self.stream = (2 * (path.window + carried)).saturating_sub(path.stream);
    }

    pub(crate) fn has_room_for_datagram(&self) -> bool {
        self.queued < self.limit
    }

    pub(crate) fn spend_on_datagram(&mut self, bytes: usize) {
        self.queued += bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A connection that carries `rate` between two updates, datagrams first.
    struct Model {
        allowance: Allowance,
        path: Path,
        rate: usize,
    }

    impl Model {
        fn new(rate: usize) -> Self {
            let path = Path { sent: 0, window: 2 * rate, datagrams: 0, stream: 0 };
            Self { allowance: Allowance::new(), path, rate }
        }

        /// Runs updates that each want to send so much, and returns the percentage of the path that
        /// the stream and the datagrams got.
        fn run(&mut self, updates: usize, stream: usize, datagrams: usize) -> [usize; 2] {
            let (Self { allowance, path, rate }, mut totals) = (self, [0; 2]);
            for _ in 0..updates {
                allowance.renew(*path);
                path.stream += stream.min(allowance.stream);
                for _ in 0..datagrams / 1000 {
                    if allowance.has_room_for_datagram() {
                        allowance.spend_on_datagram(1000);
                        path.datagrams += 1000;
                    }
                }
                let first = path.datagrams.min(*rate);
                let second = path.stream.min(*rate - first);
                (path.datagrams, path.stream) = (path.datagrams - first, path.stream - second);
                path.sent += (first + second) as u64;
                totals = [totals[0] + second, totals[1] + first];
            }
            totals.map(|bytes| 100 * bytes / (updates * *rate))
        }
    }

    #[test]
    fn one_busy_channel_gets_the_whole_path_and_two_get_half_each() {
        for rate in [2_000, 33_000, 1_000_000] {
            let mut model = Model::new(rate);
            model.run(50, 0, 9 * rate);
            assert_eq!(model.run(100, 0, 9 * rate), [0, 100]);
            assert!(model.path.datagrams <= 2 * rate + 1000);
            let shares = model.run(200, 9 * rate, 9 * rate);
            assert!(shares.iter().all(|share| (45..=55).contains(share)), "{rate}: {shares:?}");
            assert!(model.run(100, 9 * rate, 0)[0] >= 98);
        }
    }

    #[test]
    fn trickle_of_stream_gets_through_a_flood_of_datagrams() {
        let mut model = Model::new(33_000);
        let [stream, datagrams] = model.run(300, 1_000, 300_000);
        assert!(stream >= 2 && datagrams >= 80, "{stream}, {datagrams}");
        assert!(model.path.stream <= 10_000);
    }

    #[test]
    fn idle_spell_keeps_what_was_learnt() {
        let mut model = Model::new(1_000_000);
        model.run(10, 0, 1_000_000);
        model.run(100, 0, 0);
        assert_eq!(model.run(1, 0, 1_000_000), [0, 100]);
    }
}
