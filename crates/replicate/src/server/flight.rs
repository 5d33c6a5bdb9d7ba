use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

/// A datagram is lost once one this many numbers later is acknowledged.
const REORDERING: u64 = 3;
const FIRST_PROBE: Duration = Duration::from_millis(50);
const MAX_DOUBLINGS: u32 = 4;
/// How long a datagram may go unanswered before no more follow it.
const SILENCE: Duration = Duration::from_secs(1);

/// Some of a datagram's rows: those of one lane for the slots `64 * index + bit`.
///
/// A late client has a second's worth of rows outstanding, so each costs as little as a bit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rows {
    pub(super) lane: u32,
    pub(super) index: u32,
    pub(super) bits: u64,
}

#[derive(Debug)]
struct Sent {
    sequence: u64,
    tick: u64,
    at: Duration,
    bytes: u16,
    /// How many entries of `Flight::rows` are its own.
    rows: u16,
    acknowledged: bool,
}

/// The datagrams whose fate is not yet known.
///
/// No timer declares a loss, so no round-trip time is too long. After a silence an empty datagram
/// goes out instead, and its acknowledgement condemns whatever is still missing before it.
#[derive(Debug, Default)]
pub(super) struct Flight {
    sent: VecDeque<Sent>,
    /// The rows of `sent`, end to end.
    rows: VecDeque<Rows>,
    /// The rows of the datagram that is being filled.
    pub(super) filling: Vec<Rows>,
    pub(super) bytes: usize,
    pub(super) next_sequence: u64,
    last_sent: Duration,
    unanswered_probes: u32,
}

impl Flight {
    pub(super) fn is_empty(&self) -> bool {
        self.sent.is_empty()
    }

    /// Whether the client has stopped answering. It then gets only probes: records of all that a
    /// dead client was sent would pile up until it timed out.
    pub(super) fn is_silent(&self, now: Duration) -> bool {
        self.sent.front().is_some_and(|oldest| now.saturating_sub(oldest.at) > SILENCE)
    }

    /// Records the datagram that was being filled.
    pub(super) fn push(&mut self, tick: u64, bytes: usize, now: Duration) {
        // Neither can exceed `MAX_DATAGRAM`.
        let (bytes, rows) = (bytes as u16, self.filling.len() as u16);
        let sequence = self.next_sequence;
        self.sent.push_back(Sent { sequence, tick, at: now, bytes, rows, acknowledged: false });
        self.rows.extend(self.filling.drain(..));
        self.bytes += usize::from(bytes);
        self.next_sequence += 1;
        self.last_sent = now;
    }

    /// Returns the sequence number for a probe, if one is due.
    pub(super) fn probe(&mut self, now: Duration) -> Option<u64> {
        let patience = FIRST_PROBE * (1 << self.unanswered_probes);
        if self.is_empty() || now.saturating_sub(self.last_sent) < patience {
            return None;
        }
        self.unanswered_probes = MAX_DOUBLINGS.min(self.unanswered_probes + 1);
        self.last_sent = now;
        self.next_sequence += REORDERING;
        Some(self.next_sequence - 1)
    }

    /// Takes in acknowledgements. For the rows of each datagram whose fate they settle, calls
    /// `settle` with the datagram's tick if it arrived, and `None` if it was lost.
    pub(super) fn acknowledge(
        &mut self,
        runs: impl Iterator<Item = RangeInclusive<u64>>,
        mut settle: impl FnMut(Rows, Option<u64>),
    ) {
        // In order, so that overlapping runs cannot make the marking quadratic.
        let mut runs: Vec<_> = runs.collect();
        runs.sort_unstable_by_key(|run| *run.start());
        let mut beyond = 0;
        for run in runs {
            let first = self.sent.partition_point(|sent| sent.sequence < beyond.max(*run.start()));
            let covered =
                self.sent.range_mut(first..).take_while(|sent| sent.sequence <= *run.end());
            covered.for_each(|sent| sent.acknowledged = true);
            beyond = beyond.max(run.end() + 1);
            self.unanswered_probes = 0;
        }
        let is_settled = |sent: &mut Sent| sent.acknowledged || sent.sequence + REORDERING < beyond;
        while let Some(sent) = self.sent.pop_front_if(is_settled) {
            let arrived = sent.acknowledged.then_some(sent.tick);
            self.rows.drain(..usize::from(sent.rows)).for_each(|rows| settle(rows, arrived));
            self.bytes -= usize::from(sent.bytes);
        }
    }

    /// Forgets every datagram. The numbering goes on, so late acknowledgements match nothing.
    pub(super) fn clear(&mut self) {
        *self = Self { next_sequence: self.next_sequence, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn client_is_silent_after_a_second_until_it_answers_a_probe() {
        let (mut flight, millis) = (Flight::default(), Duration::from_millis);
        flight.push(1, 100, millis(0));
        flight.push(2, 100, millis(900));
        assert!(!flight.is_silent(millis(1_000)));
        assert!(flight.is_silent(millis(1_001)));

        let probe = flight.probe(millis(1_001)).unwrap();
        flight.acknowledge([probe..=probe].into_iter(), |_, _| ());
        assert!(!flight.is_silent(millis(1_002)));
    }
}
