//! Scene builders, and a double-precision reference that shares no code with the crate.

use hierarchy::glam::{DMat4, DQuat, DVec3, EulerRot, Mat4, Quat, Vec3};
use hierarchy::{Entity, IgnoreParentTransform, Parent, SceneGraph, Shear, Transform, World};
use proptest::prelude::*;

pub(crate) fn scaled(x: f32, y: f32, z: f32) -> Transform {
    Transform::IDENTITY.with_scale(Vec3::new(x, y, z))
}

pub(crate) fn turned(x: f32, y: f32, z: f32) -> Transform {
    Transform::IDENTITY.with_rotation(Vec3::new(x, y, z))
}

pub(crate) fn node(scene: &mut SceneGraph, parent: Option<Entity>, local: Transform) -> Entity {
    let entity = scene.spawn();
    scene.insert(entity, local).unwrap();
    scene.try_set_parent_local(entity, parent).unwrap();
    entity
}

pub(crate) fn named(scene: &mut SceneGraph, parent: Option<Entity>, name: &str) -> Entity {
    let entity = scene.spawn_named(name);
    scene.try_set_parent_local(entity, parent).unwrap();
    entity
}

pub(crate) fn local(world: &World, entity: Entity) -> Transform {
    *world.get(entity).unwrap()
}

/// Makes `a` and `b` each other's parent, with `c` under `a`.
pub(crate) fn looped(scene: &mut SceneGraph) -> [Entity; 3] {
    let [a, b, c] = ["a", "b", "c"].map(|name| scene.spawn_named(name));
    for (child, parent) in [(a, b), (b, a), (c, a)] {
        scene.insert(child, Parent(parent)).unwrap();
    }
    [a, b, c]
}

pub(crate) fn stale(scene: &mut SceneGraph) -> Entity {
    let entity = scene.spawn_named("stale");
    scene.despawn(entity);
    entity
}

/// Runs `edit`, and if it is refused, checks that the world's state is as it was.
#[track_caller]
pub(crate) fn all_or_nothing<T, E>(
    scene: &mut SceneGraph,
    edit: impl FnOnce(&mut SceneGraph) -> Result<T, E>,
) -> Result<T, E> {
    let before = scene.digest().unwrap();
    let result = edit(scene);
    assert!(
        result.is_ok() || scene.digest().unwrap() == before,
        "a refused edit changed the world"
    );
    result
}

#[track_caller]
pub(crate) fn assert_near(got: Vec3, wanted: Vec3) {
    assert!(got.abs_diff_eq(wanted, 1e-4), "{got} is not {wanted}");
}

#[track_caller]
pub(crate) fn assert_same_pose(got: Mat4, wanted: Mat4) {
    assert!(got.abs_diff_eq(wanted, 1e-4), "{got} is not {wanted}");
}

#[allow(clippy::disallowed_methods, reason = "the reference is glam's own trigonometry")]
pub(crate) fn reference_local(transform: &Transform, shear: Option<&Shear>) -> DMat4 {
    let radians = transform.rotation.as_dvec3().map(|degrees| (degrees % 360.0).to_radians());
    let turn = DMat4::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z);
    // Quarter turns are exact, which in radians they are not.
    let turn = turn.to_cols_array().map(|value| if value.abs() < 1e-15 { 0.0 } else { value });
    let mut lean = DMat4::IDENTITY;
    if let Some(shear) = shear {
        (lean.y_axis.x, lean.z_axis.x, lean.z_axis.y) =
            (shear.xy.into(), shear.xz.into(), shear.yz.into());
    }
    DMat4::from_translation(transform.translation.as_dvec3())
        * DMat4::from_cols_array(&turn)
        * DMat4::from_scale(transform.scale.as_dvec3())
        * lean
}

/// Returns the world matrix of an entity that is not in or below a loop.
pub(crate) fn reference(world: &World, entity: Entity) -> DMat4 {
    let follows = world.get::<IgnoreParentTransform>(entity).is_none();
    let parent = world.get::<Parent>(entity).filter(|_| follows);
    let above = parent.map_or(DMat4::IDENTITY, |parent| reference(world, parent.0));
    world
        .get(entity)
        .map_or(above, |transform| above * reference_local(transform, world.get(entity)))
}

pub(crate) fn axes(matrix: &DMat4) -> [DVec3; 3] {
    [0, 1, 2].map(|axis| matrix.col(axis).truncate())
}

pub(crate) fn matrix_bits(matrix: Mat4) -> [u32; 16] {
    matrix.to_cols_array().map(f32::to_bits)
}

pub(crate) fn exact_quat(degrees: DVec3) -> DQuat {
    let [pitch, yaw, roll] = degrees.to_array().map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

/// Any rotation, often at or beside a pole, and of any length.
pub(crate) fn quat() -> impl Strategy<Value = Quat> {
    let pole = (any::<bool>(), -9.0..0.0_f64, -1..=1_i8).prop_map(|(up, power, side)| {
        (if up { 90.0 } else { -90.0 }) + f64::from(side) * 10_f64.powf(power)
    });
    let length = prop_oneof![3 => Just(0), 1 => -140..127_i32].prop_map(|power| 2_f64.powi(power));
    (prop_oneof![-90.0..90.0, pole], -360.0..360.0, -360.0..360.0, length)
        .prop_map(|(x, y, z, length)| (exact_quat(DVec3::new(x, y, z)) * length).as_quat())
}

/// Mostly ordinary, so that the rest is met among ordinary lanes.
pub(crate) fn number() -> impl Strategy<Value = f32> {
    prop_oneof![
        200 => -720.0..720.0_f32,
        20 => (-8..8_i8).prop_map(|eighths| f32::from(eighths) * 45.0),
        1 => 1.6e7..1.7e7_f32,
        1 => any::<u32>().prop_map(f32::from_bits),
        1 => prop::sample::select(vec![-0.0, 1e-42, f32::NAN, f32::INFINITY]),
    ]
}
