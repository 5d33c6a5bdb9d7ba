//! The users that a server lets in. It is one file, so that another process can change it.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::path::Path;

use replicate_quic::JoinUrl;
use serde::{Deserialize, Serialize};

use crate::error::in_file;
use crate::folder::{Folder, HTTP_ADDRESS, QUIC_ADDRESS};
use crate::{ServiceError, User};

pub(crate) const FILE: &str = "invitations.json";
const VERSION: u32 = 1;
/// A user's name and rights go into the journal with each of their edits.
const MAX_NAME_BYTES: usize = 64;
const MAX_RIGHTS_BYTES: usize = 16 << 10;

/// The invitations in a server's folder. A server that is running follows each change at once.
#[derive(Clone, Debug)]
pub struct Invitations(Folder);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    users: Vec<Invitation>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Invitation {
    name: String,
    edit: Vec<String>,
    /// The token itself is kept nowhere.
    pub(crate) token_hash: String,
}

impl Invitation {
    pub(crate) fn user(self) -> User {
        User::new(&self.name, self.edit)
    }
}

pub(crate) fn hash(token: &[u8]) -> String {
    blake3::hash(token).to_string()
}

impl Invitations {
    /// Returns those of the server that uses, or is to use, `folder`.
    pub fn of(folder: impl AsRef<Path>) -> Self {
        Self(Folder::at(folder.as_ref()))
    }

    /// Returns a new URL for `user`, whose earlier one stops working. If no server has used the folder,
    /// this chooses the port that the first will take.
    ///
    /// # Errors
    /// If the name is empty, longer than 64 bytes or has control characters; a right is no path, or
    /// all take over 16 KiB; or the folder cannot be read or written.
    pub fn invite(&self, user: &User) -> Result<JoinUrl, ServiceError> {
        let (name, edit) = (user.name.clone(), check(user)?);
        self.change(|users| {
            let url = self.url()?.with_new_token().map_err(in_file(self.0.path()))?;
            users.retain(|it| it.name != name);
            users.push(Invitation { name, edit, token_hash: hash(url.token().as_bytes()) });
            Ok(url)
        })
    }

    /// Ends a user's invitation, and with it their connections.
    ///
    /// # Errors
    /// If nobody of that name is invited, or the folder cannot be read or written.
    pub fn revoke(&self, name: &str) -> Result<(), ServiceError> {
        let nobody = || ServiceError::User(format!("nobody is invited as {name:?}"));
        self.read()?.iter().find(|it| it.name == name).ok_or_else(nobody)?;
        self.change(|users| {
            users.retain(|it| it.name != name);
            Ok(())
        })
    }

    /// Returns who is invited, the latest last.
    ///
    /// # Errors
    /// If the file cannot be read, or is damaged or newer.
    pub fn list(&self) -> Result<Vec<User>, ServiceError> {
        Ok(self.read()?.into_iter().map(Invitation::user).collect())
    }

    /// Returns the address on which the folder's server last served HTTP, if it ever did.
    ///
    /// # Errors
    /// If the folder cannot be read.
    pub fn http_address(&self) -> Result<Option<SocketAddr>, ServiceError> {
        self.0.last_address(HTTP_ADDRESS)
    }

    pub(crate) fn read(&self) -> Result<Vec<Invitation>, ServiceError> {
        let Some(bytes) = self.0.read(FILE)? else { return Ok(Vec::new()) };
        let stored = serde_json::from_slice(&bytes).map_err(io::Error::from);
        let users = stored.and_then(|Stored { version, users }| match version {
            VERSION => Ok(users),
            _ => Err(io::Error::other(format!("this release does not read version {version}"))),
        });
        users.map_err(in_file(&self.0.file(FILE)))
    }

    fn change<T>(
        &self,
        change: impl FnOnce(&mut Vec<Invitation>) -> Result<T, ServiceError>,
    ) -> Result<T, ServiceError> {
        const LOCK: &str = "invitations.lock";
        self.0.create()?;
        let lock = self.0.open(LOCK).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(in_file(&self.0.file(LOCK)))?;
        let mut stored = Stored { version: VERSION, users: self.read()? };
        let result = change(&mut stored.users)?;
        let text = serde_json::to_string_pretty(&stored).expect("it is plain data") + "\n";
        self.0.write(FILE, text.as_bytes()).map(|()| result)
    }

    fn url(&self) -> Result<JoinUrl, ServiceError> {
        let address = match self.0.last_address(QUIC_ADDRESS)? {
            Some(address) => address,
            None => {
                let any = self.0.address(QUIC_ADDRESS, None)?;
                let free = UdpSocket::bind(any).and_then(|socket| socket.local_addr());
                let free = free.map_err(|cause| ServiceError::Listen { address: any, cause })?;
                self.0.keep_address(QUIC_ADDRESS, free).map(|()| free)?
            }
        };
        Ok(self.0.identity()?.url(address))
    }
}

/// Returns the rights, each spelt in the one way.
fn check(User { name, rights }: &User) -> Result<Vec<String>, ServiceError> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        let rule = format!("a name has 1 to {MAX_NAME_BYTES} bytes, and no control characters");
        return Err(ServiceError::User(rule));
    } else if rights.iter().map(|path| 8 + path.len()).sum::<usize>() > MAX_RIGHTS_BYTES {
        return Err(ServiceError::User("a user's paths may take 16 KiB in all".into()));
    }
    let spell = |text: &String| {
        let bare = Some(text.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(text);
        let path = usd_sync::usd_stage::Path::parse(bare).filter(|it| it.property_name().is_none());
        let no_path = || ServiceError::User(format!("{text:?} is not the path of a prim"));
        path.map(|path| path.to_string()).ok_or_else(no_path)
    };
    rights.iter().map(spell).collect()
}
