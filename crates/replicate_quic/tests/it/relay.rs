//! A loopback relay between one client and a server, which records packets and loses some.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// One packet in this many is lost, or none if it is zero.
    period: AtomicUsize,
    seen: Mutex<Vec<u8>>,
}

impl Relay {
    pub(crate) fn new(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        let relay = Self { address: socket.local_addr().unwrap(), shared: Arc::default() };
        let shared = Arc::downgrade(&relay.shared);
        thread::spawn(move || {
            let (mut client, mut count, mut buffer) = (server, 0, [0; 2048]);
            while let Some(shared) = shared.upgrade() {
                let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
                if from != server {
                    client = from;
                }
                shared.seen.lock().unwrap().extend(&buffer[..length]);
                count += 1usize;
                if !count.is_multiple_of(shared.period.load(Ordering::Relaxed)) {
                    let to = if from == server { client } else { server };
                    let _ = socket.send_to(&buffer[..length], to);
                }
            }
        });
        relay
    }

    pub(crate) fn lose_one_in(&self, period: usize) {
        self.shared.period.store(period, Ordering::Relaxed);
    }

    pub(crate) fn seen(&self) -> Vec<u8> {
        self.shared.seen.lock().unwrap().clone()
    }
}
