//! A history for a world that is synced.

use std::collections::BTreeSet;
use std::ops::Range;

use hierarchy::glam::DAffine3;
use hierarchy::{
    DoublePrecision, LocalPose, Parent, Shear, Transform, despawn_recursive, parent_of,
};
use renew_ecs::{Cursor, Entity, History, Patch, PatchError, Persist, StepId, World};

use super::composition::{Composition, Parked, register};
use super::edit::{Edit, Key};
use super::merge::Merge;
use super::own_pose::{ExactPose, OwnPose};
use super::{Synced, UsdSyncService};
use crate::SyncError;
use crate::node::show;
use crate::pose::set_pose;

/// How far a product of matrices in doubles may be from what it was worked out from.
const NOISE: f64 = 1e-9;

/// A [`UsdSyncService`] and a [`History`] that work together. Make any ordinary writes, or choices
/// through [`sync_mut`](Self::sync_mut), and [`commit`](Self::commit) them as a step.
///
/// Playback and reloads are in no step. An undo takes back the user's edit even if they have since
/// written the same value, and leaves what the source says now.
#[derive(Debug)]
pub struct Editor {
    sync: UsdSyncService,
    history: History,
    /// Those of the steps that can be undone, and redone. The next is last. The history may have
    /// forgotten the first.
    moments: [Vec<Moment>; 2],
    /// The source's version when the present step began.
    version: u32,
    /// The versions that reloads replaced, as against choices.
    reloads: BTreeSet<u32>,
    held: Cursor,
}

/// When a step was made.
#[derive(Clone, Debug)]
struct Moment {
    step: Option<StepId>,
    time: f64,
    /// The source's, before and after it was last done or undone.
    versions: Range<u32>,
}

/// The user's edits to what an entity plays. Playback rewrites its pose and visibility, which a history
/// then leaves alone; it never writes this.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.Held")]
struct Held {
    pose: Option<HeldPose>,
    visible: Option<bool>,
    /// Whether any other attribute is edited.
    has_values: bool,
}

/// An [`ExactPose`].
#[derive(Clone, Debug, PartialEq, Persist)]
struct HeldPose {
    transform: Transform,
    shear: Option<Shear>,
    ignores_parent: bool,
    precision: Option<DoublePrecision>,
    matrix: [f64; 12],
    offset: Option<[f64; 12]>,
}

/// Registers every type that an import, a sync or an [`Editor`] gives a world. Those do so themselves, so
/// call it on a world that is to load another's save, or apply its patches.
///
/// A type that you have registered under a name of your own keeps that.
pub fn register_components(world: &mut World) {
    _ = renew_visual::register_components(world);
    register::<Composition>(world);
    register::<Parked>(world);
    register::<Held>(world);
}

impl Editor {
    /// Starts a history of `world`, which `sync` follows. Register your own types first.
    pub fn new(world: &mut World, mut sync: UsdSyncService) -> Self {
        register_components(world);
        sync.on_disk.start();
        let (version, history) = (sync.origins.latest, History::new(world));
        Self {
            sync,
            history,
            moments: Default::default(),
            version,
            reloads: BTreeSet::new(),
            held: Cursor::new(),
        }
    }

    /// Returns the sync, which is up to date as of the last commit, undo or redo: to save, say.
    pub fn sync(&self) -> &UsdSyncService {
        &self.sync
    }

    /// Returns the sync, for variants, payloads and references. Play and reload through the editor.
    pub fn sync_mut(&mut self) -> &mut UsdSyncService {
        &mut self.sync
    }

    /// Returns the history, for the names of its steps.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Returns the history, for its budget and for changes from outside. Commit, undo and redo through
    /// the editor, and forget no single step: the editor keeps the time of each by its place.
    pub fn history_mut(&mut self) -> &mut History {
        &mut self.history
    }

    /// Syncs the user's changes since the last step, and makes them a step called `name`. Commits in a
    /// row with the same `drag` make one step.
    ///
    /// Returns the changes as a patch, and what the sync made of them. Costs time in proportion to
    /// them, as [`UsdSyncService::refresh`] does.
    ///
    /// # Errors
    /// As [`UsdSyncService::refresh`] and [`History::commit`]. The changes wait for the next commit.
    pub fn commit(
        &mut self,
        world: &mut World,
        name: &str,
        drag: Option<u64>,
    ) -> Result<(Patch, Synced), SyncError> {
        let synced = hold(world, &mut self.sync, &mut self.held)?;
        let patch = match drag {
            Some(key) => self.history.commit_merging(world, name, key),
            None => self.history.commit(world, name),
        };
        let patch = patch.map_err(PatchError::from)?;
        if !patch.is_empty() {
            let [done, undone] = &mut self.moments;
            undone.clear();
            // A drag adds to its step, or ends it by coming back to its start.
            let step = self.history.latest_step();
            done.pop_if(|last| last.step > step);
            if step.is_some() && done.last().is_none_or(|last| last.step != step) {
                let versions = self.version..self.sync.origins.latest;
                done.push(Moment { step, time: self.sync.source.time(), versions });
            }
        }
        self.version = self.sync.origins.latest;
        Ok((patch, synced))
    }

    /// Takes back the last step, having committed any changes as one with no name. Returns what that
    /// changed, or `None` if there is no step.
    ///
    /// A step that was made at another time code also costs a [`set_time`](Self::set_time) there and
    /// one back.
    ///
    /// # Errors
    /// As [`commit`](Self::commit) and [`History::undo`]; or the source cannot be played at that time,
    /// and then the step stays.
    pub fn undo(&mut self, world: &mut World) -> Result<Option<Patch>, SyncError> {
        self.reverse(world, 0, History::undo)
    }

    /// Takes back the last undo, as [`undo`](Self::undo) takes back a step.
    ///
    /// # Errors
    /// As [`undo`](Self::undo).
    pub fn redo(&mut self, world: &mut World) -> Result<Option<Patch>, SyncError> {
        self.reverse(world, 1, History::redo)
    }

    /// As [`UsdSyncService::set_time`], in no step.
    ///
    /// # Errors
    /// As that.
    pub fn set_time(&mut self, world: &mut World, time: f64) -> Result<Synced, SyncError> {
        let synced = hold(world, &mut self.sync, &mut self.held)?;
        self.outside(world, |sync, world| sync.set_time(world, time))?;
        Ok(synced)
    }

    /// As [`UsdSyncService::sync_stage_to_world`], in no step.
    ///
    /// # Errors
    /// As that.
    pub fn reload(&mut self, world: &mut World) -> Result<Synced, SyncError> {
        let is_between_steps = hold(world, &mut self.sync, &mut self.held)?.changed == 0
            && self.version == self.sync.origins.latest;
        let synced = self.outside(world, UsdSyncService::sync_stage_to_world)?;
        self.reloads.insert(self.sync.origins.latest - 1);
        if is_between_steps {
            self.version = self.sync.origins.latest;
        }
        Ok(synced)
    }

    /// Reverses the next step on one `side`, at the time at which it was made: only then is all that it
    /// wrote as it was left.
    fn reverse(
        &mut self,
        world: &mut World,
        side: usize,
        reverse: fn(&mut History, &mut World) -> Result<Option<Patch>, PatchError>,
    ) -> Result<Option<Patch>, SyncError> {
        self.commit(world, "", None)?;
        let (now, version) = (self.sync.source.time(), self.version);
        self.go_to(world, self.moments[side].last().map_or(now, |moment| moment.time))?;
        let moment = self.moments[side].pop().unwrap_or(Moment {
            step: None,
            time: now,
            versions: version..version,
        });
        let outcome =
            reverse(&mut self.history, world).map_err(SyncError::from).and_then(|patch| {
                let Some(mut patch) = patch else { return Ok(None) };
                let settled = self.settle(world, &moment.versions);
                let versions = version..self.sync.origins.latest;
                self.moments[1 - side].push(Moment { versions, ..moment });
                patch.append(self.history.amend(world));
                settled.map(|()| Some(patch))
            });
        self.version = self.sync.origins.latest;
        self.go_to(world, now)?;
        outcome
    }

    fn go_to(&mut self, world: &mut World, time: f64) -> Result<(), SyncError> {
        if time != self.sync.source.time() || !self.sync.source.lagging.is_empty() {
            self.outside(world, |sync, world| sync.set_time(world, time))?;
        }
        Ok(())
    }

    /// Runs `change` in no step, with all that follows from it. Left for the next commit, that would be
    /// a step of its own, and nothing could be redone.
    fn outside(
        &mut self,
        world: &mut World,
        change: impl FnOnce(&mut UsdSyncService, &mut World) -> Result<Synced, SyncError>,
    ) -> Result<Synced, SyncError> {
        self.history.outside(world, |world| {
            let synced = change(&mut self.sync, world)?;
            hold(world, &mut self.sync, &mut self.held).and(Ok(synced))
        })
    }

    /// Makes the world whole after an undo or a redo of a step that was made between `versions`.
    fn settle(&mut self, world: &mut World, versions: &Range<u32>) -> Result<(), SyncError> {
        self.sync.watch.gather(world);
        let mut touched = self.sync.watch.pending.clone();
        touched.extend(world.changes::<Held>(&mut self.held).map(|it| it.index));
        for &slot in &touched {
            let Some(prim) = self.sync.source.prim_in_slot(slot) else { continue };
            self.remove_late_children(world, prim, versions.end);
            if self.sync.source.is_played(prim) {
                // Playing held it still for the edit, at whatever time that was made.
                self.sync.source.rewind(prim, self.sync.source.time_of(prim))?;
            }
        }
        self.sync.refresh(world)?;

        let touched = BTreeSet::from_iter(touched.iter().filter_map(|&it| world.entities().at(it)));
        if self.reloads.last().is_some_and(|&it| it >= versions.start) {
            self.retake(world, &touched, versions);
        }
        for entity in touched {
            self.release(world, entity)?;
        }
        hold(world, &mut self.sync, &mut self.held).map(drop)
    }

    /// A value or an order that came back may be one that the source had at the time of the step,
    /// and that a reload has since changed. So those changes are merged again.
    fn retake(&self, world: &mut World, touched: &BTreeSet<Entity>, versions: &Range<u32>) {
        let UsdSyncService { source, origins, edits, .. } = &self.sync;
        let parents = BTreeSet::from_iter(touched.iter().map(|&it| parent_of(world, it)));
        let is_outdated = |until| {
            versions.contains(&until) || until >= versions.start && self.reloads.contains(&until)
        };
        let since = |entity: Option<Entity>| {
            let prim = entity.map_or(Key::ROOT, |it| Key::of(source, it)).prim();
            let past = origins.past.get(&entity.unwrap_or(Entity::NULL)).into_iter().flatten();
            past.filter(move |it| is_outdated(it.until))
                .filter_map(move |it| Some((prim?, &it.reading)))
        };
        let mut merge = Merge::new(world, (source, edits), source);
        touched
            .iter()
            .flat_map(|&it| since(Some(it)))
            .for_each(|(prim, was)| merge.update(prim, was));
        for (prim, was) in parents.into_iter().flat_map(since) {
            merge.order_children(prim, &was.children);
        }
    }

    /// A step that removes an entity knows nothing of the children that reloads gave it after `version`.
    fn remove_late_children(&self, world: &mut World, prim: usize, version: u32) {
        let UsdSyncService { source, origins, .. } = &self.sync;
        let parent = source.entities[prim];
        if world.is_alive(parent) {
            return;
        }
        for child in source.prim(prim).children() {
            let entity = source.entities[child.index()];
            let earlier = origins.past.get(&entity).into_iter().flatten().map(|it| it.version);
            let is_late = earlier.chain([origins.versions[child.index()]]).all(|it| it > version);
            if is_late && world.get(entity) == Some(&Parent(parent)) {
                despawn_recursive(world, entity);
            }
        }
    }

    /// Gives an entity what its [`Held`] says, and else what the source plays now.
    fn release(&mut self, world: &mut World, entity: Entity) -> Result<(), SyncError> {
        let UsdSyncService { source, edits, watch, .. } = &mut self.sync;
        let key @ Key::Prim(prim) = Key::of(source, entity) else { return Ok(()) };
        if !source.is_played(prim) {
            return Ok(());
        }
        let held = world.get::<Held>(entity).cloned().unwrap_or_default();
        let mut edit = edits.get(key).cloned().unwrap_or_else(Edit::default);
        if has_values(&edit) && !held.has_values {
            source.replay(world, prim)?;
        }
        let node = &source.nodes[prim];
        if node.pose_varies {
            edit.own_pose = held.pose.map(|pose| {
                let held = OwnPose::new(pose.exact(), parent_of(world, entity));
                let mut played = held.clone();
                played.follow(source, prim);
                // Where the source is as it was then, the user's own numbers are better than ours.
                let is_current = played.now.matrix.abs_diff_eq(held.now.matrix, NOISE);
                Box::new(if is_current { held } else { played })
            });
            set_pose(world, entity, edit.own_pose.as_ref().map(|own| own.now.pose).or(node.pose));
        }
        if node.visibility_varies {
            edit.own_visible = held.visible;
            show(world, entity, held.visible.unwrap_or(node.visible));
        }
        edits.set(key, edit);
        watch.pending.push(entity.index());
        Ok(())
    }
}

fn has_values(edit: &Edit) -> bool {
    edit.opinions.type_name.is_some() || !edit.opinions.attributes.is_empty()
}

/// Syncs, and writes into the world what the sync alone knows of the user's edits.
fn hold(
    world: &mut World,
    sync: &mut UsdSyncService,
    seen: &mut Cursor,
) -> Result<Synced, SyncError> {
    let synced = sync.refresh(world)?;
    let source = &sync.source;
    for entity in std::mem::take(&mut sync.replayed) {
        let Key::Prim(prim) = Key::of(source, entity) else { continue };
        let (node, edit) = (&source.nodes[prim], sync.edits.get(Key::Prim(prim)));
        let own = edit.and_then(|it| it.own_pose.as_ref()).filter(|_| node.pose_varies);
        let pose = own.map(|own| HeldPose::new(own.now));
        let old = world.get(entity).and_then(|it: &Held| it.pose.clone());
        let is_same = |old: &HeldPose| {
            pose.as_ref().is_some_and(|new| {
                new.offset.is_some()
                    && (new.offset, new.ignores_parent) == (old.offset, old.ignores_parent)
            })
        };
        let visible = edit.and_then(|it| it.own_visible).filter(|_| node.visibility_varies);
        let held = Held {
            pose: old.filter(is_same).or(pose),
            visible,
            has_values: edit.is_some_and(has_values),
        };
        _ = world.set_or_remove(entity, Some(held).filter(|it| *it != Held::default()));
    }
    // Only what an undo does to these is news.
    _ = world.changes::<Held>(seen);
    Ok(synced)
}

impl HeldPose {
    fn new(ExactPose { pose, matrix, offset }: ExactPose) -> Self {
        let LocalPose { transform, shear, ignores_parent, precision, .. } = pose;
        let (matrix, offset) = (matrix.to_cols_array(), offset.map(|it| it.to_cols_array()));
        Self { transform, shear, ignores_parent, precision, matrix, offset }
    }

    fn exact(&self) -> ExactPose {
        let mut pose = LocalPose::new(self.transform);
        (pose.shear, pose.ignores_parent) = (self.shear, self.ignores_parent);
        pose.precision = self.precision;
        let offset = self.offset.as_ref().map(DAffine3::from_cols_array);
        ExactPose { pose, matrix: DAffine3::from_cols_array(&self.matrix), offset }
    }
}
