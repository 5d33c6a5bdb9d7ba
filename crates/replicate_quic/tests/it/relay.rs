//! A loopback relay between one client and a server, which records packets and shapes their path.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// How long an idle thread waits before it looks whether the relay is gone.
const IDLE: Duration = Duration::from_millis(100);

/// What happens to packets, in each direction. By default, nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    /// Packets queue for a bottleneck of this many bytes a second.
    pub(crate) rate: Option<u32>,
    /// One that would queue for longer is dropped.
    pub(crate) queue: Duration,
    pub(crate) delay: Duration,
    /// Each is delayed by up to this much more, which reorders them.
    pub(crate) jitter: Duration,
    /// The chance that one is lost.
    pub(crate) loss: f64,
}

pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    shape: Shape,
    seen: Vec<u8>,
}

/// When it is due, where it goes, and its bytes.
type Packet = (Instant, SocketAddr, Vec<u8>);

impl Relay {
    pub(crate) fn new(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(IDLE)).unwrap();
        let relay = Self { address: socket.local_addr().unwrap(), shared: Arc::default() };
        let (shared, (line, delayed)) = (Arc::downgrade(&relay.shared), mpsc::channel());
        let outlet = socket.try_clone().unwrap();
        thread::spawn(move || deliver(&outlet, &delayed));
        thread::spawn(move || {
            let (mut client, mut buffer) = (server, [0; 2048]);
            let (mut rng, mut free_at) = (fastrand::Rng::with_seed(1), [Instant::now(); 2]);
            while let Some(shared) = shared.upgrade() {
                let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
                if from != server {
                    client = from;
                }
                let Shared { shape, seen } = &mut *shared.lock().unwrap();
                seen.extend(&buffer[..length]);
                if let Some(due) =
                    shape.pass(length, &mut free_at[usize::from(from == server)], &mut rng)
                {
                    let to = if from == server { client } else { server };
                    line.send((due, to, buffer[..length].to_vec())).unwrap();
                }
            }
        });
        relay
    }

    pub(crate) fn shape(&self, shape: Shape) {
        self.shared.lock().unwrap().shape = shape;
    }

    pub(crate) fn lose_one_in(&self, packets: u32) {
        self.shape(Shape { loss: 1.0 / f64::from(packets), ..Shape::default() });
    }

    pub(crate) fn seen(&self) -> Vec<u8> {
        self.shared.lock().unwrap().seen.clone()
    }
}

impl Shape {
    /// Returns when a packet arrives, if it does. The bottleneck is busy until `free_at`.
    fn pass(
        &self,
        bytes: usize,
        free_at: &mut Instant,
        rng: &mut fastrand::Rng,
    ) -> Option<Instant> {
        let now = Instant::now();
        if rng.f64() < self.loss || *free_at > now + self.queue {
            return None;
        }
        let busy = self.rate.map(|rate| Duration::from_secs(bytes as u64) / rate);
        *free_at = now.max(*free_at) + busy.unwrap_or_default();
        Some(*free_at + self.delay + self.jitter.mul_f64(rng.f64()))
    }
}

/// Sends each packet when it is due.
fn deliver(socket: &UdpSocket, packets: &Receiver<Packet>) {
    let mut waiting = BTreeMap::<(Instant, u64), _>::new();
    for number in 0.. {
        let next = waiting.keys().next().map(|(due, _)| *due - Instant::now());
        match packets.recv_timeout(next.unwrap_or(IDLE)) {
            Ok((due, to, bytes)) => _ = waiting.insert((due, number), (to, bytes)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Some(first) = waiting.first_entry().filter(|it| it.key().0 <= Instant::now()) {
            let (to, bytes) = first.remove();
            let _ = socket.send_to(&bytes, to);
        }
    }
}
