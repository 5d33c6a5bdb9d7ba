use glam::DVec3;
use renew_ecs::World;

use crate::pose_stores::PoseStores;

/// The resource that holds the origin.
#[derive(Clone, Copy)]
struct Origin(DVec3);

/// Returns the point of the world that all world poses in `f32` are relative to. It starts at zero.
#[inline]
pub fn origin(world: &World) -> DVec3 {
    world.resource().map_or(DVec3::ZERO, |&Origin(point)| point)
}

/// Makes every world pose in `f32`, read or written, relative to `point`. Those in `f64` are not.
///
/// No node moves: the origin belongs to whoever looks, so it is not saved, digested, undone, cloned
/// or replicated. The next [`update_globals`](crate::update_globals) places every node again.
/// Returns false, with nothing changed, if `point` is not finite.
///
/// ```
/// # use hierarchy::{*, glam::{DVec3, Vec3}};
/// let mut world = World::new();
/// let [camera, pump] = ["camera", "pump"].map(|name| spawn_named(&mut world, name));
/// set_world_position_f64(&mut world, camera, DVec3::new(1e7, 0.0, 0.0))?;
/// set_world_position_f64(&mut world, pump, DVec3::new(1e7 + 0.277, 0.0, 0.0))?;
///
/// let eye = world_position_f64(&world, camera);
/// set_origin(&mut world, eye);
/// update_globals(&mut world);
/// assert_eq!(world.get::<GlobalTransform>(pump).unwrap().position(), Vec3::new(0.277, 0.0, 0.0));
/// # Ok::<(), EditError>(())
/// ```
pub fn set_origin(world: &mut World, point: DVec3) -> bool {
    if point.is_finite() {
        // No one else can name the type, so it is registered in no other way.
        _ = world.register_local::<Origin>();
        world.insert_resource(Origin(point));
    }
    point.is_finite()
}

/// Returns whether single precision alone would misplace any node.
pub(crate) fn is_far(world: &World) -> bool {
    origin(world) != DVec3::ZERO || PoseStores::of(world).has_doubles()
}
