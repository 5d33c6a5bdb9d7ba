//! One WebSocket, read and written without waiting.
//!
//! Browsers and proxies buffer without bound, so the socket's own room says little. What counts is how
//! much the page has yet to take, by its receipts.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Bytes, Error, Message, WebSocket};

use crate::WebError;
use crate::frame::{PIECE, Tag};

/// No more is made for a page that has this many bytes to take.
const WINDOW: usize = 1 << 20;
/// The longest silence towards a page. Its receipt then shows that it lives.
const HEARTBEAT: Duration = Duration::from_secs(1);

pub(crate) struct Link {
    socket: WebSocket<Rationed>,
    pub(crate) address: SocketAddr,
    untaken: usize,
    /// Whether bytes wait for room in the socket.
    is_blocked: bool,
    heard_at: Duration,
    sent_at: Duration,
}

/// A socket from which one turn reads only so much, so that a fast peer cannot keep it from ending.
pub(crate) struct Rationed {
    stream: TcpStream,
    ration: usize,
}

impl Rationed {
    pub(crate) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, ration: PIECE })
    }
}

impl io::Read for Rationed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ration == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        self.stream.read(buffer).inspect(|&count| self.ration = self.ration.saturating_sub(count))
    }
}

impl io::Write for Rationed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl Link {
    /// Takes a socket whose HTTP handshake is done.
    pub(crate) fn new(socket: Rationed, now: Duration) -> io::Result<Self> {
        let limit = Some(1 + PIECE);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let config = config.read_buffer_size(8 << 10).write_buffer_size(0);
        let address = socket.stream.peer_addr()?;
        let socket = WebSocket::from_raw_socket(socket, Role::Server, Some(config));
        Ok(Self { socket, address, untaken: 0, is_blocked: false, heard_at: now, sent_at: now })
    }

    /// Lets the next calls of `read` take this many bytes from the socket.
    pub(crate) fn begin_turn(&mut self, bytes: usize) {
        self.socket.get_mut().ration = bytes;
    }

    /// Returns the next message that has come, but for receipts.
    pub(crate) fn read(&mut self, now: Duration) -> Result<Option<(Tag, Bytes)>, WebError> {
        while let Some(message) = unless_blocked(self.socket.read())? {
            let message = match message {
                Message::Binary(message) => message,
                Message::Close(_) => {
                    _ = self.socket.flush();
                    return Err(WebError::Closed);
                }
                Message::Text(_) => return Err(WebError::broken("a message is text")),
                _ => continue,
            };
            self.heard_at = now;
            match Tag::split(&message)? {
                (Some(Tag::Receipt), body) => {
                    let taken = body.try_into().map_err(|_| WebError::broken("a bad receipt"))?;
                    self.untaken = self.untaken.saturating_sub(u32::from_le_bytes(taken) as usize);
                }
                (Some(tag), _) => return Ok(Some((tag, message.slice(1..)))),
                (None, _) => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.heard_at)
    }

    /// Sends what `source` makes, until that is nothing or the page is behind.
    pub(crate) fn write(
        &mut self,
        now: Duration,
        mut source: impl FnMut() -> Option<Vec<u8>>,
    ) -> Result<(), WebError> {
        if self.is_blocked {
            self.is_blocked = unless_blocked(self.socket.flush())?.is_none();
        }
        while self.untaken < WINDOW && !self.is_blocked {
            let is_quiet = now.saturating_sub(self.sent_at) >= HEARTBEAT;
            let heartbeat = || is_quiet.then(|| Tag::Stream.message(&[]));
            let Some(message) = source().or_else(heartbeat) else { break };
            (self.untaken, self.sent_at) = (self.untaken + message.len(), now);
            // What does not fit stays in the WebSocket's own buffer.
            self.is_blocked = unless_blocked(self.socket.send(Message::binary(message)))?.is_none();
        }
        Ok(())
    }

    /// Tells the page why the connection ends, if the socket has room for that.
    pub(crate) fn refuse(&mut self, reason: &str, is_final: bool) {
        let reason = &reason[..reason.floor_char_boundary(PIECE - 1)];
        let body = [&[u8::from(is_final)], reason.as_bytes()].concat();
        _ = self.socket.send(Message::binary(Tag::Refusal.message(&body)));
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        _ = self.socket.close(None);
        // To close with bytes unread would reset the connection, and the page might lose the refusal.
        self.begin_turn(WINDOW);
        _ = io::copy(self.socket.get_mut(), &mut io::sink());
    }
}

fn unless_blocked<T>(outcome: Result<T, Error>) -> Result<Option<T>, WebError> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        Err(error) => Err(WebError::broken(error)),
    }
}
