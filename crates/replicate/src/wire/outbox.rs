use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use super::stream::{HEADER, MAX_PART, header};
use super::{Message, ProtocolError, Put};

/// A smaller part would be mostly header.
const MIN_PART: usize = 256;

/// Messages on their way to the transport. Each piece is freed as soon as it is taken.
///
/// A long run of messages can be [cut](Self::cut) into `Part`s, between which others may overtake it.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pieces: VecDeque<Arc<Vec<u8>>>,
    /// How much of the first piece is gone.
    taken: usize,
    length: usize,
    /// All that has ever left `pieces`.
    gone: u64,
    /// While they leave in parts: how much of the present one is left.
    part: Option<usize>,
    /// What goes first: messages that overtake, and the header of a part.
    ahead: VecDeque<u8>,
}

impl Outbox {
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Marks the end of the last message, for [`has_passed`](Self::has_passed).
    pub(crate) fn mark(&self) -> u64 {
        self.gone + self.length as u64
    }

    pub(crate) fn has_passed(&self, mark: u64) -> bool {
        self.gone >= mark
    }

    pub(crate) fn push(&mut self, kind: Message, body: impl FnOnce(&mut Vec<u8>)) {
        self.push_piece(message(kind, body, 0).into());
    }

    /// Adds a message whose body ends with `tail`, which is not copied.
    pub(crate) fn push_with(
        &mut self,
        kind: Message,
        head: impl FnOnce(&mut Vec<u8>),
        tail: Arc<Vec<u8>>,
    ) {
        self.push_piece(message(kind, head, tail.len()).into());
        self.push_piece(tail);
    }

    fn push_piece(&mut self, piece: Arc<Vec<u8>>) {
        if !piece.is_empty() {
            self.length += piece.len();
            self.pieces.push_back(piece);
        }
    }

    /// Tells the peer why this side gives up, unless it was the peer that did.
    pub(crate) fn push_close(&mut self, error: &ProtocolError) {
        if !matches!(error, ProtocolError::ClosedByPeer { .. }) {
            self.push(Message::Close, |body| body.put(error.to_string().as_bytes()));
        }
    }

    /// Has the messages leave in parts until none is left. None may have begun to leave.
    pub(crate) fn cut(&mut self) {
        self.part = Some(0);
    }

    /// Whether it is between two parts.
    pub(crate) fn can_be_overtaken(&self) -> bool {
        self.part == Some(0)
    }

    /// Sends some messages before the next part, which is as long, so that each has its share.
    pub(crate) fn overtake(&mut self, messages: Self) {
        if !messages.is_empty() {
            messages.pieces.iter().for_each(|piece| self.ahead.extend(piece.iter()));
            self.begin_part(self.ahead.len());
        }
    }

    fn begin_part(&mut self, wanted: usize) {
        let length = wanted.clamp(MIN_PART, MAX_PART).min(self.length);
        self.ahead.extend(header(Message::Part, length));
        self.part = Some(length);
    }

    /// Moves as much as fits into `buffer`, and returns how much that was. It stops between two
    /// parts sooner than begin one that does not fit.
    pub(crate) fn take(&mut self, buffer: &mut [u8]) -> usize {
        let mut count = 0;
        while count < buffer.len() && !self.is_empty() {
            let room = &mut buffer[count..];
            if !self.ahead.is_empty() {
                count += self.ahead.read(room).expect("a queue can be read");
            } else if !self.can_be_overtaken() {
                count += self.take_piece(room);
            } else if count == 0 || room.len() >= HEADER + MIN_PART.min(self.length) {
                self.begin_part(room.len().saturating_sub(HEADER));
            } else {
                break;
            }
        }
        count
    }

    fn take_piece(&mut self, buffer: &mut [u8]) -> usize {
        let rest = &self.pieces[0][self.taken..];
        let length = rest.len().min(buffer.len()).min(self.part.unwrap_or(usize::MAX));
        buffer[..length].copy_from_slice(&rest[..length]);
        self.taken += length;
        if length == rest.len() {
            self.pieces.pop_front();
            self.taken = 0;
        }
        self.length -= length;
        self.gone += length as u64;
        self.part = self.part.filter(|_| !self.is_empty()).map(|left| left - length);
        length
    }
}

/// A message's header and `head`, after which `rest` more bytes follow.
fn message(kind: Message, head: impl FnOnce(&mut Vec<u8>), rest: usize) -> Vec<u8> {
    let mut bytes = vec![0; HEADER];
    head(&mut bytes);
    let length = bytes.len() - HEADER + rest;
    bytes[..HEADER].copy_from_slice(&header(kind, length));
    bytes
}
