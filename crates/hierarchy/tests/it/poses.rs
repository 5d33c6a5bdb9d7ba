//! Reparenting and world-space edits, case by case.

use std::f32::consts::FRAC_1_SQRT_2;

use hierarchy::glam::{DMat4, Mat4, Quat, Vec3, vec3};
use hierarchy::{EditError, IgnoreParentTransform, Keep, SceneGraph, Shear, Transform, decompose};

use crate::support::{
    all_or_nothing, assert_near, assert_same_pose, local, looped, node, scaled, stale, turned,
};

const QUARTER_ABOUT_Y: Quat = Quat::from_xyzw(0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2);

#[test]
fn rotation_is_yaw_then_pitch_then_roll() {
    let apply = |transform: Transform, point| transform.matrix().transform_point3(point);
    assert_eq!(apply(turned(0.0, 90.0, 0.0), Vec3::NEG_Z), Vec3::NEG_X);
    assert_eq!(apply(turned(90.0, 0.0, 0.0), Vec3::NEG_Z), Vec3::Y);
    assert_eq!(apply(turned(0.0, 0.0, 90.0), Vec3::X), Vec3::Y);
    assert_eq!(apply(turned(90.0, 90.0, 90.0), Vec3::X), Vec3::X);
}

#[test]
fn shear_is_refused_unless_it_may_be_stored() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, scaled(2.0, 1.0, 1.0));
    let child = node(&mut scene, Some(parent), turned(0.0, 0.0, 45.0));
    let pose = scene.global_matrix(child);

    let refused = all_or_nothing(&mut scene, |scene| scene.try_set_parent(child, None));
    assert_eq!(refused, Err(EditError::Shear(child)));

    scene.reparent(child, None, Keep::WorldWithShear).unwrap();
    assert!(scene.get::<Shear>(child).is_some());
    assert_same_pose(scene.global_matrix(child), pose);

    scene.reparent(child, Some(parent), Keep::WorldWithShear).unwrap();
    assert_eq!(scene.get::<Shear>(child), None);
    assert_near(local(&scene, child).rotation, vec3(0.0, 0.0, 45.0));
}

#[test]
fn shear_begins_at_a_dot_product_of_one_in_ten_thousand() {
    // Turned by 45 degrees under a stretch of `1 + e`, two columns have a dot product of about `e`.
    for (stretch, accepted) in [(1.000_09, true), (1.000_11, false)] {
        let mut scene = SceneGraph::new();
        let parent = node(&mut scene, None, scaled(stretch, 1.0, 1.0));
        let child = node(&mut scene, Some(parent), turned(0.0, 0.0, 45.0));
        assert_eq!(scene.set_parent(child, None), accepted);
    }
}

#[test]
fn quarter_turn_under_a_stretched_parent_is_not_shear() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, scaled(2.0, 1.0, 1.0));
    let child = node(&mut scene, Some(parent), turned(0.0, 0.0, 90.0));
    assert!(scene.set_parent(child, None));
    assert_eq!(local(&scene, child), turned(0.0, 0.0, 90.0).with_scale(vec3(1.0, 2.0, 1.0)));
}

#[test]
fn mirror_stays_on_the_authored_axis() {
    let mut scene = SceneGraph::new();
    let plain = node(&mut scene, None, Transform::from_xyz(1.0, 0.0, 0.0));
    let others = [scaled(-1.0, 1.0, 1.0), scaled(1.0, -1.0, 1.0), turned(10.0, 170.0, 0.0)];
    let others = others.map(|other| node(&mut scene, None, other));
    let child = node(&mut scene, None, scaled(1.0, -1.0, 1.0));

    assert!(scene.set_parent(child, Some(plain)));
    assert_eq!(local(&scene, child), Transform { translation: -Vec3::X, ..scaled(1.0, -1.0, 1.0) });
    for other in others {
        assert!(scene.set_parent(child, Some(other)) && scene.set_parent(child, Some(plain)));
        assert_near(local(&scene, child).scale, vec3(1.0, -1.0, 1.0));
        assert_near(local(&scene, child).rotation, Vec3::ZERO);
    }
}

#[test]
fn zero_scale_survives_and_keeps_its_heading() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, Transform::from_xyz(1.0, 0.0, 0.0));
    let flat = Transform { translation: vec3(3.0, 0.0, 0.0), ..scaled(0.0, 1.0, 1.0) };
    let child = node(&mut scene, None, flat);
    assert!(scene.set_parent(child, Some(parent)));
    assert_eq!(local(&scene, child), Transform { translation: vec3(2.0, 0.0, 0.0), ..flat });

    let swivel = node(&mut scene, None, turned(0.0, 30.0, 0.0));
    let point = node(&mut scene, None, turned(0.0, 50.0, 0.0).with_scale(Vec3::ZERO));
    assert!(scene.set_parent(point, Some(swivel)));
    assert_eq!(local(&scene, point), turned(0.0, 20.0, 0.0).with_scale(Vec3::ZERO));
}

#[test]
fn zero_scale_above_is_singular_but_a_tiny_one_is_not() {
    let mut scene = SceneGraph::new();
    let flat = node(&mut scene, None, turned(10.0, 20.0, 30.0).with_scale(vec3(1.0, 0.0, 1.0)));
    let below = node(&mut scene, Some(flat), turned(40.0, 50.0, 60.0));
    let tiny = node(&mut scene, None, turned(10.0, 20.0, 30.0).with_scale(Vec3::splat(1e-20)));
    let child = node(&mut scene, None, Transform::from_xyz(1.0, 2.0, 3.0));

    for parent in [flat, below] {
        let result = all_or_nothing(&mut scene, |scene| scene.try_set_parent(child, Some(parent)));
        assert_eq!(result, Err(EditError::Singular(parent)));
    }
    assert!(scene.set_parent(child, Some(tiny)));
    assert_same_pose(scene.global_matrix(child), Mat4::from_translation(vec3(1.0, 2.0, 3.0)));
    assert!(scene.set_parent_local(child, Some(flat)));
    assert!(!scene.set_world_position(child, Vec3::ZERO));
}

#[test]
fn parent_too_distorted_to_hold_the_pose_is_refused() {
    for (thickness, holds) in [(1e-2, true), (1e-7, false)] {
        let mut scene = SceneGraph::new();
        let sheet = node(&mut scene, None, scaled(1.0, 1.0, thickness));
        let child = node(&mut scene, None, turned(11.0, 22.0, 33.0));
        let edit =
            |scene: &mut SceneGraph| scene.reparent(child, Some(sheet), Keep::WorldWithShear);
        let expected = if holds { Ok(()) } else { Err(EditError::Singular(sheet)) };
        assert_eq!(all_or_nothing(&mut scene, edit), expected);
    }
}

#[test]
fn poses_that_are_not_finite_are_refused_by_name() {
    let mut scene = SceneGraph::new();
    let sound = node(&mut scene, None, Transform::IDENTITY);
    let huge = node(&mut scene, None, scaled(1e30, 1.0, 1.0));
    let overflowed = node(&mut scene, Some(huge), scaled(1e30, 1.0, 1.0));
    let broken = node(&mut scene, None, turned(f32::NAN, 0.0, 0.0));
    for bad in [overflowed, broken] {
        for (child, parent) in [(sound, bad), (bad, sound)] {
            let result =
                all_or_nothing(&mut scene, |scene| scene.try_set_parent(child, Some(parent)));
            assert_eq!(result, Err(EditError::NonFinite(bad)));
        }
    }

    let edits: [fn(&mut SceneGraph, _) -> _; 6] = [
        |scene, entity| scene.try_set_world_position(entity, Vec3::INFINITY),
        |scene, entity| scene.set_world_pose(entity, Vec3::ONE, Quat::from_array([0.0; 4])),
        |scene, entity| scene.set_world_matrix(entity, Mat4::NAN),
        |scene, entity| scene.rotate_around(entity, Vec3::NAN, Quat::IDENTITY),
        |scene, entity| scene.look_at(entity, Vec3::NAN, Vec3::Y),
        |scene, entity| scene.look_at(entity, Vec3::X, Vec3::NAN),
    ];
    let (bare, gone) = (scene.spawn(), stale(&mut scene));
    let errors = [EditError::NonFinite(sound), EditError::NoTransform(bare), EditError::Dead(gone)];
    for edit in edits {
        for error in errors.clone() {
            assert_eq!(all_or_nothing(&mut scene, |scene| edit(scene, error.entity())), Err(error));
        }
    }
}

#[test]
fn placing_changes_only_the_translation_and_needs_a_finite_parent() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, turned(0.0, 0.0, 90.0).with_scale(Vec3::splat(2.0)));
    let before = turned(10.0, 400.0, 30.0).with_scale(vec3(1.0, -2.0, 3.0));
    let child = node(&mut scene, Some(parent), before);
    assert!(scene.set_world_position(child, vec3(0.0, 6.0, 0.0)));
    assert_eq!(local(&scene, child), Transform { translation: vec3(3.0, 0.0, 0.0), ..before });

    scene.insert(parent, turned(f32::NAN, 0.0, 0.0)).unwrap();
    let result = all_or_nothing(&mut scene, |scene| scene.try_set_world_position(child, Vec3::X));
    assert_eq!(result, Err(EditError::NonFinite(parent)));
}

#[test]
fn group_without_a_transform_gains_one_to_keep_its_children_still() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, Transform::from_xyz(3.0, 0.0, 0.0));
    let (group, other) = (scene.spawn(), scene.spawn());
    let leaf = node(&mut scene, Some(group), Transform::from_xyz(1.0, 0.0, 0.0));

    assert!(scene.set_parent(group, Some(other)));
    assert_eq!(scene.get::<Transform>(group), None);
    assert!(scene.set_parent(group, Some(parent)));
    assert_eq!(scene.world_position(leaf), Vec3::X);
}

#[test]
fn node_that_ignores_its_parent_is_edited_in_world_space() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, scaled(0.0, 2.0, 2.0));
    let child = node(&mut scene, None, Transform::from_xyz(1.0, 2.0, 3.0));
    scene.insert(child, IgnoreParentTransform).unwrap();
    assert!(scene.set_parent(child, Some(parent)));
    assert_eq!(scene.world_position(child), vec3(1.0, 2.0, 3.0));
    assert!(scene.set_world_position(child, Vec3::ONE));
    assert_eq!(local(&scene, child).translation, Vec3::ONE);
}

#[test]
fn member_of_a_loop_can_be_placed_and_can_leave_with_its_pose() {
    let mut scene = SceneGraph::new();
    let [a, b, _] = looped(&mut scene);
    scene.insert(b, Transform::from_xyz(1.0, 0.0, 0.0)).unwrap();
    assert!(scene.set_world_position(a, Vec3::Y) && scene.set_parent(a, None));
    assert_eq!(local(&scene, a).translation, Vec3::Y);
}

#[test]
fn pitch_of_ninety_survives_a_quaternion() {
    for pitch in [90.0, -90.0] {
        let pole = turned(pitch, 30.0, 70.0);
        assert_same_pose(Transform::IDENTITY.with_quat(pole.quat()).matrix(), pole.matrix());
        assert_near(pole.with_quat(pole.quat()).rotation, pole.rotation);
    }
}

#[test]
fn angles_stay_near_the_last_ones_over_a_pole_and_past_a_full_turn() {
    let mut last = Transform::IDENTITY;
    for pitch in (8..80).map(|step| step as f32 * 10.0) {
        last = last.with_quat(turned(pitch, 0.0, 0.0).quat());
        assert_near(last.rotation, vec3(pitch, 0.0, 0.0));
    }
    let far = turned(0.0, 1e9, 0.0).with_quat(turned(0.0, 12.5, 0.0).quat());
    assert_near(far.rotation, vec3(0.0, 12.5, 0.0));
}

#[test]
fn looking_straight_down_is_finite_and_looking_at_the_eye_is_an_error() {
    let mut scene = SceneGraph::new();
    let eye = node(&mut scene, None, Transform::from_xyz(0.0, 10.0, 0.0));
    scene.look_at(eye, Vec3::ZERO, Vec3::Y).unwrap();
    assert_eq!(local(&scene, eye).rotation, vec3(-90.0, 0.0, 0.0));
    assert_eq!(scene.global_transform(eye).forward(), Vec3::NEG_Y);

    let parent = node(&mut scene, None, turned(11.0, 22.0, 33.0));
    assert!(scene.set_parent_local(eye, Some(parent)));
    let own = scene.world_position(eye);
    let result = all_or_nothing(&mut scene, |scene| scene.look_at(eye, own, Vec3::Y));
    assert_eq!(result, Err(EditError::NoDirection(eye)));
}

#[test]
fn two_mirrors_cancel() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, scaled(-1.0, 1.0, 1.0));
    let children = [1.0, -1.0].map(|y| node(&mut scene, Some(parent), scaled(1.0, y, 1.0)));
    assert_eq!(children.map(|child| scene.global_transform(child).is_mirrored()), [true, false]);
}

#[test]
fn normals_stay_at_right_angles_to_a_stretched_or_flattened_surface() {
    let mut scene = SceneGraph::new();
    let [stretched, flat] = [scaled(-2.0, 1.0, 1.0), scaled(2.0, 0.0, 2.0)]
        .map(|local| node(&mut scene, None, local))
        .map(|entity| scene.global_transform(entity));
    assert_eq!(stretched.normal_matrix() * vec3(1.0, 1.0, 0.0), vec3(-0.5, 1.0, 0.0));
    assert_eq!((flat.normal_matrix() * Vec3::Y).normalize(), Vec3::Y);
    assert_eq!((stretched.right(), flat.up()), (Vec3::NEG_X, Vec3::ZERO));
}

#[test]
fn rotating_about_a_pivot_moves_and_turns() {
    let mut scene = SceneGraph::new();
    let door = node(&mut scene, None, Transform::from_xyz(3.0, 0.0, 0.0));
    scene.rotate_around(door, vec3(2.0, 0.0, 0.0), QUARTER_ABOUT_Y).unwrap();
    assert_eq!(
        local(&scene, door),
        Transform { translation: vec3(2.0, 0.0, -1.0), ..turned(0.0, 90.0, 0.0) }
    );
    assert!(scene.global_transform(door).rotation().abs_diff_eq(QUARTER_ABOUT_Y, 1e-6));
}

#[test]
fn points_and_directions_convert_between_any_two_spaces() {
    let mut scene = SceneGraph::new();
    let a = node(&mut scene, None, Transform { translation: Vec3::X, ..turned(0.0, 0.0, 90.0) });
    let b = node(&mut scene, None, Transform { translation: Vec3::Z, ..scaled(2.0, 2.0, 2.0) });
    let flat = node(&mut scene, None, scaled(0.0, 1.0, 1.0));
    let gone = stale(&mut scene);

    assert_eq!(scene.convert_point(Some(a), None, Vec3::X), Ok(vec3(1.0, 1.0, 0.0)));
    assert_eq!(scene.convert_point(Some(a), Some(b), Vec3::X), Ok(vec3(0.5, 0.5, -0.5)));
    assert_eq!(scene.convert_direction(Some(a), Some(b), Vec3::X), Ok(vec3(0.0, 0.5, 0.0)));
    assert_eq!(scene.convert_point(Some(flat), None, Vec3::ONE), Ok(vec3(0.0, 1.0, 1.0)));
    assert_eq!(scene.convert_point(None, Some(flat), Vec3::ONE), Err(EditError::Singular(flat)));
    assert_eq!(scene.convert_direction(Some(gone), None, Vec3::X), Err(EditError::Dead(gone)));
}

#[test]
fn decompose_refuses_only_what_is_not_finite_in_single_precision() {
    let hint = Transform::IDENTITY;
    assert_eq!(decompose(DMat4::NAN, &hint), None);
    for huge in [1e60, 1e200] {
        assert_eq!(decompose(DMat4::IDENTITY * huge, &hint), None);
    }
    assert_eq!(decompose(DMat4::ZERO, &hint), Some((scaled(0.0, 0.0, 0.0), None)));
    let mirror = scaled(1.0, 1.0, -3.0);
    assert_eq!(decompose(mirror.to_dmat4(None), &hint), Some((mirror, None)));
}

#[test]
fn refusal_to_detach_names_the_child() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, scaled(1e-30, 1e-30, 1e-30));
    let child = node(&mut scene, Some(parent), scaled(1e-30, 1e-30, 1e-30));
    for keep in [Keep::World, Keep::WorldWithShear] {
        let result = all_or_nothing(&mut scene, |scene| scene.reparent(child, None, keep));
        assert_eq!(result, Err(EditError::Singular(child)));
    }
}

#[test]
fn edit_that_would_overflow_the_global_is_refused() {
    let mut scene = SceneGraph::new();
    let far = Vec3::X * 3e38;
    let parent = Transform::from_translation(-far).with_scale(Vec3::new(4.0, 1.0, 1.0));
    let parent = node(&mut scene, None, parent);
    let tall = node(&mut scene, Some(parent), scaled(1.0, 3e38, 1.0));
    let outsider = node(&mut scene, None, Transform::from_translation(far));
    let quarter = turned(0.0, 0.0, 90.0).quat();
    let results = [
        all_or_nothing(&mut scene, |scene| scene.set_world_rotation(tall, quarter)),
        all_or_nothing(&mut scene, |scene| scene.look_at(tall, -far + Vec3::Z, Vec3::X)),
        all_or_nothing(&mut scene, |scene| scene.try_set_world_position(tall, far)),
        all_or_nothing(&mut scene, |scene| scene.try_set_parent(outsider, Some(parent))),
    ];
    assert_eq!(results, [tall, tall, tall, outsider].map(|it| Err(EditError::NonFinite(it))));
}
