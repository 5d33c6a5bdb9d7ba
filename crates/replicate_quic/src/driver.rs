//! The thread on which QUIC runs.
//!
//! Handshakes, acknowledgements and keep-alives happen here, so a connection outlives a long frame
//! and its round-trip estimate does not depend on how often the application polls.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use quinn::{Endpoint, EndpointConfig, TokioRuntime};
use tokio::runtime::{Builder, Handle};
use tokio::sync::{mpsc, oneshot};

use crate::error::code;

/// How long a drop waits for peers to be told.
const FAREWELL: Duration = Duration::from_millis(300);

/// A thread that serves UDP sockets. Dropping it closes every connection.
#[derive(Debug)]
pub(crate) struct Driver {
    pub(crate) sockets: Sockets,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

/// Opens sockets on a [`Driver`]'s thread.
#[derive(Clone, Debug)]
pub(crate) struct Sockets {
    pub(crate) runtime: Handle,
    opened: mpsc::UnboundedSender<Endpoint>,
}

impl Driver {
    pub(crate) fn start() -> io::Result<Self> {
        let (started, start) = std::sync::mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        let (opened, mut endpoints) = mpsc::unbounded_channel::<Endpoint>();
        // The runtime is made and dropped on its own thread: the caller may be inside another.
        let thread = thread::Builder::new().name("replicate_quic".into()).spawn(move || {
            let runtime = match Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return drop(started.send(Err(error))),
            };
            let _ = started.send(Ok(runtime.handle().clone()));
            runtime.block_on(async {
                let _ = stopped.await;
                let all: Vec<_> = std::iter::from_fn(|| endpoints.try_recv().ok()).collect();
                all.iter().for_each(|endpoint| endpoint.close(code::CLOSED, b""));
                let deadline = tokio::time::Instant::now() + FAREWELL;
                for endpoint in all {
                    let _ = tokio::time::timeout_at(deadline, endpoint.wait_idle()).await;
                }
            });
            // A look-up of a name may still be under way.
            runtime.shutdown_background();
        })?;
        let sockets = Sockets { runtime: start.recv().map_err(io::Error::other)??, opened };
        Ok(Self { sockets, stop: Some(stop), thread: Some(thread) })
    }

    /// Drops it without waiting: the thread tells the peers, and then ends by itself.
    pub(crate) fn detach(mut self) {
        self.thread = None;
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.stop = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Sockets {
    pub(crate) fn bind(
        &self,
        address: SocketAddr,
        server: Option<quinn::ServerConfig>,
    ) -> io::Result<Endpoint> {
        let (socket, _context) = (UdpSocket::bind(address)?, self.runtime.enter());
        let endpoint =
            Endpoint::new(EndpointConfig::default(), server, socket, Arc::new(TokioRuntime))?;
        self.opened.send(endpoint.clone()).map_err(io::Error::other)?;
        Ok(endpoint)
    }
}
