//! What makes a server the one that a URL names.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::path::Path;

use renew_ecs::{Decoder, Encoder, Persist};
use tempfile::NamedTempFile;

use crate::tls;
use crate::url::{JoinUrl, Token};

/// The first line of the stored form. The secrets and their SHA-256 hash follow.
const MAGIC: &[u8] = b"renew identity 1\n";
/// Far more than any has.
const MAX_BYTES: u64 = 16 << 10;

/// A server's certificate, its key and its token. A server that is given the same again, and the same
/// address, has the same URL.
///
/// Whoever has it can pass for that server. `Debug` shows nothing of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity(pub(crate) Secrets);

#[derive(Clone, PartialEq, Eq, Persist)]
pub(crate) struct Secrets {
    pub(crate) token: Token,
    /// DER.
    pub(crate) certificate: Vec<u8>,
    /// PKCS #8.
    pub(crate) key: Vec<u8>,
}

impl Identity {
    /// Makes a new one.
    ///
    /// # Errors
    /// If the system gives no random numbers.
    pub fn generate() -> io::Result<Self> {
        let (certificate, key) = tls::self_signed()?;
        Ok(Self(Secrets { token: tls::random_token()?, certificate, key }))
    }

    /// Reads the one in a file, or makes a new one there. On Unix only its owner may use the file;
    /// elsewhere it has its folder's permissions.
    ///
    /// # Errors
    /// If the file cannot be read or made, is damaged, or is open to others. The error names it, and
    /// a file that is there is never replaced.
    pub fn load_or_create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let loaded = match Self::load(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => match Self::create(path) {
                // Another process was quicker.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Self::load(path),
                created => created,
            },
            loaded => loaded,
        };
        loaded.map_err(|error| io::Error::new(error.kind(), format!("{path:?}: {error}")))
    }

    fn load(path: &Path) -> io::Result<Self> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        (&file).take(MAX_BYTES).read_to_end(&mut bytes)?;
        let identity = Self::from_bytes(&bytes)?;
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
            let reason = "others may use this secret file; `chmod 600` it";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        }
        Ok(identity)
    }

    /// The file is its owner's alone from the start, and is whole before it has its name.
    fn create(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        let (identity, mut file) = (Self::generate()?, NamedTempFile::new_in(folder)?);
        file.write_all(&identity.to_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&path)?;
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(identity)
    }

    /// Returns what the file holds, to keep in some other secret place.
    pub fn to_bytes(&self) -> Vec<u8> {
        let secrets = Encoder::bytes_of(&self.0);
        [MAGIC, &secrets, &tls::sha256(&secrets)].concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    /// If the bytes are anything else.
    pub fn from_bytes(bytes: &[u8]) -> io::Result<Self> {
        let invalid = |reason| io::Error::new(io::ErrorKind::InvalidData, reason);
        let rest =
            bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("it is not a server's identity"))?;
        let sound =
            rest.split_last_chunk().filter(|(secrets, hash)| tls::sha256(secrets) == **hash);
        let secrets = sound.and_then(|(secrets, _)| Decoder::value_of(secrets).ok());
        secrets.map(Self).ok_or_else(|| invalid("the identity is damaged"))
    }

    /// Returns the URL of a server that has this identity and listens on `address`.
    pub fn url(&self, address: SocketAddr) -> JoinUrl {
        JoinUrl::new(address, tls::sha256(&self.0.certificate), self.0.token)
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").finish_non_exhaustive()
    }
}
