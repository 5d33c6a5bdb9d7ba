//! The datagrams that hold no state, but a list of items: messages, the clock's, and inputs.

use std::time::Duration;

use super::codec::number_length;
use super::envelope::Need;
use super::{MIN_DATAGRAM, ProtocolError, Put, Reader};

/// Starts each such datagram. It is a zero in two bytes, which no sequence number is written as.
const MARK: [u8; 2] = [0x80, 0];

/// The longest body of an item that fits in any datagram.
pub(crate) const MAX_ITEM: usize = MIN_DATAGRAM - MARK.len() - 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Envelope,
    Ping,
    Pong,
    Inputs,
    Receipt,
}

pub(crate) fn holds_items(datagram: &[u8]) -> bool {
    datagram.starts_with(&MARK)
}

/// Hands each item of a known kind to `handle`, up to the first error.
pub(crate) fn read<'a>(
    datagram: &'a [u8],
    mut handle: impl FnMut(Item, Reader<'a>) -> Result<(), ProtocolError>,
) -> Result<(), ProtocolError> {
    use Item::*;
    let items = datagram.strip_prefix(&MARK);
    let mut items = Reader(items.ok_or(ProtocolError::Malformed("a datagram without its mark"))?);
    while !items.is_empty() {
        let (kind, body) = (items.byte()?, Reader(items.blob()?));
        let kind = [Envelope, Ping, Pong, Inputs, Receipt].get(usize::from(kind));
        kind.map_or(Ok(()), |&kind| handle(kind, body))?;
    }
    Ok(())
}

/// Fills one datagram.
#[derive(Debug)]
pub(crate) struct Items<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl<'a> Items<'a> {
    /// The buffer holds at least [`MIN_DATAGRAM`].
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    /// Adds an item, and returns whether it fitted.
    pub(crate) fn push(&mut self, kind: Item, body: &[u8]) -> bool {
        let mark = if self.length == 0 { &MARK[..] } else { &[] };
        let needed = mark.len() + 1 + number_length(body.len() as u64) + body.len();
        let fits = self.length + needed <= self.buffer.len();
        if fits {
            self.put(mark);
            self.put(&[kind as u8]);
            self.put_text(body);
        }
        fits
    }

    /// The datagram's length, or zero if it has no item.
    pub(crate) fn len(&self) -> usize {
        self.length
    }
}

impl Put for Items<'_> {
    fn put(&mut self, bytes: &[u8]) {
        self.buffer[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }
}

fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

fn read_time(body: &mut Reader<'_>) -> Result<Duration, ProtocolError> {
    body.number().map(Duration::from_micros)
}

/// A client asks for the time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ping {
    /// By the client's clock.
    pub(crate) sent: Duration,
    /// Zero until the client knows it.
    pub(crate) round_trip: Duration,
}

impl Ping {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_numbers([self.sent, self.round_trip].map(micros));
        body
    }

    pub(crate) fn read(mut body: Reader<'_>) -> Result<Self, ProtocolError> {
        let ping = Self { sent: read_time(&mut body)?, round_trip: read_time(&mut body)? };
        body.finish().map(|()| ping)
    }
}

/// The answer to a [`Ping`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pong {
    pub(crate) tick: u64,
    /// The ping's.
    pub(crate) sent: Duration,
    /// How long the server had the ping.
    pub(crate) held: Duration,
    /// By the server's clock.
    pub(crate) now: Duration,
    /// How long ago the tick was made.
    pub(crate) age: Duration,
    pub(crate) interval: Duration,
}

impl Pong {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_number(self.tick);
        body.put_numbers([self.sent, self.held, self.now, self.age, self.interval].map(micros));
        body
    }

    pub(crate) fn read(mut body: Reader<'_>) -> Result<Self, ProtocolError> {
        let tick = body.number()?;
        let mut time = || read_time(&mut body);
        let (sent, held, now, age, interval) = (time()?, time()?, time()?, time()?, time()?);
        body.finish().map(|()| Self { tick, sent, held, now, age, interval })
    }
}

/// How far the server had got with a client's inputs at one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Receipt {
    pub(crate) tick: u64,
    pub(crate) applied: u64,
    pub(crate) received: u64,
    /// Of the entities that the client predicts.
    pub(crate) needs: Vec<Need>,
}

impl Receipt {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        body.put_numbers([self.tick, self.applied, self.received - self.applied]);
        Need::write_all(&self.needs, self.tick, &mut body);
        body
    }

    pub(crate) fn read(mut body: Reader<'_>) -> Result<Self, ProtocolError> {
        let (tick, applied) = (body.number()?, body.number()?);
        let received = applied.saturating_add(body.number()?);
        let needs = Need::read_all(tick, &mut body)?;
        body.finish().map(|()| Self { tick, applied, received, needs })
    }
}
