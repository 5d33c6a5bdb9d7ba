//! A whole scene between ticks, against its scalar twin, double precision and the `Interpolator`.

use hierarchy::glam::{DMat4, DVec3, Mat4, Quat, Vec3, vec3};
use hierarchy::renew_tree::Propagator;
use hierarchy::{
    Cursor, DoublePrecision, DoubleTransform, GlobalTransform, IgnoreParentTransform,
    InterpolatedScene, Interpolator, Kernel, LocalPose, Parent, SceneGraph, Shear, Transform,
    configure_propagation,
};
use proptest::collection::vec;
use proptest::prelude::*;
use renew_ecs::WorldSnapshot;

use crate::support::{assert_same_pose, exact_quat, looped, node, number, quat, scaled, turned};

/// Returns where a root is drawn at `alpha` of a tick that takes it between two transforms.
fn between(from: Transform, to: Transform, alpha: f32) -> Mat4 {
    let (mut scene, mut drawn) = (SceneGraph::new(), InterpolatedScene::new());
    let entity = node(&mut scene, None, from);
    drawn.begin_tick(&scene);
    scene.insert(entity, to).unwrap();
    drawn.update(&scene, alpha);
    drawn.globals().get(entity).unwrap().matrix()
}

#[test]
fn wheel_turns_as_its_stored_angle_says() {
    for axis in Vec3::AXES {
        for (start, turn) in [
            (0.0, 240.0),
            (-120.0, 240.0),
            (7e3, 240.0),
            (90.0, -240.0),
            (0.0, 180.0),
            (30.0, 900.0),
        ] {
            let at = |share: f32| {
                let rotation = axis * (start + turn * share) + (Vec3::ONE - axis) * 20.0;
                Transform::IDENTITY.with_rotation(rotation)
            };
            assert_eq!(between(at(0.0), at(1.0), 0.25), at(0.25).matrix(), "{axis} {start} {turn}");
        }
    }
    let steered = between(turned(0.0, 0.0, 0.0), turned(240.0, 10.0, 0.0), 0.5);
    assert_eq!(steered, turned(120.0, 5.0, 0.0).matrix());
}

#[test]
fn angles_that_wrap_or_mean_the_same_take_the_short_way() {
    for (from, to, halfway) in [
        (turned(0.0, 170.0, 0.0), turned(0.0, -170.0, 0.0), turned(0.0, 180.0, 0.0)),
        (turned(0.0, 0.0, 350.0), turned(0.0, 0.0, 30.0), turned(0.0, 0.0, 10.0)),
        (turned(100.0, 0.0, 0.0), turned(80.0, 180.0, 180.0), turned(100.0, 0.0, 0.0)),
    ] {
        assert_same_pose(between(from, to, 0.5), halfway.matrix());
    }
}

#[test]
fn mirror_flips_without_shrinking() {
    let to = scaled(-3.0, 1.0, 1.0).with_rotation(vec3(0.0, 0.0, -30.0));
    for alpha in [0.125, 0.5, 0.75] {
        let wanted = to.with_scale(vec3(-1.0 - 2.0 * alpha, 1.0, 1.0));
        assert_eq!(between(turned(0.0, 0.0, 30.0), to, alpha), wanted.matrix());
    }
    assert_eq!(between(Transform::IDENTITY, to, 0.0), Mat4::IDENTITY);
    assert_eq!(between(scaled(0.0, 1.0, 1.0), scaled(-1.0, 1.0, 1.0), 0.5).x_axis.x, -0.5);
}

#[test]
fn only_what_moved_is_drawn_again_until_it_has_arrived() {
    let (mut scene, mut drawn) = (SceneGraph::new(), InterpolatedScene::new());
    let nodes = Vec::from_iter((0..500).map(|_| node(&mut scene, None, turned(10.0, 20.0, 30.0))));
    let child = node(&mut scene, Some(nodes[7]), Transform::IDENTITY);
    let mut cursor = Cursor::new();
    let mut frame = |drawn: &mut InterpolatedScene, scene: &SceneGraph, alpha| {
        drawn.update(scene, alpha);
        let count = drawn.globals().changes(&mut cursor).count();
        (count, drawn.globals().get(child).unwrap().position().x)
    };
    drawn.begin_tick(&scene);
    assert_eq!(frame(&mut drawn, &scene, 0.5), (501, 0.0));
    scene.get_mut::<Transform>(nodes[7]).unwrap().translation.x = 8.0;
    assert_eq!(frame(&mut drawn, &scene, 0.25), (2, 2.0));
    assert_eq!(frame(&mut drawn, &scene, 0.75), (2, 6.0));
    drawn.begin_tick(&scene);
    drawn.begin_tick(&scene);
    assert_eq!(frame(&mut drawn, &scene, 0.25), (2, 8.0));
    assert_eq!(frame(&mut drawn, &scene, 0.75), (0, 8.0));
}

#[test]
fn drawing_ends_on_a_loop_and_forgets_another_world() {
    let (mut scene, mut drawn) = (SceneGraph::new(), InterpolatedScene::new());
    let [a, _, c] = looped(&mut scene);
    drawn.begin_tick(&scene);
    scene.insert(a, Transform::from_xyz(4.0, 0.0, 0.0)).unwrap();
    let digest = scene.digest();
    assert_eq!(drawn.update(&scene, 0.5).cyclic, 1);
    assert_eq!(drawn.globals().get(c).unwrap().position(), vec3(2.0, 0.0, 0.0));
    assert_eq!(scene.digest(), digest);

    assert_eq!(drawn.update(&SceneGraph::new(), 0.5).nodes, 0);
    assert!(drawn.globals().is_empty());
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn quaternions_turn_steadily_the_short_way(
        pairs in vec((quat(), quat(), 0..8_i32), 1..100),
        alpha in 0.0..1.0_f32,
    ) {
        let (mut scene, mut drawn) = (SceneGraph::new(), InterpolatedScene::new());
        let nodes = Vec::from_iter(pairs.iter().map(|_| scene.spawn_named("")));
        let stored = |scene: &SceneGraph| {
            Vec::from_iter(scene.query::<&Transform>().map(|(_, it)| exact_quat(it.rotation.into())))
        };
        scene.set_rotations(&nodes, &Vec::from_iter(pairs.iter().map(|it| it.0))).unwrap();
        let before = stored(&scene);
        drawn.begin_tick(&scene);
        // Turns of every size, down to those that single precision hardly shows.
        let turn = |&(from, to, digits): &(Quat, Quat, i32)| {
            (from.as_dquat().normalize() + to.as_dquat().normalize() * 9.0 * 0.1_f64.powi(digits)).as_quat()
        };
        scene.set_rotations(&nodes, &Vec::from_iter(pairs.iter().map(turn))).unwrap();
        drawn.update(&scene, alpha);
        for ((from, to), (_, global)) in before.into_iter().zip(stored(&scene)).zip(drawn.globals().iter()) {
            let wanted = DMat4::from_quat(from.slerp(to, alpha.into()).normalize());
            prop_assert!(global.matrix().as_dmat4().abs_diff_eq(wanted, 2e-6), "{from} {to}");
        }
    }

    #[test]
    fn every_kernel_gives_the_bits_of_one_at_a_time(
        nodes in vec((prop::array::uniform18(number()), any::<u32>()), 1..100),
        alpha in prop_oneof![4 => 0.0..1.0_f32, 1 => Just(0.0), 1 => Just(1.0), 1 => Just(f32::NAN)],
    ) {
        for kernel in Kernel::available() {
            let (mut scene, mut drawn) = (SceneGraph::new(), InterpolatedScene::new());
            configure_propagation(&mut scene, kernel, Propagator::new());
            let (mut entities, mut ends) = (Vec::new(), Vec::new());
            for (at, &(numbers, kept)) in nodes.iter().enumerate() {
                let [from, mut to]: [[f32; 9]; 2] = bytemuck::cast(numbers);
                (0..9).filter(|at| kept >> (2 * at) & 3 != 0).for_each(|at| to[at] = from[at]);
                let parent = (at % 3 != 0).then(|| entities[at - 1]);
                entities.push(node(&mut scene, parent, bytemuck::cast(from)));
                ends.push(bytemuck::cast::<_, Transform>(to));
            }
            drawn.begin_tick(&scene);
            entities.iter().zip(ends).for_each(|(&entity, end)| _ = scene.insert(entity, end));
            drawn.update(&scene, alpha);
            for entity in entities {
                let wanted = drawn.global_transform(&scene, entity, alpha);
                prop_assert_eq!(drawn.globals().get(entity), Some(&wanted), "{:?}", kernel);
            }
        }
    }

    /// Turns are small and nothing mirrors, so the `Interpolator` must agree too.
    #[test]
    fn kept_scene_follows_every_kind_of_edit(
        frames in vec((any::<bool>(), 0.0..1.0_f32, vec((0..19_u8, 0..12_usize, 0..12_usize), 0..4)), 40),
        is_far: bool,
    ) {
        let mut scene = SceneGraph::new();
        // Bystanders, so that most passes are partial.
        (0..100).for_each(|_| _ = scene.spawn_named(""));
        let mut handles = [(); 12].map(|()| scene.spawn_named(""));
        (1..12).for_each(|at| _ = scene.set_parent_local(handles[at], Some(handles[(at - 1) / 2])));
        let (mut drawn, mut plain) = (InterpolatedScene::new(), Interpolator::new());
        let mut snapshot = WorldSnapshot::new();
        scene.save(&mut snapshot).unwrap();
        for (is_new_tick, alpha, edits) in frames {
            if is_new_tick {
                drawn.begin_tick(&scene);
                plain.begin_tick(&scene);
            }
            for (kind, a, b) in edits {
                let (entity, number) = (handles[a], b as f32);
                let moved = Transform::from_xyz(number, 1.0, 0.0).with_rotation(Vec3::splat(number));
                match kind {
                    0 | 1 => drop(scene.set_parent_local(entity, Some(handles[b]))),
                    2 => drop(scene.remove::<Parent>(entity)),
                    3 => drop(scene.remove::<Transform>(entity)),
                    4 if b < 4 => drop(scene.insert(entity, IgnoreParentTransform)),
                    4 => drop(scene.remove::<IgnoreParentTransform>(entity)),
                    5 => drop(scene.mark_teleported(entity)),
                    6 => {
                        scene.despawn(entity);
                        handles[a] = scene.spawn_named("");
                    }
                    7 if b < 3 => scene.restore(&snapshot).unwrap(),
                    7 => scene.save(&mut snapshot).unwrap(),
                    8 if b < 4 => drop(scene.insert(entity, Shear { xy: number, xz: 0.0, yz: 0.5 })),
                    8 => drop(scene.remove::<Shear>(entity)),
                    14..17 if is_far => {
                        let part = DVec3::splat(f64::from(number) / 3.0);
                        let pose = DoubleTransform::from_translation(part).with_rotation(part);
                        _ = LocalPose::from(pose).write(&mut scene, entity);
                    }
                    17 => drop(scene.remove::<DoublePrecision>(entity)),
                    18 if is_far => drop(scene.set_origin(DVec3::splat(f64::from(number) / 7.0))),
                    _ => drop(scene.insert(entity, moved)),
                }
            }
            for alpha in [1.0, alpha] {
                assert_eq!(drawn.update(&scene, alpha), scene.update_globals());
                prop_assert_eq!(drawn.globals().len(), scene.query::<&Transform>().count());
                for (entity, global) in drawn.globals().iter() {
                    prop_assert_eq!(*global, drawn.global_transform(&scene, entity, alpha));
                    prop_assert!(global.matrix().abs_diff_eq(plain.matrix(&scene, entity, alpha), 1e-3));
                    prop_assert!(alpha < 1.0 || scene.get::<GlobalTransform>(entity) == Some(global));
                }
            }
        }
    }
}
