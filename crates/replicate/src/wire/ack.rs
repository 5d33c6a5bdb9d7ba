//! Acknowledgements: the runs of datagrams that a client has applied.

use std::ops::RangeInclusive;

use super::{ProtocolError, Put, Reader};

/// More runs than this are not acknowledged, and so count as lost.
const MAX_RUNS: usize = 8192;

/// The sequence numbers that a client has yet to acknowledge.
#[derive(Debug, Default)]
pub(crate) struct Acks(Vec<RangeInclusive<u64>>);

impl Acks {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn push(&mut self, sequence: u64) {
        let has_room = self.0.len() < MAX_RUNS;
        match self.0.last_mut() {
            Some(run) if run.end().checked_add(1) == Some(sequence) => {
                *run = *run.start()..=sequence;
            }
            _ if has_room => self.0.push(sequence..=sequence),
            _ => {}
        }
    }

    pub(crate) fn write(&mut self, body: &mut Vec<u8>) {
        for run in self.0.drain(..) {
            body.put_number(*run.start());
            body.put_number(run.end() - run.start());
        }
    }
}

/// Returns the runs of a message, once all are known to lie below `unsent`.
pub(crate) fn read(
    mut body: Reader<'_>,
    unsent: u64,
) -> Result<impl Iterator<Item = RangeInclusive<u64>>, ProtocolError> {
    let run = move |body: &mut Reader<'_>| {
        let first = body.number()?;
        let last = first.saturating_add(body.number()?);
        let error = ProtocolError::Malformed("an acknowledgement of what was never sent");
        (last < unsent).then_some(first..=last).ok_or(error)
    };
    let mut check = body;
    while !check.is_empty() {
        run(&mut check)?;
    }
    Ok(std::iter::from_fn(move || run(&mut body).ok()))
}
