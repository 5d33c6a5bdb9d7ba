//! The Rust half of `cargo xtask interop`.
//!
//! `interop_driver STAGE LAYER SEED EDITS MODE` edits a stage at random and saves the layer. It
//! prints what the world holds, as JSON, for Pixar's library to confirm. `MODE` is `any`, or `still` for
//! edits that move no prim's origin.

#[path = "../tests/it/random_edit.rs"]
mod random_edit;

use std::error::Error;

use hierarchy::{
    Camera, Entity, Kind, Light, Primvar, Shape, World, geometry_of, global_matrix, is_visible,
};
use serde_json::{Value, json};
use usd_sync::usd_stage::{OpenOptions, Stage, UsdErrorKind};
use usd_sync::{ImportOptions, SyncError, UsdSyncService, outline};

const TIMES: [f64; 2] = [3.0, 14.5];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [stage, layer, seed, edits, mode] = args.as_slice() else {
        return Err("expected STAGE LAYER SEED EDITS MODE".into());
    };
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(seed.parse()?));
    let mut sync = UsdSyncService::open(&mut world, stage, &ImportOptions::default())?;
    for _ in 0..edits.parse()? {
        if mode == "still" {
            random_edit::edit_in_place(&mut world, &mut rng);
            sync.sync_world_to_stage(&world)?;
            continue;
        }
        random_edit::random_edit(&mut world, &mut rng);
        match rng.u8(..8) {
            0 => _ = sync.set_time(&mut world, rng.f64() * 20.0)?,
            1..=3 => _ = sync.sync_world_to_stage(&world)?,
            _ => {}
        }
    }
    sync.sync_world_to_stage(&world)?;
    match sync.save(layer) {
        Err(refusal @ SyncError::Refused { .. }) => {
            println!("{}", json!({ "refused": refusal.to_string() }));
            return Ok(());
        }
        other => other?,
    }

    // On a few random stages classes imply one another so often that Pixar never finishes.
    let mut modest = OpenOptions::default();
    modest.limits.arcs = 60;
    if let Err(error) = Stage::open_with(layer, &modest) {
        let UsdErrorKind::Limit { limit: "arcs", .. } = error.kind() else {
            return Err(error.into());
        };
        println!("{}", json!({ "skipped": error.to_string() }));
        return Ok(());
    }

    let entities: Vec<_> = outline(&world).map(|entry| entry.entity).collect();
    let prims = entities.iter().map(|&entity| {
        let (path, source) = (sync.layer_path(entity), sync.source().path(entity));
        let kind = world.get(entity).map_or("", Kind::as_str);
        json!({ "path": path, "source": source, "kind": kind, "values": values(&world, entity) })
    });
    let (prims, now) = (prims.collect::<Vec<_>>(), sync.source().time());
    let mut frames = Vec::new();
    for time in TIMES {
        sync.set_time(&mut world, time)?;
        let state = |&it| (global_matrix(&world, it).to_cols_array(), is_visible(&world, it));
        frames.push(json!({ "time": time, "states": Vec::from_iter(entities.iter().map(state)) }));
    }
    println!("{}", json!({ "prims": prims, "time": now, "frames": frames }));
    Ok(())
}

/// Returns an entity's values by USD's names. Some are of attributes that its type does not have.
fn values(world: &World, entity: Entity) -> Value {
    if let Some(mesh) = geometry_of(world, entity) {
        json!({
            "points": bytemuck::cast_slice::<_, f32>(&mesh.points),
            "faceVertexCounts": mesh.face_vertex_counts,
            "faceVertexIndices": mesh.face_vertex_indices,
            "normals": flattened(mesh.normals.as_ref()),
            "primvars:st": flattened(mesh.uvs.as_ref()),
            "primvars:displayColor": flattened(mesh.colors.as_ref()),
        })
    } else if let Some(shape) = world.get::<Shape>(entity) {
        json!({
            "size": shape.size, "radius": shape.radius, "height": shape.height,
            "width": shape.width, "length": shape.length, "doubleSided": shape.double_sided.get(),
            "axis": (["X", "Y", "Z"][shape.axis.0 as usize]),
            "primvars:displayColor": shape.has_color.get().then_some(shape.color.to_array()),
        })
    } else if let Some(light) = world.get::<Light>(entity) {
        json!({
            "inputs:color": light.color.to_array(), "inputs:intensity": light.intensity,
            "inputs:exposure": light.exposure, "inputs:radius": light.radius,
            "inputs:width": light.width, "inputs:height": light.height,
            "inputs:length": light.length, "inputs:angle": light.angle,
            "inputs:colorTemperature": light.color_temperature,
            "inputs:shaping:cone:angle": light.spot.get().then_some(light.cone_angle),
        })
    } else if let Some(camera) = world.get::<Camera>(entity) {
        json!({
            "projection": (["perspective", "orthographic"][camera.projection.0 as usize]),
            "focalLength": camera.focal_length, "clippingRange": [camera.near, camera.far],
            "horizontalAperture": camera.horizontal_aperture, "fStop": camera.f_stop,
            "verticalAperture": camera.vertical_aperture,
        })
    } else {
        json!({})
    }
}

fn flattened<T: bytemuck::Pod>(primvar: Option<&Primvar<T>>) -> Option<Vec<f32>> {
    let Primvar { values, indices, .. } = primvar?;
    let picked: Vec<T> =
        indices.iter().filter_map(|&it| values.get(it as usize)).copied().collect();
    Some(bytemuck::cast_slice(if indices.is_empty() { values } else { &picked }).to_vec())
}
