use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, Vec3};
use renew_ecs::Persist;

use super::trig::sines;
use crate::interpolation::slerp;
use crate::{Shear, Transform, rotation};

/// A [`Transform`] and a [`Shear`] in double precision.
///
/// It is no component: a node takes it through [`LocalPose`](crate::LocalPose).
///
/// ```
/// # use hierarchy::{*, glam::DVec3};
/// let mut world = World::new();
/// let site = world.spawn();
/// let place = DoubleTransform::from_translation(DVec3::new(10_000_000.37, 0.0, 0.0));
/// LocalPose::from(place).write(&mut world, site)?;
///
/// world.get_mut::<Transform>(site).unwrap().translation.y = 2.0;
/// assert_eq!(world_position_f64(&world, site), DVec3::new(10_000_000.37, 2.0, 0.0));
/// # Ok::<(), renew_ecs::StaleEntityError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DoubleTransform {
    /// As [`Transform::translation`].
    pub translation: DVec3,
    /// As [`Transform::rotation`].
    pub rotation: DVec3,
    /// As [`Transform::scale`].
    pub scale: DVec3,
    /// The `xy`, `xz` and `yz` of a [`Shear`].
    pub shear: DVec3,
}

impl DoubleTransform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_translation(DVec3::ZERO);

    /// How far from its parent, in the world's units, an edit or an import leaves a node in single
    /// precision. Rounding moves it by some hundredths of a millimetre there, if those are metres.
    pub const NEEDED_BEYOND: f64 = 64.0;

    /// Returns a transform that only translates.
    pub const fn from_translation(translation: DVec3) -> Self {
        Self { translation, rotation: DVec3::ZERO, scale: DVec3::ONE, shear: DVec3::ZERO }
    }

    /// Returns this transform with another rotation, in degrees.
    #[must_use]
    pub const fn with_rotation(self, rotation: DVec3) -> Self {
        Self { rotation, ..self }
    }

    /// Returns this transform with the rotation of `quat`, as the Euler angles nearest to its own.
    ///
    /// `quat` need not be normalised. One that is zero or not finite gives NaN angles.
    #[must_use]
    pub fn with_quat(self, quat: DQuat) -> Self {
        self.with_rotation(rotation::to_euler_f64(&rotation::from_quat(quat), self.rotation))
    }

    /// Returns the local matrix, with the bits that propagation uses.
    pub fn to_dmat4(&self) -> DMat4 {
        self.affine().into()
    }

    /// Returns the pose at `alpha` of the way to `to`. The rotation takes the short way.
    #[must_use]
    pub fn lerp(self, to: Self, alpha: f64) -> Self {
        let moved = self.lerp_numbers(&to, alpha);
        if self.rotation == to.rotation {
            return moved;
        }
        moved.with_rotation(self.rotation).with_quat(self.slerp(&to, alpha))
    }

    /// Blends each number by itself, the angles too. One that does not change keeps its value.
    pub(crate) fn lerp_numbers(&self, to: &Self, alpha: f64) -> Self {
        self.zip(to, |old, new| if old == new { new } else { old + (new - old) * alpha })
    }

    pub(crate) fn slerp(&self, to: &Self, alpha: f64) -> DQuat {
        let [from, to] = [self, to].map(|it| {
            let [(sx, cx), (sy, cy), (sz, cz)] = sines(it.rotation / 2.0);
            DQuat::from_xyzw(0.0, sy, 0.0, cy)
                * DQuat::from_xyzw(sx, 0.0, 0.0, cx)
                * DQuat::from_xyzw(0.0, 0.0, sz, cz)
        });
        slerp(from, to, alpha)
    }

    #[inline]
    pub(crate) fn widened(transform: &Transform, shear: Option<&Shear>) -> Self {
        let shear = shear.map_or(Vec3::ZERO, |&shear| bytemuck::cast(shear));
        Self {
            translation: transform.translation.as_dvec3(),
            rotation: transform.rotation.as_dvec3(),
            scale: transform.scale.as_dvec3(),
            shear: shear.as_dvec3(),
        }
    }

    pub(crate) fn rounded(&self) -> (Transform, Option<Shear>) {
        let parts = [self.translation, self.rotation, self.scale, self.shear];
        let [translation, rotation, scale, shear] = parts.map(|part| part.as_vec3());
        let shear = (shear != Vec3::ZERO).then(|| bytemuck::cast(shear));
        (Transform { translation, rotation, scale }, shear)
    }

    /// Returns `T * R * S * H`.
    #[inline]
    pub(crate) fn affine(&self) -> DAffine3 {
        self.turned(&rotation::from_sines(sines(self.rotation)))
    }

    /// As [`affine`](Self::affine), with `turn` in place of the transform's own rotation.
    #[inline]
    pub(crate) fn turned(&self, turn: &DMat3) -> DAffine3 {
        let Self { translation, scale, shear, .. } = *self;
        let (x, y, z) = (turn.x_axis * scale.x, turn.y_axis * scale.y, turn.z_axis * scale.z);
        match shear == DVec3::ZERO {
            true => DAffine3::from_cols(x, y, z, translation),
            false => {
                DAffine3::from_cols(x, x * shear.x + y, x * shear.y + y * shear.z + z, translation)
            }
        }
    }

    /// Returns what `combine` makes of each number and its counterpart.
    #[inline]
    pub(crate) fn zip(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let [own, other] = [self, other].map(bytemuck::cast_ref::<_, [f64; 12]>);
        bytemuck::cast::<[f64; 12], _>(std::array::from_fn(|at| combine(own[at], other[at])))
    }
}

impl Default for DoubleTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Makes a node one whose pose, and so whose place in the world, is held in double precision.
///
/// It holds the numbers that the node's [`Transform`] and [`Shear`] are the rounding of. Each counts
/// for as long as that is so. Code that knows only `Transform` therefore reads the nearest pose, and
/// whatever it writes takes effect. Write the doubles through [`LocalPose`](crate::LocalPose), or
/// insert the default to give a node the precision and leave it where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.DoublePrecision")]
#[repr(C)]
pub struct DoublePrecision {
    translation: DVec3,
    rotation: DVec3,
    scale: DVec3,
    shear: DVec3,
}

impl DoublePrecision {
    /// Returns the pose of a node that has these three.
    #[inline]
    pub fn refine(&self, transform: &Transform, shear: Option<&Shear>) -> DoubleTransform {
        let finer = |coarse, fine| if f64::from(fine as f32) == coarse { fine } else { coarse };
        DoubleTransform::widened(transform, shear).zip(bytemuck::cast_ref(self), finer)
    }
}

impl From<DoubleTransform> for DoublePrecision {
    fn from(numbers: DoubleTransform) -> Self {
        bytemuck::cast(numbers)
    }
}

impl From<DoublePrecision> for DoubleTransform {
    fn from(numbers: DoublePrecision) -> Self {
        bytemuck::cast(numbers)
    }
}
