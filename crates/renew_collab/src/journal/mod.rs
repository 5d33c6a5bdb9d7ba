//! Where entries and checkpoints are kept.

mod embedded;
#[cfg(feature = "nats")]
mod nats;
#[cfg(feature = "nats")]
mod nats_objects;
#[cfg(feature = "nats")]
mod nats_options;
mod past;
mod workers;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "nats")]
pub use self::nats_options::{NatsOptions, ParseNatsError};
pub use self::past::Past;
pub(crate) use self::workers::{News, Workers};
use crate::folder::Folder;
use crate::scene::Mark;
use crate::{AppendError, Components, JournalError, PastEdit, Scene};

/// Where a scene's journal is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Journal {
    /// In the server's folder. It has one server, and needs no other program.
    #[default]
    Embedded,
    /// In NATS JetStream, where any number of servers share it.
    #[cfg(feature = "nats")]
    Nats(Box<NatsOptions>),
}

/// Makes the checkpoint of a scene's start, if a journal is to be begun where there is none.
pub(crate) type Beginning<'a> = Option<&'a mut dyn FnMut() -> Vec<u8>>;

impl Journal {
    /// Without a `beginning` it is only read, and another process may be serving from it.
    pub(crate) fn open(
        &self,
        folder: &Folder,
        beginning: Beginning<'_>,
    ) -> Result<Arc<dyn Store>, JournalError> {
        Ok(match self {
            Self::Embedded => Arc::new(embedded::Embedded::open(folder, beginning)?),
            #[cfg(feature = "nats")]
            Self::Nats(options) => Arc::new(nats::Nats::open(options, beginning)?),
        })
    }
}

/// A log of entries, whose positions count from one, and checkpoints beside it. Each call blocks.
pub(crate) trait Store: Send + Sync {
    /// Succeeds once the entry is durable.
    fn append(&self, entry: &[u8]) -> Result<(), AppendError>;

    /// Returns some of the entries after a position, or `None` if the next is no longer kept.
    fn read(&self, after: u64) -> Result<Option<Page>, JournalError>;

    /// Returns when there may be an entry after a position, or at the latest after `patience`.
    fn wait(&self, after: u64, patience: Duration);

    /// Drops the entries before a position.
    fn trim(&self, position: u64) -> Result<(), JournalError>;

    /// Lists the checkpoints, in any order.
    fn checkpoints(&self) -> Result<Vec<Mark>, JournalError>;

    fn load(&self, mark: Mark) -> Result<Vec<u8>, JournalError>;

    fn keep(&self, mark: Mark, checkpoint: &[u8]) -> Result<(), JournalError>;

    fn discard(&self, mark: Mark) -> Result<(), JournalError>;

    /// Passes bytes to the other servers, if it can do so at once.
    fn relay(&self, _bytes: Vec<u8>) {}

    /// Takes the next of those that have come from them.
    fn poll_relay(&self) -> Option<Vec<u8>> {
        None
    }
}

pub(crate) struct Page {
    pub(crate) entries: Vec<Vec<u8>>,
    /// The position of the journal's last.
    pub(crate) last: u64,
}

/// A scene that was read from a checkpoint.
pub(crate) struct Loaded {
    pub(crate) scene: Scene,
    pub(crate) size: u64,
    /// What was wrong with a checkpoint that was tried before.
    pub(crate) fault: Option<JournalError>,
}

impl dyn Store {
    pub(crate) fn marks(&self) -> Result<Vec<Mark>, JournalError> {
        let mut marks = self.checkpoints()?;
        marks.sort_unstable();
        Ok(marks)
    }

    /// Loads the first of `marks` that is sound. The entries between make up for any that is not.
    pub(crate) fn load_any(
        &self,
        marks: impl Iterator<Item = Mark>,
        components: &Components,
    ) -> Result<Loaded, JournalError> {
        let mut fault = None;
        for mark in marks {
            match self
                .load(mark)
                .and_then(|it| Ok((Scene::load(&it, components)?, it.len() as u64)))
            {
                Ok((scene, size)) => return Ok(Loaded { scene, size, fault }),
                Err(error @ (JournalError::Damaged(_) | JournalError::Storage(_))) => {
                    fault.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        Err(fault.unwrap_or_else(|| JournalError::Damaged("it has no checkpoint".into())))
    }

    /// Applies the entries that are there now. `visit` follows each accepted edit, and may stop there.
    pub(crate) fn replay(
        &self,
        scene: &mut Scene,
        mut visit: impl FnMut(PastEdit<'_>) -> ControlFlow<()>,
    ) -> Result<(), JournalError> {
        let (mut end, mut flow) = (None, ControlFlow::Continue(()));
        while end.is_none_or(|end| scene.position() < end) {
            let missing =
                || JournalError::Damaged(format!("entry {} is missing", scene.position() + 1));
            let page = self.read(scene.position())?.ok_or_else(missing)?;
            end.get_or_insert(page.last);
            for entry in page.entries {
                scene.apply(scene.position() + 1, &entry, |edit| {
                    flow = visit(edit);
                    flow
                })?;
                if flow.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Stores a checkpoint, and drops what is no longer needed for `history` bytes of entries.
    pub(crate) fn advance(
        &self,
        mark: Mark,
        bytes: &[u8],
        history: u64,
    ) -> Result<(), JournalError> {
        let mut marks = self.marks()?;
        if marks.last().is_none_or(|&last| last < mark) {
            self.keep(mark, bytes)?;
            marks.push(mark);
        }
        let kept = worth_keeping(&marks, history);
        marks.iter().filter(|it| !kept.contains(it)).try_for_each(|&it| self.discard(it))?;
        let base = kept.first().filter(|base| mark.bytes.saturating_sub(base.bytes) >= history);
        base.map_or(Ok(()), |base| self.trim(base.position))
    }
}

/// The latest, and the first in each stretch of `history` bytes, back to one that is that far behind.
/// So there are four at most, and all who share a journal choose the same.
fn worth_keeping(marks: &[Mark], history: u64) -> Vec<Mark> {
    let mut kept = marks.to_vec();
    let Some(&latest) = marks.last() else { return kept };
    kept.dedup_by_key(|mark| mark.bytes / history.max(1));
    let base = kept.iter().rposition(|mark| latest.bytes.saturating_sub(mark.bytes) >= history);
    kept.drain(..base.unwrap_or(0));
    kept.push(latest);
    kept.dedup();
    kept
}

impl Mark {
    fn name(self) -> String {
        format!("checkpoint-{}-{}", self.position, self.bytes)
    }

    fn from_name(name: &str) -> Option<Self> {
        let (position, bytes) = name.strip_prefix("checkpoint-")?.split_once('-')?;
        Some(Self { position: position.parse().ok()?, bytes: bytes.parse().ok()? })
    }
}

fn storage(error: impl fmt::Display) -> JournalError {
    JournalError::Storage(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_checkpoints_keep_the_history_that_was_asked_for_and_not_much_more() {
        let (mut marks, history) = (vec![Mark::default()], 1000);
        for position in 1..500 {
            let bytes = position * 70;
            marks.push(Mark { position, bytes });
            marks = worth_keeping(&marks, history);
            let span = bytes - marks[0].bytes;
            assert!(marks.len() <= 4 && marks[marks.len() - 1].position == position);
            assert!((history.min(bytes)..2 * history + 140).contains(&span), "{marks:?}");
        }
    }
}
