//! A socket for ggrs on a free port of this machine. Its own would listen to the whole network.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use ggrs::{Message, NonBlockingSocket};

pub(crate) struct Loopback(UdpSocket);

impl Loopback {
    pub(crate) fn bind() -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self(socket))
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

// A datagram that cannot be sent or read counts as lost, and ggrs sends its content again.
impl NonBlockingSocket<SocketAddr> for Loopback {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if let Ok(bytes) = bincode::serialize(message) {
            _ = self.0.send_to(&bytes, to);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut messages, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok((len, from)) = self.0.recv_from(&mut buffer) {
            messages.extend(bincode::deserialize(&buffer[..len]).map(|message| (from, message)));
        }
        messages
    }
}
