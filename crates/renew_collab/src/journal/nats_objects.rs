//! A JetStream object store, read only through its leader.
//!
//! The library lists and reads through consumers. A cluster may put one on a broker that is dead or
//! behind, and a list then lacks objects without saying so.

use async_nats::jetstream::Context;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::object_store::{DeleteErrorKind, ObjectInfo, ObjectStore};
use async_nats::jetstream::stream::{RawMessageErrorKind, Stream};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;

use super::nats::Fallible;

pub(super) struct Objects {
    bucket: String,
    store: ObjectStore,
    /// The one in which the store keeps a message for each chunk, and for each object.
    stream: Stream<()>,
}

impl Objects {
    pub(super) async fn open(context: &Context, bucket: &str) -> Fallible<Self> {
        let store = context.get_object_store(bucket).await?;
        let stream = context.get_stream_no_info(format!("OBJ_{bucket}")).await?;
        Ok(Self { bucket: bucket.to_owned(), store, stream })
    }

    pub(super) async fn names(&self) -> Fallible<Vec<String>> {
        let (subject, mut names, mut after) = (format!("$O.{}.M.>", self.bucket), Vec::new(), 0);
        while let Some(message) = next_message(&self.stream, &subject, &mut after).await? {
            let object: ObjectInfo = serde_json::from_slice(&message.payload)?;
            names.extend((!object.deleted).then_some(object.name));
        }
        Ok(names)
    }

    pub(super) async fn get(&self, name: &str) -> Fallible<Vec<u8>> {
        let note = self.stream.get_last_raw_message_by_subject(&self.note(name)).await?;
        let object: ObjectInfo = serde_json::from_slice(&note.payload)?;
        let gone = || format!("{name} is gone");
        let subject = format!("$O.{}.C.{}", self.bucket, object.nuid);
        let (mut bytes, mut after) = (Vec::new(), 0);
        for _ in 0..object.chunks {
            let chunk = next_message(&self.stream, &subject, &mut after).await?;
            bytes.extend_from_slice(&chunk.ok_or_else(gone)?.payload);
        }
        if object.deleted { Err(gone().into()) } else { Ok(bytes) }
    }

    pub(super) async fn put(&self, name: &str, mut bytes: &[u8]) -> Fallible<()> {
        Ok(self.store.put(name, &mut bytes).await.map(drop)?)
    }

    pub(super) async fn delete(&self, name: &str) -> Fallible<()> {
        match self.store.delete(name).await {
            Err(error) if error.kind() == DeleteErrorKind::NotFound => return Ok(()),
            deleted => deleted?,
        }
        // A note of each deletion would otherwise stay for ever, and slow every list.
        Ok(self.stream.purge().filter(self.note(name)).await.map(drop)?)
    }

    /// The subject on which the store describes an object.
    fn note(&self, name: &str) -> String {
        format!("$O.{}.M.{}", self.bucket, URL_SAFE.encode(name))
    }
}

/// Asks a stream's leader for its first message on `subject` that is later than `after`, and moves
/// `after` there.
pub(super) async fn next_message<I>(
    stream: &Stream<I>,
    subject: &str,
    after: &mut u64,
) -> Fallible<Option<StreamMessage>> {
    match stream.get_first_raw_message_by_subject(subject, *after + 1).await {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        found => Ok(Some(found.inspect(|message| *after = message.sequence)?)),
    }
}
