use std::collections::{BTreeSet, VecDeque};
use std::{fmt, mem};

use super::recorder::{Recorder, Recording};
use super::retained::Retained;
use super::{Patch, PatchError};
use crate::{AssetId, UnregisteredError, World};

/// Undo and redo for one world. Make any ordinary writes, then [`commit`](Self::commit) them as a step.
///
/// ```
/// use renew_ecs::{History, World};
///
/// let mut world = World::new();
/// world.register::<String>("game.Label")?;
/// let sign = world.spawn_with((String::from("Exit"),));
/// let mut history = History::new(&mut world);
///
/// world.despawn(sign);
/// history.commit(&mut world, "Delete")?;
/// assert!(history.undo_names().eq(["Delete"]));
///
/// history.undo(&mut world)?;
/// assert_eq!(world.get::<String>(sign).unwrap(), "Exit");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// It follows every registered component and resource. It keeps one copy of them, to learn what a
/// write replaced; beyond that, each call costs what changed, plus the size of the resources.
///
/// A handle never comes to name another entity: undoing a delete revives the very handle, and its
/// slot is not reused while a step could do so.
pub struct History {
    recorder: Recorder,
    /// The oldest first.
    done: VecDeque<Step>,
    /// The next to be redone last.
    undone: VecDeque<Step>,
    /// The user's changes since the last commit, as far as they have been looked at.
    pending: Recording,
    /// The key of the last step, while more can be merged into it.
    open: Option<u64>,
    /// Where the step is that was last committed, undone or redone.
    latest: Stack,
    /// Counts the times that anyone else has changed the world.
    era: u64,
    /// The size of each asset that a step would bring back. Those that steps brought in are the world's.
    assets: Retained<AssetId, usize>,
    memory: usize,
    budget: usize,
    steps_made: u64,
}

/// Names one step of a [`History`], whether it is done or undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(u64);

#[derive(Clone)]
struct Label {
    id: StepId,
    name: String,
}

struct Step {
    label: Label,
    /// What was last done: the step itself, or its undoing.
    recording: Recording,
    /// The assets that it would bring back.
    assets: BTreeSet<AssetId>,
    /// Without those, which steps may share.
    memory: usize,
}

impl History {
    /// Starts to follow `world` as it is now, and gives each entity a [`StableId`](crate::StableId).
    /// Register the world's types first. A world has one history at a time.
    pub fn new(world: &mut World) -> Self {
        let (done, undone, pending, assets) = Default::default();
        let recorder = Recorder::new(world);
        Self {
            recorder,
            done,
            undone,
            pending,
            open: None,
            latest: Stack::Done,
            era: 0,
            assets,
            memory: 0,
            budget: 256 << 20,
            steps_made: 0,
        }
    }

    /// Sets the number that goes into the ids of the entities made from now on. It starts as zero.
    /// Worlds that exchange patches each need their own.
    pub fn set_origin(&mut self, origin: u32) {
        self.recorder.origin = origin;
    }

    /// Sets how many bytes the steps may take, which starts as 256 MiB. Beyond it the steps farthest
    /// from the present are forgotten, but never the last that is left.
    pub fn set_budget(&mut self, world: &mut World, bytes: usize) {
        self.budget = bytes;
        self.trim(world);
    }

    /// Makes a step of the user's changes since the last one, and returns them. What could be redone
    /// is forgotten. If nothing has changed the patch is empty, and there is no step.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type, which no undo could bring back. The
    /// changes then wait for the next commit.
    pub fn commit(&mut self, world: &mut World, name: &str) -> Result<Patch, UnregisteredError> {
        self.open = None;
        self.add_step(world, name, None)
    }

    /// As [`commit`](Self::commit), but commits in a row with the same `key` make one step, which
    /// keeps the first's name. Give each drag a key of its own. It returns only the latest changes.
    ///
    /// # Errors
    /// As [`commit`](Self::commit).
    pub fn commit_merging(
        &mut self,
        world: &mut World,
        name: &str,
        key: u64,
    ) -> Result<Patch, UnregisteredError> {
        self.add_step(world, name, Some(key))
    }

    /// Makes the changes that have not been committed a part of the last commit, undo or redo, as what
    /// follows from it, and returns them. What could be redone still can.
    pub fn amend(&mut self, world: &mut World) -> Patch {
        self.look(world);
        let recording = mem::take(&mut self.pending);
        let patch = recording.patch.clone();
        match self.steps(self.latest).pop_back() {
            Some(mut step) => {
                self.discount(&step);
                self.recorder.append(&mut step.recording, recording);
                self.push(world, step.label, step.recording, self.latest);
            }
            None => self.recorder.forget(world, recording),
        }
        // The steps on the other side did not leave the world so.
        self.era += u64::from(!patch.is_empty());
        patch
    }

    /// Runs `change`, whose writes are not the user's: playback, a reload, a peer's edit, a gizmo.
    /// They are in no step, and survive undo and redo.
    pub fn outside<R>(&mut self, world: &mut World, change: impl FnOnce(&mut World) -> R) -> R {
        self.look(world);
        let result = change(world);
        self.era += u64::from(self.recorder.skip(world));
        result
    }

    /// Takes back the last step, and returns what that changed, or `None` if there is no step.
    /// Changes that were not committed are first made a step with no name, whose patch is not
    /// returned: if you send patches on, commit first.
    ///
    /// A field that has since been changed from [outside](Self::outside) is left alone.
    ///
    /// # Errors
    /// As [`commit`](Self::commit); or if a change from outside has made it impossible, as when it
    /// would close a loop of parents. The world is left as it was, and that step is forgotten.
    pub fn undo(&mut self, world: &mut World) -> Result<Option<Patch>, PatchError> {
        self.commit(world, "")?;
        let step = self.done.pop_back();
        step.map(|step| self.reverse(world, step, Stack::Undone)).transpose()
    }

    /// Takes back the last undo, as [`undo`](Self::undo) takes back a step.
    ///
    /// # Errors
    /// As [`undo`](Self::undo).
    pub fn redo(&mut self, world: &mut World) -> Result<Option<Patch>, PatchError> {
        self.commit(world, "")?;
        let step = self.undone.pop_back();
        step.map(|step| self.reverse(world, step, Stack::Done)).transpose()
    }

    /// Takes back the changes that have not been committed, as when a drag is abandoned. What could
    /// be redone still can.
    ///
    /// # Errors
    /// If a change from outside has made that impossible. The changes then stay.
    pub fn cancel(&mut self, world: &mut World) -> Result<(), PatchError> {
        self.look(world);
        self.pending.take_back(world, self.era)?;
        self.recorder.skip(world);
        self.recorder.forget(world, mem::take(&mut self.pending));
        Ok(())
    }

    /// Returns the changes that have not been committed, such as a drag so far.
    pub fn uncommitted(&mut self, world: &mut World) -> &Patch {
        self.look(world);
        &self.pending.patch
    }

    /// The step that was last committed, undone or redone, straight after that.
    pub fn latest_step(&self) -> Option<StepId> {
        let steps = if self.latest == Stack::Done { &self.done } else { &self.undone };
        steps.back().map(|step| step.label.id)
    }

    /// Forgets one step, as when a server has refused it, and leaves the world as it is.
    pub fn forget_step(&mut self, world: &mut World, id: StepId) {
        for stack in [Stack::Done, Stack::Undone] {
            let steps = self.steps(stack);
            let place = steps.iter().rposition(|step| step.label.id == id);
            if let Some(step) = place.and_then(|place| steps.remove(place)) {
                (self.open, self.era) = (None, self.era + 1);
                self.forget(world, step);
            }
        }
    }

    /// Forgets every step.
    pub fn clear(&mut self, world: &mut World) {
        self.open = None;
        while let Some(step) = self.done.pop_back().or_else(|| self.undone.pop_back()) {
            self.forget(world, step);
        }
    }

    /// The names of the steps that can be undone, the next first.
    pub fn undo_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.done.iter().rev().map(|step| &*step.label.name)
    }

    /// The names of the steps that can be redone, the next first.
    pub fn redo_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.undone.iter().rev().map(|step| &*step.label.name)
    }

    /// About how many bytes the steps take, with the assets that they would bring back.
    pub fn memory(&self) -> usize {
        self.memory
    }

    fn look(&mut self, world: &mut World) {
        let latest = self.recorder.record(world);
        if self.pending.patch.is_empty() {
            self.pending.era = self.era;
        }
        self.recorder.append(&mut self.pending, latest);
    }

    fn add_step(
        &mut self,
        world: &mut World,
        name: &str,
        key: Option<u64>,
    ) -> Result<Patch, UnregisteredError> {
        world.check_registered()?;
        self.look(world);
        let mut recording = mem::take(&mut self.pending);
        let patch = recording.patch.clone();
        if patch.is_empty() {
            self.recorder.forget(world, recording);
            return Ok(Patch::default());
        }
        while let Some(step) = self.undone.pop_back() {
            self.forget(world, step);
        }
        self.steps_made += 1;
        let mut label = Label { id: StepId(self.steps_made), name: name.to_owned() };
        if let Some(mut first) = self.done.pop_back_if(|_| key.is_some() && key == self.open) {
            self.discount(&first);
            self.recorder.append(&mut first.recording, recording);
            (label, recording) = (first.label, first.recording);
        }
        // A drag that has come back to its start is no step.
        self.open = key.filter(|_| !recording.patch.is_empty());
        if recording.patch.is_empty() {
            self.recorder.forget(world, recording);
        } else {
            self.push(world, label, recording, Stack::Done);
        }
        Ok(patch)
    }

    /// Does the opposite of what `step` last did, and files what that really changed in `other`.
    fn reverse(
        &mut self,
        world: &mut World,
        step: Step,
        other: Stack,
    ) -> Result<Patch, PatchError> {
        let outcome = step.recording.take_back(world, self.era);
        let recording = Recording { era: self.era, ..self.recorder.record(world) };
        let (label, patch) = (step.label.clone(), recording.patch.clone());
        self.forget(world, step);
        match outcome {
            Ok(()) => self.push(world, label, recording, other),
            Err(_) => {
                // To the steps before it, what it did is now someone else's doing.
                self.era += 1;
                self.recorder.forget(world, recording);
            }
        }
        outcome.map(|()| patch)
    }

    fn steps(&mut self, stack: Stack) -> &mut VecDeque<Step> {
        if stack == Stack::Done { &mut self.done } else { &mut self.undone }
    }

    fn push(&mut self, world: &mut World, label: Label, recording: Recording, stack: Stack) {
        let memory = label.name.len() + recording.footprint();
        self.memory += memory;
        let assets = recording.patch.assets_named_by(|edit| &edit.before);
        for id in &assets {
            let size = || recording.patch.assets[id].data.size();
            self.memory += self.assets.add(*id, size).unwrap_or(0);
        }
        self.latest = stack;
        self.steps(stack).push_back(Step { label, recording, assets, memory });
        self.trim(world);
    }

    fn trim(&mut self, world: &mut World) {
        while self.memory > self.budget && self.done.len() + self.undone.len() > 1 {
            let longer =
                if self.undone.len() > self.done.len() { &mut self.undone } else { &mut self.done };
            if let Some(step) = longer.pop_front() {
                self.forget(world, step);
            }
        }
    }

    fn forget(&mut self, world: &mut World, step: Step) {
        self.discount(&step);
        self.recorder.forget(world, step.recording);
    }

    fn discount(&mut self, step: &Step) {
        let assets: usize = step.assets.iter().filter_map(|&id| self.assets.remove(id)).sum();
        self.memory -= step.memory + assets;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stack {
    Done,
    Undone,
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (done, undone) = (self.done.len(), self.undone.len());
        f.debug_struct("History")
            .field("done", &done)
            .field("undone", &undone)
            .finish_non_exhaustive()
    }
}
