//! A node's coordinate system in double precision, and conversions between two of them.

use glam::{DAffine3, DMat3, DVec3, Quat, Vec3};
use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::chain::poses_down_to;
use crate::decompose::Frame;
use crate::precise::{self, narrow};
use crate::{DoubleTransform, EditError, LocalPose, Transform, origin, parent_of, rotation};

/// Returns the rotation of `entity` in the world, which [`set_world_rotation`] sets.
///
/// Mirrored and collapsed axes are read as they were authored, so a node's own scale never changes
/// the result. A stale handle gives the identity. Costs in proportion to the depth. For many nodes,
/// [`read_world_transforms`](crate::read_world_transforms) is faster.
///
/// [`set_world_rotation`]: crate::set_world_rotation
pub fn world_rotation(world: &World, entity: Entity) -> Quat {
    let own = world.get::<Transform>(entity).map_or(Vec3::ZERO, |transform| transform.rotation);
    rotation::to_quat(&Space::above(world, entity).rotation_of(own))
}

/// Returns where a point in the space of `from` lies in the space of `to`. `None` is the world,
/// relative to the [`origin`].
///
/// Costs in proportion to the two depths.
///
/// # Errors
///
/// If either entity is dead or its pose is not finite, or if `to` is singular.
pub fn convert_point(
    world: &World,
    from: Option<Entity>,
    to: Option<Entity>,
    point: Vec3,
) -> Result<Vec3, EditError> {
    let zero = |entity: Option<Entity>, space: &Space| match entity {
        Some(_) => space.matrix.translation,
        None => origin(world),
    };
    let (source, target) = (Space::checked(world, from)?, Space::checked(world, to)?);
    let offset = zero(from, &source) - zero(to, &target);
    Ok(narrow(target.inverse()? * (source.matrix.matrix3 * point.as_dvec3() + offset)))
}

/// As [`convert_point`], for a direction: it is turned and scaled, but not moved or normalised.
///
/// # Errors
///
/// If either entity is dead or its pose is not finite, or if `to` is singular.
pub fn convert_direction(
    world: &World,
    from: Option<Entity>,
    to: Option<Entity>,
    direction: Vec3,
) -> Result<Vec3, EditError> {
    let (from, to) = (Space::checked(world, from)?, Space::checked(world, to)?);
    Ok(narrow(to.inverse()? * (from.matrix.matrix3 * direction.as_dvec3())))
}

/// The product of a chain of local transforms, with what the matrix alone would forget.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space {
    /// Whose space this is, for errors.
    pub(crate) entity: Entity,
    pub(crate) matrix: DAffine3,
    /// The product as a pass works it out, in single precision.
    rounded: Affine,
    /// The product of the rotations alone.
    pub(crate) turn: DMat3,
    /// The product of the signs of the scales.
    pub(crate) signs: Vec3,
    /// Whether some scale is zero. Rounding hides that from the determinant.
    pub(crate) collapsed: bool,
    /// Whether every pose on the way down fits single precision.
    pub(crate) finite: bool,
    /// Whether a node that is put far out in this space is to gain double precision. It is if any
    /// pose on the way down has that.
    pub(crate) is_precise: bool,
}

impl Space {
    const WORLD: Self = Self {
        entity: Entity::NULL,
        matrix: DAffine3::IDENTITY,
        rounded: Affine::IDENTITY,
        turn: DMat3::IDENTITY,
        signs: Vec3::ONE,
        collapsed: false,
        finite: true,
        is_precise: false,
    };

    /// Returns the space of a living entity with a finite pose, or the world's.
    pub(crate) fn checked(world: &World, entity: Option<Entity>) -> Result<Self, EditError> {
        match entity {
            None => Ok(Self::WORLD),
            Some(entity) if !world.is_alive(entity) => Err(EditError::Dead(entity)),
            Some(entity) => Self::along(entity, poses_down_to(world, entity, true)).finite(),
        }
    }

    /// Returns the space in which the transform of `entity` is expressed.
    pub(crate) fn above(world: &World, entity: Entity) -> Self {
        let parent = parent_of(world, entity).unwrap_or(entity);
        Self::along(parent, poses_down_to(world, entity, false))
    }

    fn along(entity: Entity, poses: impl Iterator<Item = LocalPose>) -> Self {
        poses.fold(Self { entity, ..Self::WORLD }, |space, pose| space.then(&pose))
    }

    pub(crate) fn then(self, pose: &LocalPose) -> Self {
        let transform = &pose.transform;
        let turn = rotation::from_euler(transform.rotation);
        let local = match pose.is_double() {
            true => pose.precise(),
            false => transform.turned(&turn, pose.shear.as_ref()),
        };
        let matrix = self.matrix * local;
        Self {
            entity: self.entity,
            matrix,
            rounded: self.rounded.compose(&pose.affine()),
            turn: self.turn * turn,
            signs: self.signs * signs(transform.scale),
            collapsed: self.collapsed || transform.scale.cmpeq(Vec3::ZERO).any(),
            finite: self.finite && precise::fits(&matrix),
            is_precise: self.is_precise || pose.is_double(),
        }
    }

    pub(crate) fn finite(self) -> Result<Self, EditError> {
        if self.finite { Ok(self) } else { Err(EditError::NonFinite(self.entity)) }
    }

    /// Returns whether a pass gives a finite global to a child with this `local` matrix. Its sums
    /// can overflow on the way to a result that would fit.
    pub(crate) fn can_place(&self, local: &Affine) -> bool {
        self.rounded.compose(local).to_mat4().is_finite()
    }

    pub(crate) fn precise_if(self, is_wanted: bool) -> Self {
        Self { is_precise: self.is_precise || is_wanted, ..self }
    }

    /// Returns this space under another name, for errors.
    pub(crate) fn blaming(self, entity: Entity) -> Self {
        Self { entity, ..self }
    }

    /// Returns the matrix that takes directions from the world into this space.
    pub(crate) fn inverse(&self) -> Result<DMat3, EditError> {
        let (cofactors, determinant) = precise::cofactors(&self.matrix.matrix3);
        let [x, y, z] = cofactors.map(|axis| axis / determinant);
        let inverse = DMat3::from_cols(x, y, z).transpose();
        let invertible = !self.collapsed && inverse.is_finite();
        if invertible { Ok(inverse) } else { Err(EditError::Singular(self.entity)) }
    }

    /// Returns the world rotation of a child whose own is `degrees`.
    pub(crate) fn rotation_of(&self, degrees: Vec3) -> DMat3 {
        let own = rotation::from_euler(degrees);
        Frame::of(&(self.matrix.matrix3 * own), self.signs, &(self.turn * own)).rotation()
    }

    /// Returns `pose` with the translation that puts `child` at `position` in the world, and with the
    /// precision that this takes.
    pub(crate) fn moved_to(
        &self,
        child: Entity,
        pose: &LocalPose,
        position: DVec3,
    ) -> Result<LocalPose, EditError> {
        let origin = self.matrix.translation;
        let is_far = self.is_precise && position.distance(origin) > DoubleTransform::NEEDED_BEYOND;
        let mut pose = if is_far { pose.to_double() } else { *pose };
        pose.set_translation(self.inverse()? * (position - origin));
        if !pose.transform.translation.is_finite() {
            return Err(EditError::NonFinite(child));
        }
        let miss = self.matrix.transform_point3(pose.double().translation).distance(position);
        // The sum can only be as precise as its larger term. A miss that no `f32` can show is none.
        let reach = position.length() + origin.length();
        let exact = miss <= POSITION_TOLERANCE * reach + f64::from(f32::MIN_POSITIVE);
        if exact { Ok(pose) } else { Err(EditError::Singular(self.entity)) }
    }
}

/// How far an accepted edit may miss a position, as a share of its distance from the origin.
const POSITION_TOLERANCE: f64 = 1e-4;

/// Returns -1 for each mirrored axis and 1 for the others.
fn signs(scale: Vec3) -> Vec3 {
    scale.map(|scale| if scale < 0.0 { -1.0 } else { 1.0 })
}
