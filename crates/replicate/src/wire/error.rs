use renew_ecs::AssetId;

/// Why a message was refused, or a connection cannot go on. The message changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum ProtocolError {
    /// A message ends before what it announces.
    #[error("a message is truncated")]
    Truncated,
    /// A message breaks a rule of the protocol.
    #[error("malformed message: {0}")]
    Malformed(&'static str),
    /// The peer asks for more than the options allow.
    #[error("the limit of {limit} {what} is exceeded")]
    LimitExceeded { what: &'static str, limit: u64 },
    /// An asset is past one of the client's limits. The path is that of an entity that names it.
    #[error("the {kind} of {path:?} has {bytes} bytes, which exceeds the limit of {limit} {what}")]
    #[non_exhaustive]
    AssetTooLarge {
        path: String,
        kind: &'static str,
        asset: AssetId,
        bytes: u64,
        what: &'static str,
        limit: u64,
    },
    /// The server takes no more clients.
    #[error("the server is full, with {limit} clients")]
    ServerFull { limit: usize },
    /// The peer speaks another version of the protocol.
    #[error("the peer speaks version {theirs} of the protocol, and this side version {ours}")]
    VersionMismatch { ours: u32, theirs: u32 },
    /// Both sides have a property of this name, but with different types or sizes.
    #[error("property {property:?} of {component:?} is {ours} here, but {theirs} on the peer")]
    SchemaMismatch { component: String, property: String, ours: String, theirs: String },
    /// Both sides have a message of this name, but describe it differently.
    #[error("message {name:?} is not the same type on the client as on the server")]
    MessageMismatch { name: String },
    /// A message or an input is no value of its type, or fails the checks.
    #[error("message {name:?} is not valid: {reason}")]
    InvalidMessage { name: String, reason: String },
    /// The application threw the client out, or did not let it in.
    #[error("turned away: {reason}")]
    Kicked { reason: String },
    /// The client did not greet the server in time.
    #[error("the client did not finish its handshake in time")]
    HandshakeTimeout,
    /// The peer gave up, for the reason that it quotes.
    #[error("the peer closed the connection: {reason:?}")]
    ClosedByPeer { reason: String },
    /// The server has no client with this id.
    #[error("the client is not connected")]
    UnknownClient,
}

impl ProtocolError {
    /// One side has a schema for a component that the other has as described.
    pub(super) fn registered_otherwise(component: &str, ours: &str, theirs: &str) -> Self {
        let (ours, theirs) = (ours.into(), theirs.into());
        Self::SchemaMismatch { component: component.into(), property: "*".into(), ours, theirs }
    }
}
