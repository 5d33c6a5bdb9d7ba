//! Local poses written as quaternions, which is how animation and physics hand them over.

use fearless_simd::{Level, dispatch};
use glam::{Quat, Vec3};
use renew_ecs::bulk::LANES;
use renew_ecs::{Entity, World};

use crate::propagate::kernel_of;
use crate::{EditError, Transform, euler};

/// A [`Transform`] whose rotation is a quaternion, for [`set_transforms`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuatTransform {
    /// The position in the parent's space.
    pub translation: Vec3,
    /// The rotation. It need not be normalised.
    pub rotation: Quat,
    /// The scale along each of the node's own axes.
    pub scale: Vec3,
}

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
trait Value {
    fn quat(&self) -> [f32; 4];
    fn is_valid(&self) -> bool;
    fn store(&self, rotation: Vec3, held: &mut Transform);
}

impl Value for Quat {
    #[inline(always)]
    fn quat(&self) -> [f32; 4] {
        self.to_array()
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        euler::is_rotation(self.to_array())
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
    fn is_valid(&self) -> bool {
        self.rotation.is_valid() && self.translation.is_finite() && self.scale.is_finite()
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
    check(world, entities, values)?;
    let transforms = world.store_mut::<Transform>();
    let mut store = |entity, value: &V, rotation: [f32; 3]| {
        if let Some(held) = transforms.get_mut(entity) {
            value.store(rotation.into(), held);
        }
    };
    let Some(level) = level else {
        let pairs = entities.iter().zip(values);
        pairs.for_each(|(&entity, value)| store(entity, value, euler::from_quat(value.quat())));
        return Ok(());
    };
    let mut angles = [[0.0; LANES]; 3];
    for (entities, values) in entities.chunks(LANES).zip(values.chunks(LANES)) {
        dispatch!(level, _simd => convert(values, &mut angles));
        for (lane, (&entity, value)) in (0..LANES).zip(entities.iter().zip(values)) {
            store(entity, value, [angles[0][lane], angles[1][lane], angles[2][lane]]);
        }
    }
    Ok(())
}

fn check<V: Value>(world: &World, entities: &[Entity], values: &[V]) -> Result<(), EditError> {
    if entities.len() != values.len() {
        return Err(EditError::Lengths(entities.len(), values.len()));
    }
    let transforms = world.store::<Transform>();
    for (&entity, value) in entities.iter().zip(values) {
        if !world.is_alive(entity) {
            return Err(EditError::Dead(entity));
        } else if !transforms.is_some_and(|transforms| transforms.contains(entity)) {
            return Err(EditError::NoTransform(entity));
        } else if !value.is_valid() {
            return Err(EditError::NonFinite(entity));
        }
    }
    Ok(())
}

/// Inlined into the dispatching function, whose CPU features it must inherit. With an array for each
/// part of the quaternions and of the results, the second loop compiles to whole vectors.
#[inline(always)]
fn convert<V: Value>(values: &[V], [pitch, yaw, roll]: &mut [[f32; LANES]; 3]) {
    let [mut x, mut y, mut z, mut w] = [[1.0; LANES]; 4];
    for (lane, value) in (0..LANES).zip(values) {
        [x[lane], y[lane], z[lane], w[lane]] = value.quat();
    }
    for lane in 0..LANES {
        [pitch[lane], yaw[lane], roll[lane]] =
            euler::from_quat([x[lane], y[lane], z[lane], w[lane]]);
    }
}
