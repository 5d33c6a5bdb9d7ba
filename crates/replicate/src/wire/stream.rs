//! Messages on the reliable stream: a `u32` length, a kind, and that many bytes of body.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{ProtocolError, Put, Reader};

const HEADER: usize = 5;
/// An inbox that one large message has grown beyond this is given back.
const KEPT_CAPACITY: usize = 256 << 10;
const MAX_REASON_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    Hello,
    Close,
    Restart,
    Geometry,
    Record,
    Digest,
    Ack,
    Resync,
    // Those of features, which a peer without them skips.
    Audit = 0x80,
    Inspect,
    Repair,
    Label,
    Catalogue = 0x90,
    Piece,
    Envelope,
    Credit,
    Credential,
}

impl Message {
    /// Whether it belongs to a feature.
    pub(crate) fn is_optional(self) -> bool {
        self as u8 >= 0x80
    }

    /// Returns `None` for the kinds that later versions may add and this one skips.
    fn from_byte(byte: u8) -> Result<Option<Self>, ProtocolError> {
        use Message::*;
        let kind = match usize::from(byte) {
            kind @ ..0x80 => {
                [Hello, Close, Restart, Geometry, Record, Digest, Ack, Resync].get(kind)
            }
            kind @ 0x90.. => {
                return Ok([Catalogue, Piece, Envelope, Credit, Credential]
                    .get(kind - 0x90)
                    .copied());
            }
            kind => return Ok([Audit, Inspect, Repair, Label].get(kind - 0x80).copied()),
        };
        kind.copied().map(Some).ok_or(ProtocolError::Malformed("an unknown kind of message"))
    }
}

/// Puts messages together from chunks of any size.
#[derive(Debug, Default)]
pub(crate) struct Inbox(Vec<u8>);

impl Inbox {
    /// Hands each message that `bytes` completes to `handle`, up to the first error.
    pub(crate) fn receive(
        &mut self,
        mut bytes: &[u8],
        limit: u32,
        mut handle: impl FnMut(Message, Reader<'_>) -> Result<(), ProtocolError>,
    ) -> Result<(), ProtocolError> {
        while self.fill(HEADER, &mut bytes) {
            let mut header = Reader(&self.0);
            let length = u32::from_le_bytes(header.array()?);
            let kind = Message::from_byte(header.byte()?)?;
            if length > limit {
                let (what, limit) = ("bytes in a message", limit.into());
                return Err(ProtocolError::LimitExceeded { what, limit });
            }
            if !self.fill(HEADER.saturating_add(length as usize), &mut bytes) {
                break;
            }
            kind.map_or(Ok(()), |kind| handle(kind, Reader(&self.0[HEADER..])))?;
            self.0.clear();
            self.0.shrink_to(KEPT_CAPACITY);
        }
        Ok(())
    }

    /// Takes what it needs of `bytes` to hold `length`, and returns whether it does.
    fn fill(&mut self, length: usize, bytes: &mut &[u8]) -> bool {
        let (taken, rest) = bytes.split_at(length.saturating_sub(self.0.len()).min(bytes.len()));
        self.0.put(taken);
        *bytes = rest;
        self.0.len() >= length
    }
}

/// Messages on their way to the transport. Each part is freed as soon as it is taken.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    parts: VecDeque<Arc<Vec<u8>>>,
    /// How much of the first part is gone.
    taken: usize,
    length: usize,
}

impl Outbox {
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(crate) fn push(&mut self, kind: Message, body: impl FnOnce(&mut Vec<u8>)) {
        self.push_head(kind, body, 0);
    }

    /// Adds a message whose body ends with `tail`, which is not copied.
    pub(crate) fn push_with(
        &mut self,
        kind: Message,
        head: impl FnOnce(&mut Vec<u8>),
        tail: Arc<Vec<u8>>,
    ) {
        self.push_head(kind, head, tail.len());
        self.push_part(tail);
    }

    fn push_head(&mut self, kind: Message, head: impl FnOnce(&mut Vec<u8>), rest: usize) {
        let mut bytes = vec![0, 0, 0, 0, kind as u8];
        head(&mut bytes);
        // A body too long to describe reads as too long to accept.
        let length = u32::try_from(bytes.len() - HEADER + rest).unwrap_or(u32::MAX);
        bytes[..4].copy_from_slice(&length.to_le_bytes());
        self.push_part(bytes.into());
    }

    fn push_part(&mut self, part: Arc<Vec<u8>>) {
        if !part.is_empty() {
            self.length += part.len();
            self.parts.push_back(part);
        }
    }

    /// Tells the peer why this side gives up, unless it was the peer that did.
    pub(crate) fn push_close(&mut self, error: &ProtocolError) {
        if !matches!(error, ProtocolError::ClosedByPeer { .. }) {
            self.push(Message::Close, |body| body.put(error.to_string().as_bytes()));
        }
    }

    /// Moves as much as fits into `buffer`, and returns how much that was.
    pub(crate) fn take(&mut self, buffer: &mut [u8]) -> usize {
        let mut count = 0;
        while let Some(part) = self.parts.front().filter(|_| count < buffer.len()) {
            let length = (part.len() - self.taken).min(buffer.len() - count);
            buffer[count..][..length].copy_from_slice(&part[self.taken..][..length]);
            count += length;
            self.taken += length;
            if self.taken == part.len() {
                self.parts.pop_front();
                self.taken = 0;
            }
        }
        self.length -= count;
        count
    }
}

pub(crate) fn closed_by_peer(Reader(body): Reader<'_>) -> ProtocolError {
    let reason = String::from_utf8_lossy(&body[..body.len().min(MAX_REASON_BYTES)]).into_owned();
    ProtocolError::ClosedByPeer { reason }
}
