//! The messages for the server, which go as fast as it gives credit.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Delivery;
use crate::message::{OVERHEAD, Splitter};
use crate::wire::catalogue::Catalogue;
use crate::wire::envelope::Envelope;
use crate::wire::items::{Item, Items, MAX_ITEM};
use crate::wire::{Outbox, ProtocolError, Reader};

/// How many unreliable messages may wait for a datagram. Beyond that the oldest go.
const MAX_UNRELIABLE: usize = 256;
/// An unreliable message that is too large for a datagram takes the stream, if less waits for that.
const IDLE_BYTES: usize = 64 << 10;

/// The envelope's type is the client's own place for it, until it is written.
type Queued = (Envelope, Vec<u8>);

#[derive(Debug, Default)]
pub(super) struct Outgoing {
    stream: VecDeque<Queued>,
    stream_bytes: usize,
    datagrams: VecDeque<Queued>,
    splitter: Splitter,
    /// That of the last unreliable message.
    serial: u64,
    /// The bytes and the messages that have gone on the stream.
    used: [u64; 2],
    credit: [u64; 2],
}

impl Outgoing {
    /// The bytes that wait for the stream.
    pub(super) fn bytes(&self) -> usize {
        self.stream_bytes + self.splitter.len()
    }

    pub(super) fn push(&mut self, place: usize, tick: u64, value: Vec<u8>, delivery: Delivery) {
        let mut envelope = Envelope { ty: place, tick, serial: 0 };
        if delivery == Delivery::Unreliable {
            self.serial += 1;
            envelope.serial = self.serial;
            if Envelope::MAX_BYTES + value.len() <= MAX_ITEM {
                if self.datagrams.len() == MAX_UNRELIABLE {
                    self.datagrams.pop_front();
                }
                return self.datagrams.push_back((envelope, value));
            } else if self.bytes() > IDLE_BYTES {
                return;
            }
        }
        self.stream_bytes += value.len() + OVERHEAD;
        self.stream.push_back((envelope, value));
    }

    /// Drops the messages for which `keep`, given the type's place and the length, says no.
    pub(super) fn retain(&mut self, mut keep: impl FnMut(usize, usize) -> bool) {
        for queue in [&mut self.stream, &mut self.datagrams] {
            queue.retain(|(envelope, value)| keep(envelope.ty, value.len()));
        }
        self.stream_bytes = self.stream.iter().map(|(_, value)| value.len() + OVERHEAD).sum();
    }

    pub(super) fn handle_credit(&mut self, mut body: Reader<'_>) -> Result<(), ProtocolError> {
        let credit = [body.number()?, body.number()?];
        body.finish().map(|()| self.credit = credit)
    }

    pub(super) fn write_piece(&mut self, catalogue: &Catalogue, outbox: &mut Outbox) {
        let room = self.credit[0].saturating_sub(self.used[0]).try_into().unwrap_or(usize::MAX);
        while self.splitter.wants_more(room)
            && self.used[1] < self.credit[1]
            && let Some((envelope, value)) = self.stream.pop_front()
        {
            self.stream_bytes -= value.len() + OVERHEAD;
            self.used[1] += 1;
            self.splitter.push(|body| write_head(catalogue, envelope, body), Arc::new(value));
        }
        self.used[0] += self.splitter.write_piece(room, outbox) as u64;
    }

    pub(super) fn fill(&mut self, catalogue: &Catalogue, items: &mut Items<'_>) {
        let mut fits = |(envelope, value): &mut Queued| {
            let mut body = Vec::new();
            write_head(catalogue, *envelope, &mut body);
            body.extend_from_slice(value);
            items.push(Item::Envelope, &body)
        };
        while self.datagrams.pop_front_if(&mut fits).is_some() {}
    }
}

fn write_head(catalogue: &Catalogue, envelope: Envelope, body: &mut Vec<u8>) {
    let ty = catalogue.id_of(envelope.ty).expect("only what the server takes stays queued");
    Envelope { ty, ..envelope }.write(body);
}
