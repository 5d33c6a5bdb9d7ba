//! Finding the local pose that gives a node a wanted world matrix.

use glam::{DAffine3, DMat3, DVec3};
use renew_ecs::Entity;

use crate::decompose::{split, split_f64};
use crate::precise::{self, columns};
use crate::space::Space;
use crate::{EditError, LocalPose, Transform, rotation};

/// How far an accepted edit may move a world axis, as a share of that axis's length.
pub(crate) const AXIS_TOLERANCE: f64 = 5e-4;
/// Two normalised columns whose dot product is greater than this are sheared.
const SHEARED: f64 = 1e-4;
/// A shear that moves no world axis by more than this share is rounding, and is not stored.
const NEGLIGIBLE: f64 = 1e-5;

/// A world matrix for an entity, and how to settle what the matrix leaves open.
pub(crate) struct Goal {
    pub(crate) entity: Entity,
    pub(crate) matrix: DAffine3,
    /// The mirrored axes and the Euler angles to stay near.
    pub(crate) hint: LocalPose,
    /// The local rotation to follow where an axis has collapsed.
    pub(crate) turn: DMat3,
}

impl Goal {
    /// Returns the goal of giving `entity` a `matrix`, with as little change to `old` as may be.
    pub(crate) fn near(entity: Entity, matrix: DAffine3, old: &LocalPose) -> Self {
        Self { entity, matrix, hint: *old, turn: rotation::from_euler(old.transform.rotation) }
    }

    /// Returns the pose that meets the goal within `parent`, with a shear if it takes one.
    pub(crate) fn fit(&self, parent: &Space) -> Result<LocalPose, EditError> {
        let pose = self.nearest(parent)?;
        let plain = without_slight_shear(pose);
        if self.is_met(parent, &plain, NEGLIGIBLE) {
            Ok(plain)
        } else if self.is_met(parent, &pose, AXIS_TOLERANCE) {
            Ok(pose)
        } else {
            Err(EditError::Singular(parent.entity))
        }
    }

    /// As [`fit`](Self::fit), for a pose that must do without shear.
    pub(crate) fn fit_unsheared(&self, parent: &Space) -> Result<LocalPose, EditError> {
        let pose = self.nearest(parent)?;
        let plain = without_slight_shear(pose);
        let [x, y, z] = columns(&pose.precise().matrix3).map(DVec3::normalize_or_zero);
        let sheared = [x.dot(y), x.dot(z), y.dot(z)].iter().any(|dot| dot.abs() > SHEARED);
        if !sheared && self.is_met(parent, &plain, AXIS_TOLERANCE) {
            Ok(plain)
        } else if sheared || self.is_met(parent, &pose, AXIS_TOLERANCE) {
            Err(EditError::Shear(self.entity))
        } else {
            Err(EditError::Singular(parent.entity))
        }
    }

    fn nearest(&self, parent: &Space) -> Result<LocalPose, EditError> {
        let non_finite = EditError::NonFinite(self.entity);
        if !precise::fits(&self.matrix) {
            return Err(non_finite);
        }
        let moved = parent.moved_to(self.entity, &self.hint, self.matrix.translation)?;
        let mut local = DAffine3::from_mat3(parent.inverse()? * self.matrix.matrix3);
        if moved.is_double() {
            local.translation = moved.double().translation;
            let parts = split_f64(&local, &moved.double(), &self.turn).ok_or(non_finite)?;
            return Ok(moved.with_double(parts));
        }
        let translation = moved.transform.translation;
        let (transform, shear) =
            split(&local, &self.hint.transform, &self.turn).ok_or(non_finite)?;
        Ok(LocalPose { transform: Transform { translation, ..transform }, shear, ..self.hint })
    }

    /// A distorted parent magnifies the rounding of `pose`, so only the result can tell.
    fn is_met(&self, parent: &Space, pose: &LocalPose, tolerance: f64) -> bool {
        let result = parent.matrix.matrix3 * pose.precise().matrix3;
        let mut axes = columns(&result).into_iter().zip(columns(&self.matrix.matrix3));
        axes.all(|(axis, wanted)| axis.distance(wanted) <= tolerance * wanted.length())
    }
}

/// In double precision no shear is slight: it may move a node that is far below by metres.
fn without_slight_shear(pose: LocalPose) -> LocalPose {
    LocalPose { shear: pose.shear.filter(|_| pose.is_double()), ..pose }
}
