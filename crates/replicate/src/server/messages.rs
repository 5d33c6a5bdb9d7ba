//! The server's calls for messages and inputs.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use renew_ecs::{Described, Encoder, Entity};

use super::incoming::Unread;
use super::outgoing::Sent;
use super::peer::Phase;
use super::{ClientId, Server};
use crate::message::{AnyValue, OVERHEAD, downcast};
use crate::wire::Features;
use crate::wire::envelope::Envelope;
use crate::{Delivery, FromClient, ProtocolError, Recipients, SendError};

/// What a client that has left had sent, kept for the application's next frame.
#[derive(Debug)]
pub(super) struct Departed {
    pub(super) client: ClientId,
    pub(super) unread: Unread,
    /// The last tick when it left.
    pub(super) tick: u64,
}

impl Server {
    /// Queues a message, which leaves with the next tick, and returns for how many clients. Those of
    /// the first release get none.
    ///
    /// A client is handed it once it has the entities that the message names, as they are at that
    /// tick or later. One that is so far behind that it passes
    /// [`max_queued_bytes`](crate::ServerOptions::max_queued_bytes) is closed.
    ///
    /// # Errors
    /// If the type is not registered, or this message alone is past that limit.
    pub fn send<'a, T: Described>(
        &mut self,
        to: impl Into<Recipients<'a>>,
        message: &T,
        delivery: Delivery,
    ) -> Result<usize, SendError> {
        let sent = Arc::new(self.seal(message)?);
        let limit = self.shared.options.max_queued_bytes;
        let recipients: BTreeSet<_> = match to.into() {
            Recipients::All => self.clients().collect(),
            Recipients::AllExcept(left_out) => {
                self.clients().filter(|it| *it != left_out).collect()
            }
            Recipients::One(client) => [client].into(),
            Recipients::Many(clients) => clients.iter().copied().collect(),
        };
        let mut count = 0;
        for client in recipients {
            let Some(peer) = self.peers.get_mut(&client).filter(|peer| match peer.phase {
                Phase::Greeting { .. } => peer.stranger.is_none(),
                Phase::Open => peer.view.features.has(Features::MESSAGES),
                Phase::Closed(_) => false,
            }) else {
                continue;
            };
            let outgoing = &mut peer.exchange.outgoing;
            if delivery == Delivery::Reliable && outgoing.bytes() + sent.cost() > limit {
                let (what, limit) = ("bytes of messages that wait for a client", limit as u64);
                self.close(client, ProtocolError::LimitExceeded { what, limit });
            } else {
                outgoing.push(sent.clone(), delivery);
                count += 1;
            }
        }
        Ok(count)
    }

    fn seal<T: Described>(&self, message: &T) -> Result<Sent, SendError> {
        let ty = self.shared.messages.place_of::<T>(false)?;
        let value = Encoder::bytes_of(message);
        let limit = self.shared.options.max_queued_bytes.saturating_sub(OVERHEAD);
        if value.len() > limit {
            return Err(SendError::TooLarge { name: T::NAME, bytes: value.len(), limit });
        }
        let mut slots = BTreeSet::new();
        message.clone().map_entities(&mut |entity| {
            slots.extend((entity != Entity::NULL).then(|| entity.index()));
            entity
        });
        let envelope = Envelope { ty, tick: self.shared.next_tick(), serial: 0 };
        Ok(Sent { envelope, slots: slots.into_iter().collect(), value: value.into() })
    }

    /// Takes the messages of one type that have come, each client's in order. A type that is not
    /// registered has none.
    ///
    /// Read every type once a tick. A client may send no more while a mebibyte of its is unread, or its
    /// longest message if that is more. What is left by one that has gone is dropped after two ticks.
    pub fn receive<T: Described>(&mut self) -> Vec<FromClient<T>> {
        let Ok(ty) = self.shared.messages.place_of::<T>(false) else { return Vec::new() };
        let departed = self.departed.iter_mut().map(|it| (it.client, &mut it.unread));
        let present = self.peers.iter_mut().map(|(id, it)| (*id, &mut it.exchange.incoming.unread));
        let take = |(client, unread): (_, &mut Unread)| {
            unread.take(ty).into_iter().map(move |message| from_client(client, message))
        };
        departed.chain(present).flat_map(take).collect()
    }

    /// Lowers [`max_message_bytes`](crate::ServerOptions::max_message_bytes) for one client that has no
    /// reason to send much. It is not told, and is closed if it sends more on the stream.
    pub fn limit_messages(&mut self, client: ClientId, max_bytes: u32) {
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.exchange.incoming.max_message_bytes = Some(max_bytes);
        }
    }

    /// Takes the next input of each client that has one waiting. The next tick tells the client that
    /// it was applied. A type that is not the registered input has none.
    ///
    /// Call it once a tick, and no client can go faster than the others.
    pub fn next_inputs<T: Described>(&mut self) -> Vec<FromClient<T>> {
        if self.shared.messages.place_of::<T>(true).is_err() {
            return Vec::new();
        }
        let peers = self.peers.iter_mut();
        peers.filter_map(|(id, it)| Some(from_client(*id, it.exchange.inputs.take()?))).collect()
    }

    /// Takes in one datagram from a client. One that is early, or past the limits of rate, is dropped.
    ///
    /// # Errors
    /// If the client is unknown or closed. Or if the datagram is malformed or fails a check, which
    /// closes it.
    pub fn handle_datagram(
        &mut self,
        client: ClientId,
        now: Duration,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        let peer = self.peers.get_mut(&client).ok_or(ProtocolError::UnknownClient)?;
        match &peer.phase {
            Phase::Closed(error) => Err(error.clone()),
            Phase::Open if peer.view.features.has(Features::MESSAGES) => {
                let result = peer.exchange.handle_datagram(&self.shared, &peer.view, now, bytes);
                result.inspect_err(|error| self.close(client, error.clone()))
            }
            Phase::Open | Phase::Greeting { .. } => Ok(()),
        }
    }

    /// Returns the round-trip time that a client reports, up to 10 seconds, once it has.
    pub fn round_trip(&self, client: ClientId) -> Option<Duration> {
        self.peers.get(&client)?.exchange.pings.round_trip
    }
}

fn from_client<T: 'static>(client: ClientId, (tick, value): (u64, AnyValue)) -> FromClient<T> {
    FromClient { client, tick, message: downcast(value) }
}
