//! A user's program that depends on `renew_scene` alone.

use renew_scene::{Angle, Global, Local, Parent, Vec2, World, propagate_world};

fn main() {
    let mut world = World::new();
    let (tank, turret) = (world.spawn(), world.spawn());
    world.insert(tank, Local::new(Vec2::from_ints(10, 0), Angle::QUARTER)).unwrap();
    world.insert(turret, Local::new(Vec2::from_ints(1, 0), Angle::ZERO)).unwrap();
    world.insert(turret, Parent(tank)).unwrap();
    assert_eq!(propagate_world(&mut world).nodes, 2);
    assert_eq!(world.get::<Global>(turret).unwrap().translation(), Vec2::from_ints(10, 1));
}
