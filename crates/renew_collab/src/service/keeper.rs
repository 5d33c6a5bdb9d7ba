//! A host and its journal, joined.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::time::{Duration, Instant, SystemTime};

use renew_ecs::World;

use super::{ServiceEvent, ServiceOptions};
use crate::bell::Bell;
use crate::folder::Folder;
use crate::journal::{Loaded, News, Workers};
use crate::{Host, JournalError, Scene, ServiceError};

/// A server that is catching up turns to its clients after this long.
const SLICE: Duration = Duration::from_millis(10);

pub(super) struct Keeper {
    pub(super) host: Host,
    workers: Workers,
    history_bytes: u64,
    is_checkpointing: bool,
    /// The activities that are failing, so that each is reported once.
    faults: BTreeSet<&'static str>,
    pub(super) events: Vec<ServiceEvent>,
}

impl Keeper {
    pub(super) fn open(
        folder: &Folder,
        world: &mut World,
        options: &ServiceOptions,
        bell: Bell,
    ) -> Result<Self, ServiceError> {
        let ServiceOptions { components, journal, source, history_bytes, .. } = options;
        let random = || RandomState::new().hash_one(());
        let mut beginning = || {
            let scene = Scene::begin(world, components, random(), source.unwrap_or_default());
            scene.checkpoint().into_bytes()
        };
        let store = journal.open(folder, Some(&mut beginning))?;
        let Loaded { mut scene, size, fault } =
            store.load_any(store.marks()?.into_iter().rev(), components)?;
        if source.is_some_and(|source| source != scene.source()) {
            return Err(ServiceError::SourceChanged);
        }
        let loaded = scene.mark();
        store.replay(&mut scene, |_| ControlFlow::Continue(()))?;

        let workers = Workers::start(store, &scene, *history_bytes, bell);
        let mut host = Host::new(scene, random());
        host.note_checkpoint(loaded, size);
        host.set_about(options.about.clone());
        let passed =
            fault.map(|fault| format!("{fault}; an earlier checkpoint has made up for it"));
        let events = passed.into_iter().map(ServiceEvent::Warning).collect();
        let (history_bytes, faults) = (*history_bytes, BTreeSet::new());
        Ok(Self { host, workers, history_bytes, is_checkpointing: false, faults, events })
    }

    /// Takes in what the journal has, and returns whether there may be more.
    pub(super) fn receive(&mut self) -> Result<bool, JournalError> {
        let start = Instant::now();
        while let Some(bytes) = self.workers.store.poll_relay() {
            self.host.handle_relay(&bytes);
        }
        while let Ok(news) = self.workers.news.try_recv() {
            match news {
                News::Appended(outcome) => {
                    self.report("store edits", outcome.as_ref().err());
                    self.host.handle_appended(outcome);
                }
                News::Entries(first, entries) => {
                    (first..)
                        .zip(entries)
                        .try_for_each(|(at, it)| self.host.handle_entry(at, &it))?;
                }
                News::Skipped(scene) => self.host.skip_to(*scene),
                News::Reading(outcome @ (Ok(()) | Err(JournalError::Storage(_)))) => {
                    self.report("follow other servers' edits", outcome.err());
                }
                News::Reading(Err(error)) => return Err(error),
                News::Checkpointed(outcome) => {
                    self.is_checkpointing = false;
                    self.report("store a checkpoint", outcome.as_ref().err());
                    outcome.into_iter().for_each(|size| self.host.set_checkpoint_size(size));
                }
            }
            if start.elapsed() > SLICE {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Hands the journal what the host has for it.
    pub(super) fn send(&mut self, now: Duration) {
        let Self { host, workers, .. } = self;
        host.poll_entry(SystemTime::now()).into_iter().for_each(|it| _ = workers.entries.send(it));
        host.poll_relay(now).into_iter().for_each(|bytes| workers.store.relay(bytes));
        if !self.is_checkpointing
            && let Some(checkpoint) = host.poll_checkpoint()
        {
            self.is_checkpointing = workers.checkpoints.send(checkpoint).is_ok();
        }
    }

    /// Says when an activity begins to fail, and when it works again.
    pub(super) fn report(&mut self, activity: &'static str, fault: Option<impl ToString>) {
        match fault.map(|fault| fault.to_string()) {
            Some(fault) if self.faults.insert(activity) => {
                self.events.push(ServiceEvent::Warning(format!("cannot {activity}: {fault}")));
            }
            None if self.faults.remove(activity) => {
                self.events.push(ServiceEvent::Recovered(format!("can {activity} again")));
            }
            _ => {}
        }
    }

    /// Leaves a checkpoint, so that the next start replays nothing, and its types may have changed.
    pub(super) fn close(self) -> Result<(), JournalError> {
        let (store, scene) = (self.workers.store.clone(), self.host.scene());
        drop(self.workers);
        if store.marks()?.last().is_some_and(|&last| last >= scene.mark()) {
            return Ok(());
        }
        store.advance(scene.mark(), &scene.checkpoint().into_bytes(), self.history_bytes)
    }
}
