//! A user's program that depends on `renew_ecs` alone.

#[derive(Clone, Debug, PartialEq, renew_ecs::Persist)]
struct Ammo(u32);

fn main() {
    let mut world = renew_ecs::World::new();
    world.register::<Ammo>("game.Ammo").unwrap();
    let entity = world.spawn_with((Ammo(7),));
    assert_eq!(world.try_clone().unwrap().get(entity), Some(&Ammo(7)));
}
