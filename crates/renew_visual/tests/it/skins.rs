//! Skeletons, skins and blend shapes.

use hierarchy::glam::{Mat4, Quat, Vec3};
use hierarchy::{Entity, Geometry, Transform, World, add_geometry, update_globals};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renew_visual::{
    BlendShape, DrawChange, DrawList, Influences, Joints, Offsets, Rig, Skeleton, SkeletonPose,
    Skin, add_asset, capture_pose, palette, posed_points, spawn_joints,
};

const POINTS: [Vec3; 3] = [Vec3::ZERO, Vec3::Y, Vec3::new(0.0, 2.0, 0.0)];
const WEIGHTS: [f32; 6] = [1.0, 0.0, 0.5, 0.5, 0.0, 1.0];

/// An arm along Y with its elbow at 1. Returns the mesh, and the skeleton, which holds its own pose.
pub(crate) fn arm(world: &mut World) -> (Entity, Entity) {
    let (mesh, skeleton) = (world.spawn(), world.spawn());
    let matrices = vec![Mat4::IDENTITY, Mat4::from_translation(Vec3::Y)];
    let rig = Rig::new(vec!["Arm".into(), "Arm/Elbow".into()], matrices.clone(), matrices);
    let rig = add_asset(world, rig.unwrap());
    let geometry = add_geometry(world, Geometry::new(POINTS.into(), vec![3], vec![0, 1, 2]));
    let mut skin = Skin::default();
    skin.skeleton = skeleton;
    skin.influences = Some(add_asset(world, Influences::new(2, [0, 1].repeat(3), WEIGHTS.into())));
    world.insert(skeleton, Skeleton::new(rig, skeleton)).unwrap();
    world.insert(mesh, geometry).unwrap();
    world.insert(mesh, skin).unwrap();
    (mesh, skeleton)
}

fn bent(rotation: Quat) -> SkeletonPose {
    let mut pose = SkeletonPose::default();
    pose.joints = vec!["Arm/Elbow".into()];
    (pose.translations, pose.rotations, pose.scales) =
        (vec![Vec3::Y], vec![rotation], vec![Vec3::ONE]);
    pose
}

fn assert_tip(world: &World, mesh: Entity, wanted: [f32; 3]) {
    let tip = posed_points(world, mesh).unwrap().0[2];
    assert!(tip.abs_diff_eq(wanted.into(), 1e-5), "{tip}");
}

#[test]
fn a_skin_follows_the_pose_and_then_the_joints_which_can_be_captured() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    let (mesh, skeleton) = arm(&mut world);
    assert_tip(&world, mesh, [0.0, 2.0, 0.0]);
    world.insert(skeleton, bent(Quat::from_xyzw(0.0, 0.0, 1.0, 1.0).normalize())).unwrap();
    assert_tip(&world, mesh, [-1.0, 1.0, 0.0]);

    let elbow = spawn_joints(&mut world, skeleton).unwrap()[1];
    assert_tip(&world, mesh, [-1.0, 1.0, 0.0]);
    update_globals(&mut world);
    list.update(&world);
    world.get_mut::<Transform>(elbow).unwrap().rotation.z = -90.0;
    update_globals(&mut world);
    let [DrawChange::Moved(id)] = list.update(&world)[..] else { panic!("it did not move") };
    assert!(list.get(id).unwrap().points()[2].abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 1e-5));

    capture_pose(&mut world, skeleton).unwrap();
    world.remove::<Joints>(skeleton);
    assert_tip(&world, mesh, [1.0, 1.0, 0.0]);
}

#[test]
fn a_blend_shape_passes_through_its_in_between_and_beyond_its_ends() {
    let mut world = World::new();
    let (mesh, skeleton) = arm(&mut world);
    let mut offsets = Offsets::new(vec![2, 99], vec![Vec3::X; 2]);
    offsets.shapes.insert(0, (0.5, vec![Vec3::Z]));
    let offsets = add_asset(&mut world, offsets);
    world.insert(mesh, BlendShape { offsets }).unwrap();
    world.get_mut::<Skin>(mesh).unwrap().blend_shapes = vec![("flex".into(), mesh)];
    for (weight, x, z) in [(0.25, 0.0, 0.5), (0.75, 0.5, 0.5), (1.5, 2.0, -1.0), (-0.5, 0.0, -1.0)]
    {
        let mut pose = SkeletonPose::default();
        (pose.blend_shapes, pose.weights) =
            (vec!["other".into(), "flex".into()], vec![9.0, weight]);
        world.insert(skeleton, pose).unwrap();
        assert_tip(&world, mesh, [x, 2.0, z]);
    }
}

#[test]
fn influences_that_do_not_fit_leave_the_mesh_in_its_own_space() {
    let mut world = World::new();
    let (mesh, _) = arm(&mut world);
    for (per_point, joints) in [(1, vec![0, 1, 2]), (1, vec![0, 1]), (0, vec![])] {
        let influences = Influences::new(per_point, joints.clone(), vec![1.0; joints.len()]);
        let influences = add_asset(&mut world, influences);
        world.get_mut::<Skin>(mesh).unwrap().influences = Some(influences);
        assert_eq!(posed_points(&world, mesh), Some((POINTS[..].into(), mesh)));
    }
    let two = vec![Mat4::IDENTITY; 2];
    assert_eq!(Rig::new(vec!["A/B".into(), "A".into()], two.clone(), two), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_palette_gives_a_vertex_shader_the_posed_points(
        turn in [-1.0_f32..1.0, -1.0..1.0, -1.0..1.0],
    ) {
        let mut world = World::new();
        let (mesh, skeleton) = arm(&mut world);
        let turn = Vec3::from(turn);
        world.insert(skeleton, bent(Quat::from_vec4(turn.extend(0.5)).normalize())).unwrap();
        world.get_mut::<Skin>(mesh).unwrap().bind = Mat4::from_translation(turn);
        let palette = palette(&world, mesh).unwrap();
        for (index, posed) in posed_points(&world, mesh).unwrap().0.iter().enumerate() {
            let blend = palette[0] * WEIGHTS[2 * index] + palette[1] * WEIGHTS[2 * index + 1];
            prop_assert!(blend.transform_point3(POINTS[index]).abs_diff_eq(*posed, 1e-5));
        }
    }
}

#[test]
fn a_joint_hangs_from_its_longest_listed_ancestor_however_deep_its_path() {
    let deep = format!("a/b{}", "/".repeat(4 << 20));
    let paths = ["a", "a-b", "a/b", "a.b/c", "a/bc", "a/b/c/d", "a/b/c-d", &deep];
    let matrices = vec![Mat4::IDENTITY; paths.len()];
    let rig = Rig::new(paths.map(Into::into).into(), matrices.clone(), matrices).unwrap();
    assert_eq!(rig.parents(), [None, None, Some(0), None, Some(0), Some(2), Some(2), Some(2)]);
}
