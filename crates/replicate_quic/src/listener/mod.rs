//! Admission: from a stranger's first packet to a [`Link`], for those who hold the token.

#[cfg(test)]
mod tests;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::{Endpoint, Incoming};
use subtle::ConstantTimeEq;
use tokio::sync::{Semaphore, mpsc};

use crate::driver::Driver;
use crate::error::code;
use crate::link::{self, DOWNSTREAM, Link, UPSTREAM};
use crate::tls;
use crate::url::{JoinUrl, Token};

/// The limits on peers that are connected and have not shown the token.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Strangers {
    /// How many there may be.
    places: usize,
    /// How long each has to show it, unless the connection's timeout is shorter.
    deadline: Duration,
}

pub(crate) const STRANGERS: Strangers = Strangers { places: 256, deadline: Duration::from_secs(5) };

#[derive(Debug)]
pub(crate) struct Listener {
    pub(crate) url: JoinUrl,
    pub(crate) address: SocketAddr,
    #[cfg(test)]
    endpoint: Endpoint,
    _driver: Driver,
    admitted: mpsc::Receiver<Link>,
}

impl Listener {
    pub(crate) fn bind(
        address: SocketAddr,
        timeout: Duration,
        strangers: Strangers,
    ) -> io::Result<Self> {
        let (mut config, fingerprint) = tls::server_config()?;
        let mut transport = link::transport(DOWNSTREAM, UPSTREAM, timeout);
        transport.max_concurrent_bidi_streams(1u8.into());
        config
            .transport_config(Arc::new(transport))
            .max_incoming(strangers.places)
            .incoming_buffer_size(16 << 10);
        let driver = Driver::start()?;
        let endpoint = driver.sockets.bind(address, Some(config))?;
        let address = endpoint.local_addr()?;

        let (queue, admitted) = mpsc::channel(strangers.places);
        let door =
            Door { token: tls::random_token()?, deadline: strangers.deadline.min(timeout), queue };
        let url = JoinUrl::new(address, fingerprint, door.token);
        driver.sockets.runtime.spawn(door.keep(endpoint.clone(), strangers.places));
        Ok(Self {
            url,
            address,
            #[cfg(test)]
            endpoint,
            _driver: driver,
            admitted,
        })
    }

    /// Returns the next client that has shown the token.
    pub(crate) fn accept(&mut self) -> Option<Link> {
        self.admitted.try_recv().ok()
    }
}

#[derive(Clone)]
struct Door {
    token: Token,
    deadline: Duration,
    queue: mpsc::Sender<Link>,
}

impl Door {
    async fn keep(self, endpoint: Endpoint, places: usize) {
        let places = Arc::new(Semaphore::new(places));
        while let Some(incoming) = endpoint.accept().await {
            if !incoming.remote_address_validated() {
                // A retry keeps no state, so a forged source address cannot hold a place.
                let _ = incoming.retry();
            } else if let Ok(place) = places.clone().try_acquire_owned() {
                let door = self.clone();
                tokio::spawn(async move {
                    // Running out of time drops the connection, which closes it.
                    let _ = tokio::time::timeout(door.deadline, door.admit(incoming)).await;
                    drop(place);
                });
            } else {
                // Its next attempt may find a place.
                incoming.ignore();
            }
        }
    }

    async fn admit(&self, incoming: Incoming) -> Option<()> {
        let connection = incoming.await.ok()?;
        let (send, mut receive) = connection.accept_bi().await.ok()?;
        let mut shown = Token::default();
        receive.read_exact(&mut shown).await.ok()?;
        if !bool::from(shown.ct_eq(&self.token)) {
            connection.close(code::WRONG_TOKEN, b"");
            return None;
        }
        self.queue.send(Link::new(connection, (send, receive))).await.ok()
    }
}
