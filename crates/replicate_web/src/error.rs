use replicate::ProtocolError;

/// Why a connection ended.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// The other side left.
    #[error("the other side closed the connection")]
    Closed,
    /// Nothing came for the length of the timeout.
    #[error("the other side does not answer")]
    TimedOut,
    /// The server does not know the token, and sent nothing. Another try would end alike.
    #[error("{0}")]
    Denied(String),
    /// The server ended the connection for this reason, such as that it is full.
    #[error("{0}")]
    Refused(String),
    /// This side ended the connection for something that the other sent.
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
    /// The WebSocket itself failed, or was misused.
    #[error("the connection failed: {0}")]
    Transport(String),
}

impl WebError {
    pub(crate) fn broken(cause: impl ToString) -> Self {
        Self::Transport(cause.to_string())
    }
}
