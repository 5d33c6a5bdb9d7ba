//! A pose as one value.

use hierarchy::glam::{DMat4, DVec3, Mat4, Vec3};
use hierarchy::{
    IgnoreParentTransform, LocalPose, PoseCursor, Shear, Transform, World, set_world_matrix,
};

fn full_pose() -> LocalPose {
    let mut pose = LocalPose::new(Transform::from_xyz(1.0, 2.0, 3.0));
    pose.shear = Some(Shear { xy: 0.5, xz: 0.0, yz: 0.0 });
    pose.ignores_parent = true;
    pose
}

#[test]
fn a_write_replaces_every_part_and_a_dead_entity_has_none() {
    let mut world = World::new();
    let node = world.spawn();
    for pose in [full_pose(), LocalPose::default(), full_pose()] {
        pose.write(&mut world, node).unwrap();
        assert_eq!(LocalPose::of(&world, node), Some(pose));
    }
    LocalPose::remove(&mut world, node);
    world.insert(node, Transform::IDENTITY).unwrap();
    assert_eq!(LocalPose::of(&world, node), Some(LocalPose::default()));

    world.despawn(node);
    assert_eq!(full_pose().write(&mut world, node).unwrap_err().entity, node);
    world.store_mut().overwrite(node, Transform::IDENTITY);
    assert_eq!(LocalPose::of(&world, node), None);
}

#[test]
fn a_cursor_reports_each_slot_once_whichever_parts_changed() {
    let (mut world, mut cursor) = (World::new(), PoseCursor::new());
    let nodes = [(); 5].map(|()| world.spawn());
    nodes.iter().for_each(|&node| full_pose().write(&mut world, node).unwrap());
    assert!(cursor.read(&world).is_reset());

    world.get_mut::<Transform>(nodes[4]).unwrap().scale.x = 2.0;
    world.remove::<IgnoreParentTransform>(nodes[0]);
    world.despawn(nodes[3]);
    world.remove::<Shear>(nodes[1]);
    let changes = cursor.read(&world);
    assert!(!changes.is_reset() && changes.eq([0, 1, 3, 4]));
    assert!(cursor.read(&World::new()).is_reset());
}

#[test]
fn writing_the_same_nan_again_is_no_change() {
    let (mut world, mut cursor) = (World::new(), PoseCursor::new());
    let (node, pose) = (world.spawn(), LocalPose::new(Transform::from_translation(Vec3::NAN)));
    for changes in [1, 0] {
        pose.write(&mut world, node).unwrap();
        assert_eq!(cursor.read(&world).count(), changes);
    }
    assert!(LocalPose::of(&world, node).unwrap().is_identical(&pose));
    assert!(!pose.is_identical(&LocalPose::default()));
}

#[test]
fn a_new_matrix_keeps_what_the_pose_is_relative_to() {
    let matrix = DMat4::from_scale(DVec3::splat(2.0));
    let pose = full_pose().with_matrix(matrix).unwrap();
    assert_eq!((pose.to_dmat4(), pose.shear, pose.ignores_parent), (matrix, None, true));

    let mut world = World::new();
    let node = world.spawn();
    full_pose().write(&mut world, node).unwrap();
    set_world_matrix(&mut world, node, Mat4::from_scale(Vec3::splat(2.0))).unwrap();
    assert_eq!(LocalPose::of(&world, node), Some(pose));
}
