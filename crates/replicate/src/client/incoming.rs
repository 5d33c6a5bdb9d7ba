//! The server's messages, each held until the state that it names has come.

use std::collections::{BTreeMap, VecDeque};

use crate::message::{AnyValue, MessageTypes, OVERHEAD};
use crate::wire::catalogue::Catalogue;
use crate::wire::envelope::{Envelope, Need};
use crate::wire::{ProtocolError, Reader};

/// How many unreliable messages of one type are kept unread. Beyond that the oldest go.
const MAX_UNRELIABLE: usize = 4096;

#[derive(Debug)]
pub(super) struct Received {
    pub(super) tick: u64,
    pub(super) value: AnyValue,
    place: usize,
    needs: Vec<Need>,
    cost: usize,
}

#[derive(Debug, Default)]
pub(super) struct Incoming {
    /// The reliable ones that may have to wait, whatever their type.
    waiting: VecDeque<Received>,
    by_place: BTreeMap<usize, Queues>,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Queues {
    ready: Vec<Received>,
    unreliable: VecDeque<Received>,
    /// That of the last unreliable one.
    serial: u64,
}

impl Incoming {
    /// Takes in an envelope. No more than `limit` bytes are held.
    pub(super) fn push(
        &mut self,
        (types, catalogue): (&MessageTypes, &Catalogue),
        mut body: Reader<'_>,
        is_from_stream: bool,
        limit: usize,
    ) -> Result<(), ProtocolError> {
        let cost = body.0.len() + OVERHEAD;
        let Envelope { ty, tick, serial } = Envelope::read(&mut body)?;
        let place = catalogue.places.get(ty);
        let place = place.ok_or(ProtocolError::Malformed("a type that is not in the catalogue"))?;
        let Some(place) = *place else { return Ok(()) };
        let queues = self.by_place.entry(place).or_default();
        let (is_reliable, fits) = (serial == 0 && is_from_stream, self.bytes + cost <= limit);
        if is_reliable && !fits {
            let (what, limit) = ("bytes of unread messages", limit as u64);
            return Err(ProtocolError::LimitExceeded { what, limit });
        } else if !is_reliable && (serial <= queues.serial || !fits) {
            return Ok(());
        }
        let needs = Need::read_all(tick, &mut body)?;
        let value = types.all()[place].decode(body.0, &mut |entity| entity)?;
        let received = Received { tick, value, place, needs, cost };
        self.bytes += cost;
        if is_reliable {
            self.waiting.push_back(received);
            return Ok(());
        }
        queues.serial = serial;
        queues.unreliable.push_back(received);
        if queues.unreliable.len() > MAX_UNRELIABLE {
            self.bytes -= queues.unreliable.pop_front().map_or(0, |oldest| oldest.cost);
        }
        Ok(())
    }

    /// Takes out the messages of one type that need wait no longer, by tick.
    pub(super) fn take(&mut self, place: usize, is_met: impl Fn(&Need) -> bool) -> Vec<Received> {
        let is_ready = |received: &mut Received| {
            // Each need is looked at until it is met, and not after.
            while received.needs.pop_if(|need| is_met(need)).is_some() {}
            received.needs.is_empty()
        };
        while let Some(received) = self.waiting.pop_front_if(is_ready) {
            self.by_place.entry(received.place).or_default().ready.push(received);
        }
        let Some(queues) = self.by_place.get_mut(&place) else { return Vec::new() };
        let mut taken = std::mem::take(&mut queues.ready);
        taken.extend(std::iter::from_fn(|| queues.unreliable.pop_front_if(is_ready)));
        taken.sort_by_key(|received| received.tick);
        self.bytes -= taken.iter().map(|received| received.cost).sum::<usize>();
        taken
    }
}
