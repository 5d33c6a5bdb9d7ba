//! The arithmetic that defines a world pose where there are doubles or an origin, to the bit.

use glam::{DAffine3, DVec3};

use crate::LocalPose;
use crate::affine::Affine;

/// The product of a chain of local poses, in both precisions.
///
/// A node in double precision takes the product in doubles of all above it, less the origin, rounded
/// once. Any other is composed with its parent in single precision, or if it has none, has the
/// origin taken from its translation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located {
    exact: DAffine3,
    origin: DVec3,
    /// The last pose of the chain by itself, unless that is in double precision.
    single: Option<Affine>,
    pub(crate) relative: Affine,
}

impl Located {
    /// Returns where a pose is with no parent.
    pub(crate) fn of(pose: &LocalPose, origin: DVec3) -> Self {
        Self::new(pose.double().affine(), (!pose.is_double()).then(|| pose.affine()), origin)
    }

    pub(crate) fn new(exact: DAffine3, single: Option<Affine>, origin: DVec3) -> Self {
        let relative = single.map_or_else(|| relative_to(&exact, origin), |it| it.less(origin));
        Self { exact, origin, single, relative }
    }

    pub(crate) fn compose(&self, local: &Self) -> Self {
        let exact = self.exact * local.exact;
        let relative = match &local.single {
            Some(single) => self.relative.compose(single),
            None => relative_to(&exact, self.origin),
        };
        Self { exact, relative, ..*local }
    }
}

#[inline]
pub(crate) fn relative_to(exact: &DAffine3, origin: DVec3) -> Affine {
    let columns = [exact.x_axis, exact.y_axis, exact.z_axis, exact.translation - origin];
    Affine([0, 1, 2].map(|row| columns.map(|column| column[row] as f32)))
}
