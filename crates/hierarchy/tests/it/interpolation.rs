//! Poses between ticks.

use hierarchy::glam::{Mat4, Vec3, vec3};
use hierarchy::{
    Entity, IgnoreParentTransform, Interpolator, Parent, SceneGraph, Shear, Teleport, Transform,
};
use proptest::collection::vec;
use proptest::prelude::*;
use renew_ecs::WorldSnapshot;

use crate::support::{assert_near, assert_same_pose, looped, node, turned};

fn begin_tick(scene: &SceneGraph) -> Interpolator {
    let mut interpolator = Interpolator::new();
    interpolator.begin_tick(scene);
    interpolator
}

fn halfway(interpolator: &Interpolator, scene: &SceneGraph, entity: Entity) -> Vec3 {
    interpolator.matrix(scene, entity, 0.5).w_axis.truncate()
}

#[test]
fn child_swings_round_with_its_parent_the_short_way() {
    let mut scene = SceneGraph::new();
    let hub = node(&mut scene, None, turned(0.0, 0.0, 300.0));
    let rim = node(&mut scene, Some(hub), Transform::from_xyz(1.0, 0.0, 0.0));
    let start = scene.global_matrix(rim);
    let interpolator = begin_tick(&scene);
    scene.insert(hub, turned(0.0, 0.0, 60.0)).unwrap();

    assert_near(halfway(&interpolator, &scene, rim), Vec3::X);
    assert_same_pose(interpolator.matrix(&scene, hub, 0.75), turned(0.0, 0.0, 30.0).matrix());
    for alpha in [0.0, -1.0] {
        assert_eq!(interpolator.matrix(&scene, rim, alpha), start);
    }
    for alpha in [1.0, 2.0, f32::NAN] {
        assert_eq!(interpolator.matrix(&scene, rim, alpha), scene.global_matrix(rim));
    }
}

#[test]
fn turn_about_any_axis_is_steady() {
    let mut scene = SceneGraph::new();
    let (from, to) = (turned(10.0, -70.0, 200.0), turned(95.0, 30.0, -40.0));
    let entity = node(&mut scene, None, from);
    let interpolator = begin_tick(&scene);
    scene.insert(entity, to).unwrap();
    let expected = Mat4::from_quat(from.quat().slerp(to.quat(), 0.3));
    assert_same_pose(interpolator.matrix(&scene, entity, 0.3), expected);
}

#[test]
fn other_angles_for_the_same_rotation_do_not_spin() {
    let mut scene = SceneGraph::new();
    let entity = node(&mut scene, None, turned(100.0, 0.0, 0.0));
    let interpolator = begin_tick(&scene);
    scene.insert(entity, turned(80.0, 180.0, 180.0)).unwrap();
    assert_same_pose(interpolator.matrix(&scene, entity, 0.5), scene.global_matrix(entity));
}

#[test]
fn scale_and_shear_are_blended() {
    let mut scene = SceneGraph::new();
    let entity = node(&mut scene, None, Transform::IDENTITY);
    let interpolator = begin_tick(&scene);
    scene.get_mut::<Transform>(entity).unwrap().scale.y = 3.0;
    scene.insert(entity, Shear { xy: 1.0, ..Shear::default() }).unwrap();
    assert_eq!(interpolator.matrix(&scene, entity, 0.5).y_axis.truncate(), vec3(0.5, 2.0, 0.0));
}

#[test]
fn object_at_rest_does_not_move_when_it_changes_parent() {
    let mut scene = SceneGraph::new();
    let truck = node(&mut scene, None, Transform::from_xyz(10.0, 0.0, 0.0));
    let crate_ = node(&mut scene, None, Transform::from_xyz(1.0, 2.0, 3.0));
    let label = node(&mut scene, Some(crate_), Transform::from_xyz(0.0, 1.0, 0.0));
    let interpolator = begin_tick(&scene);
    scene.insert(truck, Transform::from_xyz(20.0, 0.0, 0.0)).unwrap();
    assert!(scene.set_parent(crate_, Some(truck)));

    assert_eq!(halfway(&interpolator, &scene, truck), vec3(15.0, 0.0, 0.0));
    assert_eq!(halfway(&interpolator, &scene, crate_), vec3(1.0, 2.0, 3.0));
    assert_eq!(halfway(&interpolator, &scene, label), vec3(1.0, 3.0, 3.0));
}

#[test]
fn group_without_a_transform_does_not_smear_when_reparented_or_teleported() {
    let mut scene = SceneGraph::new();
    let truck = node(&mut scene, None, Transform::from_xyz(10.0, 0.0, 0.0));
    let group = scene.spawn();
    let load = node(&mut scene, Some(group), Transform::from_xyz(1.0, 0.0, 0.0));
    let mut interpolator = Interpolator::new();
    let mut tick = |to: f32, edit: &dyn Fn(&mut SceneGraph) -> bool| {
        interpolator.begin_tick(&scene);
        scene.insert(truck, Transform::from_xyz(to, 0.0, 0.0)).unwrap();
        assert!(edit(&mut scene) && scene.get::<Transform>(group).is_none());
        [group, load].map(|entity| halfway(&interpolator, &scene, entity).x)
    };
    assert_eq!(tick(0.0, &|scene| scene.set_parent(group, Some(truck))), [0.0, 1.0]);
    assert_eq!(tick(10.0, &|_| true), [5.0, 6.0]);
    assert_eq!(tick(20.0, &|scene| scene.mark_teleported(group)), [20.0, 21.0]);
}

#[test]
fn newcomer_does_not_slide_in_from_its_slots_last_occupant() {
    let mut scene = SceneGraph::new();
    let old = node(&mut scene, None, Transform::from_xyz(-9.0, 0.0, 0.0));
    let interpolator = begin_tick(&scene);
    scene.despawn(old);
    let new = node(&mut scene, None, Transform::from_xyz(9.0, 0.0, 0.0));
    assert_eq!(new.index(), old.index());
    assert_eq!(halfway(&interpolator, &scene, new).x, 9.0);
}

#[test]
fn teleport_jumps_for_one_tick_even_if_physics_takes_the_flag() {
    let mut scene = SceneGraph::new();
    let player = node(&mut scene, None, Transform::IDENTITY);
    let hat = node(&mut scene, Some(player), Transform::from_xyz(0.0, 2.0, 0.0));
    let mut interpolator = begin_tick(&scene);
    assert!(
        scene.set_world_position(player, vec3(100.0, 0.0, 0.0)) && scene.mark_teleported(player)
    );
    assert!(scene.get(player).is_some_and(Teleport::is_pending));
    assert!(scene.take_teleport(player) && !scene.take_teleport(player));
    assert_eq!(halfway(&interpolator, &scene, hat), vec3(100.0, 2.0, 0.0));

    interpolator.begin_tick(&scene);
    assert!(scene.set_world_position(player, vec3(102.0, 0.0, 0.0)));
    assert_eq!(halfway(&interpolator, &scene, hat), vec3(101.0, 2.0, 0.0));
}

#[test]
fn drawing_ends_on_a_loop_and_leaves_the_world_alone() {
    let mut scene = SceneGraph::new();
    let [_, _, c] = looped(&mut scene);
    let digest = scene.digest();
    let interpolator = begin_tick(&scene);
    assert_eq!(interpolator.matrices(&scene, 0.5).count(), 3);
    assert_eq!(interpolator.matrix(&scene, c, 0.5), scene.global_matrix(c));
    assert_eq!(scene.digest(), digest);
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn long_lived_interpolator_equals_a_fresh_one(
        ticks in vec(vec((0..10_u8, 0..8_usize, 0..8_usize), 0..5), 1..20),
    ) {
        let mut scene = SceneGraph::new();
        let mut handles = [(); 8].map(|()| scene.spawn_named(""));
        let (mut kept, mut snapshot) = (Interpolator::new(), WorldSnapshot::new());
        scene.save(&mut snapshot).unwrap();
        for edits in ticks {
            kept.begin_tick(&scene);
            let fresh = begin_tick(&scene);
            for (kind, a, b) in edits {
                let (entity, number) = (handles[a], b as f32);
                let moved = Transform::from_xyz(number, 1.0, 0.0).with_rotation(Vec3::splat(number));
                match kind {
                    0 => drop(scene.set_parent(entity, Some(handles[b]))),
                    1 => drop(scene.remove::<Parent>(entity)),
                    2 => drop(scene.remove::<Transform>(entity)),
                    3 => drop(scene.insert(entity, IgnoreParentTransform)),
                    4 => drop(scene.mark_teleported(entity)),
                    5 => {
                        scene.despawn(entity);
                        handles[a] = scene.spawn_named("");
                    }
                    6 if b == 0 => scene.restore(&snapshot).unwrap(),
                    6 => scene.save(&mut snapshot).unwrap(),
                    _ => drop(scene.insert(entity, moved)),
                }
            }
            prop_assert_eq!(kept.matrices(&scene, 0.3).count(), scene.query::<&Transform>().count());
            for (entity, matrix) in kept.matrices(&scene, 0.3) {
                prop_assert_eq!(matrix, fresh.matrix(&scene, entity, 0.3));
                prop_assert_eq!(kept.matrix(&scene, entity, 1.0), scene.global_matrix(entity));
            }
        }
    }
}
