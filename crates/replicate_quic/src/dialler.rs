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
use crate::url::{JoinUrl, Token};

#[derive(Debug)]
pub(crate) struct Dialler {
    _driver: Driver,
    pin: Arc<Pin>,
    outcome: oneshot::Receiver<Result<Link, DisconnectError>>,
}

impl Dialler {
    pub(crate) fn dial(url: &JoinUrl, timeout: Duration) -> io::Result<Self> {
        // Of a name's addresses, take IPv4 first: that is where a server listens by default.
        let server = (url.address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6))
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the host has no address"))?;
        let pin = Pin::new(url.fingerprint);
        let mut config = tls::client_config(pin.clone())?;
        config.transport_config(Arc::new(link::transport(UPSTREAM, DOWNSTREAM, timeout)));
        let driver = Driver::bind((local_ip(server.ip()), 0).into(), None)?;
        let connecting = {
            let _context = driver.runtime.enter();
            driver.endpoint.connect_with(config, server, tls::SERVER_NAME)
        };
        let (connecting, token) = (connecting.map_err(io::Error::other)?, url.token);
        let (report, outcome) = oneshot::channel();
        driver.runtime.spawn(async move { report.send(show_token(connecting, token).await).ok() });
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

/// The token leaves only after the handshake, so only for the server that the URL names.
async fn show_token(connecting: Connecting, token: Token) -> Result<Link, DisconnectError> {
    let connection = connecting.await.map_err(DisconnectError::from_quic)?;
    let (mut send, receive) = connection.open_bi().await.map_err(DisconnectError::from_quic)?;
    // If this fails, the link's first use says why.
    let _ = send.write_all(&token).await;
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
