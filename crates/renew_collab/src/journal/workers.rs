//! The threads that wait for a store, so that a server never does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Store;
use crate::bell::Bell;
use crate::{AppendError, Checkpoint, Components, JournalError, Scene};

/// How long a failure is given to pass, and a quiet journal before it is asked again.
const PAUSE: Duration = Duration::from_millis(200);
/// How many pages may be read ahead.
const BACKLOG: usize = 16;

pub(crate) enum News {
    Appended(Result<(), AppendError>),
    /// The position of the first, and the entries.
    Entries(u64, Vec<Vec<u8>>),
    /// The entries up to this scene's are no longer kept.
    Skipped(Box<Scene>),
    /// Reading has failed, or works again.
    Reading(Result<(), JournalError>),
    /// With the size of the checkpoint.
    Checkpointed(Result<u64, JournalError>),
}

pub(crate) struct Workers {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) entries: Sender<Vec<u8>>,
    pub(crate) checkpoints: Sender<Checkpoint>,
    pub(crate) news: Receiver<News>,
    /// It is dropped after the channels, whose ends tell the threads to stop.
    _threads: Threads,
}

struct Threads {
    handles: [Option<JoinHandle<()>>; 3],
    is_stopped: Arc<AtomicBool>,
}

#[derive(Clone)]
struct Worker {
    store: Arc<dyn Store>,
    news: SyncSender<News>,
    bell: Bell,
    is_stopped: Arc<AtomicBool>,
}

impl Workers {
    /// Follows `store` from where `scene` is, and keeps `history` bytes of entries.
    pub(crate) fn start(store: Arc<dyn Store>, scene: &Scene, history: u64, bell: Bell) -> Self {
        let ((entries, to_append), (checkpoints, to_keep)) = (channel(), channel());
        let ((sender, news), is_stopped) = (sync_channel(BACKLOG), Arc::<AtomicBool>::default());
        let worker =
            Worker { store: store.clone(), news: sender, bell, is_stopped: is_stopped.clone() };
        let [writer, reader, keeper] = [worker.clone(), worker.clone(), worker];
        let (position, components) = (scene.position(), scene.components().clone());
        let handles = [
            thread::spawn(move || writer.write(to_append)),
            thread::spawn(move || reader.read(position, &components)),
            thread::spawn(move || keeper.keep(to_keep, history)),
        ];
        let _threads = Threads { handles: handles.map(Some), is_stopped };
        Self { store, entries, checkpoints, news, _threads }
    }
}

impl Worker {
    fn tell(&self, news: News) {
        _ = self.news.send(news);
        self.bell.ring();
    }

    fn write(&self, entries: Receiver<Vec<u8>>) {
        for entry in entries {
            let outcome = self.store.append(&entry);
            let has_failed = outcome.is_err();
            self.tell(News::Appended(outcome));
            if has_failed {
                thread::sleep(PAUSE);
            }
        }
    }

    fn read(&self, mut position: u64, components: &Components) {
        let mut is_failing = false;
        while !self.is_stopped.load(Ordering::Relaxed) {
            let outcome = self.read_once(position, components).map(|reached| position = reached);
            if outcome.is_err() || is_failing {
                is_failing = outcome.is_err();
                self.tell(News::Reading(outcome));
                thread::sleep(PAUSE);
            }
        }
    }

    /// Returns the position that it has reached.
    fn read_once(&self, position: u64, components: &Components) -> Result<u64, JournalError> {
        let Some(page) = self.store.read(position)? else {
            let later = self.store.marks()?.into_iter().rev().filter(|it| it.position > position);
            let scene = self.store.load_any(later, components)?.scene;
            let reached = scene.position();
            self.tell(News::Skipped(Box::new(scene)));
            return Ok(reached);
        };
        let reached = position + page.entries.len() as u64;
        if reached > position {
            self.tell(News::Entries(position + 1, page.entries));
        }
        if reached >= page.last {
            self.store.wait(reached, PAUSE);
        }
        Ok(reached)
    }

    fn keep(&self, checkpoints: Receiver<Checkpoint>, history: u64) {
        for checkpoint in checkpoints {
            let (mark, bytes) = (checkpoint.mark(), checkpoint.into_bytes());
            let outcome = self.store.advance(mark, &bytes, history);
            self.tell(News::Checkpointed(outcome.map(|()| bytes.len() as u64)));
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.handles.iter_mut().filter_map(Option::take).for_each(|thread| _ = thread.join());
    }
}
