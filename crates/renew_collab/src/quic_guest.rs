//! A guest on a UDP socket.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};
use std::{fmt, iter};

use renew_ecs::World;
use replicate::{Client, ClientOptions, Progress};
use replicate_quic::{ConnectError, ConnectOptions, JoinUrl, QuicClient};

use crate::messages::MAX_EDIT_BYTES;
use crate::{Guest, GuestEvent};

/// How long a silent server is waited for. One that was killed says nothing.
const TIMEOUT: Duration = Duration::from_secs(4);
/// The pause before the next connection doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(2)];

/// A [`Guest`] that is connected over QUIC, and connects again whenever it must. It has all of a guest's
/// calls.
pub struct QuicGuest {
    guest: Guest,
    client: QuicClient,
    /// The one in use comes first.
    urls: Vec<JoinUrl>,
    pause: Duration,
    /// When to connect again, if there is no connection.
    retry: Option<Instant>,
    start: Instant,
}

impl QuicGuest {
    /// Starts one thread, which connects to `url`. [`update`](Self::update) reports how that went.
    ///
    /// # Errors
    /// If the host has no address, or no socket can be opened.
    pub fn connect(guest: Guest, url: &JoinUrl) -> Result<Self, ConnectError> {
        let (mut limits, mut options) = (ClientOptions::default(), ConnectOptions::default());
        (limits.max_queued_bytes, options.timeout) = (2 * MAX_EDIT_BYTES, TIMEOUT);
        let client = QuicClient::connect(Client::new(guest.replicator(), limits), url, options)?;
        let (urls, start) = (vec![url.clone()], Instant::now());
        Ok(Self { guest, client, urls, pause: PAUSES[0], retry: None, start })
    }

    /// Adds the same user's URL for another server of the scene. After a loss they are tried in turn.
    pub fn add_server(&mut self, url: &JoinUrl) {
        self.urls.push(url.clone());
    }

    /// Sends what is due, brings `world` up to date, and returns what happened. Call it once a frame,
    /// always with the same world. It never waits, but to look up a host name.
    pub fn update(&mut self, world: &mut World) -> Vec<GuestEvent> {
        if self.retry.take_if(|retry| Instant::now() >= *retry).is_some() {
            self.urls.rotate_left(1);
            if let Err(error) = self.client.reconnect(&self.urls[0]) {
                self.lose(error);
            }
        }
        if self.retry.is_none() {
            let outcome = self.client.update(self.guest.replica_mut());
            // The last verdicts may have come with the end.
            self.guest.update(self.client.protocol_mut(), world, self.start.elapsed());
            self.client.flush();
            match outcome {
                Err(reason) => self.lose(reason),
                Ok(_) if self.guest.is_synced() => self.pause = PAUSES[0],
                Ok(_) => {}
            }
        }
        iter::from_fn(|| self.guest.poll_event()).collect()
    }

    /// Returns how much of the scene this connection has brought.
    pub fn progress(&self) -> Progress {
        self.client.protocol().progress()
    }

    fn lose(&mut self, reason: impl fmt::Display) {
        self.guest.disconnect(reason);
        self.retry = Some(Instant::now() + self.pause);
        self.pause = PAUSES[1].min(2 * self.pause);
    }
}

impl Deref for QuicGuest {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.guest
    }
}

impl DerefMut for QuicGuest {
    fn deref_mut(&mut self) -> &mut Guest {
        &mut self.guest
    }
}

impl fmt::Debug for QuicGuest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicGuest").field("guest", &self.guest).finish_non_exhaustive()
    }
}
