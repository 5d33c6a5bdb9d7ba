//! Messages on the reliable stream: a `u32` length, a kind, and that many bytes of body.

use super::{ProtocolError, Put, Reader};

pub(super) const HEADER: usize = 5;
pub(super) const MAX_PART: usize = 4096;
/// An inbox that one large message has grown beyond this is given back.
const KEPT_CAPACITY: usize = 256 << 10;
const MAX_REASON_BYTES: usize = 1024;

pub(crate) const OUT_OF_TURN: ProtocolError = ProtocolError::Malformed("a message out of turn");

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
    Describe,
    Agree,
    Asset,
    Forget,
    Part,
    Applied,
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
            kind => {
                let optional = [
                    Audit, Inspect, Repair, Label, Describe, Agree, Asset, Forget, Part, Applied,
                    Catalogue, Piece, Envelope, Credit, Credential,
                ];
                return Ok(optional.into_iter().find(|&known| known as usize == kind));
            }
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
            let is_part = kind == Some(Message::Part) && length as usize <= MAX_PART;
            if length > limit && !is_part {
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

pub(super) fn header(kind: Message, length: usize) -> [u8; HEADER] {
    // A body too long to describe reads as too long to accept.
    let [a, b, c, d] = u32::try_from(length).unwrap_or(u32::MAX).to_le_bytes();
    [a, b, c, d, kind as u8]
}

pub(crate) fn closed_by_peer(Reader(body): Reader<'_>) -> ProtocolError {
    let reason = String::from_utf8_lossy(&body[..body.len().min(MAX_REASON_BYTES)]).into_owned();
    ProtocolError::ClosedByPeer { reason }
}
