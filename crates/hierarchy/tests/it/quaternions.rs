//! Quaternions written in bulk, against double precision and against one at a time.

use hierarchy::glam::{DQuat, EulerRot, Quat, Vec3};
use hierarchy::renew_tree::Propagator;
use hierarchy::{
    EditError, Entity, Kernel, PoseCursor, QuatTransform, Transform, World, configure_propagation,
    set_rotation, set_rotations, set_transform, set_transforms, spawn_named,
};
use proptest::prelude::*;

fn nodes(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = (0..count).map(|_| spawn_named(&mut world, "")).collect();
    (world, entities)
}

fn exact(degrees: [f64; 3]) -> DQuat {
    let [pitch, yaw, roll] = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
}

fn bits(world: &World) -> Vec<[u32; 9]> {
    world.query::<&Transform>().map(|(_, &transform)| bytemuck::cast(transform)).collect()
}

/// Any rotation, often at or beside a pole, and of any length.
fn quat() -> impl Strategy<Value = Quat> {
    let pole = (any::<bool>(), -9.0..0.0_f64, -1..=1_i8).prop_map(|(up, power, side)| {
        (if up { 90.0 } else { -90.0 }) + f64::from(side) * 10_f64.powf(power)
    });
    let length = prop_oneof![3 => Just(0), 1 => -140..127_i32].prop_map(|power| 2_f64.powi(power));
    (prop_oneof![-90.0..90.0, pole], -360.0..360.0, -360.0..360.0, length)
        .prop_map(|(x, y, z, length)| (exact([x, y, z]) * length).as_quat())
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn every_kernel_is_accurate_and_gives_the_bits_of_one_at_a_time(
        quats in prop::collection::vec(quat(), 0..200),
    ) {
        let (mut single, entities) = nodes(quats.len());
        for (&entity, &quat) in entities.iter().zip(&quats) {
            set_rotation(&mut single, entity, quat).unwrap();
            let angles = single.get::<Transform>(entity).unwrap().rotation;
            let miss = exact(angles.as_dvec3().into()).conjugate() * quat.as_dquat().normalize();
            prop_assert!(2.0 * miss.xyz().length() < 2e-6, "{quat} became {angles}");
            prop_assert!(angles.abs().cmple(Vec3::new(90.0, 180.0, 180.0)).all(), "{angles}");
        }
        for kernel in Kernel::available() {
            let (mut world, entities) = nodes(quats.len());
            configure_propagation(&mut world, kernel, Propagator::new());
            set_rotations(&mut world, &entities, &quats).unwrap();
            prop_assert_eq!(bits(&world), bits(&single), "{:?}", kernel);
        }
    }

    #[test]
    fn whole_transforms_get_the_same_angles(quats in prop::collection::vec(quat(), 0..70)) {
        let [(mut bulk, entities), (mut single, _)] = [(); 2].map(|()| nodes(quats.len()));
        let mut wholes = Vec::new();
        for (&entity, &rotation) in entities.iter().zip(&quats) {
            let (translation, scale) = (rotation.xyz(), Vec3::splat(entity.index() as f32));
            wholes.push(QuatTransform { translation, rotation, scale });
            single.insert(entity, Transform { translation, rotation: Vec3::ONE, scale }).unwrap();
            set_rotation(&mut single, entity, rotation).unwrap();
        }
        set_transforms(&mut bulk, &entities, &wholes).unwrap();
        prop_assert_eq!(bits(&bulk), bits(&single));
    }
}

#[test]
fn quarter_turns_about_an_axis_are_exact() {
    let (mut world, entities) = nodes(1);
    for (quat, angles) in [
        ([0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0]),
        ([0.0, -0.0, 0.0, -1.0], [0.0, 0.0, 0.0]),
        ([0.7, 0.0, 0.0, 0.7], [90.0, 0.0, 0.0]),
        ([0.0, -0.7, 0.0, 0.7], [0.0, -90.0, 0.0]),
        ([0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 180.0]),
    ] {
        set_rotation(&mut world, entities[0], Quat::from_array(quat)).unwrap();
        assert_eq!(world.get::<Transform>(entities[0]).unwrap().rotation.to_array(), angles);
    }
}

#[test]
fn one_bad_value_or_entity_changes_nothing() {
    let ((mut world, mut entities), mut cursor) = (nodes(100), PoseCursor::new());
    let (bare, dead) = (world.spawn(), spawn_named(&mut world, ""));
    world.despawn(dead);
    let _ = cursor.read(&world);
    let (last, turn) = (entities[99], Quat::from_rotation_y(1.0));

    let mut quats = [turn; 100];
    assert_eq!(set_rotations(&mut world, &entities, &quats[1..]), Err(EditError::Lengths(100, 99)));
    for part in [0.0, -0.0, f32::NAN, f32::NEG_INFINITY] {
        quats[99] = Quat::from_xyzw(0.0, 0.0, part, 0.0);
        assert_eq!(set_rotations(&mut world, &entities, &quats), Err(EditError::NonFinite(last)));
    }
    for error in [EditError::NoTransform(bare), EditError::Dead(dead)] {
        entities[99] = error.entity();
        assert_eq!(set_rotations(&mut world, &entities, &[turn; 100]), Err(error));
    }
    for (translation, scale) in [(Vec3::NAN, Vec3::ONE), (Vec3::ZERO, Vec3::INFINITY)] {
        let whole = QuatTransform { translation, rotation: turn, scale };
        assert_eq!(set_transform(&mut world, last, whole), Err(EditError::NonFinite(last)));
    }
    assert_eq!(cursor.read(&world).count(), 0);
}
