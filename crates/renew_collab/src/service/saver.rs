//! Keeping an override layer current. Writing one may cost as much as opening the stage, so it has a
//! thread of its own.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use usd_sync::{SyncError, Synced};

use crate::{Scene, UsdFollower};

/// The least time between two saves, and between two tries of one that fails.
const PACE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(5);

type Saved = Result<Synced, SyncError>;

pub(super) struct Saver {
    path: PathBuf,
    /// The follower is in one of these two.
    idle: Option<UsdFollower>,
    saving: Option<JoinHandle<(UsdFollower, Saved)>>,
    /// How many edits the last save that was started has.
    edits: Option<u64>,
    due: Instant,
}

impl Saver {
    pub(super) fn new(follower: UsdFollower, path: PathBuf) -> Self {
        Self { path, idle: Some(follower), saving: None, edits: None, due: Instant::now() }
    }

    /// Returns the outcome of a save, when one has ended.
    pub(super) fn update(&mut self, scene: &Scene) -> Option<Saved> {
        if self.saving.as_ref().is_some_and(JoinHandle::is_finished) {
            return self.join();
        } else if Instant::now() >= self.due {
            self.start(scene);
        }
        None
    }

    /// Returns once the layer has all of `scene`.
    pub(super) fn flush(&mut self, scene: &Scene) -> Saved {
        self.join();
        self.start(scene);
        self.join().unwrap_or_else(|| Ok(Synced::default()))
    }

    fn start(&mut self, scene: &Scene) {
        let Some(mut follower) = self.idle.take_if(|_| self.edits != Some(scene.edits())) else {
            return;
        };
        let (followed, path) = (follower.follow(scene), self.path.clone());
        self.edits = Some(scene.edits());
        self.saving = Some(thread::spawn(move || {
            let saved = followed.and_then(|()| follower.save(path));
            (follower, saved)
        }));
    }

    fn join(&mut self) -> Option<Saved> {
        let (follower, saved) = self.saving.take()?.join().unwrap_or_else(|it| resume_unwind(it));
        self.idle = Some(follower);
        self.edits = self.edits.filter(|_| saved.is_ok());
        self.due = Instant::now() + if saved.is_ok() { PACE } else { RETRY };
        Some(saved)
    }
}
