//! Who a token stands for, right now.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use replicate::Credential;

use crate::folder::Folder;
use crate::invitations::{FILE, hash};
use crate::{Invitations, User};

/// The file is read this often even if it seems the same, since its time may be coarse.
const DOUBT: Duration = Duration::from_secs(1);

pub(crate) struct Gate {
    /// The server's own token, which only reads.
    reader: Credential,
    invitations: Option<(Invitations, PathBuf)>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    users: HashMap<String, User>,
    /// Why the file cannot be read. Nobody is invited then.
    fault: Option<String>,
    /// Counts the changes.
    version: u64,
    stamp: Option<(u64, SystemTime)>,
    read: Option<Instant>,
}

impl Gate {
    pub(crate) fn new(reader: Credential, folder: Option<&Folder>) -> Self {
        let invitations = folder.map(|folder| (Invitations::of(folder.path()), folder.file(FILE)));
        Self { reader, invitations, known: Mutex::default() }
    }

    pub(crate) fn user(&self, token: &Credential) -> Option<User> {
        if *token == self.reader {
            return Some(User::default());
        }
        self.known().users.get(&hash(token.as_bytes())).cloned()
    }

    /// Returns a number that changes when the invitations do, and what is wrong with them.
    pub(crate) fn version(&self) -> (u64, Option<String>) {
        let known = self.known();
        (known.version, known.fault.clone())
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((invitations, file)) = &self.invitations else { return known };
        let stamp = fs::metadata(file).and_then(|it| Ok((it.len(), it.modified()?))).ok();
        if stamp != known.stamp || known.read.is_none_or(|read| read.elapsed() > DOUBT) {
            let read = invitations.read();
            let fault = read.as_ref().err().map(ToString::to_string);
            let users = read.into_iter().flatten().map(|it| (it.token_hash.clone(), it.user()));
            let users: HashMap<_, _> = users.collect();
            let version = known.version + u64::from(users != known.users || fault != known.fault);
            *known = Known { users, fault, version, stamp, read: Some(Instant::now()) };
        }
        known
    }
}
