//! Quaternions written and read in bulk, against double precision and against one at a time.

use hierarchy::glam::{DQuat, Quat, Vec3};
use hierarchy::renew_tree::Propagator;
use hierarchy::{
    EditError, Entity, Kernel, PoseCursor, QuatTransform, Transform, World, configure_propagation,
    decompose, global_matrix, read_transform, read_transforms, read_world_transform,
    read_world_transforms, set_parent_local, set_rotation, set_rotations, set_transform,
    set_transforms, spawn_named,
};
use proptest::prelude::*;

use crate::support::{exact_quat, number, quat, scaled};

fn nodes(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = (0..count).map(|_| spawn_named(&mut world, "")).collect();
    (world, entities)
}

fn bits(world: &World) -> Vec<[u32; 9]> {
    world.query::<&Transform>().map(|(_, &transform)| bytemuck::cast(transform)).collect()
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
            let miss = exact_quat(angles.as_dvec3()).conjugate() * quat.as_dquat().normalize();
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

fn pose_bits(pose: &QuatTransform) -> Vec<u32> {
    let parts = [pose.translation.extend(0.0), pose.rotation.into(), pose.scale.extend(0.0)];
    parts.iter().flat_map(|part| part.to_array().map(f32::to_bits)).collect()
}

#[track_caller]
fn assert_same_turn(got: Quat, wanted: DQuat) {
    let miss = wanted.conjugate() * got.as_dquat();
    assert!(2.0 * miss.xyz().length() < 2e-6, "{got} is not {wanted}");
    assert!(got.w >= 0.0 && (got.length() - 1.0).abs() < 1e-6, "{got}");
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn every_kernel_reads_the_bits_of_one_at_a_time(
        numbers in prop::collection::vec(prop::array::uniform9(number()), 0..150),
        skipped in 0..3_usize,
    ) {
        let (mut world, mut entities) = nodes(numbers.len());
        for (at, numbers) in numbers.into_iter().enumerate() {
            world.insert(entities[at], bytemuck::cast::<_, Transform>(numbers)).unwrap();
            set_parent_local(&mut world, entities[at], (at % 3 == 2).then(|| entities[at - 1]));
        }
        entities.rotate_left(skipped.min(world.entities().len()));
        for kernel in Kernel::available() {
            configure_propagation(&mut world, kernel, Propagator::new());
            let [mut locals, mut globals] = [(); 2].map(|()| vec![QuatTransform::IDENTITY; entities.len()]);
            read_transforms(&world, &entities, &mut locals).unwrap();
            read_world_transforms(&mut world, &entities, &mut globals).unwrap();
            for ((&entity, local), global) in entities.iter().zip(&locals).zip(&globals) {
                prop_assert_eq!(pose_bits(local), pose_bits(&read_transform(&world, entity).unwrap()));
                prop_assert_eq!(pose_bits(global), pose_bits(&read_world_transform(&world, entity).unwrap()));
                let own = world.get::<Transform>(entity).unwrap();
                if own.is_finite() {
                    assert_same_turn(local.rotation, exact_quat(own.rotation.as_dvec3() % 360.0));
                    prop_assert_eq!((local.translation, local.scale), (own.translation, own.scale));
                }
            }
        }
    }

    /// Under parents that mirror and shear, and at sizes whose squares no `f32` holds.
    #[test]
    fn world_poses_are_what_decompose_finds(
        poses in prop::collection::vec((quat(), prop::array::uniform3(-2.0..2.0_f32), -4..5_i32), 1..100),
    ) {
        let (mut world, entities) = nodes(poses.len());
        for (at, &(rotation, scale, power)) in poses.iter().enumerate() {
            let size = if at % 2 == 0 { 1e6_f32.powi(power) } else { 1.0 };
            let pose = QuatTransform { translation: Vec3::X, rotation, scale: Vec3::from(scale) * size };
            set_transform(&mut world, entities[at], pose).unwrap();
            set_parent_local(&mut world, entities[at], (at % 2 == 1).then(|| entities[at - 1]));
        }
        let mut globals = vec![QuatTransform::IDENTITY; entities.len()];
        read_world_transforms(&mut world, &entities, &mut globals).unwrap();
        for (&entity, got) in entities.iter().zip(globals) {
            let hint = Transform::IDENTITY.with_scale(world.get::<Transform>(entity).unwrap().scale);
            let (wanted, _) = decompose(global_matrix(&world, entity).as_dmat4(), &hint).unwrap();
            assert_same_turn(got.rotation, exact_quat(wanted.rotation.as_dvec3()));
            prop_assert!((got.scale / wanted.scale).abs_diff_eq(Vec3::ONE, 2e-6), "{got:?}");
            prop_assert_eq!(got.translation, wanted.translation);
        }
    }
}

#[test]
fn collapsed_node_has_a_rotation_and_a_broken_one_has_none() {
    let (mut world, entities) = nodes(2);
    let flat = scaled(2.0, 0.0, 1.0).with_rotation(Vec3::new(10.0, 20.0, 30.0));
    world.insert(entities[0], flat).unwrap();
    world.insert(entities[1], scaled(1.0, f32::NAN, 1.0)).unwrap();
    let mut globals = [QuatTransform::IDENTITY; 2];
    read_world_transforms(&mut world, &entities, &mut globals).unwrap();
    assert_same_turn(globals[0].rotation, flat.quat().as_dquat());
    assert!(globals[0].scale.abs_diff_eq(flat.scale, 1e-6) && globals[1].rotation.is_nan());
}

#[test]
fn refused_read_leaves_its_output_alone() {
    let (mut world, mut entities) = nodes(100);
    let (bare, dead) = (world.spawn(), spawn_named(&mut world, ""));
    world.despawn(dead);
    // A store cannot tell who is alive.
    world.store_mut().overwrite(dead, Transform::IDENTITY);
    let unread = [QuatTransform { translation: Vec3::ONE, ..QuatTransform::IDENTITY }; 100];
    let mut out = unread;

    assert_eq!(read_transforms(&world, &entities[1..], &mut out), Err(EditError::Lengths(99, 100)));
    for error in [EditError::NoTransform(bare), EditError::Dead(dead)] {
        entities[40] = error.entity();
        assert_eq!(read_transform(&world, entities[40]), Err(error.clone()));
        assert_eq!(read_world_transform(&world, entities[40]), Err(error.clone()));
        assert_eq!(read_transforms(&world, &entities, &mut out), Err(error.clone()));
        assert_eq!(read_world_transforms(&mut world, &entities, &mut out), Err(error));
    }
    assert_eq!(out, unread);
}
