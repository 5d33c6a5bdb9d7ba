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
use tokio::sync::oneshot;

use crate::error::code;

/// How long a drop waits for peers to be told.
const FAREWELL: Duration = Duration::from_millis(500);

/// A UDP socket and the thread that serves it. Dropping it closes every connection.
#[derive(Debug)]
pub(crate) struct Driver {
    pub(crate) endpoint: Endpoint,
    pub(crate) runtime: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Driver {
    pub(crate) fn bind(
        address: SocketAddr,
        server: Option<quinn::ServerConfig>,
    ) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        let (started, start) = std::sync::mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        // The runtime is made and dropped on its own thread: the caller may be inside another.
        let thread = thread::Builder::new().name("replicate_quic".into()).spawn(move || {
            let made = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
                let _context = runtime.enter();
                let config = EndpointConfig::default();
                Ok((Endpoint::new(config, server, socket, Arc::new(TokioRuntime))?, runtime))
            });
            let (endpoint, runtime) = match made {
                Ok(made) => made,
                Err(error) => return drop(started.send(Err(error))),
            };
            let _ = started.send(Ok((endpoint.clone(), runtime.handle().clone())));
            runtime.block_on(async {
                let _ = stopped.await;
                let _ = tokio::time::timeout(FAREWELL, endpoint.wait_idle()).await;
            });
        })?;
        let (endpoint, runtime) = start.recv().map_err(io::Error::other)??;
        Ok(Self { endpoint, runtime, running: Some((stop, thread)) })
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.endpoint.close(code::CLOSED, b"");
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
