//! Our half of `cargo xtask bench export`.
//!
//! `peer_export PRIMS FILE` exports a scene to FILE, syncs edits over it, and prints four median
//! times in seconds: the export to a string, a flush of 100 moved entities, a flush of 100 reparented
//! ones, and the text of an override layer of 100 moved entities.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use usd_sync::hierarchy::glam::Vec3;
use usd_sync::hierarchy::{Entity, Transform, World, set_parent_local, spawn_named};
use usd_sync::{UsdSyncService, export_world_to_usd};

const EDITS: usize = 100;
const FAN: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [prims, file] = args.as_slice() else { return Err("expected PRIMS FILE".into()) };
    let scene = scene(prims.parse()?);
    let export = median(5, |_| time(|| export_world_to_usd(&scene)));
    std::fs::write(file, export_world_to_usd(&scene)?)?;

    let mut world = World::new();
    let mut sync = UsdSyncService::open(&mut world, file, &Default::default())?;
    // Depth first, so the entities that are picked lie all over the stage.
    let all: Vec<_> = usd_sync::outline(&world).map(|entry| entry.entity).collect();
    let picked: Vec<Entity> = all.iter().copied().skip(9).step_by(all.len() / EDITS).collect();
    let flush = |sync: &mut UsdSyncService, world: &World| {
        time(|| assert!(sync.sync_world_to_stage(world).is_ok_and(|it| it.changed >= EDITS)))
    };

    let moves = median(101, |_| {
        for &entity in &picked {
            world.get_mut::<Transform>(entity).expect("all have one").translation.y += 1.0;
        }
        flush(&mut sync, &world)
    });
    let text = median(101, |_| time(|| sync.override_layer("edits.usda")));
    let reparents = median(101, |round| {
        for &entity in &picked {
            assert!(set_parent_local(&mut world, entity, Some(all[round % 2])));
        }
        flush(&mut sync, &world)
    });
    println!("{export} {moves} {reparents} {text}");
    Ok(())
}

/// A tree in which every node is translated, rotated and scaled, by numbers that take all their digits.
fn scene(prims: usize) -> World {
    let (mut world, mut entities) = (World::new(), Vec::new());
    for index in 0..prims {
        let entity = spawn_named(&mut world, &format!("Node{index}"));
        let vector = |salt: f32| (Vec3::new(0.618, 0.414, 0.732) * (index as f32 + salt)).fract();
        *world.get_mut(entity).expect("it was just spawned") = Transform {
            translation: vector(1.0) * 9.7,
            rotation: vector(2.0) * 359.1,
            scale: vector(3.0) * 0.3 + 0.9,
        };
        let parent = index.checked_sub(1).map(|before| entities[before / FAN]);
        set_parent_local(&mut world, entity, parent);
        entities.push(entity);
    }
    world
}

fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

fn median(rounds: usize, round: impl FnMut(usize) -> f64) -> f64 {
    let mut times: Vec<_> = (0..rounds).map(round).collect();
    times.sort_by(f64::total_cmp);
    times[rounds / 2]
}
