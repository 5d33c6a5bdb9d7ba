//! A user's program that depends on `renew_ecs` alone.

fn main() {
    let mut world = renew_ecs::World::new();
    let entity = world.spawn();
    world.insert(entity, 7_u32).unwrap();
    assert_eq!(world.get(entity), Some(&7_u32));
}
