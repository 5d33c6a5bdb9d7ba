//! The bytes that peers exchange. `docs/protocol.md` describes them.

pub(crate) mod ack;
mod codec;
pub(crate) mod datagram;
pub(crate) mod digest;
mod error;
pub(crate) mod hello;
pub(crate) mod record;
mod stream;

pub(crate) use codec::{Put, Reader};
pub use datagram::MIN_DATAGRAM;
pub use error::ProtocolError;
pub use hello::PROTOCOL_VERSION;
pub(crate) use stream::{Inbox, Message, Outbox, closed_by_peer};
