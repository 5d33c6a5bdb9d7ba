//! The options that say where a shared scene's journal is.

use std::env;
use std::path::PathBuf;

use renew_collab::{Journal, NatsOptions};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct JournalArgs {
    /// Keep the journal in NATS JetStream, where other servers share it [default: in DIR]. Credentials
    /// are read from $NATS_USER and $NATS_PASSWORD, or from $NATS_TOKEN.
    // Not parsed by clap, whose errors would repeat a password in it.
    #[arg(long, value_name = "nats://HOST:PORT/NAME", requires = "state")]
    journal: Option<String>,
    /// The broker's .creds file [default: $NATS_CREDS].
    #[arg(long, value_name = "FILE", requires = "journal")]
    nats_creds: Option<PathBuf>,
    /// Demand TLS of the broker, and trust these authorities [default: $NATS_CA].
    #[arg(long, value_name = "PEM", requires = "journal")]
    nats_ca: Option<PathBuf>,
    /// Show the broker this certificate [default: $NATS_CERT].
    #[arg(long, value_name = "PEM", requires_all = ["journal", "nats_key"])]
    nats_cert: Option<PathBuf>,
    /// Its key [default: $NATS_KEY].
    #[arg(long, value_name = "PEM", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
    /// On how many brokers to keep a new journal [default: 3 in a cluster].
    #[arg(long, value_name = "N", requires = "journal", value_parser = clap::value_parser!(u8).range(1..=5))]
    nats_replicas: Option<u8>,
}

impl JournalArgs {
    pub(crate) fn journal(&self) -> anyhow::Result<Journal> {
        let Some(url) = &self.journal else { return Ok(Journal::Embedded) };
        let mut options: NatsOptions = url.parse()?;
        let text = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let file = |given: &Option<PathBuf>, name| given.clone().or(text(name).map(PathBuf::from));
        options.replicas = self.nats_replicas.map(usize::from);
        options.user =
            text("NATS_USER").map(|user| (user, text("NATS_PASSWORD").unwrap_or_default()));
        options.token = text("NATS_TOKEN");
        options.credentials = file(&self.nats_creds, "NATS_CREDS");
        options.authorities = file(&self.nats_ca, "NATS_CA");
        options.certificate =
            file(&self.nats_cert, "NATS_CERT").zip(file(&self.nats_key, "NATS_KEY"));
        Ok(Journal::Nats(options.into()))
    }
}
