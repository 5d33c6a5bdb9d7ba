//! What one WebSocket message holds. `docs/protocol.md` has the bytes.

use crate::WebError;

/// The most of the stream, or of a datagram, in one message.
pub(crate) const PIECE: usize = 60 << 10;

/// The first byte of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Stream,
    Datagram,
    /// The first message of each side: the client's token, or the server's announcements.
    Greeting,
    /// From the client, as a `u32`: how many bytes of messages it has taken since its last.
    Receipt,
    /// From the server: why it closes the connection.
    Refusal,
}

impl Tag {
    /// Takes a message apart. One of a later release has no tag, and is to be skipped.
    pub(crate) fn split(message: &[u8]) -> Result<(Option<Self>, &[u8]), WebError> {
        const ALL: [Tag; 5] =
            [Tag::Stream, Tag::Datagram, Tag::Greeting, Tag::Receipt, Tag::Refusal];
        let (&tag, body) = message.split_first().ok_or(WebError::broken("a message is empty"))?;
        Ok((ALL.get(usize::from(tag)).copied(), body))
    }

    pub(crate) fn message(self, body: &[u8]) -> Vec<u8> {
        [&[self as u8], body].concat()
    }

    /// Returns a message of what `source` writes to `buffer`, unless that is nothing.
    pub(crate) fn poll(
        self,
        buffer: &mut [u8],
        source: impl FnOnce(&mut [u8]) -> usize,
    ) -> Option<Vec<u8>> {
        let length = source(buffer);
        (length != 0).then(|| self.message(&buffer[..length]))
    }
}
