//! One client's messages, from their bytes until the application reads them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::ServerOptions;
use super::credit::Credit;
use super::peer::Shared;
use super::view::View;
use crate::message::{AnyValue, Assembler, OVERHEAD};
use crate::wire::envelope::Envelope;
use crate::wire::{Message, Outbox, ProtocolError, Put, Reader};

#[derive(Debug, Default)]
pub(super) struct Incoming {
    pub(super) unread: Unread,
    /// Stands for the server's, if it is lower.
    pub(super) max_message_bytes: Option<u32>,
    assembler: Assembler,
    bytes: Credit,
    messages: Credit,
    /// The start of the current second, and the bytes and the messages that datagrams brought in it.
    second: (Duration, u64, u64),
}

/// The messages that have passed the checks.
#[derive(Debug, Default)]
pub(super) struct Unread {
    by_type: BTreeMap<usize, Queue>,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Queue {
    /// Each with its tick.
    messages: Vec<(u64, AnyValue)>,
    bytes: usize,
    /// That of the last unreliable one.
    serial: u64,
}

impl Incoming {
    /// Gives the client credit, if it needs some and the application keeps up.
    pub(super) fn write_credit(
        &mut self,
        options: &ServerOptions,
        now: Duration,
        outbox: &mut Outbox,
    ) {
        // The other half is for the burst, for datagrams and for acknowledgements.
        let bytes = self.bytes.earn(options.max_incoming_bytes_per_second / 2, now);
        let messages = self.messages.earn(options.max_messages_per_second, now);
        if (bytes || messages) && !self.is_full(options) {
            let totals = [self.bytes.announce(), self.messages.announce()];
            outbox.push(Message::Credit, |body| body.put_numbers(totals));
        }
    }

    pub(super) fn handle_piece(
        &mut self,
        shared: &Shared,
        view: &View,
        piece: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        self.bytes.spend(piece.0.len())?;
        let limit = self.longest(&shared.options).saturating_add(Envelope::MAX_BYTES as u32);
        self.assembler.receive(piece, limit, |body| {
            self.messages.spend(1)?;
            self.unread.push(shared, view, body, true)
        })
    }

    /// Counts a datagram, and returns whether it is within the limit.
    pub(super) fn admits(&mut self, options: &ServerOptions, now: Duration, bytes: usize) -> bool {
        if now.saturating_sub(self.second.0) >= Duration::from_secs(1) {
            self.second = (now, 0, 0);
        }
        self.second.1 += (bytes + OVERHEAD) as u64;
        self.second.1 <= options.max_incoming_bytes_per_second / 4
    }

    /// Takes in a message from a datagram, or drops it if there are too many.
    pub(super) fn handle_envelope(
        &mut self,
        shared: &Shared,
        view: &View,
        body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        self.second.2 += 1;
        let options = &shared.options;
        if self.second.2 > options.max_messages_per_second || self.is_full(options) {
            return Ok(());
        }
        self.unread.push(shared, view, body, false)
    }

    fn longest(&self, options: &ServerOptions) -> u32 {
        self.max_message_bytes.unwrap_or(u32::MAX).min(options.max_message_bytes)
    }

    fn is_full(&self, options: &ServerOptions) -> bool {
        self.unread.bytes > self.longest(options).max(1 << 20) as usize
    }
}

impl Unread {
    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// Takes out the messages of one type, each with its tick.
    pub(super) fn take(&mut self, ty: usize) -> Vec<(u64, AnyValue)> {
        let Some(queue) = self.by_type.get_mut(&ty) else { return Vec::new() };
        self.bytes -= std::mem::take(&mut queue.bytes);
        std::mem::take(&mut queue.messages)
    }

    fn push(
        &mut self,
        Shared { messages, mirror, options, .. }: &Shared,
        view: &View,
        mut body: Reader<'_>,
        may_be_reliable: bool,
    ) -> Result<(), ProtocolError> {
        let Envelope { ty, tick, serial } = Envelope::read(&mut body)?;
        let known = messages.all().get(ty).filter(|it| !it.is_input);
        let known = known.ok_or(ProtocolError::Malformed("a type that is not in the catalogue"))?;
        if body.0.len() > options.max_message_bytes as usize {
            let (what, limit) = ("bytes in a message", options.max_message_bytes.into());
            return Err(ProtocolError::LimitExceeded { what, limit });
        }
        let queue = self.by_type.entry(ty).or_default();
        if serial > queue.serial || (serial == 0 && may_be_reliable) {
            let value = known.decode_checked(body.0, &mut |it| view.vouch_for(mirror, it))?;
            queue.messages.push((tick.min(mirror.tick), value));
            queue.serial = queue.serial.max(serial);
            queue.bytes += body.0.len() + OVERHEAD;
            self.bytes += body.0.len() + OVERHEAD;
        }
        Ok(())
    }
}
