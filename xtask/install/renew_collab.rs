//! A user's program that depends on `renew_collab` alone.

use renew_collab::Service;
use renew_collab::hierarchy::{World, spawn_named};

fn main() {
    let mut first = World::new();
    spawn_named(&mut first, "Hall");
    drop(Service::open("state", &mut first, Default::default()).unwrap());
    let service = Service::open("state", &mut World::new(), Default::default()).unwrap();
    assert!(service.scene().entity("/Hall").is_some());
}
