//! A saved world of any version loads whole or changes nothing. One that loads can be drawn, and comes
//! back the same from another save.

#![no_main]

use libfuzzer_sys::fuzz_target;
use renew_ecs::{Descriptor, World};
use renew_fuzz::{Pump, begin, draw, seed};

fn blank() -> World {
    let mut world = World::new();
    renew_visual::register_components(&mut world).unwrap();
    world.register_descriptor(Descriptor::of::<Pump>()).unwrap();
    world
}

fn seeds() -> [Vec<u8>; 2] {
    let world = begin().into_world();
    let first = include_bytes!("../../../../crates/hierarchy/tests/fixtures/built-ins-v1.bin");
    [postcard::to_allocvec(&world.to_saved().unwrap()).unwrap(), first.to_vec()]
}

fuzz_target!(init: seed("saved", seeds()), |bytes: &[u8]| {
    let Ok(saved) = postcard::from_bytes(bytes) else { return };
    let (mut world, mut copy) = (blank(), blank());
    if world.load(&saved).is_ok() {
        copy.load(&world.to_saved().unwrap()).unwrap();
        draw(&mut world);
    }
    draw(&mut copy);
    assert_eq!(world.digest(), copy.digest());
});
