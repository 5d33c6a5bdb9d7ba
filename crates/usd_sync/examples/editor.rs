//! A whole editor with no window. It reads commands from its input, one to a line.
//!
//! `cargo run -p usd_sync --example editor -- SCENE.usd EDITS.usda`. If EDITS exists, it goes on there.

use std::error::Error;
use std::path::{Path, PathBuf};

use usd_sync::hierarchy::glam::Vec3;
use usd_sync::hierarchy::{self, World};
use usd_sync::{Editor, ImportOptions, UsdSyncService, outline};

const HELP: &str = "list | move PATH X Y Z | copy PATH | delete PATH | variant PATH SET NAME | \
    load PATH | unload PATH | reference PATH FILE | time T | reload | undo | redo | save";

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [scene, layer] = args.as_slice() else { return Err("expected SCENE EDITS".into()) };
    let (world, options) = (&mut World::new(), ImportOptions::default());
    let sync = match layer.exists() {
        true => UsdSyncService::resume(world, layer, &options)?,
        false => UsdSyncService::open(world, scene, &options)?,
    };
    let mut editor = Editor::new(world, sync);
    let mut is_clean = true;
    for line in std::io::stdin().lines() {
        if let Err(error) = obey(&mut editor, world, layer, &line?) {
            eprintln!("error: {error}");
            is_clean = false;
        }
    }
    if is_clean { Ok(()) } else { Err("some commands failed".into()) }
}

fn obey(
    editor: &mut Editor,
    world: &mut World,
    layer: &Path,
    line: &str,
) -> Result<(), Box<dyn Error>> {
    let words = Vec::from_iter(line.split_whitespace());
    let prims =
        outline(world).filter_map(|it| Some((editor.sync().layer_path(it.entity)?, it.entity)));
    let prims = Vec::from_iter(prims);
    let at = |path: &str| prims.iter().find(|it| it.0 == path).map(|it| it.1).ok_or("no such prim");
    match words[..] {
        ["list"] => {
            for (path, entity) in &prims {
                let sets = editor.sync().prim(*entity).map(|it| it.variant_sets());
                let sets =
                    sets.iter().flatten().map(|it| format!(" {}={:?}", it.name, it.variants));
                let position = hierarchy::world_position(world, *entity);
                println!("{path} at {position}{}", String::from_iter(sets));
            }
        }
        ["move", path, x, y, z] => {
            let position = Vec3::new(x.parse()?, y.parse()?, z.parse()?);
            hierarchy::try_set_world_position(world, at(path)?, position)?;
        }
        ["copy", path] => _ = hierarchy::clone_subtree(world, at(path)?)?,
        ["delete", path] => _ = hierarchy::despawn_recursive(world, at(path)?),
        ["variant", path, set, name] => {
            _ = editor.sync_mut().select_variant(world, at(path)?, set, name)?;
        }
        [verb @ ("load" | "unload"), path] => {
            _ = editor.sync_mut().set_payload_loaded(world, at(path)?, verb == "load")?;
        }
        ["reference", path, file] => {
            _ = editor.sync_mut().add_reference(world, at(path)?, file, None)?;
        }
        ["time", time] => _ = editor.set_time(world, time.parse()?)?,
        ["reload"] => editor.reload(world)?.report.notes().iter().for_each(|it| eprintln!("{it}")),
        ["undo"] => _ = editor.undo(world)?.ok_or("nothing to undo")?,
        ["redo"] => _ = editor.redo(world)?.ok_or("nothing to redo")?,
        ["save"] => editor.sync().save(layer)?,
        _ => return Err(HELP.into()),
    }
    let (_, synced) = editor.commit(world, line, None)?;
    synced.report.notes().iter().for_each(|note| eprintln!("{note}"));
    Ok(())
}
