//! The inputs that the server may lack, or that a prediction may have to replay.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use crate::message::{AnyValue, MAX_INPUTS};
use crate::wire::items::{Item, Items, MAX_ITEM, Receipt};
use crate::wire::{ProtocolError, Put};

/// How many receipts are kept, since the values of one's tick may come long after it.
const RECEIPTS: usize = 16;
/// With no new input, this much silence brings the unanswered ones again.
const RESEND_INTERVAL: Duration = Duration::from_millis(60);
/// How many datagrams one round of inputs may take.
const MAX_DATAGRAMS: u32 = 4;
/// With more than this waiting at the server, inputs fall due at half their rate.
const MAX_BACKLOG: u64 = 3;
/// The most that a long frame makes up for.
const MAX_DUE: u64 = 8;

#[derive(Debug)]
pub(super) struct Input {
    pub(super) tick: u64,
    /// With the server's handles.
    pub(super) bytes: Vec<u8>,
    pub(super) value: AnyValue,
}

#[derive(Debug, Default)]
pub(super) struct Inputs {
    kept: VecDeque<Input>,
    /// How many came before those.
    dropped: u64,
    /// By tick.
    pub(super) receipts: VecDeque<Receipt>,
    /// Where the round that is being sent has got to, and how many more datagrams it may take.
    round: (u64, u32),
    next_round: Duration,
    /// The tick up to which inputs have fallen due.
    paced: Option<u64>,
}

impl Inputs {
    /// How many there have been.
    pub(super) fn count(&self) -> u64 {
        self.dropped + self.kept.len() as u64
    }

    /// How many the server is known to have applied, and to have received.
    fn answered(&self) -> (u64, u64) {
        self.receipts.back().map_or((0, 0), |receipt| (receipt.applied, receipt.received))
    }

    pub(super) fn unapplied(&self) -> u64 {
        self.count() - self.answered().0
    }

    /// How many more may be sent before the server applies any.
    pub(super) fn room(&self) -> u64 {
        MAX_INPUTS.saturating_sub(self.unapplied())
    }

    /// Those after the first `count`.
    pub(super) fn after(&self, count: u64) -> impl Iterator<Item = &Input> {
        self.kept.iter().skip(count.saturating_sub(self.dropped) as usize)
    }

    pub(super) fn push(&mut self, input: Input) {
        self.kept.push_back(input);
        self.next_round = Duration::ZERO;
    }

    /// How many have fallen due since the last call, now that the server is at `tick`.
    pub(super) fn due(&mut self, tick: u64) -> u64 {
        let last = self.paced.replace(tick).unwrap_or(tick.saturating_sub(1));
        let last = last.max(tick.saturating_sub(MAX_DUE));
        let (applied, received) = self.answered();
        let step = if received - applied > MAX_BACKLOG { 2 } else { 1 };
        (tick / step).saturating_sub(last / step).min(self.room())
    }

    pub(super) fn handle(&mut self, receipt: Receipt) -> Result<(), ProtocolError> {
        if self.receipts.back().is_some_and(|newest| newest.tick >= receipt.tick) {
            return Ok(());
        } else if receipt.received > self.count() || receipt.applied < self.answered().0 {
            return Err(ProtocolError::Malformed("a receipt that does not fit the inputs"));
        }
        if self.receipts.len() == RECEIPTS {
            self.receipts.pop_front();
        }
        self.receipts.push_back(receipt);
        let applied = self.receipts[0].applied;
        self.kept.drain(..(applied - mem::replace(&mut self.dropped, applied)) as usize);
        Ok(())
    }

    /// Adds the inputs that the server may lack, oldest first, and the ids that are `predicted`.
    pub(super) fn fill(&mut self, now: Duration, predicted: &[u32], items: &mut Items<'_>) {
        let (applied, received) = self.answered();
        if now >= self.next_round && (applied < self.count() || !predicted.is_empty()) {
            self.round = (received, MAX_DATAGRAMS);
            self.next_round = now.saturating_add(RESEND_INTERVAL);
        }
        let (mut before, left @ 1..) = self.round else { return };
        before = before.max(received);
        let mut body = Vec::new();
        body.put_number(predicted.len() as u64);
        predicted.iter().for_each(|&id| body.put_number(id.into()));
        body.put_number(before);
        let mut last: Option<&Input> = None;
        for input in self.after(before) {
            let start = body.len();
            body.put_number(input.tick.saturating_sub(last.map_or(0, |last| last.tick)));
            let new = Some(&input.bytes).filter(|&new| last.is_none_or(|last| last.bytes != *new));
            body.put_optional(new.map(|bytes| bytes.len() as u32));
            body.put(new.map_or(&[], |bytes| bytes));
            if body.len() > MAX_ITEM {
                body.truncate(start);
                break;
            }
            (before, last) = (before + 1, Some(input));
        }
        if items.push(Item::Inputs, &body) {
            self.round = (before, if before == self.count() { 0 } else { left - 1 });
        }
    }
}
