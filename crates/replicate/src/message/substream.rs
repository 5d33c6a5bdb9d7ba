//! Envelopes as a stream inside the stream, in pieces, so that a large one holds up no record.

use std::sync::Arc;

use crate::wire::{Inbox, Message, OUT_OF_TURN, Outbox, ProtocolError, Reader};

const MAX_PIECE: usize = 16 << 10;

/// The sending end.
#[derive(Debug, Default)]
pub(crate) struct Splitter(Outbox);

impl Splitter {
    /// The bytes that have yet to go.
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether another envelope could start in a piece of this much `room`.
    pub(crate) fn wants_more(&self, room: usize) -> bool {
        self.len() < room.min(MAX_PIECE)
    }

    pub(crate) fn push(&mut self, head: impl FnOnce(&mut Vec<u8>), value: Arc<Vec<u8>>) {
        self.0.push_with(Message::Envelope, head, value);
    }

    /// Writes a piece of up to `room` bytes, and returns how many.
    pub(crate) fn write_piece(&mut self, room: usize, outbox: &mut Outbox) -> usize {
        let length = self.len().min(room).min(MAX_PIECE);
        if length != 0 {
            outbox.push(Message::Piece, |body| {
                let start = body.len();
                body.resize(start + length, 0);
                self.0.take(&mut body[start..]);
            });
        }
        length
    }
}

/// The receiving end.
#[derive(Debug, Default)]
pub(crate) struct Assembler(Inbox);

impl Assembler {
    /// Hands `handle` each envelope that a piece completes. None may be longer than `limit`.
    pub(crate) fn receive(
        &mut self,
        piece: Reader<'_>,
        limit: u32,
        mut handle: impl FnMut(Reader<'_>) -> Result<(), ProtocolError>,
    ) -> Result<(), ProtocolError> {
        self.0.receive(piece.0, limit, |kind, body| match kind {
            Message::Envelope => handle(body),
            _ => Err(OUT_OF_TURN),
        })
    }
}
