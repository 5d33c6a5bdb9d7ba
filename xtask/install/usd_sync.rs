//! A user's program that depends on `usd_sync` alone.

use usd_sync::hierarchy::World;
use usd_sync::{export_world_to_usd, import_usd_into_world};

fn main() {
    let mut world = World::new();
    import_usd_into_world(&mut world, "orrery.usda", &Default::default()).unwrap();
    assert!(export_world_to_usd(&world).unwrap().contains(r#"def Sphere "Sun""#));
}
