//! The bytes that peers exchange. `docs/protocol.md` describes them.

pub(crate) mod ack;
pub(crate) mod agreement;
pub(crate) mod catalogue;
mod codec;
pub(crate) mod datagram;
pub(crate) mod digest;
pub(crate) mod envelope;
mod error;
mod features;
pub(crate) mod hello;
pub(crate) mod items;
pub(crate) mod label;
mod outbox;
pub(crate) mod packed;
pub(crate) mod record;
mod stream;

pub(crate) use codec::{Put, Reader};
pub use datagram::MIN_DATAGRAM;
pub use error::ProtocolError;
pub(crate) use features::{Features, Terms};
pub use hello::PROTOCOL_VERSION;
pub(crate) use outbox::Outbox;
pub(crate) use stream::{Inbox, Message, OUT_OF_TURN, closed_by_peer};
