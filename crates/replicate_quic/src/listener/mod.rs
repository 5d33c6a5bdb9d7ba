//! Admission: from a stranger's first packet to a [`Link`], for those who hold the token.

mod places;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use std::{future, io};

use quinn::{Connection, Endpoint, Incoming};
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;

use self::places::Places;
use crate::driver::Driver;
use crate::error::code;
use crate::link::{self, DOWNSTREAM, Link, UPSTREAM};
use crate::url::{JoinUrl, Token};
use crate::{Identity, ListenOptions, tls};

/// The limits on peers that are connected and have not shown the token.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Strangers {
    /// How many there may be.
    places: usize,
    /// How long each has to show it, unless the connection's timeout is shorter.
    deadline: Duration,
}

/// All of the stream that a peer can pin before it is let in.
const STRANGERS_WINDOW: u32 = 64 << 10;

pub(crate) const STRANGERS: Strangers = Strangers { places: 256, deadline: Duration::from_secs(5) };

#[derive(Debug)]
pub(crate) struct Listener {
    pub(crate) url: JoinUrl,
    pub(crate) address: SocketAddr,
    #[cfg(test)]
    endpoint: Endpoint,
    _driver: Driver,
    admitted: mpsc::Receiver<(Link, Token)>,
}

impl Listener {
    pub(crate) fn bind(options: ListenOptions, strangers: Strangers) -> io::Result<Self> {
        let ListenOptions { address, timeout, identity, any_token } = options;
        let identity = identity.map_or_else(Identity::generate, Ok)?;
        let mut config = tls::server_config(&identity)?;
        let mut transport = link::transport(DOWNSTREAM, UPSTREAM, timeout);
        transport.max_concurrent_bidi_streams(1u8.into()).receive_window(STRANGERS_WINDOW.into());
        config
            .transport_config(Arc::new(transport))
            .max_incoming(strangers.places)
            .incoming_buffer_size(16 << 10);
        let driver = Driver::start()?;
        let endpoint = driver.sockets.bind(address, Some(config))?;
        let address = endpoint.local_addr()?;

        let (queue, admitted) = mpsc::channel(strangers.places);
        let url = identity.url(address);
        let token = (!any_token).then_some(url.token);
        let door = Door { token, deadline: strangers.deadline.min(timeout), queue };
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

    /// Returns the next client that has shown a token that will do, and that token.
    pub(crate) fn accept(&mut self) -> Option<(Link, Token)> {
        self.admitted.try_recv().ok()
    }
}

#[derive(Clone)]
struct Door {
    /// With none, any will do.
    token: Option<Token>,
    deadline: Duration,
    queue: mpsc::Sender<(Link, Token)>,
}

impl Door {
    async fn keep(self, endpoint: Endpoint, places: usize) {
        let mut places = Places::new(places);
        while let Some(incoming) = endpoint.accept().await {
            if !incoming.remote_address_validated() {
                // A retry keeps no state, so a forged source address cannot hold a place.
                let _ = incoming.retry();
            } else {
                let (door, address) = (self.clone(), incoming.remote_address());
                // Running out of time, or losing the place, drops the connection, which closes it.
                let task = tokio::spawn(async move {
                    tokio::time::timeout(door.deadline, door.admit(incoming)).await
                });
                places.give(address.ip(), task.abort_handle());
            }
        }
    }

    async fn admit(&self, incoming: Incoming) -> Option<()> {
        let connection = incoming.await.ok()?;
        let (streams, shown) = ignoring_datagrams(&connection, async {
            let ((send, mut receive), mut shown) =
                (connection.accept_bi().await.ok()?, Token::default());
            receive.read_exact(&mut shown).await.ok().map(|()| ((send, receive), shown))
        })
        .await?;
        if self.token.is_some_and(|token| !bool::from(shown.ct_eq(&token))) {
            connection.close(code::WRONG_TOKEN, b"");
            return None;
        }
        self.queue.send((Link::new(connection, streams), shown)).await.ok()
    }
}

/// Runs `task`, and meanwhile drops the peer's datagrams, each of which would pin its whole packet.
async fn ignoring_datagrams<T>(connection: &Connection, task: impl Future<Output = T>) -> T {
    let mut task = pin!(task);
    let mut drain = pin!(async {
        while connection.read_datagram().await.is_ok() {}
        future::pending::<()>().await;
    });
    future::poll_fn(|context| {
        let _ = drain.as_mut().poll(context);
        task.as_mut().poll(context)
    })
    .await
}
