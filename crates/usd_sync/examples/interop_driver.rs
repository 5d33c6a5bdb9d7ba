//! The Rust half of `cargo xtask interop`.
//!
//! `interop_driver STAGE LAYER SEED EDITS MODE` edits a stage at random and saves the layer. It
//! prints what the world holds, as JSON, for Pixar's library to confirm.
//!
//! | `MODE` | The edits |
//! | --- | --- |
//! | `any` | Are of every kind that keeps the stage's composition |
//! | `still` | Move no prim's origin |
//! | `compose` | Take in duplicates, variants, payloads, references and undo. LAYER is resumed if it exists |
//! | `rounds` | Are `EDITS` sittings, each saved over the last |

#[path = "../tests/it/random_edit.rs"]
mod random_edit;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use hierarchy::{
    Camera, Entity, Kind, Light, Primvar, Shape, World, geometry_of, global_matrix, is_visible,
};
use serde_json::{Value, json};
use usd_sync::renew_visual::MaterialBinding;
use usd_sync::usd_stage::{OpenOptions, Stage, UsdErrorKind};
use usd_sync::{Editor, ImportOptions, SyncError, UsdSyncService, outline};

const TIMES: [f64; 2] = [3.0, 14.5];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [stage, layer, seed, edits, mode] = args.as_slice() else {
        return Err("expected STAGE LAYER SEED EDITS MODE".into());
    };
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(seed.parse()?));
    let (layer, edits) = (Path::new(layer), edits.parse()?);
    let open = |world: &mut World| match layer.exists() {
        true => UsdSyncService::resume(world, layer, &ImportOptions::default()),
        false => Ok(UsdSyncService::open(world, stage, &ImportOptions::default())?),
    };
    let mut sizes = Vec::new();
    for sitting in (0..edits).filter(|_| mode == "rounds") {
        let mut world = World::new();
        let mut sync = open(&mut world)?;
        random_edit::edit_in_a_round(&mut world, &sync, sitting);
        sync.sync_world_to_stage(&world)?;
        sync.save(layer)?;
        sizes.push(layer.metadata()?.len());
    }
    let sync = open(&mut world)?;
    let mut editor = Editor::new(&mut world, sync);
    let asset = Path::new(stage).with_file_name("table.usda");
    for _ in (0..edits).filter(|_| mode != "rounds") {
        match (mode.as_str(), rng.u8(..8)) {
            ("still", _) => random_edit::edit_in_place(&mut world, &mut rng),
            ("compose", 0) => _ = editor.undo(&mut world)?,
            ("compose", 1..=4) => {
                random_edit::random_choice(&mut world, editor.sync_mut(), &asset, &mut rng);
            }
            _ => random_edit::random_edit(&mut world, &mut rng),
        }
        match (mode.as_str(), rng.u8(..8)) {
            ("any" | "compose", 0) => _ = editor.set_time(&mut world, rng.f64() * 20.0)?,
            ("any", 4..) => {}
            _ => _ = editor.commit(&mut world, "Edit", None)?,
        }
    }
    let sync = editor.sync_mut();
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
        let sets = sync.prim(entity).into_iter().flat_map(|prim| prim.variant_sets());
        let variants =
            BTreeMap::from_iter(sets.map(|it| (it.name, it.selection.unwrap_or_default())));
        let material =
            world.get(entity).and_then(|it: &MaterialBinding| sync.layer_path(it.material));
        json!({
            "path": path, "source": source, "kind": kind, "values": values(&world, entity),
            "variants": variants, "material": material,
        })
    });
    let (prims, now) = (prims.collect::<Vec<_>>(), sync.source().time());
    let mut frames = Vec::new();
    for time in TIMES {
        sync.set_time(&mut world, time)?;
        let state = |&it| (global_matrix(&world, it).to_cols_array(), is_visible(&world, it));
        frames.push(json!({ "time": time, "states": Vec::from_iter(entities.iter().map(state)) }));
    }
    println!("{}", json!({ "prims": prims, "time": now, "frames": frames, "sizes": sizes }));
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
