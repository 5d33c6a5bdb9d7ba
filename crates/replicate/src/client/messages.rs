//! The client's calls for messages, inputs and the clock.

use std::time::Duration;

use renew_ecs::{Described, Encoder, Entity, World};

use super::exchange::Exchange;
use super::incoming::Received;
use super::inputs::Input;
use super::{Client, Clock};
use crate::message::{MAX_INPUT_BYTES, OVERHEAD, downcast};
use crate::wire::items::Items;
use crate::{Credential, Delivery, FromServer, MIN_DATAGRAM, SendError};

impl Client {
    /// Queues a message for the server. Any entity in it that is not the server's becomes null.
    ///
    /// It may be called from the start. If the server then turns out not to take the message, that is
    /// [reported](crate::ClientEvent::Unsent). What is queued ends with its connection.
    ///
    /// # Errors
    /// If the server would refuse it, too much is queued, or the connection is over.
    pub fn send<T: Described>(&mut self, message: &T, delivery: Delivery) -> Result<(), SendError> {
        let (place, value) = self.seal(message, false)?;
        let (outgoing, limit) =
            (&mut self.connection.exchange.outgoing, self.options.max_queued_bytes);
        let (bytes, limit) = (value.len(), limit.saturating_sub(OVERHEAD));
        if bytes > limit {
            return Err(SendError::TooLarge { name: T::NAME, bytes, limit });
        } else if delivery == Delivery::Reliable && outgoing.bytes() + bytes > limit {
            return Err(SendError::Full);
        }
        outgoing.push(place, self.connection.tick, value, delivery);
        Ok(())
    }

    /// Sends the input for one of the server's ticks, in every datagram until the server has it, and
    /// takes the predicted entities one step on.
    ///
    /// # Errors
    /// If the server would refuse it, it has over 256 bytes, 128 are yet to be applied, or the
    /// connection is over. No step is then taken.
    pub fn send_input<T: Described>(
        &mut self,
        world: &mut World,
        input: &T,
    ) -> Result<(), SendError> {
        let (_, bytes) = self.seal(input, true)?;
        if bytes.len() > MAX_INPUT_BYTES {
            let (name, bytes, limit) = (T::NAME, bytes.len(), MAX_INPUT_BYTES);
            return Err(SendError::TooLarge { name, bytes, limit });
        } else if self.connection.exchange.inputs.room() == 0 {
            return Err(SendError::Full);
        }
        self.predict(world, input);
        let (tick, value) = (self.connection.tick, Box::new(input.clone()));
        self.connection.exchange.inputs.push(Input { tick, bytes, value });
        Ok(())
    }

    /// Returns how many inputs have fallen due since the last call: one for each of the server's
    /// ticks, and fewer while they pile up there. None falls due before the [`clock`](Self::clock) is set.
    pub fn inputs_due(&mut self) -> usize {
        let tick =
            self.clock().filter(|_| self.check_open().is_ok()).map(|clock| clock.tick as u64);
        tick.map_or(0, |tick| self.connection.exchange.inputs.due(tick) as usize)
    }

    /// Returns the type's place, and the bytes with the server's handles.
    fn seal<T: Described>(&self, value: &T, is_input: bool) -> Result<(usize, Vec<u8>), SendError> {
        let types = &self.replica.replicator.messages;
        let place = types.place_of::<T>(is_input)?;
        self.check_open().map_err(|_| SendError::Closed)?;
        let mut value = value.clone();
        value.map_entities(&mut |it| {
            self.server_entity(it).filter(|&it| self.is_current(it)).unwrap_or(Entity::NULL)
        });
        let bytes = Encoder::bytes_of(&value);
        Exchange::check_taken(
            self.connection.exchange.catalogue.as_ref(),
            types,
            place,
            bytes.len(),
        )?;
        let invalid = |error| SendError::Invalid { name: T::NAME, reason: format!("{error}") };
        types.all()[place].ty.check(&bytes).map_err(invalid)?;
        Ok((place, bytes))
    }

    /// Takes the messages of one type that have come, by tick. Each is held back until the entities
    /// that it names are as new as it is. A type that is not registered has none.
    ///
    /// Read every type that the server sends, and before you reconnect.
    pub fn receive<T: Described>(&mut self) -> Vec<FromServer<T>> {
        let Ok(place) = self.replica.replicator.messages.place_of::<T>(false) else {
            return Vec::new();
        };
        let mut incoming = std::mem::take(&mut self.connection.exchange.incoming);
        let taken = incoming.take(place, |need| self.has(need, |_| true));
        self.connection.exchange.incoming = incoming;
        let open = |Received { tick, value, .. }| {
            let mut message: T = downcast(value);
            message.map_entities(&mut |it| {
                self.local_entity(it).filter(|_| self.is_current(it)).unwrap_or(Entity::NULL)
            });
            FromServer { tick, message }
        };
        taken.into_iter().map(open).collect()
    }

    /// Returns how many bytes of messages wait for the stream.
    pub fn unsent_bytes(&self) -> usize {
        self.connection.exchange.outgoing.bytes() + self.connection.outbox.len()
    }

    /// Writes one datagram for the server to `buffer`, and returns its length, or zero if none is due.
    /// A buffer shorter than [`MIN_DATAGRAM`] gets nothing.
    ///
    /// Call it until it returns zero straight after each batch, since this is how the client learns the
    /// time. `now` is that since any fixed moment.
    pub fn poll_datagram(&mut self, now: Duration, buffer: &mut [u8]) -> usize {
        self.connection.exchange.synchroniser.advance(now);
        let (predicted, is_open) = (self.predicted_ids(), self.check_open().is_ok());
        let exchange = &mut self.connection.exchange;
        let can_send = is_open && exchange.is_open && buffer.len() >= MIN_DATAGRAM;
        let Some(catalogue) = exchange.catalogue.as_ref().filter(|_| can_send) else { return 0 };
        let mut items = Items::new(buffer);
        if exchange.inputs.count() != 0 {
            exchange.inputs.fill(now, &predicted, &mut items);
        }
        exchange.synchroniser.fill(&mut items);
        exchange.outgoing.fill(catalogue, &mut items);
        items.len()
    }

    /// Returns the server's time and tick, from a round trip after the handshake. A server of the
    /// first release never gives them.
    pub fn clock(&self) -> Option<Clock> {
        self.connection.exchange.synchroniser.clock
    }

    /// Changes the [credential](crate::ClientOptions::credential) for the connections to come.
    pub fn set_credential(&mut self, credential: Option<Credential>) {
        self.options.credential = credential;
    }
}
