//! The folder in which a server keeps what outlives it. All of it is its owner's alone.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use replicate_quic::Identity;

use crate::ServiceError;
use crate::error::in_file;

/// The files that say where the server last listened.
pub(crate) const QUIC_ADDRESS: &str = "address";
pub(crate) const HTTP_ADDRESS: &str = "http-address";
pub(crate) const SOURCE_FILE: &str = "source";

#[derive(Clone, Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub(crate) fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub(crate) fn create(&self) -> Result<(), ServiceError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(in_file(&self.0))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Opens a file to read and write, and makes it if need be.
    pub(crate) fn open(&self, name: &str) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).write(true).create(true).truncate(false).open(self.file(name))
    }

    /// Returns `None` if there is no such file.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ServiceError> {
        let path = self.file(name);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(in_file(&path)),
        }
    }

    /// Writes a file whole or not at all, and syncs it.
    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<(), ServiceError> {
        let path = self.file(name);
        usd_sync::write_file(&path, |file| file.write_all(bytes))
            .map_err(|error| in_file(&path)(error.cause))?;
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .map_err(in_file(&path))?;
        Ok(())
    }

    /// Claims the folder for as long as the result lives, and no longer than the process.
    pub(crate) fn claim(&self) -> Result<File, ServiceError> {
        let file = self.open("lock").map_err(in_file(&self.file("lock")))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(ServiceError::InUse(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(in_file(&self.file("lock"))(error)),
        }
    }

    pub(crate) fn identity(&self) -> Result<Identity, ServiceError> {
        Identity::load_or_create(self.file("identity")).map_err(in_file(&self.0))
    }

    pub(crate) fn last_address(&self, name: &str) -> Result<Option<SocketAddr>, ServiceError> {
        let parse = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().parse();
        let address = self.read(name)?.map(parse).transpose();
        address.map_err(|error| in_file(&self.file(name))(io::Error::other(error)))
    }

    /// Returns where to listen: on loopback unless `wanted` says otherwise, and on the last port unless
    /// it names one.
    pub(crate) fn address(
        &self,
        name: &str,
        wanted: Option<SocketAddr>,
    ) -> Result<SocketAddr, ServiceError> {
        let last = self.last_address(name)?;
        let loopback = last.map(|last| last.ip()).filter(IpAddr::is_loopback);
        let ip = wanted.map(|it| it.ip()).or(loopback).unwrap_or(Ipv4Addr::LOCALHOST.into());
        let port = wanted.into_iter().chain(last).map(|it| it.port()).find(|&port| port != 0);
        Ok((ip, port.unwrap_or(0)).into())
    }

    pub(crate) fn keep_address(&self, name: &str, address: SocketAddr) -> Result<(), ServiceError> {
        self.keep(name, &format!("{address}\n"))
    }

    /// Writes nothing unless it is new, so that a server starts on a full disk too.
    pub(crate) fn keep(&self, name: &str, text: &str) -> Result<(), ServiceError> {
        match self.read(name)? {
            Some(kept) if kept == text.as_bytes() => Ok(()),
            _ => self.write(name, text.as_bytes()),
        }
    }
}
