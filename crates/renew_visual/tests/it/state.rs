//! The components and assets as state.

use std::fmt::Debug;

use hierarchy::glam::{Mat4, Quat, Vec2, Vec3};
use hierarchy::{Interpolation, Parent, Primvar, World, clone_subtree, despawn_recursive};
use renew_ecs::{Asset, History};
use renew_visual::{
    Indices, Influences, Instances, Offsets, Rig, Skin, UvSet, posed_points, register_components,
};

use crate::skins::arm;

#[test]
fn a_copy_of_a_character_has_its_own_skeleton_and_an_undo_brings_back_its_assets() {
    let mut world = World::new();
    register_components(&mut world).unwrap();
    let (mesh, skeleton) = arm(&mut world);
    world.insert(skeleton, Parent(mesh)).unwrap();
    let mut history = History::new(&mut world);

    let copy = clone_subtree(&mut world, mesh).unwrap();
    let own = world.get::<Skin>(copy).unwrap().skeleton;
    assert_eq!(hierarchy::parent_of(&world, own), Some(copy));

    [mesh, copy].iter().for_each(|&it| _ = despawn_recursive(&mut world, it));
    history.commit(&mut world, "Delete").unwrap();
    assert_eq!(world.collect_assets(), Ok(3));
    history.undo(&mut world).unwrap();
    assert_eq!(posed_points(&world, mesh).unwrap().1, skeleton);
}

fn check_bytes<A: Asset + PartialEq + Debug>(asset: A) -> Vec<u8> {
    let mut bytes = Vec::new();
    asset.write(&mut |piece| bytes.extend_from_slice(piece));
    assert_eq!(A::read(&bytes).unwrap(), asset);
    assert!((0..bytes.len()).all(|len| A::read(&bytes[..len]).is_err()));
    assert!(A::read(&[&bytes[..], &[0]].concat()).is_err());
    assert!(A::read(&[0xff; 64]).is_err());
    bytes
}

#[test]
fn an_asset_reads_back_from_its_bytes_and_from_no_part_of_them() {
    assert_eq!(check_bytes(Indices(vec![258])), [1, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0, 0]);
    check_bytes(Indices((0..1500).collect()));
    check_bytes(UvSet(Primvar::new(Interpolation::FaceVarying, vec![Vec2::X])));
    check_bytes(Influences::new(2, vec![0, 1], vec![0.5, 0.5]));
    check_bytes(Offsets::new(vec![3], vec![Vec3::Y]));
    check_bytes(Rig::new(vec!["É".into()], vec![Mat4::ZERO], vec![Mat4::IDENTITY]).unwrap());
    let mut instances = Instances::default();
    (instances.prototypes, instances.orientations) = (vec![1], vec![Quat::IDENTITY]);
    check_bytes(instances);
}
