/// Why a message or an input was not sent. The connection goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum SendError {
    /// This side did not register the type for that use.
    #[error("{name:?} is not registered")]
    Unregistered { name: &'static str },
    /// The server did not register the type, or is of a release that takes no messages.
    #[error("the server does not take {name:?}")]
    NotTaken { name: &'static str },
    /// It fails the checks that the server would make.
    #[error("{name:?} is not valid: {reason}")]
    Invalid { name: &'static str, reason: String },
    /// It is past a limit of size.
    #[error("{name:?} has {bytes} bytes, which exceeds the limit of {limit}")]
    TooLarge { name: &'static str, bytes: usize, limit: usize },
    /// Too much is waiting already. Try again later.
    #[error("too much is waiting to be sent")]
    Full,
    /// The connection is over.
    #[error("the connection is over")]
    Closed,
}
