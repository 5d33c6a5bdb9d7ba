//! A journal in NATS JetStream: the entries in a stream, and checkpoints and large entries in an object
//! store.
//!
//! Entries are asked for by position, and no consumer is kept. So when a broker dies there is nothing to
//! recover: the next request goes to the new leader.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::context::{GetStreamErrorKind, PublishErrorKind};
use async_nats::jetstream::object_store;
use async_nats::jetstream::stream::{self, Stream};
use async_nats::jetstream::{self, Context, ContextBuilder};
use async_nats::{Client, HeaderMap, Subscriber};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use tokio::runtime::{self, Runtime};
use tokio::time::timeout;

use super::nats_objects::{Messages, Objects};
use super::{Beginning, NatsOptions, Page, Store, storage};
use crate::scene::Mark;
use crate::{AppendError, JournalError};

/// How long one request may take; a list; and the transfer of an object.
const REQUEST: Duration = Duration::from_secs(2);
const LIST: Duration = Duration::from_secs(10);
const TRANSFER: Duration = Duration::from_secs(300);
/// How long a start waits for JetStream to elect its leaders.
const START: Duration = Duration::from_secs(20);
const PAGE_ENTRIES: u64 = 64;
const REQUESTS_AT_ONCE: usize = 16;
/// A stream's description is this, and then what the names of its objects start with.
const DESCRIPTION: &str = "renew journal 1: ";
/// Names the object that stands for an entry.
const OBJECT_HEADER: &str = "Renew-Object";

pub(super) type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(super) struct Nats {
    name: String,
    client: Client,
    context: Context,
    stream: Stream,
    objects: Objects,
    /// Tells this journal from an earlier one of the same name.
    prefix: String,
    notices: Mutex<Subscriber>,
    relays: Mutex<Subscriber>,
    /// The last position that was read after.
    read: AtomicU64,
    /// Set if the broker gives out a position for the second time.
    lost_after: OnceLock<u64>,
    runtime: Runtime,
}

impl Nats {
    pub(super) fn open(
        options: &NatsOptions,
        mut beginning: Beginning<'_>,
    ) -> Result<Self, JournalError> {
        let failed = |error: &dyn Error| storage(format!("{}: {error}", options.addresses()));
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let (runtime, name) = (runtime.map_err(storage)?, &options.name);
        let connecting = runtime.block_on(options.connect_options())?.connect(&options.servers);
        let client = runtime.block_on(connecting).map_err(|error| failed(&error))?;
        if !client.server_info().jetstream {
            return Err(storage(format!("{} does not run JetStream", options.addresses())));
        }
        let context = {
            let _entered = runtime.enter();
            ContextBuilder::new().timeout(REQUEST).ack_timeout(REQUEST).build(client.clone())
        };
        let clustered = if client.server_info().cluster.is_some() { 3 } else { 1 };
        let (replicas, start) = (options.replicas.unwrap_or(clustered), Instant::now());
        let found = loop {
            match runtime.block_on(find_or_begin(&context, name, replicas, &mut beginning)) {
                Err(_) if start.elapsed() < START => thread::sleep(Duration::from_millis(250)),
                found => break found.map_err(|error| failed(&*error))?,
            }
        };
        let (stream, objects) =
            found.ok_or_else(|| storage(format!("the broker has no {name}")))?;
        let not_ours =
            || JournalError::Damaged(format!("the stream renew_{name} is something else"));
        let prefix = prefix_of(stream.cached_info()).ok_or_else(not_ours)?.to_owned();
        let subscribe = |topic| runtime.block_on(client.subscribe(format!("renew.{name}.{topic}")));
        let notices = Mutex::new(subscribe("appended").map_err(storage)?);
        let relays = Mutex::new(subscribe("guests").map_err(storage)?);
        let (name, read, lost_after) = (name.clone(), 0.into(), OnceLock::new());
        Ok(Self {
            name,
            client,
            context,
            stream,
            objects,
            prefix,
            notices,
            relays,
            read,
            lost_after,
            runtime,
        })
    }

    fn subject(&self, topic: &str) -> String {
        format!("renew.{}.{topic}", self.name)
    }

    fn object_name(&self, mark: Mark) -> String {
        format!("{}/{}", self.prefix, mark.name())
    }

    fn run<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Fallible<T>>,
    ) -> Result<T, JournalError> {
        if self.client.connection_state() != State::Connected {
            return Err(storage("no broker is connected"));
        }
        self.runtime.block_on(async { timeout(patience, work).await? }).map_err(storage)
    }

    async fn entry(&self, position: u64) -> Fallible<Vec<u8>> {
        let message = self.stream.get_raw_message(position).await?;
        match message.headers.get(OBJECT_HEADER) {
            Some(object) => self.objects.get(object.as_str()).await,
            None => Ok(message.payload.into()),
        }
    }

    /// Publishes what may be lost, unless that would have to wait.
    fn announce(&self, topic: &str, bytes: Vec<u8>) {
        if self.client.connection_state() == State::Connected {
            _ = self.client.publish(self.subject(topic), bytes.into()).now_or_never();
        }
    }
}

/// Of servers that begin at once, the one whose stream is made first has its checkpoint used.
async fn find_or_begin(
    context: &Context,
    name: &str,
    replicas: usize,
    beginning: &mut Beginning<'_>,
) -> Fallible<Option<(Stream, Objects)>> {
    let bucket = format!("renew_{name}");
    let beginning = match (context.get_stream(&bucket).await, beginning) {
        (Ok(stream), _) => return Ok(Some((stream, Objects::open(context, &bucket).await?))),
        (Err(error), beginning) => match (error.kind(), beginning) {
            (GetStreamErrorKind::JetStream(it), None) if it.code() == 404 => return Ok(None),
            (GetStreamErrorKind::JetStream(it), Some(beginning)) if it.code() == 404 => beginning,
            _ => return Err(error.into()),
        },
    };
    let config = object_store::Config {
        bucket: bucket.clone(),
        num_replicas: replicas,
        ..Default::default()
    };
    context.create_object_store(config).await?;
    let objects = Objects::open(context, &bucket).await?;
    let prefix = format!("{:016x}", RandomState::new().hash_one(()));
    let first = format!("{prefix}/{}", Mark::default().name());
    objects.put(&first, &beginning()).await?;
    let config = stream::Config {
        name: bucket,
        description: Some(format!("{DESCRIPTION}{prefix}")),
        subjects: vec![format!("renew.{name}.entry"), format!("renew.{name}.large")],
        num_replicas: replicas,
        ..Default::default()
    };
    let stream = context.get_or_create_stream(config).await?;
    if prefix_of(stream.cached_info()) != Some(&prefix) {
        objects.delete(&first).await?;
    }
    Ok(Some((stream, objects)))
}

fn prefix_of(info: &stream::Info) -> Option<&str> {
    info.config.description.as_ref()?.strip_prefix(DESCRIPTION)
}

impl Store for Nats {
    fn append(&self, entry: &[u8]) -> Result<(), AppendError> {
        let (mut headers, mut topic, mut payload) = (HeaderMap::new(), "entry", entry);
        let is_large = entry.len() + 1024 > self.client.server_info().max_payload;
        self.run(TRANSFER, async {
            if is_large {
                let object =
                    format!("{}/entry-{:016x}", self.prefix, RandomState::new().hash_one(()));
                self.objects.put(&object, entry).await?;
                headers.insert(OBJECT_HEADER, object);
                (topic, payload) = ("large", &[]);
            }
            Ok(())
        })
        .map_err(|error| match error {
            JournalError::Storage(cause) => AppendError::NotStored(cause),
            other => AppendError::NotStored(other.to_string()),
        })?;

        let read = self.read.load(Ordering::Relaxed);
        let sent = self.context.publish_with_headers(
            self.subject(topic),
            headers,
            payload.to_vec().into(),
        );
        let acknowledged = self.runtime.block_on(async { sent.await?.await });
        let position = acknowledged.map(|ack| ack.sequence).map_err(|error| {
            let is_answer = error.source().is_some_and(|source| source.is::<jetstream::Error>());
            match error.kind() {
                PublishErrorKind::StreamNotFound => {
                    AppendError::NotStored("no broker leads it".into())
                }
                _ if is_answer => AppendError::NotStored(error.to_string()),
                _ => AppendError::Unknown(error.to_string()),
            }
        })?;
        if position <= read {
            _ = self.lost_after.set(position.saturating_sub(1));
        }
        self.announce("appended", Vec::new());
        Ok(())
    }

    fn read(&self, after: u64) -> Result<Option<Page>, JournalError> {
        self.read.store(after, Ordering::Relaxed);
        let info = self.run(LIST, async { Ok(self.stream.get_info().await?) })?;
        let (first, last) = (info.state.first_sequence, info.state.last_sequence);
        if prefix_of(&info) != Some(&self.prefix) {
            return Err(JournalError::Damaged("its stream has been replaced".into()));
        } else if let Some(kept) = self.lost_after.get() {
            return Err(JournalError::Damaged(format!(
                "the broker has lost the entries after {kept}"
            )));
        } else if first > after + 1 {
            return Ok(None);
        }
        let positions = futures_util::stream::iter(after + 1..=last.min(after + PAGE_ENTRIES));
        let entries = positions.map(|position| self.entry(position)).buffered(REQUESTS_AT_ONCE);
        Ok(Some(Page { entries: self.run(TRANSFER, entries.try_collect())?, last }))
    }

    fn wait(&self, _after: u64, patience: Duration) {
        let mut notices = self.notices.lock().unwrap_or_else(PoisonError::into_inner);
        _ = self.runtime.block_on(async { timeout(patience, notices.next()).await });
        while let Some(Some(_)) = notices.next().now_or_never() {}
    }

    fn trim(&self, position: u64) -> Result<(), JournalError> {
        self.run(TRANSFER, async {
            let messages = Messages::of(&self.context, format!("renew_{}", self.name)).await?;
            let (subject, mut after) = (self.subject("large"), 0);
            while let Some(message) = messages.next(&subject, &mut after).await?
                && message.sequence < position
            {
                if let Some(object) = message.headers.get(OBJECT_HEADER) {
                    self.objects.delete(object.as_str()).await?;
                }
            }
            for place in self.stream.get_info().await?.state.first_sequence.max(1)..position {
                messages.delete(place).await?;
            }
            Ok(())
        })
    }

    fn checkpoints(&self) -> Result<Vec<Mark>, JournalError> {
        let all = self.run(LIST, self.objects.names())?;
        let own = all.iter().filter_map(|name| name.strip_prefix(&self.prefix)?.strip_prefix('/'));
        Ok(own.filter_map(Mark::from_name).collect())
    }

    fn load(&self, mark: Mark) -> Result<Vec<u8>, JournalError> {
        self.run(TRANSFER, self.objects.get(&self.object_name(mark)))
    }

    fn keep(&self, mark: Mark, checkpoint: &[u8]) -> Result<(), JournalError> {
        self.run(TRANSFER, self.objects.put(&self.object_name(mark), checkpoint))
    }

    fn discard(&self, mark: Mark) -> Result<(), JournalError> {
        self.run(LIST, self.objects.delete(&self.object_name(mark)))
    }

    fn relay(&self, bytes: Vec<u8>) {
        self.announce("guests", bytes);
    }

    fn poll_relay(&self) -> Option<Vec<u8>> {
        let mut relays = self.relays.lock().unwrap_or_else(PoisonError::into_inner);
        Some(relays.next().now_or_never()??.payload.into())
    }
}
