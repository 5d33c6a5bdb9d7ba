//! Random edits of every kind. The interop test's driver uses them too.

use fastrand::Rng;
use hierarchy::glam::Vec3;
use hierarchy::{
    Camera, Entity, Keep, Kind, Light, Name, Shape, Transform, Transient, Visibility, World,
    add_geometry, despawn_recursive, geometry_of, reparent, set_sibling_index, spawn_named,
};

const NAMES: [&str; 8] = ["Leg", "Top", "Seat", "Broken", "Wheel 1", "", "1st", "é\"\n"];

/// Makes one edit, or none if `hierarchy` refuses the one that was drawn.
pub(crate) fn random_edit(world: &mut World, rng: &mut Rng) {
    let all: Vec<_> = world.entities().iter().collect();
    let Some(&entity) = rng.choice(&all) else { return };
    let other = rng.choice(&all).copied().filter(|_| rng.u8(..6) > 0);
    let name = NAMES[rng.usize(..NAMES.len())];
    match rng.u8(..17) {
        0..=2 => _ = reparent(world, entity, other, Keep::WorldWithShear),
        3 => _ = reparent(world, entity, other, Keep::Local),
        4 => _ = world.insert(entity, transform(rng)),
        5 => _ = hierarchy::set_world_position(world, entity, vector(rng)),
        6 | 7 => _ = world.insert(entity, Visibility::new(rng.bool())),
        8 => _ = world.insert(entity, Name::new(name)),
        9 => _ = set_sibling_index(world, entity, rng.usize(..3)),
        10 => {
            let child = spawn_named(world, name);
            _ = world.insert(child, transform(rng));
            _ = reparent(world, child, other, Keep::Local);
            match rng.u8(..4) {
                0 => _ = world.insert(child, Light::default()),
                1 => _ = world.insert(child, Shape::default()),
                _ => {}
            }
        }
        11 if rng.bool() => _ = despawn_recursive(world, entity),
        11 => _ = world.despawn(entity),
        12 => {
            if world.remove::<Transient>(entity).is_none() && rng.bool() {
                _ = world.insert(entity, Transient);
            }
        }
        13 => _ = world.set_or_remove(entity, rng.bool().then(|| Kind::new("group"))),
        _ => edit_content(world, entity, rng),
    }
}

/// Makes one edit that leaves the origin of every entity where it is.
pub(crate) fn edit_in_place(world: &mut World, rng: &mut Rng) {
    let all: Vec<_> = world.entities().iter().collect();
    let Some(&entity) = rng.choice(&all) else { return };
    let other = rng.choice(&all).copied().filter(|_| rng.u8(..6) > 0);
    let (new, is_leaf) = (transform(rng), hierarchy::children(world, entity).is_empty());
    match (rng.u8(..6), world.get_mut::<Transform>(entity).filter(|_| is_leaf)) {
        (0 | 1, Some(old)) => old.rotation = new.rotation,
        (2, Some(old)) => old.scale = new.scale,
        (3, _) => _ = world.insert(entity, Name::new(NAMES[rng.usize(..NAMES.len())])),
        _ => _ = reparent(world, entity, other, Keep::WorldWithShear),
    }
}

fn edit_content(world: &mut World, entity: Entity, rng: &mut Rng) {
    if let Some(light) = world.get_mut::<Light>(entity) {
        match rng.u8(..3) {
            0 => light.intensity = rng.f32() * 10.0,
            1 => light.color = vector(rng).abs(),
            2 if rng.bool() => (light.spot, light.cone_angle) = (true.into(), 45.0),
            _ => (light.spot, light.cone_angle) = (false.into(), 90.0),
        }
    } else if let Some(camera) = world.get_mut::<Camera>(entity) {
        (camera.focal_length, camera.far) = (10.0 + rng.f32() * 80.0, 500.0);
    } else if let Some(shape) = world.get_mut::<Shape>(entity) {
        (shape.size, shape.height) = (rng.f32(), rng.f32());
    } else if let Some(geometry) = geometry_of(world, entity) {
        let mut geometry = (**geometry).clone();
        geometry.points.iter_mut().for_each(|point| *point += Vec3::X);
        geometry.normals = None;
        let mesh = add_geometry(world, geometry);
        _ = world.insert(entity, mesh);
    }
}

fn vector(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 4.0 - 2.0
}

fn transform(rng: &mut Rng) -> Transform {
    let scale = vector(rng).map(|it| it.signum() * (0.7 + it.abs() / 3.0));
    Transform { translation: vector(rng), rotation: vector(rng) * 90.0, scale }
}
