//! The built-in components as saved state.

use hierarchy::glam::Vec3;
use hierarchy::renew_ecs::WorldSnapshot;
use hierarchy::*;

fn registered() -> World {
    let mut world = World::new();
    register_components(&mut world).unwrap();
    world
}

/// One of every built-in.
fn showroom() -> (World, Entity) {
    let mut world = registered();
    let [root, lamp] = ["room", "lamp"].map(|name| spawn_named(&mut world, name));
    assert!(set_parent_local(&mut world, lamp, Some(root)) && mark_teleported(&mut world, lamp));
    let mesh = add_geometry(&mut world, Shape::new(ShapeKind::CUBE).to_geometry());
    world.insert(root, mesh).unwrap();
    world.insert(root, Camera::default()).unwrap();
    world.insert(root, IgnoreParentTransform).unwrap();
    world.insert(root, Shape::new(ShapeKind::CAPSULE)).unwrap();
    world.insert(root, Transient).unwrap();
    world.insert(lamp, Light::new(LightKind::DISTANT)).unwrap();
    world.insert(lamp, Shear { xy: 0.25, xz: 0.5, yz: 0.75 }).unwrap();
    world.insert(lamp, SourceName::new("Lamp_1")).unwrap();
    world.insert(lamp, Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(Vec3::Y)).unwrap();
    world.insert(lamp, TypeName::new("DistantLight")).unwrap();
    world.insert(lamp, Visibility::HIDDEN).unwrap();
    update_globals(&mut world);
    (world, root)
}

#[test]
fn names_and_encodings_of_the_built_ins_never_change() {
    assert_eq!(showroom().0.digest(), Ok(12_305_896_079_786_119_760));
}

#[test]
fn a_built_in_under_another_name_does_not_keep_the_rest_out() {
    let mut world = World::new();
    world.register::<Parent>("game.Parent").unwrap();
    world.register_derived::<Camera>().unwrap();
    let error = register_components(&mut world).unwrap_err();
    assert!(matches!(error, RegisterError::AlreadyNamed { name: "game.Parent", .. }));

    let [arm, hand] = ["arm", "hand"].map(|name| spawn_named(&mut world, name));
    assert!(set_parent(&mut world, hand, Some(arm)));
    let copy = clone_subtree(&mut world, arm).unwrap();
    assert_eq!(name_of(&world, children(&world, copy)[0]), "hand");
}

#[test]
fn a_restore_brings_back_a_subtree_with_its_geometry_and_children() {
    let (mut world, root) = showroom();
    let (lamp, mut snapshot) = (children(&world, root)[0], WorldSnapshot::new());
    let global = world.get::<GlobalTransform>(lamp).copied();
    world.save(&mut snapshot).unwrap();
    assert_eq!(despawn_recursive(&mut world, root), 2);
    world.remove_resource::<GeometryTable>();
    assert_eq!(update_globals(&mut world).nodes, 0);

    world.restore(&snapshot).unwrap();
    assert_eq!(children(&world, root), [lamp]);
    assert!(geometry_of(&world, root).is_some());
    update_globals(&mut world);
    assert_eq!(world.get(lamp), global.as_ref());
}

fn spawn_meshes(world: &mut World, count: u16) -> Vec<Entity> {
    let spawn = |number: u16| {
        let point = Vec3::splat(number.into());
        let mesh = add_geometry(world, Geometry::new(vec![point], vec![], vec![]));
        world.spawn_with((mesh,))
    };
    (0..count).map(spawn).collect()
}

#[test]
fn one_call_frees_the_geometry_that_nothing_uses() {
    let mut world = registered();
    let meshes = spawn_meshes(&mut world, 2000);
    let freed = std::sync::Arc::downgrade(geometry_of(&world, meshes[1]).unwrap());
    meshes[1..].iter().for_each(|&entity| _ = world.despawn(entity));

    assert_eq!(world.collect_assets(), Ok(1999));
    assert!(geometry_of(&world, meshes[0]).is_some() && freed.upgrade().is_none());
}

#[test]
fn steady_rollback_allocates_nothing() {
    let (mut world, _) = showroom();
    spawn_meshes(&mut world, 2000);
    let mut snapshot = WorldSnapshot::new();
    let mut frame = || {
        world.save(&mut snapshot).unwrap();
        world
            .query_mut::<(&mut Transform, &mut Name)>()
            .for_each(|(_, (pose, _))| pose.scale *= 2.0);
        let spark = world.spawn();
        world.insert(spark, Transform::IDENTITY).unwrap();
        world.restore(&snapshot).unwrap();
    };
    frame();
    assert_eq!(allocation_counter::measure(frame).count_total, 0);
}

#[cfg(feature = "serde")]
#[test]
fn the_saved_form_holds_every_built_in_and_the_geometry() {
    let ((world, root), mut loaded) = (showroom(), registered());
    loaded.load(&world.to_saved().unwrap()).unwrap();
    assert_eq!(loaded.diff(&world), Ok(None));
    assert_eq!(
        geometry_of(&loaded, root).unwrap().to_bytes(),
        geometry_of(&world, root).unwrap().to_bytes()
    );
}

/// The release afd79b9 wrote these, as JSON and with `postcard`. They never change.
#[cfg(feature = "serde")]
#[test]
fn a_released_save_of_every_built_in_opens_whole() {
    let (mut world, _) = showroom();
    let place = renew_scene::Vec2::from_ints(3, -4);
    let flat = world.spawn();
    world.insert(flat, renew_scene::Local::new(place, renew_scene::Angle::QUARTER)).unwrap();

    for saved in [
        serde_json::from_str(include_str!("../fixtures/built-ins-v1.json")).unwrap(),
        postcard::from_bytes(include_bytes!("../fixtures/built-ins-v1.bin")).unwrap(),
    ] {
        let mut loaded = registered();
        loaded.load(&saved).unwrap();
        assert_eq!(loaded.diff(&world), Ok(None));
    }
}

/// An engine keeps these as resources, and a private field could take that away unnoticed.
const _: fn() = || {
    fn shared<T: Send + Sync + std::fmt::Debug + Default + 'static>() {}
    shared::<(World, SceneGraph, WorldSnapshot, Cursor, Interpolator, GeometryTable)>();
    shared::<(renew_scene::Scratch, renew_scene::Interpolator, renew_ecs::Entities)>();
    shared::<(renew_ecs::EntitiesSnapshot, renew_ecs::StoreSnapshot<Parent>)>();
};
