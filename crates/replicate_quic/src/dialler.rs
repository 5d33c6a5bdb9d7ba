//! The client's half of admission: from a URL to a [`Link`].

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use quinn::Connecting;
use tokio::sync::oneshot::{self, error::TryRecvError};

use crate::driver::Driver;
use crate::error::DisconnectError;
use crate::link::{self, DOWNSTREAM, Link, UPSTREAM};
use crate::tls::{self, Pin};
use crate::url::JoinUrl;

#[derive(Debug)]
pub(crate) struct Dialler {
    _driver: Driver,
    pin: Arc<Pin>,
    outcome: oneshot::Receiver<Result<Link, DisconnectError>>,
}

impl Dialler {
    /// Asks for the `greeting` once nothing can fail. It follows the token at once, so that the
    /// server's patience does not depend on when the application first polls.
    pub(crate) fn dial(
        url: &JoinUrl,
        timeout: Duration,
        greeting: impl FnOnce() -> Vec<u8>,
    ) -> io::Result<Self> {
        let pin = Pin::new(url.fingerprint);
        let (driver, connecting) = connect(&url.address, pin.clone(), timeout)?;
        let opening = [&url.token[..], &greeting()].concat();
        let (report, outcome) = oneshot::channel();
        driver.runtime.spawn(async move { report.send(open(connecting, &opening).await).ok() });
        Ok(Self { _driver: driver, pin, outcome })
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

/// Starts a handshake from a new socket.
pub(crate) fn connect(
    address: &str,
    pin: Arc<Pin>,
    timeout: Duration,
) -> io::Result<(Driver, Connecting)> {
    // Of a name's addresses, take IPv4 first: that is where a server listens by default.
    let server = (address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6))
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the host has no address"))?;
    let mut config = tls::client_config(pin)?;
    config.transport_config(Arc::new(link::transport(UPSTREAM, DOWNSTREAM, timeout)));
    let driver = Driver::bind((local_ip(server.ip()), 0).into(), None)?;
    let connecting = {
        let _context = driver.runtime.enter();
        driver.endpoint.connect_with(config, server, tls::SERVER_NAME)
    };
    Ok((driver, connecting.map_err(io::Error::other)?))
}

/// The `opening` holds the token. It leaves only after the handshake, so only for the server that
/// the URL names.
async fn open(connecting: Connecting, opening: &[u8]) -> Result<Link, DisconnectError> {
    let connection = connecting.await.map_err(DisconnectError::from_quic)?;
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
