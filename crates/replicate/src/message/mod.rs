//! The application's own messages and inputs: what both ends need of them.

mod credential;
mod error;
mod substream;
mod types;

use std::any::Any;

pub use credential::Credential;
pub(crate) use credential::MAX_CREDENTIAL_BYTES;
pub use error::SendError;
pub(crate) use substream::{Assembler, Splitter};
pub(crate) use types::{MAX_MESSAGE_TYPES, MessageTypes};

use crate::ClientId;

/// A decoded message or input, of whatever type.
pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;

/// What a held message costs beside its bytes, so that tiny ones cannot slip under a limit.
pub(crate) const OVERHEAD: usize = 64;
/// The most that an input may encode to.
pub(crate) const MAX_INPUT_BYTES: usize = 256;
/// How many of a client's inputs may wait to be applied.
pub(crate) const MAX_INPUTS: u64 = 128;
/// How many entities a client may predict.
pub(crate) const MAX_PREDICTED: usize = 32;

/// What is promised of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// It arrives once, in order with the other reliable ones, unless the connection ends.
    Reliable,
    /// It may be lost, and is dropped rather than queued for long. It never arrives twice, or after
    /// a later unreliable one of its type.
    Unreliable,
}

/// The clients that a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipients<'a> {
    /// Every client.
    All,
    /// Every client but this one.
    AllExcept(ClientId),
    /// This client.
    One(ClientId),
    /// These clients, once each.
    Many(&'a [ClientId]),
}

impl From<ClientId> for Recipients<'_> {
    fn from(client: ClientId) -> Self {
        Self::One(client)
    }
}

impl<'a> From<&'a [ClientId]> for Recipients<'a> {
    fn from(clients: &'a [ClientId]) -> Self {
        Self::Many(clients)
    }
}

/// A message or an input from a client, which has passed the checks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FromClient<T> {
    /// Who sent it.
    pub client: ClientId,
    /// The latest of the server's ticks that the client says it had seen. It is never in the future.
    pub tick: u64,
    /// Its entities are the server's, or null for any that is dead or that the client is not sent.
    pub message: T,
}

/// A message from the server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FromServer<T> {
    /// The first tick that the server made after it was sent.
    pub tick: u64,
    /// Its entities are the client's, or null for any that the client lacks.
    pub message: T,
}

/// Takes back the type of a value that was filed under it.
pub(crate) fn downcast<T: 'static>(value: AnyValue) -> T {
    *value.downcast().expect("a value is filed under its own type")
}
