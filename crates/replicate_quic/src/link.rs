//! One connection as a byte stream and datagrams, read and written without waiting.
//!
//! Both are polled from the application's thread, so QUIC's own bounded buffers are the only
//! queues between the threads.

use std::collections::VecDeque;
use std::future::Future;
use std::pin::pin;
use std::slice;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bytes::Bytes;
use quinn::{Connection, ConnectionError, RecvStream, SendStream, TransportConfig, VarInt};

use crate::allowance::{Allowance, Path};
use crate::congestion;
use crate::error::{DisconnectError, code};

/// Stream bytes move in pieces of this size.
const PIECE: usize = 16 << 10;

/// The bytes that each end may buffer for one direction of a connection. One call moves no more
/// than that either, so a fast peer cannot keep it from returning.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Buffers {
    pub(crate) stream: usize,
    datagrams: usize,
}

/// From a server to a client: the scene.
pub(crate) const DOWNSTREAM: Buffers = Buffers { stream: 1 << 20, datagrams: 2 << 20 };
/// From a client to a server: acknowledgements, messages and inputs.
pub(crate) const UPSTREAM: Buffers = Buffers { stream: 1 << 20, datagrams: 64 << 10 };

/// The QUIC settings of one side. The peer may open no streams until the caller allows it.
pub(crate) fn transport(send: Buffers, receive: Buffers, timeout: Duration) -> TransportConfig {
    // To QUIC a timeout of zero means none, and a huge one overflows the clock.
    let timeout = timeout.clamp(Duration::from_millis(10), Duration::from_secs(24 * 3600));
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .max_idle_timeout(Some(VarInt::from_u32(timeout.as_millis() as u32).into()))
        .keep_alive_interval(Some((timeout / 4).min(Duration::from_secs(1))))
        .congestion_controller_factory(Arc::new(congestion::Factory))
        // Paths reorder packets by time, and at speed a few milliseconds are very many packets.
        .packet_threshold(1 << 16)
        .time_threshold(1.5)
        .send_window(send.stream as u64)
        .receive_window(VarInt::from_u32(receive.stream as u32))
        .stream_receive_window(VarInt::from_u32(receive.stream as u32))
        .datagram_send_buffer_size(send.datagrams)
        .datagram_receive_buffer_size(Some(receive.datagrams));
    config
}

/// A connection whose token has been shown.
#[derive(Debug)]
pub(crate) struct Link {
    pub(crate) connection: Connection,
    send: SendStream,
    receive: RecvStream,
    /// The piece that QUIC has had no room for yet.
    unsent: Bytes,
    /// The pieces that QUIC may still hold. It lets go of each once that is acknowledged.
    written: VecDeque<Bytes>,
    pub(crate) finished: bool,
    /// Whether the peer ended its stream in good order, and all of it was read.
    pub(crate) is_read_to_end: bool,
    /// The size of QUIC's queue of datagrams.
    datagram_capacity: usize,
    allowance: Allowance,
}

impl Link {
    pub(crate) fn new(connection: Connection, (send, receive): (SendStream, RecvStream)) -> Self {
        Self {
            datagram_capacity: connection.datagram_send_buffer_space(),
            connection,
            send,
            receive,
            unsent: Bytes::new(),
            written: VecDeque::new(),
            finished: false,
            is_read_to_end: false,
            allowance: Allowance::new(),
        }
    }

    /// Lets a peer that is now known fill all of its buffer.
    pub(crate) fn trust(&self) {
        self.connection.set_receive_window(VarInt::from_u32(UPSTREAM.stream as u32));
    }

    /// Starts an update: shares the path out, and returns how much of the stream to write.
    pub(crate) fn share_path(&mut self) -> usize {
        let stats = self.connection.stats();
        let space = self.connection.datagram_send_buffer_space();
        let path = Path {
            sent: stats.udp_tx.bytes,
            window: stats.path.cwnd.min(DOWNSTREAM.datagrams as u64) as usize,
            datagrams: self.datagram_capacity.saturating_sub(space),
            stream: self.unacknowledged(),
        };
        self.allowance.renew(path);
        self.allowance.stream.min(DOWNSTREAM.stream)
    }

    /// The bytes of the stream that the peer is not known to have, to the nearest piece above.
    fn unacknowledged(&mut self) -> usize {
        self.drop_acknowledged();
        self.written.iter().map(Bytes::len).sum()
    }

    fn drop_acknowledged(&mut self) {
        while self.written.pop_front_if(|piece| piece.is_unique()).is_some() {}
    }

    /// Sends what `source` writes, until it returns zero, `room` is used, or QUIC is full. It is not
    /// asked for more while any is waiting, so a peer that does not read holds back one piece at most.
    pub(crate) fn write_stream(
        &mut self,
        room: usize,
        mut source: impl FnMut(&mut [u8]) -> usize,
    ) -> Result<(), DisconnectError> {
        self.drop_acknowledged();
        let (mut moved, mut buffer) = (0, [0; PIECE]);
        while moved < room && !self.finished {
            if self.unsent.is_empty() {
                let length @ 1.. = source(&mut buffer[..PIECE.min(room - moved)]) else { break };
                self.unsent = Bytes::copy_from_slice(&buffer[..length]);
                self.written.push_back(self.unsent.clone());
            }
            let write = self.send.write_chunks(slice::from_mut(&mut self.unsent));
            let Poll::Ready(result) = pin!(write).poll(&mut context()) else { break };
            moved += result.map_err(|_| self.broken("the peer stopped the stream"))?.bytes;
        }
        Ok(())
    }

    /// Ends the stream, unless a piece is still waiting. The peer leaves once it has read it all.
    pub(crate) fn finish(&mut self) {
        self.finished = self.finished || (self.unsent.is_empty() && self.send.finish().is_ok());
    }

    /// Whether the peer has acknowledged the end of the stream.
    pub(crate) fn is_delivered(&self) -> bool {
        self.finished && pin!(self.send.stopped()).poll(&mut context()).is_ready()
    }

    /// Hands `sink` the stream bytes that have come. Fails once the connection has ended.
    pub(crate) fn read_stream(
        &mut self,
        buffers: Buffers,
        mut sink: impl FnMut(&[u8]) -> Result<(), replicate::ProtocolError>,
    ) -> Result<(), DisconnectError> {
        let mut moved = 0;
        while moved < buffers.stream {
            let polled = pin!(self.receive.read_chunk(PIECE, true)).poll(&mut context());
            match polled {
                Poll::Ready(Ok(Some(chunk))) => {
                    sink(&chunk.bytes).map_err(|error| self.refuse(error))?;
                    moved += chunk.bytes.len();
                }
                Poll::Ready(Ok(None)) => {
                    self.is_read_to_end = true;
                    self.connection.close(code::CLOSED, b"");
                    return Err(DisconnectError::Closed);
                }
                Poll::Ready(Err(_)) => return Err(self.broken("the stream was cut off")),
                Poll::Pending => break,
            }
        }
        Ok(())
    }

    /// Sends the datagrams that `source` writes, until it returns zero or the path is busy.
    pub(crate) fn write_datagrams(
        &mut self,
        mut source: impl FnMut(&mut [u8]) -> usize,
    ) -> Result<(), DisconnectError> {
        let mtu = self.connection.max_datagram_size().unwrap_or(0).min(PIECE);
        if mtu < replicate::MIN_DATAGRAM {
            return Err(self.broken("the peer takes no datagrams of the size needed"));
        }
        let mut buffer = [0; PIECE];
        while self.allowance.has_room_for_datagram()
            && self.connection.datagram_send_buffer_space() >= mtu
        {
            let length = source(&mut buffer[..mtu]);
            if length == 0 {
                break;
            }
            self.allowance.spend_on_datagram(length);
            // One that no longer fits the path is lost like any other, and the stream reports a
            // connection that has ended.
            let _ = self.connection.send_datagram(buffer[..length].to_vec().into());
        }
        Ok(())
    }

    /// Sends the few datagrams that a client writes. `source` is called even if none can go.
    pub(crate) fn offer_datagrams(&self, mut source: impl FnMut(&mut [u8]) -> usize) {
        let (mtu, mut buffer) = (self.connection.max_datagram_size().unwrap_or(0), [0; PIECE]);
        let room = || mtu.min(PIECE).min(self.connection.datagram_send_buffer_space());
        while let length @ 1.. = source(&mut buffer[..room()]) {
            let _ = self.connection.send_datagram(buffer[..length].to_vec().into());
        }
    }

    /// Hands `sink` the datagrams that have come.
    pub(crate) fn read_datagrams(&self, buffers: Buffers, mut sink: impl FnMut(&[u8])) {
        let mut moved = 0;
        while moved < buffers.datagrams
            && let Poll::Ready(Ok(bytes)) =
                pin!(self.connection.read_datagram()).poll(&mut context())
        {
            sink(&bytes);
            moved += bytes.len().max(1);
        }
    }

    /// Ends the connection, and tells the peer why.
    pub(crate) fn refuse(&self, error: replicate::ProtocolError) -> DisconnectError {
        self.connection.close(code::REFUSED, error.to_string().as_bytes());
        DisconnectError::from_protocol(error)
    }

    /// Returns why the connection ended. If it has not, the peer is at fault: ends it for `cause`.
    fn broken(&self, cause: &str) -> DisconnectError {
        match self.connection.close_reason() {
            None | Some(ConnectionError::LocallyClosed) => {
                self.connection.close(code::REFUSED, cause.as_bytes());
                DisconnectError::Transport(cause.to_owned())
            }
            Some(reason) => DisconnectError::from_quic(reason),
        }
    }
}

/// Nothing needs waking, since the application polls again anyway.
fn context() -> Context<'static> {
    Context::from_waker(Waker::noop())
}
