//! Why a socket could not be opened, and why a connection ended.

use std::io;
use std::net::SocketAddr;

use quinn::ConnectionError;
use replicate::ProtocolError;

/// The QUIC application codes with which a connection is closed. They are part of the wire format.
pub(crate) mod code {
    use quinn::VarInt;

    pub(crate) const CLOSED: VarInt = VarInt::from_u32(0);
    pub(crate) const WRONG_TOKEN: VarInt = VarInt::from_u32(1);
    /// The reason is text for a person.
    pub(crate) const REFUSED: VarInt = VarInt::from_u32(2);
    /// The first release takes it for a refusal, and shows the reason.
    pub(crate) const MISSED_CHANGES: VarInt = VarInt::from_u32(3);
}

/// A server could not start.
#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}")]
#[non_exhaustive]
pub struct ListenError {
    /// The address that was asked for.
    pub address: SocketAddr,
    /// What the system said.
    pub source: io::Error,
}

/// A client could not start: the host has no address, or no socket could be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot connect to {address}")]
#[non_exhaustive]
pub struct ConnectError {
    /// The URL's `HOST:PORT`.
    pub address: String,
    /// What the system said.
    pub source: io::Error,
}

/// Why a connection ended, or never began.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectError {
    /// The other side left in good order.
    #[error("the other side closed the connection")]
    Closed,
    /// The server stopped, and this client may lack its last changes.
    #[error("the server stopped before this client had its last changes")]
    MissedChanges,
    /// Nothing came for the length of the timeout: the other side or the network is down.
    #[error("the other side does not answer")]
    TimedOut,
    /// The server is not the one that the URL names. It was not shown the token.
    #[error("the server's certificate does not match the URL's fingerprint")]
    WrongFingerprint,
    /// The server did not accept the URL's token, and sent nothing.
    #[error("the server refused the URL's token")]
    WrongToken,
    /// The other side ended the connection for this reason, such as a schema that does not match
    /// or a server that is full.
    #[error("the other side refused: {0}")]
    Refused(String),
    /// This side ended the connection for something that the other sent.
    #[error(transparent)]
    Protocol(ProtocolError),
    /// QUIC itself failed.
    #[error("the connection failed: {0}")]
    Transport(String),
}

impl DisconnectError {
    /// A peer's refusal may come on the stream or with QUIC's close, whichever is first.
    pub(crate) fn from_protocol(error: ProtocolError) -> Self {
        match error {
            ProtocolError::ClosedByPeer { reason } => Self::Refused(printable(&reason)),
            other => Self::Protocol(other),
        }
    }

    pub(crate) fn from_quic(error: ConnectionError) -> Self {
        match error {
            ConnectionError::ApplicationClosed(close) => match close.error_code {
                code::CLOSED => Self::Closed,
                code::MISSED_CHANGES => Self::MissedChanges,
                code::WRONG_TOKEN => Self::WrongToken,
                _ => Self::Refused(printable(&String::from_utf8_lossy(&close.reason))),
            },
            ConnectionError::TimedOut => Self::TimedOut,
            other => Self::Transport(printable(&other.to_string())),
        }
    }
}

/// A peer's words end up on terminals and in logs, where control characters would be obeyed.
/// Backslashes and quotes stay, so that escaping the result again changes nothing.
fn printable(text: &str) -> String {
    const PLAIN: [char; 3] = ['\\', '"', '\''];
    let parts = text.split_inclusive(PLAIN).map(|part| {
        let (words, plain) = part.split_at(part.strip_suffix(PLAIN).unwrap_or(part).len());
        format!("{}{plain}", words.escape_debug())
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_reason_cannot_steer_a_terminal_however_it_comes() {
        let sent = "a\x1b[2J\n\u{202e}\"é\\n\"";
        let close = quinn::ApplicationClose { error_code: code::REFUSED, reason: sent.into() };
        let error = DisconnectError::from_quic(ConnectionError::ApplicationClosed(close));
        assert_eq!(error.to_string(), r#"the other side refused: a\u{1b}[2J\n\u{202e}"é\n""#);
        let reason = sent.into();
        assert_eq!(DisconnectError::from_protocol(ProtocolError::ClosedByPeer { reason }), error);
    }
}
