//! A run of edits to the sample scene, saved as an override layer.
//!
//! `cargo run -p usd_sync --example save_edits -- OUT.usda`, then `renew tree OUT.usda`.

use std::error::Error;
use std::path::PathBuf;

use usd_sync::hierarchy::glam::Vec3;
use usd_sync::hierarchy::{
    self, Keep, Light, Name, Shape, ShapeKind, Transform, Visibility, World,
};
use usd_sync::{ImportOptions, UsdSyncService};

const SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/samples/orrery.usda");

fn main() -> Result<(), Box<dyn Error>> {
    let default = || std::env::temp_dir().join("orrery_edits.usda");
    let output = std::env::args_os().nth(1).map_or_else(default, PathBuf::from);

    let mut world = World::new();
    let mut sync = UsdSyncService::open(&mut world, SCENE, &ImportOptions::default())?;
    let find = |path: &str| sync.source().entity(path).ok_or(format!("no prim at {path}"));
    let (inner, outer) = (find("/Orrery/InnerArm/Planet")?, find("/Orrery/OuterArm/Planet")?);
    let moon = find("/Orrery/MiddleArm/Planet/MoonArm")?;
    let (ring, key) = (find("/Orrery/OuterArm/Planet/Ring")?, find("/Key")?);

    // The moon goes to the outer planet. It is animated, and keeps turning there.
    hierarchy::reparent(&mut world, moon, Some(outer), Keep::Local)?;
    world.insert(ring, Visibility::HIDDEN)?;
    world.insert(inner, Name::new("Red planet"))?;
    world.get_mut::<Light>(key).ok_or("the key is not a light")?.color = Vec3::new(1.0, 0.7, 0.4);

    let flag = hierarchy::spawn_named(&mut world, "Flag");
    world.insert(flag, Shape::new(ShapeKind::CONE))?;
    world.insert(flag, Transform::from_xyz(0.0, 0.25, 0.0).with_scale(Vec3::splat(0.05)))?;
    hierarchy::reparent(&mut world, flag, Some(inner), Keep::Local)?;

    let synced = sync.sync_world_to_stage(&world)?;
    sync.save(&output)?;
    println!("{} entities changed; saved {}", synced.changed, output.display());
    for entity in [moon, flag] {
        let path = sync.layer_path(entity).ok_or("the entity has no prim")?;
        println!("{:?} is at {path}", hierarchy::name_of(&world, entity));
    }
    Ok(())
}
