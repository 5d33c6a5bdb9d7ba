//! All that passes between the client and the server besides the scene.

use super::clock::Synchroniser;
use super::incoming::Incoming;
use super::inputs::Inputs;
use super::outgoing::Outgoing;
use super::{Client, ClientEvent};
use crate::SendError;
use crate::message::{Assembler, MessageTypes};
use crate::wire::catalogue::Catalogue;
use crate::wire::items::{self, Item, Pong, Receipt};
use crate::wire::{Message, OUT_OF_TURN, Outbox, ProtocolError, Reader};

#[derive(Debug, Default)]
pub(super) struct Exchange {
    /// `None` until the server has said what it takes, which may be nothing.
    pub(super) catalogue: Option<Catalogue>,
    /// Whether it takes datagrams.
    pub(super) is_open: bool,
    pub(super) incoming: Incoming,
    pub(super) outgoing: Outgoing,
    pub(super) inputs: Inputs,
    pub(super) synchroniser: Synchroniser,
    assembler: Assembler,
}

impl Exchange {
    /// Fails if the server is known not to take a value of this type and length.
    pub(super) fn check_taken(
        catalogue: Option<&Catalogue>,
        types: &MessageTypes,
        place: usize,
        bytes: usize,
    ) -> Result<(), SendError> {
        let (name, is_input) = (types.all()[place].name, types.all()[place].is_input);
        match catalogue {
            Some(it) if it.id_of(place).is_none() => Err(SendError::NotTaken { name }),
            Some(&Catalogue { max_bytes: limit, .. }) if bytes > limit && !is_input => {
                Err(SendError::TooLarge { name, bytes, limit })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn write_stream(&mut self, outbox: &mut Outbox) {
        if let Some(catalogue) = &self.catalogue {
            self.outgoing.write_piece(catalogue, outbox);
        }
    }
}

impl Client {
    /// Takes in a message of the stream that is about the application's own.
    pub(super) fn handle_exchange(
        &mut self,
        kind: Message,
        body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        let (types, options) = (&self.replica.replicator.messages, &self.options);
        let Exchange { catalogue, incoming, outgoing, assembler, .. } =
            &mut self.connection.exchange;
        match (kind, &*catalogue) {
            (Message::Catalogue, None) => {
                self.adopt(Catalogue::read(body, types)?);
                self.connection.exchange.is_open = true;
                Ok(())
            }
            (Message::Credit, Some(_)) => outgoing.handle_credit(body),
            (Message::Piece, Some(catalogue)) => {
                assembler.receive(body, options.max_message_bytes, |body| {
                    incoming.push((types, catalogue), body, true, options.max_queued_bytes)
                })
            }
            _ => Err(OUT_OF_TURN),
        }
    }

    /// Notes that the scene has begun, by when a server that takes messages has said so.
    pub(super) fn stop_awaiting_catalogue(&mut self) {
        if self.connection.exchange.catalogue.is_none() {
            self.adopt(Catalogue::default());
        }
    }

    /// Reports what was queued in the hope that the server would take it.
    fn adopt(&mut self, catalogue: Catalogue) {
        let (types, exchange) = (&self.replica.replicator.messages, &mut self.connection.exchange);
        let mut errors = Vec::new();
        let mut keep = |place, bytes| {
            let taken = Exchange::check_taken(Some(&catalogue), types, place, bytes);
            taken.map_err(|error| errors.push(error)).is_ok()
        };
        exchange.outgoing.retain(&mut keep);
        let input = types.all().iter().position(|it| it.is_input);
        if exchange.inputs.count() != 0 && input.is_some_and(|place| !keep(place, 0)) {
            exchange.inputs = Inputs::default();
        }
        exchange.catalogue = Some(catalogue);
        errors.dedup();
        errors.into_iter().for_each(|error| self.replica.emit(ClientEvent::Unsent(error)));
    }

    /// Takes in a datagram of items. One that has overtaken the catalogue counts as lost.
    pub(super) fn handle_items(&mut self, datagram: &[u8]) -> Result<(), ProtocolError> {
        let (types, exchange) = (&self.replica.replicator.messages, &mut self.connection.exchange);
        let Some(catalogue) = &exchange.catalogue else { return Ok(()) };
        self.connection.progress.bytes += datagram.len() as u64;
        items::read(datagram, |kind, body| match kind {
            Item::Envelope => exchange.incoming.push(
                (types, catalogue),
                body,
                false,
                self.options.max_queued_bytes,
            ),
            Item::Pong => Pong::read(body).map(|pong| exchange.synchroniser.handle(pong)),
            Item::Receipt => exchange.inputs.handle(Receipt::read(body)?),
            Item::Ping | Item::Inputs => Err(OUT_OF_TURN),
        })
    }
}
