//! Poses between two ticks.

use glam::{DQuat, Mat4, Quat, Vec3};
use renew_ecs::{Entity, World};
use renew_scene::structure::{Blend, History, Watch};

use crate::affine::Affine;
use crate::fit::Pose;
use crate::{IgnoreParentTransform, Parent, Shear, Transform, precise, rotation};

/// Remembers how a scene stood before a tick, to draw it part of the way to how it stands now.
///
/// Local poses are blended and then composed, so a child swings round with its parent. Rotations
/// take the short way. An entity that was spawned, reparented or
/// [teleported](crate::mark_teleported) during the tick is drawn where it is now. The world is only
/// ever read, so nothing feeds back into the simulation.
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
pub struct Interpolator(History<Pose>);

impl Interpolator {
    /// Returns one that remembers nothing, and so draws everything where it is now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the world as it is. Call it before each tick, those replayed after a rollback too.
    ///
    /// Costs in proportion to what changed since the last call.
    pub fn begin_tick(&mut self, world: &World) {
        self.0.record(world);
    }

    /// Returns the world matrix of `entity` at `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range, and NaN counts as 1. At 1, and for an entity that nothing
    /// moved, the result equals [`global_matrix`](crate::global_matrix). Costs in proportion to the
    /// depth.
    pub fn matrix(&self, world: &World, entity: Entity, alpha: f32) -> Mat4 {
        self.0.pose(world, entity, alpha).unwrap_or(Affine::IDENTITY).to_mat4()
    }

    /// Returns every entity that has a [`Transform`] with its [`matrix`](Self::matrix), in index
    /// order, in time linear in the world. A malformed loop is cut at some member.
    pub fn matrices(&self, world: &World, alpha: f32) -> impl Iterator<Item = (Entity, Mat4)> {
        self.0.poses(world, alpha).map(|(entity, pose)| (entity, pose.to_mat4()))
    }
}

impl Blend for Pose {
    type Placed = Affine;
    type Alpha = f32;
    const PASSES_THROUGH: bool = true;

    fn watch(watch: &mut Watch<'_>) {
        watch.store::<Transform>();
        watch.store::<Shear>();
        watch.store::<IgnoreParentTransform>();
    }

    fn read(world: &World, entity: Entity) -> Option<Self> {
        Self::of(world, entity)
    }

    fn link(world: &World, entity: Entity) -> Option<Entity> {
        let follows = world.get::<IgnoreParentTransform>(entity).is_none();
        world.get::<Parent>(entity).filter(|_| follows).map(|parent| parent.0)
    }

    fn blend(&self, now: &Self, alpha: f32) -> Self {
        if alpha.is_nan() || alpha >= 1.0 {
            return *now;
        }
        if alpha <= 0.0 {
            return *self;
        }
        let (from, to, alpha) = (self.transform, now.transform, f64::from(alpha));
        let lerp = |from: Vec3, to: Vec3| {
            precise::narrow(from.as_dvec3() + (to.as_dvec3() - from.as_dvec3()) * alpha)
        };
        let transform = Transform {
            translation: lerp(from.translation, to.translation),
            rotation: turn_towards(from.rotation, to.rotation, alpha),
            scale: lerp(from.scale, to.scale),
        };
        let parts = |pose: &Self| pose.shear.map_or(Vec3::ZERO, bytemuck::cast);
        let shear = self.shear.or(now.shear).map(|_| bytemuck::cast(lerp(parts(self), parts(now))));
        Self { transform, shear }
    }

    fn place(&self, parent: Option<&Affine>) -> Affine {
        let local = self.affine();
        parent.map_or(local, |parent| parent.compose(&local))
    }
}

/// Returns the Euler angles at `alpha` of the shortest steady turn between two others.
fn turn_towards(from: Vec3, to: Vec3, alpha: f64) -> Vec3 {
    if from == to {
        return to;
    }
    let start = rotation::from_euler(from);
    let whole = DQuat::from_mat3(&(start.transpose() * rotation::from_euler(to)));
    let whole = if whole.w < 0.0 { -whole } else { whole };
    let (sin, cos) = libm::sincos(alpha * libm::atan2(whole.xyz().length(), whole.w));
    let part = Quat::from_vec4((whole.xyz().normalize_or_zero() * sin).extend(cos).as_vec4());
    rotation::to_euler(&(start * rotation::from_quat(part)), Vec3::ZERO)
}
