use fearless_simd::{Simd, dispatch};
use glam::{Quat, Vec3};
use renew_ecs::bulk::LANES;
use renew_ecs::{Entity, Store, World};

use super::check_nodes;
use super::split::{split, split_precisely, tidy};
use super::transform::QuatTransform;
use crate::lanes::{Quads, groups, load, load_transforms};
use crate::propagate::kernel_of;
use crate::{EditError, GlobalTransform, Transform, euler, global_transform, update_globals};

/// Puts the local transform of each entity at the same place in `out`, in SIMD lanes.
///
/// Each quaternion is of unit length, has a real part that is not negative, and is within 2e-6
/// radians of the stored angles. It holds NaN if they are not finite. The bits are the same on every
/// CPU, and are not those of [`Transform::quat`]. A [`Shear`](crate::Shear) is left out.
///
/// # Errors
///
/// If the slices differ in length, or an entity is dead or has no transform. `out` is then as it was.
pub fn read_transforms(
    world: &World,
    entities: &[Entity],
    out: &mut [QuatTransform],
) -> Result<(), EditError> {
    check_nodes(world, entities, out.len())?;
    let Some(transforms) = world.store() else { return Ok(()) };
    match kernel_of(world).level {
        Some(level) => dispatch!(level, simd => local_in_lanes(simd, transforms, entities, out)),
        None => _ = transforms.get_each(entities, |at, own| out[at] = local(own)),
    }
    Ok(())
}

/// As [`read_transforms`], with the same bits, for one entity.
///
/// # Errors
///
/// If the entity is dead or has no transform.
pub fn read_transform(world: &World, entity: Entity) -> Result<QuatTransform, EditError> {
    transform_of(world, entity).map(local)
}

/// Calls [`update_globals`], and puts each entity's world pose at the same place in `out`, in SIMD
/// lanes.
///
/// The parts are those that [`decompose`](crate::decompose) finds in the world matrix, without the
/// shear, and each quaternion is within 2e-6 radians of that. A matrix does not say which axes were
/// mirrored: they are those that the node's own scale mirrors, and then, if the hand is still wrong,
/// the one that leaves the least turn. [`world_rotation`](crate::world_rotation) also knows what the
/// ancestors mirror. A matrix that is not finite gives NaN. The bits are the same on every CPU.
///
/// ```
/// # use hierarchy::{*, glam::{Quat, Vec3}};
/// let mut world = World::new();
/// let [arm, hand] = ["arm", "hand"].map(|name| spawn_named(&mut world, name));
/// world.insert(hand, Transform::from_xyz(1.0, 0.0, 0.0))?;
/// set_parent_local(&mut world, hand, Some(arm));
/// set_rotation(&mut world, arm, Quat::from_xyzw(0.0, 0.0, 1.0, 0.0))?;
///
/// let mut bodies = [QuatTransform::IDENTITY];
/// read_world_transforms(&mut world, &[hand], &mut bodies)?;
/// assert_eq!(bodies[0].translation, Vec3::NEG_X);
/// assert_eq!(bodies[0].rotation, Quat::from_xyzw(0.0, 0.0, 1.0, 0.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`read_transforms`]. Nothing is updated then.
pub fn read_world_transforms(
    world: &mut World,
    entities: &[Entity],
    out: &mut [QuatTransform],
) -> Result<(), EditError> {
    check_nodes(world, entities, out.len())?;
    update_globals(world);
    let Some((transforms, globals)) = world.store().zip(world.store()) else { return Ok(()) };
    match kernel_of(world).level {
        Some(level) => {
            dispatch!(level, simd => placed_in_lanes(simd, transforms, globals, entities, out));
        }
        None => {
            _ = transforms.get_each(entities, |at, own| out[at].scale = own.scale);
            _ = globals.get_each(entities, |at, global| {
                out[at] = placed(global, out[at].scale);
            });
        }
    }
    Ok(())
}

/// As [`read_world_transforms`] for one entity, with no need to update, at a cost of its depth.
///
/// The bits are the same, except in and below a loop, where the two agree to rounding.
///
/// # Errors
///
/// If the entity is dead or has no transform.
pub fn read_world_transform(world: &World, entity: Entity) -> Result<QuatTransform, EditError> {
    let signs = transform_of(world, entity)?.scale;
    Ok(placed(&global_transform(world, entity), signs))
}

fn transform_of(world: &World, entity: Entity) -> Result<&Transform, EditError> {
    let fault = if world.is_alive(entity) { EditError::NoTransform } else { EditError::Dead };
    world.get(entity).ok_or_else(|| fault(entity))
}

fn local(own: &Transform) -> QuatTransform {
    turned(own, tidy(euler::to_quat(own.rotation.into())))
}

#[inline(always)]
fn turned(own: &Transform, quat: [f32; 4]) -> QuatTransform {
    QuatTransform {
        translation: own.translation,
        rotation: Quat::from_array(quat),
        scale: own.scale,
    }
}

fn placed(global: &GlobalTransform, signs: Vec3) -> QuatTransform {
    finish(global, signs, split(global.0.0, signs.into()))
}

#[inline(always)]
fn finish(global: &GlobalTransform, signs: Vec3, [quat, rest]: [[f32; 4]; 2]) -> QuatTransform {
    let (rotation, scale) = match rest {
        [.., 0.0] => split_precisely(global, signs),
        _ => (Quat::from_array(quat), Vec3::from_slice(&rest)),
    };
    QuatTransform { translation: global.position(), rotation, scale }
}

#[inline(always)]
fn local_in_lanes<S: Simd>(
    simd: S,
    transforms: &Store<Transform>,
    entities: &[Entity],
    out: &mut [QuatTransform],
) {
    let (mut own, mut quats) = ([&Transform::IDENTITY; LANES], Quads::ZERO);
    for (entities, out) in entities.chunks(LANES).zip(out.chunks_mut(LANES)) {
        _ = transforms.get_each(entities, |at, transform| own[at] = transform);
        for (group, own) in groups(&own, entities.len()) {
            let [_, rotation, _] = load_transforms(simd, own);
            quats.store(group, tidy(euler::to_quat(rotation)));
        }
        for ((out, own), &quat) in out.iter_mut().zip(&own).zip(&quats.0) {
            *out = turned(own, quat);
        }
    }
}

#[inline(always)]
fn placed_in_lanes<S: Simd>(
    simd: S,
    transforms: &Store<Transform>,
    globals: &Store<GlobalTransform>,
    entities: &[Entity],
    out: &mut [QuatTransform],
) {
    let (mut own, mut held) = ([&Transform::IDENTITY; LANES], [&GlobalTransform::IDENTITY; LANES]);
    let [mut quats, mut rests] = [Quads::ZERO; 2];
    for (entities, out) in entities.chunks(LANES).zip(out.chunks_mut(LANES)) {
        _ = transforms.get_each(entities, |at, transform| own[at] = transform);
        _ = globals.get_each(entities, |at, global| held[at] = global);
        for ((group, own), held) in groups(&own, entities.len()).zip(held.as_chunks().0) {
            let rows = [
                load(simd, held, |global| global.0.0[0]),
                load(simd, held, |global| global.0.0[1]),
                load(simd, held, |global| global.0.0[2]),
            ];
            let [quat, rest] = split(rows, load_transforms(simd, own)[2]);
            quats.store(group, quat);
            rests.store(group, rest);
        }
        for (at, out) in (0..LANES).zip(out) {
            *out = finish(held[at], own[at].scale, [quats.0[at], rests.0[at]]);
        }
    }
}
