//! Connections that the application has yet to let in.

use std::mem;
use std::time::Duration;

use super::peer::{Peer, Phase};
use super::{ClientId, Server, ServerEvent};
use crate::Credential;
use crate::message::MAX_CREDENTIAL_BYTES;
use crate::wire::{Message, Outbox, ProtocolError, Reader};

/// All that a stranger may send: its credential and its greeting.
const MAX_HELD_BYTES: usize = 256 << 10;

/// Nothing is sent to it, and nothing of its is read but the credential.
#[derive(Debug, Default)]
pub(super) struct Stranger {
    /// The server's greeting.
    withheld: Outbox,
    held: Vec<u8>,
    heard_at: Duration,
    /// What stands for the credential if it shows none. It is gone once the application was asked.
    fallback: Option<Credential>,
}

impl Stranger {
    /// Returns the credential, when these bytes complete it.
    fn hold(&mut self, now: Duration, bytes: &[u8]) -> Result<Option<Credential>, ProtocolError> {
        let exceeded =
            |what, limit| Err(ProtocolError::LimitExceeded { what, limit: limit as u64 });
        if self.held.len() + bytes.len() > MAX_HELD_BYTES {
            return exceeded("bytes before being let in", MAX_HELD_BYTES);
        }
        self.held.extend_from_slice(bytes);
        self.heard_at = now;
        let mut first = Reader(&self.held);
        let (Ok(length), Ok(kind)) = (first.array(), first.byte()) else { return Ok(None) };
        let length = u32::from_le_bytes(length) as usize;
        if self.fallback.is_none() || kind != Message::Credential as u8 {
            return Ok(self.fallback.take());
        } else if length > MAX_CREDENTIAL_BYTES {
            return exceeded("bytes in a credential", MAX_CREDENTIAL_BYTES);
        }
        let Ok(shown) = first.bytes(length) else { return Ok(None) };
        self.fallback = None;
        Ok(Some(Credential::new(shown)))
    }
}

impl Server {
    /// As [`connect`](Self::connect), for a transport that has read a credential itself, from a URL
    /// or a header. That is the one to judge, unless the client shows its own.
    ///
    /// # Errors
    /// As `connect`.
    pub fn connect_with(
        &mut self,
        now: Duration,
        credential: Credential,
    ) -> Result<ClientId, ProtocolError> {
        let is_stranger = self.shared.options.judges_credentials;
        if is_stranger { self.make_room_for_stranger() } else { self.check_room() }?;
        self.connections += 1;
        let client = ClientId(self.connections);
        let mut peer = Peer::new(&self.shared, client, now);
        if is_stranger {
            let (withheld, fallback) = (mem::take(&mut peer.outbox), Some(credential));
            peer.stranger = Some(Stranger { withheld, held: Vec::new(), heard_at: now, fallback });
        }
        self.peers.insert(client, peer);
        Ok(client)
    }

    /// Lets in a client that [asked](ServerEvent::Asked). Choose what it sees before the next poll.
    /// For one that is in already, this does nothing.
    ///
    /// # Errors
    /// If the client is unknown or closed. Or if the server is full or the client's greeting fails,
    /// either of which closes it.
    pub fn admit(&mut self, client: ClientId) -> Result<(), ProtocolError> {
        let room = self.check_room();
        let peer = self.peers.get_mut(&client).ok_or(ProtocolError::UnknownClient)?;
        if let Phase::Closed(error) = &peer.phase {
            return Err(error.clone());
        }
        match peer.stranger.take_if(|_| room.is_ok()) {
            Some(Stranger { withheld, held, heard_at, .. }) => {
                peer.outbox = withheld;
                self.handle_stream(client, heard_at, &held)
            }
            None if peer.stranger.is_none() => Ok(()),
            None => room.inspect_err(|error| self.close(client, error.clone())),
        }
    }

    /// Closes a client, or one that asks to be let in, and tells it why. Nothing more of its is read,
    /// and its unread messages are dropped.
    pub fn kick(&mut self, client: ClientId, reason: &str) {
        self.close(client, ProtocolError::Kicked { reason: reason.into() });
        if let Some(peer) = self.peers.get_mut(&client) {
            peer.exchange = Default::default();
        }
        self.departed.retain(|it| it.client != client);
    }

    /// Returns the options that it was made with.
    pub fn options(&self) -> &crate::ServerOptions {
        &self.shared.options
    }

    /// Takes in the bytes if they are a stranger's.
    pub(super) fn hold(
        &mut self,
        client: ClientId,
        now: Duration,
        bytes: &[u8],
    ) -> Option<Result<(), ProtocolError>> {
        let peer = self.peers.get_mut(&client).filter(|peer| !peer.is_closed())?;
        let shown = peer.stranger.as_mut()?.hold(now, bytes);
        let ask = |credential| ServerEvent::Asked { client, credential };
        let result = shown.map(|shown| self.events.extend(shown.map(ask)));
        Some(result.inspect_err(|error| self.close(client, error.clone())))
    }

    fn check_room(&self) -> Result<(), ProtocolError> {
        let limit = self.shared.options.max_clients;
        (self.clients().count() < limit).then_some(()).ok_or(ProtocolError::ServerFull { limit })
    }

    /// An honest client shows its credential at once, so the place to free is that of whoever has
    /// been silent the longest.
    fn make_room_for_stranger(&mut self) -> Result<(), ProtocolError> {
        let open = self.peers.iter().filter(|(_, peer)| !peer.is_closed());
        let mut strangers = open.filter_map(|(id, peer)| Some((*id, peer.stranger.as_ref()?)));
        let limit = self.shared.options.max_strangers;
        if strangers.clone().count() < limit {
            return Ok(());
        }
        let silent = strangers.find(|(_, stranger)| stranger.fallback.is_some());
        let (what, limit) = ("connections that wait to be let in", limit as u64);
        let (oldest, _) = silent.ok_or(ProtocolError::LimitExceeded { what, limit })?;
        self.close(oldest, ProtocolError::HandshakeTimeout);
        Ok(())
    }
}
