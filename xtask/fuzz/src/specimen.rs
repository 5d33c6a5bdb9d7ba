//! A scene with most kinds of component, and edits of it.

use hierarchy::glam::{DVec3, Vec3};
use hierarchy::{Entity, Geometry, Transform, World, update_globals};
use renew_collab::{Components, Scene};
use renew_ecs::{Descriptor, History, Patch, Persist};
use renew_visual::DrawList;

use crate::{import_options, open};

/// A component of an application's own.
#[derive(Clone, Default, Persist)]
#[persist(name = "fuzz.Pump")]
pub struct Pump {
    #[persist(range = 0.0..=10.0)]
    pub pressure: f32,
    pub feeds: Vec<Entity>,
    pub label: Option<String>,
}

pub fn components() -> Components {
    Components::new().with(Descriptor::of::<Pump>()).unwrap()
}

pub fn sample_text() -> &'static [u8] {
    include_bytes!("../../../docs/samples/orrery.usda")
}

/// The sample scene, with a pump.
pub fn sample() -> World {
    let mut world = World::new();
    usd_sync::import_stage_into_world(&mut world, open(sample_text()).unwrap(), &import_options())
        .unwrap();
    let root = hierarchy::ordered_roots(&world)[0];
    world.insert(root, Pump { pressure: 1.0, feeds: vec![root], label: None }).unwrap();
    world
}

/// The sample as a shared scene. Each call gives the same ids.
pub fn begin() -> Scene {
    Scene::begin(&mut sample(), &components(), 7, [0; 32])
}

/// Patches of every kind, each of which fits a scene that has just begun.
pub fn edits() -> Vec<Patch> {
    let edits: [fn(&mut World, Entity); 5] = [
        |world, it| world.get_mut::<Transform>(it).unwrap().translation.x += 1.0,
        |world, it| _ = hierarchy::despawn_recursive(world, it),
        |world, it| _ = hierarchy::clone_subtree(world, it),
        |world, it| hierarchy::set_world_position_f64(world, it, DVec3::splat(1e7)).unwrap(),
        |world, it| {
            let mut geometry = Geometry::default();
            geometry.points = vec![Vec3::X, Vec3::Y, Vec3::Z];
            let mesh = hierarchy::add_geometry(world, geometry);
            world.insert(it, mesh).unwrap();
            world.insert(it, Pump { feeds: vec![it], ..Pump::default() }).unwrap();
        },
    ];
    let patch = |path, edit: fn(&mut World, Entity)| {
        let scene = begin();
        let (entity, mut world) = (scene.entity(path).unwrap(), scene.into_world());
        let mut history = History::new(&mut world);
        edit(&mut world, entity);
        history.commit(&mut world, "Edit").unwrap()
    };
    ["/Orrery/Sun", "/Orrery/Pennant"].map(|path| edits.map(|edit| patch(path, edit))).concat()
}

/// Does what an application would with any world that it has accepted.
pub fn draw(world: &mut World) {
    update_globals(world);
    let mut list = DrawList::new();
    list.update(world);
    list.pick(Vec3::new(0.0, 50.0, 0.0), Vec3::NEG_Y);
    for (_, draw) in list.iter().take(100) {
        let triangles = draw.model.triangles().unwrap_or_default();
        let mut corners = triangles.iter().flat_map(|it| draw.model.corners(it));
        assert!(corners.all(|it| it.point < draw.points().len()));
    }
}
