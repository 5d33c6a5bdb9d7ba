//! An edited pose, in the double precision that the source has and the world lacks.
//!
//! A `Transform` holds 10,000,000.37 as 10,000,000. So each part of a pose that the world has not
//! changed goes on standing for the source's value, and not for its rounding.

use bytemuck::cast;
use hierarchy::LocalPose;
use hierarchy::glam::{BVec3, DAffine3, DMat3, DVec3, Vec3};
use renew_ecs::{Entity, World};

use crate::ImportedStage;
use crate::pose::{affine, is_same_stretch, pose_of, set_pose, turn, widen};

/// How far a reparent that keeps the world pose may move an axis, as a share of its length.
const AXIS_ROUNDING: f64 = 2e-5;

/// A matrix as the world has it, and the one that it stands for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Matrices {
    pub(super) rounded: DAffine3,
    pub(super) exact: DAffine3,
}

/// What leads from the space of an old parent to that of a new one.
pub(super) struct ChangeOfSpace {
    pub(super) matrices: Matrices,
    /// How far both are from the world's origin, in the new one's units.
    pub(super) reach: f64,
}

impl ChangeOfSpace {
    /// Returns what has stayed still in the world, of a local matrix that went from `old` to `new`.
    fn stillness(&self, old: DAffine3, new: DAffine3) -> Stillness {
        let expected = self.matrices.rounded * old;
        let rounding = expected.translation.abs() * f64::from(f32::EPSILON / 2.0);
        let noise = 1e-13 * (self.reach + expected.translation.length());
        Stillness {
            coordinates: (new.translation - expected.translation).abs().cmple(rounding + noise),
            axes: has_same_axes(new.matrix3, expected.matrix3, AXIS_ROUNDING),
        }
    }
}

#[derive(Clone, Copy)]
struct Stillness {
    coordinates: BVec3,
    axes: bool,
}

impl Stillness {
    const WHOLE: u32 = 4;

    fn parts(self) -> u32 {
        self.coordinates.bitmask().count_ones() + u32::from(self.axes)
    }
}

/// A pose, and the matrix that it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExactPose {
    pub(super) pose: LocalPose,
    pub(super) matrix: DAffine3,
    /// What leads from the source's matrix to this one, in the parent's space, if that is known.
    pub(super) offset: Option<DAffine3>,
}

impl ExactPose {
    /// Returns a pose that stands for nothing more than itself.
    pub(super) fn new(pose: LocalPose) -> Self {
        let translation = match pose.is_double() {
            true => pose.double().translation,
            false => widen(pose.transform.translation),
        };
        Self { pose, matrix: DAffine3 { translation, ..affine(&pose) }, offset: None }
    }

    /// Returns a prim's pose at the source's time.
    pub(super) fn of(source: &ImportedStage, prim: usize) -> Self {
        let pose = source.nodes[prim].pose.unwrap_or_default();
        let matrix = source.exact_matrix(prim).unwrap_or_else(|| affine(&pose));
        Self { pose, matrix, offset: Some(DAffine3::IDENTITY) }
    }

    /// Returns `pose`, with the precision of this one wherever the two agree.
    pub(super) fn edited(&self, pose: LocalPose) -> Self {
        if pose.is_double() {
            let (old, new) = (self.pose.double(), pose.double());
            return match old.rotation == new.rotation && is_same_stretch(&self.pose, &pose) {
                true => self.moved(pose, new.translation, DMat3::IDENTITY),
                false => Self::new(pose),
            };
        }
        let (old, new) = (self.pose.transform, pose.transform);
        let kept = old.translation.cmpeq(new.translation);
        let changed = widen(Vec3::select(kept, Vec3::ZERO, new.translation));
        let translation = DVec3::select(kept, self.matrix.translation, changed);
        if is_same_stretch(&self.pose, &pose) {
            let is_turned = old.rotation != new.rotation;
            let by = is_turned.then(|| turn(new.rotation) * turn(old.rotation).transpose());
            return self.moved(pose, translation, by.unwrap_or(DMat3::IDENTITY));
        }
        let rounded = affine(&pose).matrix3;
        let restretched = (old.rotation == new.rotation)
            .then(|| self.matrix.matrix3 * (affine(&self.pose).matrix3.inverse() * rounded));
        let matrix3 = restretched.filter(DMat3::is_finite).unwrap_or(rounded);
        Self { pose, matrix: DAffine3 { matrix3, translation }, offset: None }
    }

    /// Returns `pose`, which is under another parent, with the precision of this one wherever it has
    /// stayed `still`. `change` leads from the old parent's space to the new one's.
    fn reparented(&self, pose: LocalPose, change: DAffine3, still: Stillness) -> Self {
        let carried = Self { pose, ..self.corrected(change) };
        let edited = self.edited(pose);
        let translation =
            DVec3::select(still.coordinates, carried.matrix.translation, edited.matrix.translation);
        if still.axes { carried } else { edited }.moved(pose, translation, DMat3::IDENTITY)
    }

    /// Returns the same pose, standing for a matrix that has `by` before it.
    pub(super) fn corrected(self, by: DAffine3) -> Self {
        Self { matrix: by * self.matrix, offset: self.offset.map(|offset| by * offset), ..self }
    }

    /// A shift and a turn need no inverse, so they keep the offset even while the scale is zero.
    fn moved(&self, pose: LocalPose, translation: DVec3, by: DMat3) -> Self {
        let motion =
            DAffine3 { matrix3: by, translation: translation - by * self.matrix.translation };
        let matrix = DAffine3 { matrix3: by * self.matrix.matrix3, translation };
        Self { pose, matrix, offset: self.offset.map(|offset| motion * offset) }
    }
}

/// By bits, so that a pose with a NaN in it does not look changed for ever.
impl PartialEq for ExactPose {
    fn eq(&self, other: &Self) -> bool {
        let bits = |matrix: DAffine3| cast::<_, [u64; 12]>(matrix.to_cols_array());
        let parts = |it: &Self| (bits(it.matrix), it.offset.map(bits));
        self.pose.is_identical(&other.pose) && parts(self) == parts(other)
    }
}

/// What the world did to a pose.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct OwnPose {
    /// It has an offset only if the source's animation plays on under the edit.
    pub(super) now: ExactPose,
    /// The pose when it was imported, or last reparented or played. Edits are measured from this, so
    /// a part that is changed back regains its precision.
    anchor: ExactPose,
    /// The entity in whose space both are.
    pub(super) parent: Option<Entity>,
}

impl OwnPose {
    pub(super) fn new(anchor: ExactPose, parent: Option<Entity>) -> Self {
        Self { now: anchor, anchor, parent }
    }

    /// Follows the entity to `pose`, as an edit of its local transform.
    pub(super) fn edit(&mut self, pose: LocalPose, parent: Option<Entity>) {
        self.parent = parent;
        if !pose.is_identical(&self.now.pose) {
            self.now = self.anchor.edited(pose);
        }
    }

    /// Follows the entity to `pose` under `parent`, by whichever of `changes` explains it best.
    pub(super) fn reparent(
        &mut self,
        pose: LocalPose,
        parent: Option<Entity>,
        changes: impl DoubleEndedIterator<Item = ChangeOfSpace>,
    ) {
        let (old, new) = (affine(&self.now.pose), affine(&pose));
        let fits = changes.rev().map(|change| (change.matrices.exact, change.stillness(old, new)));
        // A pose that is as it was has kept its local transform, unless it has also kept still.
        let needed = if pose.is_identical(&self.now.pose) { Stillness::WHOLE } else { 1 };
        match fits.max_by_key(|fit| fit.1.parts()).filter(|fit| fit.1.parts() >= needed) {
            Some((change, still)) => {
                *self = Self::new(self.now.reparented(pose, change, still), parent);
            }
            None => self.edit(pose, parent),
        }
    }

    /// If the edit is an offset, puts the prim's entity at that offset from the source's pose.
    pub(super) fn play(&mut self, world: &mut World, source: &ImportedStage, prim: usize) {
        if self.follow(source, prim) {
            set_pose(world, source.entities[prim], Some(self.now.pose));
        }
    }

    /// As [`play`](Self::play), but leaves the world alone. Returns whether the edit is an offset.
    pub(super) fn follow(&mut self, source: &ImportedStage, prim: usize) -> bool {
        let Some(base) = self.rebase(source, prim) else { return false };
        let base = if self.now.pose.is_double() { base.to_double() } else { base };
        let mut moved = base.with_matrix(self.now.matrix.into()).unwrap_or(base);
        moved.ignores_parent = self.now.pose.ignores_parent;
        self.now.pose = moved;
        self.anchor = self.now;
        true
    }

    /// Takes up the pose that a reload has left the prim's entity in.
    pub(super) fn reload(&mut self, world: &World, source: &ImportedStage, prim: usize) {
        if self.rebase(source, prim).is_some() {
            self.now.pose = pose_of(world, source.entities[prim]).unwrap_or_default();
            self.anchor = self.now;
        }
    }

    /// Puts an offset on top of the source's present pose, and returns that.
    fn rebase(&mut self, source: &ImportedStage, prim: usize) -> Option<LocalPose> {
        let (offset, base) = (self.now.offset?, ExactPose::of(source, prim));
        self.now.matrix = offset * base.matrix;
        Some(base.pose)
    }
}

/// Returns whether no axis of `a` is further from that of `b` than `tolerance` times its length.
pub(super) fn has_same_axes(a: DMat3, b: DMat3, tolerance: f64) -> bool {
    (0..3).all(|axis| a.col(axis).distance(b.col(axis)) <= tolerance * b.col(axis).length())
}
