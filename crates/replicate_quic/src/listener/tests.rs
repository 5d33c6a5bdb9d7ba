//! Peers that never show the token, on loopback. A slow machine only makes these take longer.

use std::net::{Ipv4Addr, Ipv6Addr, UdpSocket};
use std::thread;
use std::time::Instant;

use quinn::{Connection, ConnectionError};

use super::*;
use crate::dialler::{self, Dialler};
use crate::tls::Pin;

/// Far longer than anything here takes.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long to watch for what must not happen.
const GLANCE: Duration = Duration::from_millis(200);

fn listen(places: usize, deadline: Duration) -> Listener {
    let strangers = Strangers { places, deadline };
    Listener::bind(ListenOptions { timeout: PATIENCE, ..Default::default() }, strangers).unwrap()
}

fn dial(listener: &Listener) -> Dialler {
    Dialler::dial(&listener.url, None, PATIENCE, Vec::new).unwrap()
}

fn connect(listener: &Listener, address: SocketAddr) -> (Driver, quinn::Connecting) {
    let config = dialler::config(Pin::new(listener.url.fingerprint), PATIENCE).unwrap();
    let driver = Driver::start().unwrap();
    let connecting = dialler::connect(&driver.sockets, config, address).unwrap();
    (driver, connecting)
}

fn accept_within(listener: &mut Listener, time: Duration) -> Option<Link> {
    let start = Instant::now();
    loop {
        let link = listener.accept().map(|(link, _)| link);
        if link.is_some() || start.elapsed() > time {
            return link;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// A peer that has finished the handshake.
struct Stranger {
    connection: Connection,
    driver: Driver,
}

impl Stranger {
    fn new(listener: &Listener) -> Result<Self, ConnectionError> {
        let (driver, connecting) = connect(listener, listener.address);
        Ok(Self { connection: driver.sockets.runtime.block_on(connecting)?, driver })
    }

    fn within<T>(&self, time: Duration, future: impl Future<Output = T>) -> Option<T> {
        self.driver
            .sockets
            .runtime
            .block_on(async { tokio::time::timeout(time, future).await.ok() })
    }
}

#[test]
fn stranger_is_sent_nothing_and_dropped_at_the_deadline() {
    let deadline = Duration::from_millis(500);
    let mut listener = listen(1, deadline);
    let token = listener.url.token;
    // The second needs the place of the first.
    for shown in [&[][..], &token[..token.len() - 1]] {
        let start = Instant::now();
        // On a busy machine the deadline may pass during the handshake.
        let stranger = (0..10).find_map(|_| Stranger::new(&listener).ok()).unwrap();
        let ended = stranger.within(PATIENCE, async {
            let mut streams = stranger.connection.open_bi().await.ok();
            if let Some((send, _)) = streams.as_mut().filter(|_| !shown.is_empty()) {
                let _ = send.write_all(shown).await;
            }
            stranger.connection.closed().await
        });
        assert!((deadline..PATIENCE).contains(&start.elapsed()), "{ended:?}");
        let received = stranger.connection.stats().frame_rx;
        assert_eq!((received.stream, received.datagram), (0, 0));
        assert!(listener.accept().is_none());
    }
}

#[test]
fn newcomer_takes_the_place_of_the_oldest_stranger() {
    let mut listener = listen(2, PATIENCE);
    let [first, second] = [(); 2].map(|()| Stranger::new(&listener).unwrap());
    let _newcomer = dial(&listener);
    assert!(accept_within(&mut listener, PATIENCE).is_some());
    assert!(first.within(PATIENCE / 2, first.connection.closed()).is_some());
    assert_eq!(second.connection.close_reason(), None);
}

#[test]
fn admitted_client_holds_no_place() {
    let mut listener = listen(1, PATIENCE);
    let _clients =
        [(); 3].map(|()| (dial(&listener), accept_within(&mut listener, PATIENCE).unwrap()));
    assert_eq!(listener.endpoint.open_connections(), 3);
}

#[test]
fn stranger_may_send_only_one_stream_of_64_kib() {
    let listener = listen(1, PATIENCE);
    let stranger = Stranger::new(&listener).unwrap();
    let connection = &stranger.connection;
    let (mut send, _receive) = stranger.within(PATIENCE, connection.open_bi()).unwrap().unwrap();
    assert!(stranger.within(GLANCE, connection.open_bi()).is_none());
    assert!(stranger.within(GLANCE, connection.open_uni()).is_none());

    // With room for more on this side, only the server's window stops the write.
    connection.set_send_window(1 << 20);
    assert_eq!(stranger.within(PATIENCE, send.write(&vec![0; 1 << 20])), Some(Ok(64 << 10)));
}

#[test]
fn unproved_address_gets_a_shorter_answer_and_holds_nothing() {
    let mut listener = listen(1, PATIENCE);
    // A client's real first packet, caught on a socket that never follows it up.
    let [trap, socket] = [(); 2].map(|()| {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    });
    let _caught = connect(&listener, trap.local_addr().unwrap());
    let (mut first, mut answer) = ([0; 2048], [0; 2048]);
    let length = trap.recv(&mut first).unwrap();

    for _ in 0..3 {
        socket.send_to(&first[..length], listener.address).unwrap();
        assert!(socket.recv(&mut answer).unwrap() < length);
        assert_eq!(answer[0] & 0xb0, 0xb0, "it is a Retry packet");
    }
    assert_eq!(listener.endpoint.open_connections(), 0);
    let _client = dial(&listener);
    assert!(accept_within(&mut listener, PATIENCE).is_some());
}

#[test]
fn server_is_found_at_any_of_a_names_addresses() {
    // Some machines have no IPv6, even on loopback.
    let address = (Ipv6Addr::LOCALHOST, 0).into();
    let options = ListenOptions { address, timeout: PATIENCE, ..Default::default() };
    let mut listener = Listener::bind(options, STRANGERS).unwrap_or_else(|_| listen(1, PATIENCE));
    let silent = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let addresses = vec![silent.local_addr().unwrap(), listener.address];
    let _client =
        Dialler::dial_addresses(&listener.url, addresses, false, PATIENCE, Vec::new).unwrap();
    assert!(accept_within(&mut listener, PATIENCE).is_some());
}
