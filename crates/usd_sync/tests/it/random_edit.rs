//! Random edits of every kind. The interop test's driver uses them too.

use std::path::Path;

use fastrand::Rng;
use hierarchy::glam::Vec3;
use hierarchy::{
    Camera, Entity, Keep, Kind, Light, Name, Shape, Transform, Transient, Visibility, World,
    add_geometry, despawn_recursive, geometry_of, reparent, set_sibling_index, spawn_named,
};
use usd_sync::{SyncError, UsdSyncService};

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

/// Duplicates an entity, or changes a variant, a payload or a reference to `asset`; unless that is refused.
pub(crate) fn random_choice(
    world: &mut World,
    sync: &mut UsdSyncService,
    asset: &Path,
    rng: &mut Rng,
) {
    sync.refresh(world).unwrap();
    let all: Vec<_> = world.entities().iter().collect();
    let Some(&any) = rng.choice(&all) else { return };
    let prims = || all.iter().filter_map(|&entity| Some((entity, sync.prim(entity)?)));
    let sets = prims()
        .flat_map(|(entity, prim)| prim.variant_sets().into_iter().map(move |it| (entity, it)));
    let payloads = prims().filter_map(|(entity, prim)| Some((entity, prim.payload_is_loaded()?)));
    let references = prims().filter_map(|(entity, prim)| Some((entity, prim.references().pop()?)));
    let outcome = match rng.u8(..9) {
        0..=2 => rng.choice(Vec::from_iter(sets)).map(|(entity, set)| {
            sync.select_variant(
                world,
                entity,
                &set.name,
                &rng.choice(set.variants).unwrap_or_default(),
            )
        }),
        3 => rng
            .choice(Vec::from_iter(payloads))
            .map(|(entity, is_loaded)| sync.set_payload_loaded(world, entity, !is_loaded)),
        4 => rng
            .choice(Vec::from_iter(references))
            .map(|(entity, it)| sync.remove_reference(world, entity, &it)),
        5 => {
            let entity = if rng.bool() { any } else { world.spawn_with((Name::new("Extra"),)) };
            Some(sync.add_reference(world, entity, asset, None))
        }
        _ => hierarchy::clone_subtree(world, any).map(|_| None).unwrap(),
    };
    assert!(matches!(outcome, None | Some(Ok(_) | Err(SyncError::Refused { .. }))), "{outcome:?}");
}

/// Makes one sitting's edits to the showroom. They come round again, so the scene does not grow.
pub(crate) fn edit_in_a_round(world: &mut World, sync: &UsdSyncService, sitting: usize) {
    let at = |path: &str| sync.source().entity(path).unwrap();
    let places = ["/Room", "/Room/Car"];
    let bench = at(&format!("{}/Bench", places[sitting % 2]));
    reparent(world, bench, Some(at(places[1 - sitting % 2])), Keep::WorldWithShear).unwrap();
    for entity in ["/Room/Door", "/Room/Car/Wheel"].map(at) {
        let transform = world.get_mut::<Transform>(entity).unwrap();
        (transform.translation.y, transform.rotation.z) =
            ((sitting % 7) as f32, (sitting % 5) as f32);
    }
    // Each ball is a duplicate of the one before, which then goes.
    let old = at(&if sitting == 0 {
        "/Room/Ball".into()
    } else {
        format!("/Room/Ball{}", 1 - sitting % 2)
    });
    let ball = hierarchy::clone_subtree(world, old).unwrap();
    world.insert(ball, Name::new(&format!("Ball{}", sitting % 2))).unwrap();
    world.get_mut::<Transform>(ball).unwrap().translation.x = (sitting % 3) as f32;
    despawn_recursive(world, old);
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
