//! The client's end of a connection.

use std::time::Duration;
use std::{fmt, mem};

use renew_ecs::{Decoder, World};
use replicate::{Client, Credential};

use crate::frame::{PIECE, Tag};
use crate::{Announcement, WebError};

/// One connection, as its client sees it. It has no socket: hand it each binary message that comes, and
/// send those that it gives.
///
/// Send its [`greeting`](Self::greeting). The server's first message goes to [`accept`](Self::accept),
/// which tells what the [`Client`] should know. All later ones go to [`handle`](Self::handle).
pub struct Tab {
    /// The bytes of the messages that the server has had no receipt for.
    taken: usize,
    buffer: Vec<u8>,
}

impl Tab {
    /// Returns the first message to send. The token thus stays out of URLs and headers, and their logs.
    pub fn greeting(token: &Credential) -> Vec<u8> {
        Tag::Greeting.message(token.as_bytes())
    }

    /// Takes in the server's first message, and returns the components that it announces.
    ///
    /// # Errors
    /// If that is a refusal, or anything but a greeting.
    pub fn accept(message: &[u8]) -> Result<(Self, Vec<Announcement>), WebError> {
        let announcements = match Tag::split(message)? {
            (Some(Tag::Greeting), body) => Decoder::value_of(body).map_err(WebError::broken)?,
            (Some(Tag::Refusal), body) => return Err(refusal(body)),
            _ => return Err(WebError::broken("the server did not greet")),
        };
        Ok((Self { taken: message.len(), buffer: vec![0; PIECE] }, announcements))
    }

    /// Hands a later message to `client`. Call [`Client::end_batch`] after the last of those at hand.
    ///
    /// # Errors
    /// If the server has ended the connection, or breaks the protocol.
    pub fn handle(
        &mut self,
        client: &mut Client,
        world: &mut World,
        message: &[u8],
    ) -> Result<(), WebError> {
        self.taken = self.taken.saturating_add(message.len());
        match Tag::split(message)? {
            (Some(Tag::Stream), body) => Ok(client.handle_stream(world, body)?),
            (Some(Tag::Datagram), body) => Ok(client.handle_datagram(world, body)?),
            (Some(Tag::Refusal), body) => Err(refusal(body)),
            _ => Ok(()),
        }
    }

    /// Returns the next message to send. Call it while the socket has room, and soon after any message
    /// has come: the server sends only a mebibyte beyond what it knows to be taken.
    pub fn poll(&mut self, client: &mut Client, now: Duration) -> Option<Vec<u8>> {
        if let taken @ 1.. = mem::take(&mut self.taken) {
            return Some(Tag::Receipt.message(&(taken as u32).to_le_bytes()));
        }
        let buffer = &mut self.buffer;
        (Tag::Datagram.poll(buffer, |buffer| client.poll_datagram(now, buffer)))
            .or_else(|| Tag::Stream.poll(buffer, |buffer| client.poll_stream(buffer)))
    }
}

fn refusal(body: &[u8]) -> WebError {
    let (is_final, reason) = body.split_first().unwrap_or((&0, body));
    let reason = String::from_utf8_lossy(reason).into_owned();
    if *is_final == 1 { WebError::Denied(reason) } else { WebError::Refused(reason) }
}

impl fmt::Debug for Tab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tab").finish_non_exhaustive()
    }
}
