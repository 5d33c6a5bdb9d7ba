//! Files that a release wrote must open whole for ever. Never regenerate a fixture: add another.

use hierarchy::glam::Vec3;
use hierarchy::{Camera, Light, Mesh, Shape, World, find_by_path, is_visible, world_position};
use usd_sync::{ImportOptions, import_usd_into_world};

use crate::support::{assert_near, assert_same_scene};

fn open(name: &str) -> World {
    let path = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut world = World::new();
    let imported = import_usd_into_world(&mut world, path, &ImportOptions::default()).unwrap();
    assert!(imported.report().is_empty() && imported.stage().warnings().is_empty());
    world
}

#[test]
fn version_1_export_and_override_layer_open_whole() {
    let worlds = ["v1/exported.usda", "v1/edits.usda"].map(open);
    assert_same_scene(&worlds[0], &worlds[1]);
    for world in &worlds {
        let find = |path| find_by_path(world, None, path).unwrap();
        let above = |path, below| world_position(world, find(path)) - world_position(world, below);
        let (inner, outer) = (find("Orrery/InnerArm/Red planet"), find("Orrery/OuterArm/Planet"));
        assert_near(above("Orrery/InnerArm/Red planet/Flag", inner), [0.0, 0.25, 0.0]);
        assert_near(above("Orrery/OuterArm/Planet/MoonArm", outer), [0.0; 3]);
        assert!(!is_visible(world, find("Orrery/OuterArm/Planet/Ring")));
        assert_eq!(world.get::<Light>(find("Key")).unwrap().color, Vec3::new(1.0, 0.7, 0.4));

        assert_eq!(world.entities().len(), 26);
        assert_eq!(world.query::<&Shape>().count(), 15);
        assert_eq!((world.query::<&Mesh>().count(), world.query::<&Camera>().count()), (1, 1));
    }
}
