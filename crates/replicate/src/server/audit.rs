//! When to check a client's copy, and what it has asked to have checked or sent again.

use std::iter;
use std::time::Duration;

use crate::collections::BitSet;
use crate::wire::digest::{Ids, MAX_GROUPS};

/// The time between answers to a client's requests, which bounds the work that it can cause.
const ANSWER_INTERVAL: Duration = Duration::from_millis(50);
/// With none, polling until there is nothing to send would never end.
const MIN_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub(super) struct Auditor {
    /// The slot at which the sweep through the scene goes on.
    from: u64,
    next_sweep: Duration,
    next_answer: Duration,
    /// Whether this sweep has found damage, and so hurries to find the rest.
    hurried: bool,
    /// The slots of which the client wants a hash each.
    pub(super) to_inspect: BitSet,
    /// The slots that it wants whole.
    pub(super) to_repair: BitSet,
}

impl Auditor {
    pub(super) fn has_requests(&self) -> bool {
        !(self.to_inspect.is_empty() && self.to_repair.is_empty())
    }

    /// Puts off the sweep for one more `interval`.
    pub(super) fn postpone(&mut self, now: Duration, interval: Duration) {
        self.next_sweep = now.saturating_add(interval.max(MIN_INTERVAL));
    }

    /// Returns the next of the `members` to check, if it is time.
    pub(super) fn sweep(
        &mut self,
        members: &BitSet,
        now: Duration,
        interval: Duration,
    ) -> Vec<Ids> {
        if now < self.next_sweep {
            return Vec::new();
        }
        let next = || {
            let (index, members) = members.word_from(self.from)?;
            self.from = (index as u64 + 1) * 64;
            Some(Ids { index: index as u32, members })
        };
        let groups = iter::from_fn(next).take(MAX_GROUPS).collect();
        if members.word_from(self.from).is_none() {
            (self.from, self.hurried) = (0, false);
        }
        self.postpone(now, if self.hurried { interval.min(ANSWER_INTERVAL) } else { interval });
        groups
    }

    /// Returns the next slots to inspect and to repair, if it is time.
    pub(super) fn answer(&mut self, now: Duration) -> [Vec<Ids>; 2] {
        if now < self.next_answer || !self.has_requests() {
            return Default::default();
        }
        self.next_answer = now.saturating_add(ANSWER_INTERVAL);
        if self.from != 0 && !self.to_repair.is_empty() {
            (self.hurried, self.next_sweep) = (true, self.next_sweep.min(self.next_answer));
        }
        [&mut self.to_inspect, &mut self.to_repair].map(|slots| {
            let words: Vec<_> = slots.words().take(MAX_GROUPS).collect();
            words.iter().for_each(|&(index, members)| slots.remove_word(index, members));
            words.into_iter().map(|(index, members)| Ids { index: index as u32, members }).collect()
        })
    }
}
