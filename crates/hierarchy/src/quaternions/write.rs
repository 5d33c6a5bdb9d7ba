use fearless_simd::{Level, Simd, SimdBase, dispatch};
use glam::{Quat, Vec3};
use renew_ecs::bulk::LANES;
use renew_ecs::{Entity, Store, World};

use super::check_nodes;
use super::transform::{QuatTransform, first_invalid};
use crate::euler::HalfAngles;
use crate::lanes::{GROUP, Quads, Vector, load};
use crate::propagate::kernel_of;
use crate::{EditError, Transform, euler};

/// Sets the local rotation of each entity to the quaternion at the same place, in SIMD lanes.
///
/// The quaternions need not be normalised. Each is stored as Euler angles within 2e-6 radians of it,
/// poles included: the pitch within ±90, and the yaw and roll within ±180, whatever they were before.
/// The bits are the same on every CPU, and are not those of [`Transform::with_quat`], which looks
/// for the nearest angles. An entity that is listed twice gets its last value. It needs no buffer.
///
/// ```
/// # use hierarchy::{*, glam::{Quat, Vec3}};
/// let mut world = World::new();
/// let bones = ["hip", "knee"].map(|name| spawn_named(&mut world, name));
/// set_rotations(&mut world, &bones, &[Quat::IDENTITY, Quat::from_xyzw(0.0, 1.0, 0.0, 1.0)])?;
/// assert_eq!(world.get::<Transform>(bones[1]).unwrap().rotation, Vec3::new(0.0, 90.0, 0.0));
/// # Ok::<(), EditError>(())
/// ```
///
/// # Errors
///
/// If the slices differ in length, an entity is dead or has no transform, or a quaternion is zero or
/// not finite. The error names the first entity at fault, and nothing is changed.
pub fn set_rotations(
    world: &mut World,
    entities: &[Entity],
    rotations: &[Quat],
) -> Result<(), EditError> {
    let level = kernel_of(world).level;
    write(world, level, entities, rotations)
}

/// As [`set_rotations`], with the same bits, for one entity.
///
/// # Errors
///
/// As for [`set_rotations`].
pub fn set_rotation(world: &mut World, entity: Entity, rotation: Quat) -> Result<(), EditError> {
    write(world, None, &[entity], &[rotation])
}

/// As [`set_rotations`], for whole transforms. A [`Shear`](crate::Shear) stays as it is.
///
/// # Errors
///
/// As for [`set_rotations`], and if a translation or a scale is not finite.
pub fn set_transforms(
    world: &mut World,
    entities: &[Entity],
    transforms: &[QuatTransform],
) -> Result<(), EditError> {
    let level = kernel_of(world).level;
    write(world, level, entities, transforms)
}

/// As [`set_transforms`], with the same bits, for one entity.
///
/// # Errors
///
/// As for [`set_transforms`].
pub fn set_transform(
    world: &mut World,
    entity: Entity,
    transform: QuatTransform,
) -> Result<(), EditError> {
    write(world, None, &[entity], &[transform])
}

/// What is written to one entity.
trait Value: Copy {
    fn quat(&self) -> [f32; 4];
    /// Returns a quaternion that is a rotation only if the whole value is valid.
    fn witness(&self) -> Quat;
    fn store(&self, rotation: Vec3, held: &mut Transform);
}

impl Value for Quat {
    #[inline(always)]
    fn quat(&self) -> [f32; 4] {
        self.to_array()
    }

    #[inline(always)]
    fn witness(&self) -> Quat {
        *self
    }

    #[inline(always)]
    fn store(&self, rotation: Vec3, held: &mut Transform) {
        held.rotation = rotation;
    }
}

impl Value for QuatTransform {
    #[inline(always)]
    fn quat(&self) -> [f32; 4] {
        self.rotation.to_array()
    }

    #[inline(always)]
    fn witness(&self) -> Quat {
        Self::witness(self)
    }

    #[inline(always)]
    fn store(&self, rotation: Vec3, held: &mut Transform) {
        *held = Transform { translation: self.translation, rotation, scale: self.scale };
    }
}

/// Without a `level`, it converts one value at a time.
fn write<V: Value>(
    world: &mut World,
    level: Option<Level>,
    entities: &[Entity],
    values: &[V],
) -> Result<(), EditError> {
    if entities.len() == values.len()
        && let Some(at) = first_invalid(level, values, V::witness)
    {
        // An entity before it may be at fault too.
        check_nodes(world, &entities[..=at], at + 1)?;
        return Err(EditError::NonFinite(entities[at]));
    }
    check_nodes(world, entities, values.len())?;
    let transforms = world.store_mut();
    match level {
        Some(level) => dispatch!(level, simd => in_lanes(simd, transforms, entities, values)),
        None => {
            _ = transforms.get_each_mut(entities, |at, held| {
                values[at].store(euler::from_quat(values[at].quat()).into(), held);
            });
        }
    }
    Ok(())
}

#[inline(always)]
fn in_lanes<S: Simd, V: Value>(
    simd: S,
    transforms: &mut Store<Transform>,
    entities: &[Entity],
    values: &[V],
) {
    let mut angles = Quads::ZERO;
    let mut halves = [HalfAngles::of([Vector::splat(simd, 1.0); 4]); LANES / GROUP];
    for (entities, values) in entities.chunks(LANES).zip(values.chunks(LANES)) {
        let halves = &mut halves[..values.len().div_ceil(GROUP)];
        for (half, values) in halves.iter_mut().zip(values.chunks(GROUP)) {
            let padded;
            let values = match values.first_chunk() {
                Some(whole) => whole,
                None => {
                    padded = std::array::from_fn(|at| values[at % values.len()]);
                    &padded
                }
            };
            *half = HalfAngles::of(load(simd, values, V::quat));
        }
        let span = entities[entities.len() - 1].index().abs_diff(entities[0].index());
        for (half, soon) in halves.iter_mut().zip(entities.chunks(GROUP)) {
            // Scattered slots arrive while their angles are worked out. The CPU foresees the others.
            if span as usize >= LANES {
                soon.iter().for_each(|entity| transforms.prefetch(entity.index()));
            }
            half.take_arctangents();
        }
        for (group, half) in halves.iter().enumerate() {
            let [pitch, yaw, roll] = half.euler();
            angles.store(group, [pitch, yaw, roll, roll]);
        }
        _ = transforms.get_each_mut(
            entities,
            #[inline(always)]
            |at, held| values[at].store(Vec3::from_slice(&angles.0[at % LANES]), held),
        );
    }
}
