//! The client's half of admission: from a URL to a [`Link`].

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use quinn::{ClientConfig, Connecting, Connection};
use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::task::JoinSet;

use crate::driver::{Driver, Sockets};
use crate::error::DisconnectError;
use crate::link::{self, DOWNSTREAM, Link, UPSTREAM};
use crate::tls::{self, Pin};
use crate::url::JoinUrl;

/// How many of a name's addresses are tried, in each family.
const MAX_ADDRESSES: usize = 4;
/// How long a name's other addresses have to answer, once one has refused.
const GRACE: Duration = Duration::from_secs(2);

/// Handshakes under way. `None` is a look-up that led to none.
type Attempts = JoinSet<Option<Result<Connection, DisconnectError>>>;

#[derive(Debug)]
pub(crate) struct Dialler {
    pub(crate) driver: Driver,
    pub(crate) url: JoinUrl,
    /// Those of the URL's host that were known at the start.
    addresses: Vec<SocketAddr>,
    pin: Arc<Pin>,
    outcome: oneshot::Receiver<Result<Link, DisconnectError>>,
}

impl Dialler {
    /// Tries all the host's addresses at once, and keeps the first that proves to be the server. If
    /// the host is that of the `last` dialler, it starts with those and does not wait for a look-up.
    ///
    /// Asks for the `greeting` once nothing can fail. It follows the token at once, so that the
    /// server's patience does not depend on when the application first polls.
    pub(crate) fn dial(
        url: &JoinUrl,
        last: Option<&Self>,
        timeout: Duration,
        greeting: impl FnOnce() -> Vec<u8>,
    ) -> io::Result<Self> {
        let (host, port) = url.host_and_port();
        match last.filter(|last| last.url.host_and_port().0 == host) {
            Some(last) => {
                let mut known = last.addresses.clone();
                known.iter_mut().for_each(|address| address.set_port(port));
                Self::dial_addresses(url, known, true, timeout, greeting)
            }
            None => Self::dial_addresses(url, look_up(&url.address)?, false, timeout, greeting),
        }
    }

    pub(crate) fn dial_addresses(
        url: &JoinUrl,
        addresses: Vec<SocketAddr>,
        may_be_stale: bool,
        timeout: Duration,
        greeting: impl FnOnce() -> Vec<u8>,
    ) -> io::Result<Self> {
        let (pin, driver) = (Pin::new(url.fingerprint), Driver::start()?);
        let (config, sockets) = (config(pin.clone(), timeout)?, driver.sockets.clone());
        let mut attempts = start(&sockets, &config, &addresses)?;
        if may_be_stale {
            let (name, tried) = (url.address.clone(), addresses.clone());
            let others = async move {
                let mut found =
                    tokio::task::spawn_blocking(move || look_up(&name)).await.ok()?.ok()?;
                found.retain(|address| !tried.contains(address));
                Some(first_to_succeed(start(&sockets, &config, &found).ok()?).await)
            };
            attempts.spawn_on(others, &driver.sockets.runtime);
        }
        let opening = [&url.token[..], &greeting()].concat();
        let (report, outcome) = oneshot::channel();
        driver
            .sockets
            .runtime
            .spawn(async move { report.send(open(attempts, &opening).await).ok() });
        Ok(Self { driver, url: url.clone(), addresses, pin, outcome })
    }

    /// Returns the link, once. A wrong token shows later, as the end of the link.
    pub(crate) fn poll(&mut self) -> Result<Option<Link>, DisconnectError> {
        match self.outcome.try_recv() {
            Ok(Ok(link)) => Ok(Some(link)),
            Ok(Err(_)) if self.pin.mismatched() => Err(DisconnectError::WrongFingerprint),
            Ok(Err(error)) => Err(error),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Closed) => Err(DisconnectError::Closed),
        }
    }
}

fn look_up(name: &str) -> io::Result<Vec<SocketAddr>> {
    let (v4, v6): (Vec<_>, Vec<_>) = name.to_socket_addrs()?.partition(SocketAddr::is_ipv4);
    Ok([v4, v6].into_iter().flat_map(|family| family.into_iter().take(MAX_ADDRESSES)).collect())
}

pub(crate) fn config(pin: Arc<Pin>, timeout: Duration) -> io::Result<ClientConfig> {
    let mut config = tls::client_config(pin)?;
    config.transport_config(Arc::new(link::transport(UPSTREAM, DOWNSTREAM, timeout)));
    Ok(config)
}

/// Starts a handshake with each address. Fails only if none can start.
fn start(
    sockets: &Sockets,
    config: &ClientConfig,
    addresses: &[SocketAddr],
) -> io::Result<Attempts> {
    let mut attempts = Attempts::new();
    let mut failure = io::Error::new(io::ErrorKind::NotFound, "the host has no address");
    for &address in addresses {
        match connect(sockets, config.clone(), address) {
            Ok(connecting) => {
                let attempt = async { Some(connecting.await.map_err(DisconnectError::from_quic)) };
                attempts.spawn_on(attempt, &sockets.runtime);
            }
            Err(error) => failure = error,
        }
    }
    if attempts.is_empty() { Err(failure) } else { Ok(attempts) }
}

/// Starts a handshake from a new socket.
pub(crate) fn connect(
    sockets: &Sockets,
    config: ClientConfig,
    server: SocketAddr,
) -> io::Result<Connecting> {
    let endpoint = sockets.bind((local_ip(server.ip()), 0).into(), None)?;
    let _context = sockets.runtime.enter();
    endpoint.connect_with(config, server, tls::SERVER_NAME).map_err(io::Error::other)
}

/// Abandons the others. If all fail, the error is that of the first.
async fn first_to_succeed(mut attempts: Attempts) -> Result<Connection, DisconnectError> {
    let mut failure = None;
    loop {
        let patience = if failure.is_some() { GRACE } else { Duration::MAX };
        match tokio::time::timeout(patience, attempts.join_next()).await {
            Ok(Some(Ok(Some(Ok(connection))))) => return Ok(connection),
            Ok(Some(outcome)) => failure = failure.or(outcome.ok().flatten().and_then(Result::err)),
            Ok(None) | Err(_) => return Err(failure.unwrap_or(DisconnectError::TimedOut)),
        }
    }
}

/// The `opening` holds the token. It leaves only after the handshake, so only for the server that
/// the URL names.
async fn open(attempts: Attempts, opening: &[u8]) -> Result<Link, DisconnectError> {
    let connection = first_to_succeed(attempts).await?;
    let (mut send, receive) = connection.open_bi().await.map_err(DisconnectError::from_quic)?;
    // If this fails, the link's first use says why.
    let _ = send.write_all(opening).await;
    Ok(Link::new(connection, (send, receive)))
}

/// A client of a local server opens no port to the network.
fn local_ip(server: IpAddr) -> IpAddr {
    match (server, server.is_loopback()) {
        (IpAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (IpAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (IpAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (IpAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
