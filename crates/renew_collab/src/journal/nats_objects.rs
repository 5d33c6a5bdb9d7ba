//! A JetStream object store, used so that it survives the loss of a broker.
//!
//! The library reads through consumers, which a cluster may put on a broker that is dead or behind. It
//! deletes and overwrites by purging, and `nats-server` 2.9.10, when it restarts, repeats each purge as
//! one of all that the stream held then. So here every read goes to the leader, no name is written
//! twice, and messages are deleted one by one.

use std::hash::{BuildHasher, RandomState};

use async_nats::jetstream::Context;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::object_store::{ObjectInfo, ObjectStore};
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{RawMessageErrorKind, Stream};
use serde::de::IgnoredAny;
use serde_json::json;

use super::nats::Fallible;

pub(super) struct Objects {
    store: ObjectStore,
    /// The store keeps a message here for each chunk, and one that describes each object.
    messages: Messages,
    /// What their subjects start with.
    root: String,
}

/// A stream, as its leader has it.
pub(super) struct Messages {
    name: String,
    context: Context,
    stream: Stream<()>,
}

impl Objects {
    pub(super) async fn open(context: &Context, bucket: &str) -> Fallible<Self> {
        let store = context.get_object_store(bucket).await?;
        let messages = Messages::of(context, format!("OBJ_{bucket}")).await?;
        Ok(Self { store, messages, root: format!("$O.{bucket}") })
    }

    /// Each name comes once.
    pub(super) async fn names(&self) -> Fallible<Vec<String>> {
        let mut names = Vec::from_iter(self.all().await?.into_iter().map(|(_, it)| it.name));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    pub(super) async fn get(&self, name: &str) -> Fallible<Vec<u8>> {
        let gone = || format!("{name} is gone");
        let found = self.all().await?.into_iter().rfind(|(_, it)| it.name == name);
        let (_, object) = found.ok_or_else(gone)?;
        let (subject, mut bytes, mut after) = (self.chunks(&object), Vec::new(), 0);
        for _ in 0..object.chunks {
            let chunk = self.messages.next(&subject, &mut after).await?;
            bytes.extend_from_slice(&chunk.ok_or_else(gone)?.payload);
        }
        Ok(bytes)
    }

    /// Whatever has that name already must have the same meaning.
    pub(super) async fn put(&self, name: &str, mut bytes: &[u8]) -> Fallible<()> {
        let unique = format!("{name}.{:016x}", RandomState::new().hash_one(()));
        Ok(self.store.put(&*unique, &mut bytes).await.map(drop)?)
    }

    pub(super) async fn delete(&self, name: &str) -> Fallible<()> {
        for (place, object) in self.all().await?.into_iter().filter(|(_, it)| it.name == name) {
            let (subject, mut after) = (self.chunks(&object), 0);
            while self.messages.next(&subject, &mut after).await?.is_some() {
                self.messages.delete(after).await?;
            }
            self.messages.delete(place).await?;
        }
        Ok(())
    }

    /// Returns each object under the name that it was given, with the place of its description.
    async fn all(&self) -> Fallible<Vec<(u64, ObjectInfo)>> {
        let (subject, mut all, mut after) = (format!("{}.M.>", self.root), Vec::new(), 0);
        while let Some(message) = self.messages.next(&subject, &mut after).await? {
            let mut object: ObjectInfo = serde_json::from_slice(&message.payload)?;
            object.name.truncate(object.name.rfind('.').unwrap_or(object.name.len()));
            all.extend((!object.deleted).then_some((after, object)));
        }
        Ok(all)
    }

    fn chunks(&self, object: &ObjectInfo) -> String {
        format!("{}.C.{}", self.root, object.nuid)
    }
}

impl Messages {
    pub(super) async fn of(context: &Context, name: String) -> Fallible<Self> {
        Ok(Self {
            stream: context.get_stream_no_info(&name).await?,
            context: context.clone(),
            name,
        })
    }

    /// Returns the first message on `subject` that is later than `after`, and moves `after` there.
    pub(super) async fn next(
        &self,
        subject: &str,
        after: &mut u64,
    ) -> Fallible<Option<StreamMessage>> {
        match self.stream.get_first_raw_message_by_subject(subject, *after + 1).await {
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
            found => Ok(Some(found.inspect(|message| *after = message.sequence)?)),
        }
    }

    /// Succeeds too if another server has done it. The library's call would also overwrite the disk.
    pub(super) async fn delete(&self, place: u64) -> Fallible<()> {
        let (subject, request) =
            (format!("STREAM.MSG.DELETE.{}", self.name), json!({ "seq": place, "no_erase": true }));
        let answer: Response<IgnoredAny> = self.context.request(subject, &request).await?;
        let Response::Err { error } = answer else { return Ok(()) };
        match self.stream.get_raw_message(place).await {
            Err(missing) if missing.kind() == RawMessageErrorKind::NoMessageFound => Ok(()),
            _ => Err(error.into()),
        }
    }
}
