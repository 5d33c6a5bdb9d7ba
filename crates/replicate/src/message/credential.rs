use std::fmt;

/// The most that a credential may hold.
pub(crate) const MAX_CREDENTIAL_BYTES: usize = 16 << 10;

/// What a client shows to be let in: a token, a password or a ticket, of up to 16 KiB.
///
/// `Debug` shows nothing of it, and the time that `==` takes does not depend on where two differ.
#[derive(Clone, Default)]
pub struct Credential(Box<[u8]>);

impl Credential {
    /// Returns a credential of these bytes.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().into())
    }

    /// Returns the secret itself. One from a client may be any bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        // Hashes compare in constant time.
        blake3::hash(&self.0) == blake3::hash(&other.0)
    }
}

impl Eq for Credential {}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Credential").finish_non_exhaustive()
    }
}
