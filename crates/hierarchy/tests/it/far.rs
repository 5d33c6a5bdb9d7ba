//! Scenes 10,000 km out, against a reference in double precision.

use hierarchy::glam::{DMat4, DQuat, DVec3, Quat, Vec3, dvec3};
use hierarchy::renew_ecs::History;
use hierarchy::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{exact_quat, node, turned};

const FAR: DVec3 = dvec3(6_000_000.37, -7_000_000.21, 3_800_000.11);
const TENTH_OF_A_MILLIMETRE: f64 = 1e-4;

fn double(scene: &mut SceneGraph, parent: Option<Entity>, at: DVec3, degrees: DVec3) -> Entity {
    let entity = node(scene, parent, Transform::IDENTITY);
    let pose = DoubleTransform::from_translation(at).with_rotation(degrees);
    LocalPose::from(pose).write(scene, entity).unwrap();
    entity
}

fn is_double(world: &World, entity: Entity) -> bool {
    world.get::<DoublePrecision>(entity).is_some()
}

fn reference(world: &World, entity: Entity) -> DMat4 {
    let DoubleTransform { translation, rotation, scale, shear } =
        LocalPose::of(world, entity).unwrap().double();
    let mut lean = DMat4::IDENTITY;
    [lean.y_axis.x, lean.z_axis.x, lean.z_axis.y] = shear.to_array();
    parent_of(world, entity).map_or(DMat4::IDENTITY, |parent| reference(world, parent))
        * DMat4::from_scale_rotation_translation(scale, exact_quat(rotation), translation)
        * lean
}

fn position(world: &World, entity: Entity) -> DVec3 {
    reference(world, entity).w_axis.truncate()
}

/// Asserts that the reference, the doubles and a pass about an origin nearby all say `wanted`.
#[track_caller]
fn assert_at(scene: &mut SceneGraph, entity: Entity, wanted: DVec3) {
    let (old, eye) = (scene.origin(), wanted + 0.77);
    scene.set_origin(eye);
    scene.update_globals();
    let drawn = eye + scene.get::<GlobalTransform>(entity).unwrap().position().as_dvec3();
    for got in [position(scene, entity), scene.world_position_f64(entity), drawn] {
        assert!(got.distance(wanted) < TENTH_OF_A_MILLIMETRE, "{got} is not {wanted}");
    }
    scene.set_origin(old);
}

/// A turned planet, a site far out on it, and a pump there in single precision.
fn plant() -> (SceneGraph, [Entity; 3]) {
    let mut scene = SceneGraph::new();
    let planet = double(&mut scene, None, DVec3::ZERO, dvec3(23.439_281_1, 100.123_456_789, 0.0));
    let site = double(&mut scene, Some(planet), FAR, dvec3(10.1, 20.2, 30.3));
    let pump = node(&mut scene, Some(site), Transform::from_xyz(0.277, 0.0, 0.0));
    (scene, [planet, site, pump])
}

#[test]
fn a_number_written_to_the_transform_counts_and_the_others_keep_their_precision() {
    let (mut scene, [_, site, _]) = plant();
    scene.get_mut::<Transform>(site).unwrap().translation.y = 5.0;
    scene.set_rotation(site, Quat::IDENTITY).unwrap();
    let wanted = DoubleTransform::from_translation(FAR.with_y(5.0));
    assert_eq!(LocalPose::of(&scene, site).unwrap().double(), wanted);

    let plain = node(&mut scene, None, turned(1.0, 2.0, 3.0));
    let before = LocalPose::of(&scene, plain).unwrap().double();
    scene.insert(plain, DoublePrecision::default()).unwrap();
    assert_eq!(LocalPose::of(&scene, plain).unwrap().double(), before);
}

#[test]
fn every_world_value_in_single_precision_is_relative_to_the_origin() {
    let (mut scene, [_, site, pump]) = plant();
    let (eye, loose) = (position(&scene, site), scene.spawn_named("loose"));
    scene.set_origin(eye);
    assert!(!scene.set_origin(DVec3::NAN));

    assert!(scene.set_world_position(loose, Vec3::Y));
    assert_at(&mut scene, loose, eye + DVec3::Y);
    scene.rotate_around(loose, Vec3::X, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)).unwrap();
    assert_at(&mut scene, loose, eye + dvec3(2.0, 1.0, 0.0));
    scene.look_at(loose, Vec3::Y, Vec3::Y).unwrap();
    assert!(scene.global_transform(loose).forward().abs_diff_eq(Vec3::NEG_X, 1e-6));
    scene.set_world_matrix(site, scene.global_matrix(loose)).unwrap();
    assert_at(&mut scene, pump, eye + dvec3(2.0, 1.0, -0.277));
    scene.set_world_pose(pump, Vec3::Z, Quat::IDENTITY).unwrap();
    assert_at(&mut scene, pump, eye + DVec3::Z);
    assert!(is_double(&scene, loose) && !is_double(&scene, pump));

    let inside = scene.convert_point(None, Some(pump), Vec3::ZERO).unwrap();
    assert!(inside.abs_diff_eq(Vec3::NEG_Z, 1e-5), "{inside}");
    scene.insert(pump, Shape::default()).unwrap();
    let Aabb { min, max } = scene.world_bounds(site).unwrap();
    assert!(min.midpoint(max).abs_diff_eq(Vec3::Z, 1e-5), "{min} {max}");
}

#[test]
fn the_origin_is_no_part_of_the_state_and_the_doubles_are() {
    let (mut scene, [_, site, pump]) = plant();
    let (mut history, start) = (History::new(&mut scene), position(&scene, pump));
    let digest = scene.digest();
    scene.set_origin(FAR);
    assert_eq!(scene.digest(), digest);

    let nudged = position(&scene, site) + DVec3::X * 0.01;
    scene.set_world_position_f64(site, nudged).unwrap();
    history.commit(&mut scene, "Nudge").unwrap();
    let copy = scene.clone_subtree(site).unwrap();
    assert_at(&mut scene, copy, nudged);
    history.commit(&mut scene, "Copy").unwrap();
    (0..2).for_each(|_| _ = history.undo(&mut scene).unwrap());
    assert_eq!((position(&scene, pump), scene.origin()), (start, FAR));

    #[cfg(feature = "serde")]
    {
        let (text, mut read) =
            (serde_json::to_string(&scene.to_saved().unwrap()), SceneGraph::new());
        read.load(&serde_json::from_str(&text.unwrap()).unwrap()).unwrap();
        assert_eq!((position(&read, pump), read.origin()), (start, DVec3::ZERO));
    }
}

#[test]
fn a_node_under_a_turning_planet_is_drawn_on_its_arc() {
    let (mut scene, [planet, site, pump]) = plant();
    let (mut drawn, mut plain) = (InterpolatedScene::new(), Interpolator::new());
    let advance = |scene: &mut SceneGraph, by: f64| {
        let [mut turned, mut moved] =
            [planet, site].map(|it| LocalPose::of(scene, it).unwrap().double());
        turned.rotation.y += 1e-6 * by;
        moved.translation.x += 0.1 * by;
        LocalPose::from(turned).write(scene, planet).unwrap();
        LocalPose::from(moved).write(scene, site).unwrap();
    };
    drawn.begin_tick(&scene);
    plain.begin_tick(&scene);
    advance(&mut scene, 0.25);
    let wanted = position(&scene, pump);
    advance(&mut scene, 0.75);

    scene.set_origin(wanted);
    drawn.update(&scene, 0.25);
    let listed = plain.matrices(&scene, 0.25).last().unwrap().1;
    for got in
        [drawn.globals().get(pump).unwrap().matrix(), plain.matrix(&scene, pump, 0.25), listed]
    {
        assert!(got.w_axis.truncate().length() < 1e-6, "{got}");
    }
}

#[test]
fn one_moved_node_changes_only_the_globals_below_it_in_a_deep_chain_of_doubles() {
    let mut scene = SceneGraph::new();
    let mut nodes = vec![double(&mut scene, None, FAR, DVec3::ZERO)];
    (0..20_000)
        .for_each(|at| nodes.push(double(&mut scene, Some(nodes[at]), DVec3::X, DVec3::ZERO)));
    scene.update_globals();
    let mut cursor = Cursor::new();
    assert_eq!(scene.changes::<GlobalTransform>(&mut cursor).count(), 20_001);
    scene.get_mut::<Transform>(nodes[19_998]).unwrap().translation.y = 8.0;
    scene.update_globals();
    assert_eq!(scene.changes::<GlobalTransform>(&mut cursor).count(), 3);
}

fn vector(size: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-size..size).prop_map(DVec3::from_array)
}

/// Often at or beside a pole.
fn degrees() -> impl Strategy<Value = DVec3> {
    (vector(360.0), -30..20_i32).prop_map(|(angles, power)| match power {
        ..0 => angles.with_x(90.0 + 10_f64.powi(power)),
        _ => angles,
    })
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_matrix_is_split_with_the_precision_of_doubles(
        from in degrees(), to in degrees(), scale in vector(3.0), shear in vector(1e-7),
    ) {
        let wanted = DoubleTransform { translation: FAR, rotation: to, scale, shear }.to_dmat4();
        let hint = DoubleTransform::IDENTITY.with_rotation(from);
        let pose = LocalPose::from(hint).with_matrix(wanted).unwrap();
        prop_assert!(pose.to_dmat4().abs_diff_eq(wanted, 1e-13), "{pose:?}");

        let halfway = hint.lerp(hint.with_rotation(to), 0.5).to_dmat4();
        let arc: DQuat = exact_quat(from).slerp(exact_quat(to), 0.5).normalize();
        prop_assert!(halfway.abs_diff_eq(DMat4::from_quat(arc), 1e-12));
    }

    /// Nodes start in single precision, and gain what each edit takes.
    #[test]
    fn nothing_moves_but_what_an_edit_moves(
        turns in vec(degrees(), 8),
        edits in vec((0..3_u8, 0..11_usize, 0..14_usize, vector(10.0), -1..=1_i8), 30),
    ) {
        let (mut scene, plant) = plant();
        let mut nodes = Vec::from(plant);
        for (at, turn) in turns.into_iter().enumerate() {
            let local = Transform::from_xyz(1.0, 0.3, 0.0).with_rotation(turn.as_vec3());
            nodes.push(node(&mut scene, Some(nodes[at / 2]), local));
        }
        for (kind, a, b, near, side) in edits {
            let (entity, point) = (nodes[a], FAR * f64::from(side) + near);
            if kind == 0 {
                scene.set_world_position_f64(entity, point).unwrap();
                assert_at(&mut scene, entity, point);
                continue;
            }
            let before = Vec::from_iter(nodes.iter().map(|&it| position(&scene, it)));
            let moved = scene.reparent(entity, nodes.get(b).copied(), Keep::World);
            prop_assert!(matches!(moved, Ok(()) | Err(EditError::Cycle(_))), "{moved:?}");
            nodes.iter().zip(before).for_each(|(&it, wanted)| assert_at(&mut scene, it, wanted));
        }
    }
}
