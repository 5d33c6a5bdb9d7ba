//! A bad network, on loopback: each bot's packets pass a socket that delays them and loses some.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// The same in each direction.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    pub(crate) delay: Duration,
    pub(crate) loss: f64,
}

pub(crate) struct Relay {
    socket: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    path: Path,
    rng: Rng,
    /// Each with when it is due and where it goes.
    delayed: VecDeque<(Instant, SocketAddr, Vec<u8>)>,
    pub(crate) lost: u64,
}

impl Relay {
    pub(crate) fn open(server: SocketAddr, path: Path, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let (rng, delayed) = (Rng::with_seed(seed), VecDeque::new());
        Ok(Self { socket, server, client: None, path, rng, delayed, lost: 0 })
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Takes in the packets that have come, and sends on those that are due.
    pub(crate) fn pump(&mut self) {
        let (now, mut buffer) = (Instant::now(), [0; 2048]);
        while let Ok((length, from)) = self.socket.recv_from(&mut buffer) {
            let client = *self.client.get_or_insert(from);
            let to = if from == client { self.server } else { client };
            if self.rng.f64() < self.path.loss {
                self.lost += 1;
            } else {
                self.delayed.push_back((now + self.path.delay, to, buffer[..length].to_vec()));
            }
        }
        while let Some((_, to, packet)) = self.delayed.pop_front_if(|(due, ..)| *due <= now) {
            // One that cannot be sent is lost like the others.
            let _ = self.socket.send_to(&packet, to);
        }
    }
}
