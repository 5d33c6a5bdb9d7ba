//! Poses between two ticks.

use glam::{DQuat, DVec3, Mat4, Vec3};
use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::far::{Past, Way};
use crate::local_pose::SinglePose;
use crate::{Transform, rotation, trig};

/// Remembers how a scene stood before a tick, to draw it part of the way to how it stands now.
///
/// Local poses are blended and then composed, so a child swings round with its parent. Rotations
/// take the short way. An entity that was spawned, reparented or
/// [teleported](crate::mark_teleported) during the tick is drawn where it is now. The world is only
/// ever read, so nothing feeds back into the simulation.
///
/// To draw a whole scene, an [`InterpolatedScene`](crate::InterpolatedScene) is faster: it works in
/// SIMD lanes, and places only what moved.
///
/// ```
/// # use hierarchy::*;
/// let mut world = World::new();
/// let ball = spawn_named(&mut world, "ball");
/// let mut interpolator = Interpolator::new();
///
/// interpolator.begin_tick(&world);
/// world.get_mut::<Transform>(ball).unwrap().translation.x = 4.0;
///
/// assert_eq!(interpolator.matrix(&world, ball, 0.25).w_axis.x, 1.0);
/// ```
#[derive(Debug, Default)]
pub struct Interpolator {
    past: Past,
}

impl Interpolator {
    /// Returns one that remembers nothing, and so draws everything where it is now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the world as it is. Call it before each tick, those replayed after a rollback too.
    ///
    /// Costs in proportion to what changed since the last call.
    pub fn begin_tick(&mut self, world: &World) {
        self.past.record(world);
    }

    /// Returns the world matrix of `entity` at `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range, and NaN counts as 1. At 1, and for an entity that nothing
    /// moved, the result equals [`global_matrix`](crate::global_matrix). Costs in proportion to the
    /// depth.
    pub fn matrix(&self, world: &World, entity: Entity, alpha: f32) -> Mat4 {
        self.past.matrix(world, entity, Way::Shortest(alpha)).to_mat4()
    }

    /// Returns every entity that has a [`Transform`] with its [`matrix`](Self::matrix), in index
    /// order, in time linear in the world. A malformed loop is cut at some member.
    ///
    /// [`InterpolatedScene::update`](crate::InterpolatedScene::update) costs only what moved.
    pub fn matrices(&self, world: &World, alpha: f32) -> impl Iterator<Item = (Entity, Mat4)> {
        self.past.matrices(world, alpha).map(|(entity, pose)| (entity, pose.to_mat4()))
    }
}

/// Returns the local matrix at `alpha` of the shortest way between two poses.
pub(crate) fn shortest(before: &SinglePose, now: &SinglePose, alpha: f32) -> Affine {
    if alpha.is_nan() || alpha >= 1.0 {
        return now.affine();
    }
    if alpha <= 0.0 {
        return before.affine();
    }
    let (from, to, alpha) = (before.transform, now.transform, f64::from(alpha));
    let lerp = |from, to| lerp(from, to, alpha);
    let transform = Transform {
        translation: lerp(from.translation, to.translation),
        scale: lerp(from.scale, to.scale),
        ..to
    };
    let parts = |pose: &SinglePose| pose.shear.map_or(Vec3::ZERO, bytemuck::cast);
    let shear = before.shear.or(now.shear).map(|_| bytemuck::cast(lerp(parts(before), parts(now))));
    if from.rotation == to.rotation {
        return Affine::local(&transform, shear.as_ref());
    }
    let turn = rotation::from_quat(slerp(quat(from.rotation), quat(to.rotation), alpha));
    let matrix = transform.turned(&turn, shear.as_ref()).to_cols_array_2d();
    Affine([0, 1, 2].map(|row| matrix.map(|column| column[row] as f32)))
}

impl Transform {
    /// Returns the pose at `alpha` of the way to `to`. The rotation takes the short way.
    #[must_use]
    pub fn lerp(self, to: Self, alpha: f32) -> Self {
        let alpha = f64::from(alpha);
        let moved = Self {
            translation: lerp(self.translation, to.translation, alpha),
            scale: lerp(self.scale, to.scale, alpha),
            ..self
        };
        if self.rotation == to.rotation {
            return moved;
        }
        moved.with_quat(slerp(quat(self.rotation), quat(to.rotation), alpha).as_quat())
    }
}

fn lerp(from: Vec3, to: Vec3, alpha: f64) -> Vec3 {
    (from.as_dvec3() + (to.as_dvec3() - from.as_dvec3()) * alpha).as_vec3()
}

/// As [`Transform::quat`], but quicker, since it need only be good enough to draw.
fn quat(degrees: Vec3) -> DQuat {
    let [pitch, yaw, roll] = [0, 1, 2].map(|axis| {
        let (sin, cos) = trig::sin_cos(degrees[axis] / 2.0);
        DQuat::from_vec4((DVec3::AXES[axis] * f64::from(sin)).extend(cos.into()))
    });
    yaw * pitch * roll
}

/// Returns the rotation at `alpha` of the shortest steady turn between two others.
pub(crate) fn slerp(from: DQuat, to: DQuat, alpha: f64) -> DQuat {
    let whole = from.conjugate() * to;
    let whole = if whole.w < 0.0 { -whole } else { whole };
    let (sin, cos) = libm::sincos(alpha * libm::atan2(whole.xyz().length(), whole.w));
    from * DQuat::from_vec4((whole.xyz().normalize_or_zero() * sin).extend(cos))
}
