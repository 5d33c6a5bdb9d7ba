//! Which requests become WebSockets.

use std::net::TcpStream;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use tungstenite::handshake::derive_accept_key;
use tungstenite::http::Uri;

/// Where a page comes from, such as `https://example.com` or `http://localhost:5173`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    is_secure: bool,
    /// In lower case, and without the scheme's own port.
    authority: String,
}

/// A text is no [`Origin`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected a scheme, a host and no path, as in https://example.com or http://localhost:5173"
)]
#[non_exhaustive]
pub struct ParseOriginError;

impl FromStr for Origin {
    type Err = ParseOriginError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let uri: Uri = text.to_ascii_lowercase().parse().map_err(|_| ParseOriginError)?;
        let is_bare = uri.path_and_query().is_none_or(|it| it == "/") && !text.contains(['@', '*']);
        let (is_secure, own_port) = match uri.scheme_str().filter(|_| is_bare) {
            Some("http") => (false, ":80"),
            Some("https") => (true, ":443"),
            _ => return Err(ParseOriginError),
        };
        let authority = uri.authority().ok_or(ParseOriginError)?.as_str();
        Ok(Self { is_secure, authority: authority.trim_end_matches(own_port).to_owned() })
    }
}

/// Why a request does not become a WebSocket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It does not ask to.
    #[error("this route is for WebSockets, of version 13")]
    NoUpgrade,
    /// It comes from a page of another site.
    #[error("pages from this origin are not allowed")]
    Origin,
}

impl Rejection {
    /// Returns the HTTP status to answer with.
    pub fn status(self) -> u16 {
        match self {
            Self::NoUpgrade => 400,
            Self::Origin => 403,
        }
    }
}

/// The way from an HTTP server of yours to a [`WebServer`](crate::WebServer), for any thread.
#[derive(Clone, Debug)]
pub struct Door {
    pub(crate) origins: Arc<[Origin]>,
    pub(crate) sockets: SyncSender<TcpStream>,
}

impl Door {
    /// Judges a request by its headers, which `header` finds by their names in lower case. Returns those
    /// to answer with, under the status 101.
    ///
    /// # Errors
    /// If it is not for a WebSocket, or is from a page whose origin is neither its `Host` nor
    /// [allowed](crate::WebOptions::origins). A program that is no browser names no origin, and passes.
    pub fn upgrade<'a>(
        &self,
        header: impl Fn(&str) -> Option<&'a [u8]>,
    ) -> Result<[(&'static str, String); 3], Rejection> {
        let says = |name, word: &str| {
            header(name).is_some_and(|value| value.eq_ignore_ascii_case(word.as_bytes()))
        };
        let is_upgrade = says("upgrade", "websocket") && says("sec-websocket-version", "13");
        let key = header("sec-websocket-key").filter(|_| is_upgrade).ok_or(Rejection::NoUpgrade)?;
        if let Some(origin) = header("origin") {
            let origin = String::from_utf8_lossy(origin).parse::<Origin>();
            // The scheme may differ, since a proxy in front ends TLS.
            let is_allowed = |it: Origin| says("host", &it.authority) || self.origins.contains(&it);
            origin.is_ok_and(is_allowed).then_some(()).ok_or(Rejection::Origin)?;
        }
        Ok([
            ("connection", "upgrade".into()),
            ("upgrade", "websocket".into()),
            ("sec-websocket-accept", derive_accept_key(key)),
        ])
    }

    /// Hands over the connection, once that answer is sent. It is closed if hundreds are waiting.
    pub fn enter(&self, socket: TcpStream) {
        _ = self.sockets.try_send(socket);
    }
}
