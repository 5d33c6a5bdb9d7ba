//! The stored forms of a journal. `docs/sharing.md` gives the layout.

use renew_ecs::{Decoder, Encoder, Persist};

use super::ledger::SeatId;
use crate::JournalError;
use crate::messages::Bytes;

const VERSION: u8 = 1;
const HASH: usize = 16;

/// The edits that one host appended at once.
#[derive(Clone, Persist)]
pub(crate) struct Entry {
    pub(crate) host: u64,
    /// Milliseconds since 1970, by that host's clock.
    pub(crate) time: u64,
    pub(crate) records: Vec<Record>,
}

/// An edit, with all that it takes to decide it.
#[derive(Clone, Persist)]
pub(crate) struct Record {
    pub(crate) seat: SeatId,
    /// These three are as in a `Proposal`.
    pub(crate) number: u64,
    pub(crate) heard: u64,
    pub(crate) resent_since: Option<u64>,
    pub(crate) user: String,
    pub(crate) rights: Vec<String>,
    pub(crate) name: String,
    pub(crate) patch: Bytes,
}

/// A value that is stored with a tag, a version and a checksum.
pub(crate) trait Sealed: Persist {
    const TAG: [u8; 4];

    fn seal(&self) -> Vec<u8> {
        let mut bytes = Encoder::bytes_of(self);
        bytes.splice(..0, Self::TAG.into_iter().chain([VERSION]));
        bytes.extend_from_slice(&blake3::hash(&bytes).as_bytes()[..HASH]);
        bytes
    }

    /// `what` names it in an error.
    fn unseal(bytes: &[u8], what: impl Fn() -> String) -> Result<Self, JournalError> {
        let damaged = |reason: &str| JournalError::Damaged(format!("{}: {reason}", what()));
        let (content, hash) = bytes.split_last_chunk().unwrap_or((&[], &[0; HASH]));
        if !blake3::hash(content).as_bytes().starts_with(hash) {
            return Err(damaged("it does not match its checksum"));
        }
        match content.strip_prefix(&Self::TAG) {
            Some([VERSION, body @ ..]) => {
                Decoder::value_of(body).map_err(|error| damaged(&error.to_string()))
            }
            Some(&[version, ..]) if version > VERSION => Err(JournalError::Newer(version)),
            _ => Err(damaged("it is something else")),
        }
    }
}

impl Sealed for Entry {
    const TAG: [u8; 4] = *b"RNWE";
}
