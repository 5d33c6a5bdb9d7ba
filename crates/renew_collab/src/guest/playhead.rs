//! A guest's own time, and the frame that the server has made for it.

use std::mem;

use hierarchy::{LocalPose, Transform};
use renew_ecs::{AssetId, Described, History, Patch, PatchError, World};
use replicate::{Client, Delivery};

use super::{EditId, Guest};
use crate::messages::{Frame, Seek};

/// How many frames may be on their way. More than one hides the round trip, and few keep them fresh.
const AHEAD: u64 = 3;

#[derive(Default)]
pub(super) struct Playhead {
    time: Option<f64>,
    /// Whether the time or the scene has changed since the last frame was asked for.
    is_due: bool,
    asked: u64,
    answered: u64,
    pub(super) frame: Patch,
    /// The assets that earlier frames have brought into the world.
    pub(super) spent: Vec<AssetId>,
}

impl Playhead {
    pub(super) fn seek(&mut self, time: Option<f64>) {
        self.is_due |= mem::replace(&mut self.time, time) != time;
    }

    pub(super) fn rewind(&mut self) {
        (self.answered, self.is_due) = (self.asked, true);
    }

    /// Whether a change was made to what the frame shows. One that makes entities does not count, since
    /// made again they would have other handles.
    pub(super) fn bears_on(&self, change: &Patch) -> bool {
        !self.frame.is_empty()
            && change.made().next().is_none()
            && !change.entities().is_disjoint(&self.frame.entities())
    }

    /// Returns whether the frame has changed. Animation plays under the edits, so each calls for a new one.
    pub(super) fn update(&mut self, client: &mut Client, has_scene_changed: bool) -> bool {
        let mut new = client.receive::<Frame>().pop().map(|it| {
            self.answered = it.message.number;
            Patch::from_bytes(&it.message.patch.0).unwrap_or_default()
        });
        self.is_due |= has_scene_changed;
        match self.time {
            None => new = (!self.frame.is_empty()).then(Patch::default),
            Some(time) if self.is_due && self.asked.saturating_sub(self.answered) < AHEAD => {
                let seek = Seek { number: self.asked + 1, time };
                if client.send(&seek, Delivery::Reliable).is_ok() {
                    (self.asked, self.is_due) = (seek.number, false);
                }
            }
            Some(_) => {}
        }
        let Some(new) = new else { return false };
        self.spent.extend(mem::replace(&mut self.frame, new).assets());
        true
    }
}

impl Guest {
    /// Commits a change that was made at another time, as the same change to the stored scene.
    pub(super) fn commit_played(
        &mut self,
        world: &mut World,
        name: &str,
        change: Patch,
    ) -> Result<Option<EditId>, PatchError> {
        let changed = change.entities();
        let played = self.playhead.frame.changes().filter(|it| it.component == Transform::NAME);
        let played = played.filter_map(|it| it.entity).filter(|id| changed.contains(id));
        let entities = Vec::from_iter(played.filter_map(|id| world.entity_with_id(id)));
        let poses = |world: &World| {
            Vec::from_iter(entities.iter().map(|&it| LocalPose::of(world, it).unwrap_or_default()))
        };
        let edited = poses(world);
        self.history.cancel(world)?;
        let shown = poses(world);
        let edit = self.stored_step(world, name.to_owned(), |history, world| {
            let stored = poses(world);
            change.apply(world)?;
            for (n, &entity) in entities.iter().enumerate().filter(|(n, _)| shown[*n] != edited[*n])
            {
                _ = carried(stored[n], shown[n], edited[n]).write(world, entity);
            }
            Ok(Some(history.commit(world, name)?))
        })?;
        // It shows as it was made, until a frame has it.
        self.history.outside(world, |world| _ = change.overlay(world));
        self.playhead.frame.append(change);
        Ok(edit)
    }

    /// Sends the step that `make` makes, which sees the stored values in place of the frame's. So an undo
    /// brings back those.
    pub(super) fn stored_step(
        &mut self,
        world: &mut World,
        name: String,
        make: impl FnOnce(&mut History, &mut World) -> Result<Option<Patch>, PatchError>,
    ) -> Result<Option<EditId>, PatchError> {
        let is_played = !self.playhead.frame.is_empty();
        if is_played {
            let (is_live, layers) = (self.is_synced(), Vec::from_iter(self.outbox.patches()));
            // A frame knows only the scene that it was made from, but the replica may be half there.
            self.history.outside(world, |world| match is_live {
                true => self.view.follow(&self.replica, world, &layers),
                false => {
                    _ = self.playhead.frame.inverse().overlay(world);
                    layers.iter().for_each(|layer| _ = layer.overlay(world));
                }
            });
            self.is_stale = true;
        }
        let edit = make(&mut self.history, world).map(|patch| self.propose(world, name, patch));
        if is_played {
            self.history.outside(world, |world| _ = self.playhead.frame.overlay(world));
        }
        edit
    }
}

/// Shifts and turns `stored` as `shown` was to become `edited`: the animation then plays on at that offset.
/// A new scale holds a prim still, so such a pose is stored as it is.
fn carried(stored: LocalPose, shown: LocalPose, edited: LocalPose) -> LocalPose {
    let [mut pose, from, to] = [stored, shown, edited].map(|it| it.double());
    if (from.scale, from.shear) != (to.scale, to.shear) {
        return edited;
    } else if from.rotation == to.rotation {
        pose.translation += to.translation - from.translation;
    } else {
        let [own, was, now] = [stored, shown, edited].map(|it| it.transform.quat().as_dquat());
        let turn = (now * was.inverse()).normalize();
        pose.translation = to.translation + turn * (pose.translation - from.translation);
        pose = pose.with_quat(turn * own);
    }
    let mut carried = edited.with_double(pose);
    carried.precision = carried.precision.filter(|_| edited.is_double());
    carried
}
