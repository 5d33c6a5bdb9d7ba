//! `renew edit`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use hierarchy::glam::{DVec3, Vec3};
use hierarchy::{Keep, Transform, Visibility, despawn_recursive, reparent, try_set_world_position};

use crate::load::{Source, finite};
use crate::messages;

/// Every path is one of FILE's. Moves come first, then positions, then the rest.
#[derive(clap::Args)]
#[command(mut_arg("no_payloads", |arg| arg.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The override layer to write.
    #[arg(short, long, value_name = "OUT.usda")]
    output: PathBuf,
    /// Put a prim under another, or under `/`, keeping its world pose.
    #[arg(long = "move", value_name = "PATH=PARENT", value_parser = parse_move)]
    moves: Vec<(String, String)>,
    /// Put a prim at a point of the world, in metres with Y up.
    #[arg(long = "position", value_name = "PATH=X,Y,Z", value_parser = parse_position)]
    positions: Vec<(String, Vec3)>,
    /// Hide a prim and those below it.
    #[arg(long, value_name = "PATH")]
    hide: Vec<String>,
    /// Remove a prim and those below it.
    #[arg(long, value_name = "PATH")]
    remove: Vec<String>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    ensure!(
        !args.source.composition.no_payloads,
        "edit needs the payloads: a layer cannot keep them unloaded, and they decide its edits"
    );
    let (mut world, mut service) = args.source.load_synced()?;
    let file = args.source.file.display();

    for (path, parent) in &args.moves {
        let entity = |path: &str| args.source.entity(service.source(), path);
        let above = (parent != "/").then(|| entity(parent)).transpose()?;
        reparent(&mut world, entity(path)?, above, Keep::WorldWithShear)
            .with_context(|| format!("{file}: cannot move {path} under {parent}"))?;
        // Synced one by one, moves keep the precision of the source's doubles.
        messages::list("warning", service.sync_world_to_stage(&world)?.report.notes());
    }
    let entity = |path: &str| args.source.entity(service.source(), path);
    for (path, position) in &args.positions {
        let entity = entity(path)?;
        // A scope has no transform. Given one, it hands the move down to its children.
        if world.get::<Transform>(entity).is_none() {
            world.insert(entity, Transform::IDENTITY)?;
        }
        try_set_world_position(&mut world, entity, *position)
            .with_context(|| format!("{file}: cannot position {path}"))?;
    }
    for path in &args.hide {
        world.insert(entity(path)?, Visibility::HIDDEN)?;
    }
    for path in &args.remove {
        despawn_recursive(&mut world, entity(path)?);
    }

    let synced = service.sync_world_to_stage(&world)?;
    service.save(&args.output).with_context(|| format!("cannot save the edits of {file}"))?;
    messages::list("warning", synced.report.notes());
    Ok(())
}

fn parse_move(text: &str) -> Result<(String, String), String> {
    let (path, parent) = text.split_once('=').ok_or("expected PATH=PARENT")?;
    Ok((path.to_owned(), parent.to_owned()))
}

fn parse_position(text: &str) -> Result<(String, Vec3), String> {
    const EXPECTED: &str = "expected PATH=X,Y,Z";
    let (path, point) = text.split_once('=').ok_or(EXPECTED)?;
    let numbers = point.split(',').map(finite).collect::<Result<Vec<_>, _>>()?;
    let point = DVec3::from_array(numbers.try_into().map_err(|_| EXPECTED)?);
    Ok((path.to_owned(), point.as_vec3()))
}
