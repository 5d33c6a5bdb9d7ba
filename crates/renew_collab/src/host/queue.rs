//! Edits on their way to the journal.

use std::collections::VecDeque;
use std::mem;

use crate::Refusal;
use crate::scene::{Record, SeatId};

/// An entry takes edits up to this size, which fits a broker's usual limit. A larger edit goes alone.
const ENTRY_BYTES: usize = 512 << 10;
/// No edit is taken while this much waits.
const MAX_BYTES: usize = 256 << 20;

/// Why an entry is not known to be in the journal. Each holds the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AppendError {
    /// It is not there, and never will be.
    #[error("{0}")]
    NotStored(String),
    /// It may be there, or may yet come.
    #[error("{0}")]
    Unknown(String),
}

/// One entry is appended at a time, so a seat's edits keep their order, and those that come meanwhile
/// make the next. An edit that may be in the journal is never refused: it is tried until it is there.
#[derive(Default)]
pub(super) struct Queue {
    records: VecDeque<Record>,
    bytes: usize,
    /// How many of the first are being appended.
    appending: usize,
    /// Why the journal is failing, while it is.
    fault: Option<String>,
}

impl Queue {
    pub(super) fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    /// Fails if a new edit would only wait behind those that are being tried again.
    pub(super) fn check_open(&self) -> Result<(), Refusal> {
        match &self.fault {
            Some(fault) if !self.records.is_empty() => Err(unavailable(fault)),
            _ if self.is_full() => Err(unavailable("too many edits are waiting")),
            _ => Ok(()),
        }
    }

    pub(super) fn push(&mut self, record: Record) {
        self.bytes += size(&record);
        self.records.push_back(record);
    }

    /// Returns the records of the next entry, or none.
    pub(super) fn start(&mut self) -> Vec<Record> {
        if self.appending != 0 {
            return Vec::new();
        }
        let mut bytes = 0;
        let fit = self.records.iter().take_while(|record| {
            let is_first = bytes == 0;
            bytes += size(record);
            is_first || bytes <= ENTRY_BYTES
        });
        let records: Vec<_> = fit.cloned().collect();
        self.appending = records.len();
        records
    }

    /// Returns the edits that are refused. `position` is one that the entry is not at or before.
    pub(super) fn finish(
        &mut self,
        outcome: Result<(), AppendError>,
        position: u64,
    ) -> Vec<(SeatId, u64, Refusal)> {
        let (count, mut refused) = (mem::take(&mut self.appending), Vec::new());
        self.fault = outcome.as_ref().err().map(AppendError::to_string);
        let Some(fault) = &self.fault else {
            self.bytes -= self.records.drain(..count).map(|record| size(&record)).sum::<usize>();
            return refused;
        };
        if let Err(AppendError::Unknown(_)) = outcome {
            self.records
                .range_mut(..count)
                .for_each(|it| _ = it.resent_since.get_or_insert(position));
        }
        self.records.retain(|record| {
            if record.resent_since.is_none() {
                self.bytes -= size(record);
                refused.push((record.seat, record.number, unavailable(fault)));
            }
            record.resent_since.is_some()
        });
        refused
    }
}

fn size(Record { user, rights, name, patch, .. }: &Record) -> usize {
    let rights: usize = rights.iter().map(|path| 8 + path.len()).sum();
    96 + user.len() + rights + name.len() + patch.0.len()
}

fn unavailable(fault: &str) -> Refusal {
    Refusal::Unavailable(format!("the journal cannot store it: {fault}"))
}
