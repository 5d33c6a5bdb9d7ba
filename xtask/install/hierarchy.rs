//! A user's program that depends on `hierarchy` alone.

use hierarchy::glam::Vec3;
use hierarchy::{Transform, World, set_parent_local, spawn_named, world_position};

fn main() {
    let mut world = World::new();
    let [arm, hand] = ["arm", "hand"].map(|name| spawn_named(&mut world, name));
    world.get_mut::<Transform>(arm).unwrap().translation = Vec3::X;
    assert!(set_parent_local(&mut world, hand, Some(arm)));
    assert_eq!(world_position(&world, hand), Vec3::X);
}
