//! A user's program that depends on `renew_visual` alone.

use renew_visual::DrawList;
use renew_visual::hierarchy::glam::Vec3;
use renew_visual::hierarchy::{Shape, Transform, World, update_globals};

fn main() {
    let (mut world, mut list) = (World::new(), DrawList::new());
    world.spawn_with((Shape::default(), Transform::from_xyz(0.0, 0.0, -5.0)));
    update_globals(&mut world);
    let _changes = list.update(&world);
    assert_eq!(list.pick(Vec3::ZERO, Vec3::NEG_Z).unwrap().distance, 4.0);
}
