use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use async_nats::{ConnectOptions, ServerAddr};

use super::storage;
use crate::JournalError;

/// How to reach a journal in NATS JetStream. Parse one from `nats://HOST:PORT/NAME`.
///
/// Several servers may be listed, with commas between them, and the rest of a cluster is learnt from any
/// one. `tls://` demands TLS. `Debug` shows no secret.
#[derive(Clone)]
#[non_exhaustive]
pub struct NatsOptions {
    pub(super) servers: Vec<ServerAddr>,
    pub(super) name: String,
    /// On how many brokers a new journal is kept. By default 3 in a cluster, and otherwise 1.
    pub replicas: Option<usize>,
    /// A user's name and password.
    pub user: Option<(String, String)>,
    /// A token.
    pub token: Option<String>,
    /// A `.creds` file.
    pub credentials: Option<PathBuf>,
    /// A PEM file of the authorities to trust, in place of the system's. It demands TLS.
    pub authorities: Option<PathBuf>,
    /// The PEM files of a client's certificate, and of its key. They demand TLS.
    pub certificate: Option<(PathBuf, PathBuf)>,
}

impl NatsOptions {
    pub(super) fn addresses(&self) -> String {
        let all = self.servers.iter().map(|server| format!("{}:{}", server.host(), server.port()));
        all.collect::<Vec<_>>().join(",")
    }

    pub(super) async fn connect_options(&self) -> Result<ConnectOptions, JournalError> {
        let mut options = ConnectOptions::new()
            .name("renew")
            .ping_interval(Duration::from_secs(2))
            .reconnect_delay_callback(|tries| Duration::from_millis(50 * tries.min(10) as u64))
            .subscription_capacity(256)
            .require_tls(self.authorities.is_some() || self.certificate.is_some());
        if let Some((user, password)) = self.user.clone() {
            options = options.user_and_password(user, password);
        }
        if let Some(token) = self.token.clone() {
            options = options.token(token);
        }
        if let Some(authorities) = self.authorities.clone() {
            options = options.add_root_certificates(authorities);
        }
        if let Some((certificate, key)) = self.certificate.clone() {
            options = options.add_client_certificate(certificate, key);
        }
        let Some(file) = &self.credentials else { return Ok(options) };
        let read = options.credentials_file(file).await;
        read.map_err(|error| storage(format!("{}: {error}", file.display())))
    }
}

/// Why a text is not a journal's URL. It never quotes the text, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseNatsError {
    /// It has another scheme, or lacks a part.
    #[error("a journal is named by nats://HOST:PORT/NAME, or tls://HOST:PORT/NAME")]
    Form,
    /// It has a user or a password.
    #[error("a journal's URL takes no credentials, since others can read a command line")]
    Credentials,
    /// The name is empty or too long, or has other characters.
    #[error("a journal's NAME has 1 to 64 letters, digits, hyphens and underscores")]
    Name,
}

impl FromStr for NatsOptions {
    type Err = ParseNatsError;

    fn from_str(text: &str) -> Result<Self, ParseNatsError> {
        use ParseNatsError::{Credentials, Form, Name};
        let (scheme, rest) =
            text.split_once("://").filter(|it| ["nats", "tls"].contains(&it.0)).ok_or(Form)?;
        let (hosts, name) = rest.split_once('/').ok_or(Form)?;
        if rest.contains('@') {
            return Err(Credentials);
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(Name);
        }
        let server =
            |host: &str| format!("{scheme}://{host}").parse().ok().filter(|_| !host.is_empty());
        let servers = hosts.split(',').map(server).collect::<Option<_>>().ok_or(Form)?;
        let (replicas, user, token, credentials, authorities, certificate) = Default::default();
        let name = name.to_owned();
        Ok(Self { servers, name, replicas, user, token, credentials, authorities, certificate })
    }
}

impl fmt::Debug for NatsOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NatsOptions")
            .field("servers", &self.addresses())
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
