//! A replication client on a UDP socket.

use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use renew_ecs::World;
use replicate::{Client, ClientEvent};

use crate::dialler::Dialler;
use crate::error::{ConnectError, DisconnectError};
use crate::link::{DOWNSTREAM, Link, UPSTREAM};
use crate::url::JoinUrl;
use crate::{DEFAULT_TIMEOUT, PAUSE};

/// How patient a [`QuicClient`] is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// How long a silent server is waited for; 10 seconds by default. Of the two sides' timeouts,
    /// the shorter counts.
    pub timeout: Duration,
}

impl Default for ConnectOptions {
    fn default() -> Self {
        Self { timeout: DEFAULT_TIMEOUT }
    }
}

/// Mirrors a served world into a local one.
///
/// Dropping it tells the server, and waits up to half a second for that.
pub struct QuicClient {
    protocol: Client,
    options: ConnectOptions,
    dialler: Dialler,
    state: State,
    is_complete: bool,
    start: Instant,
}

enum State {
    Connecting,
    Open(Link),
    Ended(DisconnectError),
}

impl QuicClient {
    /// Starts one thread, which connects to `url`. It waits only to look up a host name:
    /// [`Self::update`] reports how the attempt went.
    ///
    /// # Errors
    /// If the host has no address, or no socket can be opened.
    pub fn connect(
        mut protocol: Client,
        url: &JoinUrl,
        options: ConnectOptions,
    ) -> Result<Self, ConnectError> {
        let dialler = dial(&mut protocol, url, None, &options)?;
        let (state, start) = (State::Connecting, Instant::now());
        Ok(Self { protocol, options, dialler, state, is_complete: false, start })
    }

    /// Leaves the present connection, if it is still open, and starts another. The mirrored
    /// entities stay meanwhile, as [`Client::reconnect`] describes.
    ///
    /// It never waits, unless it has to look up a host name that it has not met in the last URL.
    ///
    /// # Errors
    /// As [`Self::connect`], and then nothing has changed.
    pub fn reconnect(&mut self, url: &JoinUrl) -> Result<(), ConnectError> {
        let dialler = dial(&mut self.protocol, url, Some(&self.dialler), &self.options)?;
        if url.fingerprint != self.dialler.url.fingerprint {
            self.protocol.forget_server();
        }
        (self.state, self.is_complete) = (State::Connecting, false);
        mem::replace(&mut self.dialler, dialler).driver.detach();
        Ok(())
    }

    /// Applies what has come to `world`, runs the post-processors, and returns what happened. Call
    /// it once a frame, always with the same world. It never waits, and reads 3 MiB at most.
    ///
    /// # Errors
    /// Once the connection has ended and its last events have been returned, and on every call
    /// after that until [`Self::reconnect`]. `world` keeps the scene as it last was.
    pub fn update(&mut self, world: &mut World) -> Result<Vec<ClientEvent>, DisconnectError> {
        if let Err(reason) = self.exchange(world) {
            self.state = State::Ended(reason);
        }
        let events: Vec<_> = std::iter::from_fn(|| self.protocol.poll_event()).collect();
        match &self.state {
            State::Ended(reason) if events.is_empty() => Err(reason.clone()),
            _ => Ok(events),
        }
    }

    /// Sends the messages and inputs that are queued, which would otherwise wait for the next
    /// [`Self::update`]. It never waits.
    pub fn flush(&mut self) {
        let (State::Open(link), protocol) = (&mut self.state, &mut self.protocol) else { return };
        // If this fails, the next read says why, after it has taken in all that did come.
        let _ = link.write_stream(UPSTREAM.stream, |buffer| protocol.poll_stream(buffer));
        let now = self.start.elapsed();
        link.offer_datagrams(|buffer| protocol.poll_datagram(now, buffer));
    }

    /// Sends all the reliable messages that are queued, and leaves. Blocks until the server has
    /// them, or for `patience`. Returns whether it has.
    pub fn close(mut self, world: &mut World, patience: Duration) -> bool {
        let (start, mut is_finished, mut is_delivered) = (Instant::now(), false, false);
        while start.elapsed() < patience {
            if let Err(reason) = self.update(world) {
                // The server's own close says that it has read to the end, but may be lost.
                let is_read = is_finished && reason == DisconnectError::Closed;
                return !self.is_complete && (is_read || is_delivered);
            }
            if let (State::Open(link), 0) = (&mut self.state, self.protocol.unsent_bytes()) {
                link.finish();
                is_finished = link.finished;
                is_delivered |= link.is_delivered() && link.connection.close_reason().is_none();
            }
            thread::sleep(PAUSE);
        }
        false
    }

    /// Returns whether the server has stopped, and has said that this client got all its changes.
    pub fn has_final_scene(&self) -> bool {
        self.is_complete
    }

    /// Returns the state machine, to ask for its progress or for an entity's local handle.
    pub fn protocol(&self) -> &Client {
        &self.protocol
    }

    /// Returns the state machine, for its messages, inputs and prediction. Leave its `handle_` and
    /// `poll_` calls, and `reconnect`, to this client.
    pub fn protocol_mut(&mut self) -> &mut Client {
        &mut self.protocol
    }

    fn exchange(&mut self, world: &mut World) -> Result<(), DisconnectError> {
        if matches!(self.state, State::Connecting)
            && let Some(link) = self.dialler.poll()?
        {
            self.state = State::Open(link);
        }
        let link = match &mut self.state {
            State::Connecting => return Ok(()),
            State::Open(link) => link,
            State::Ended(reason) => return Err(reason.clone()),
        };
        let protocol = &mut self.protocol;
        // The stream goes first, since datagrams depend on the structure that it carries.
        let read = link.read_stream(DOWNSTREAM, |bytes| protocol.handle_stream(world, bytes));
        if read.is_ok() {
            // A refused datagram changes nothing, and counts as lost.
            link.read_datagrams(DOWNSTREAM, |bytes| drop(protocol.handle_datagram(world, bytes)));
        }
        protocol.end_batch(world);
        self.is_complete = link.is_read_to_end;
        self.flush();
        read
    }
}

/// Starts `protocol` over on a new connection, or leaves it alone.
fn dial(
    protocol: &mut Client,
    url: &JoinUrl,
    last: Option<&Dialler>,
    options: &ConnectOptions,
) -> Result<Dialler, ConnectError> {
    let greeting = || {
        protocol.reconnect();
        let (mut greeting, mut buffer) = (Vec::new(), [0; 1024]);
        while let length @ 1.. = protocol.poll_stream(&mut buffer) {
            greeting.extend(&buffer[..length]);
        }
        greeting
    };
    Dialler::dial(url, last, options.timeout, greeting)
        .map_err(|source| ConnectError { address: url.address().to_owned(), source })
}

impl fmt::Debug for QuicClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicClient").field("options", &self.options).finish_non_exhaustive()
    }
}
