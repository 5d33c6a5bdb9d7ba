//! `renew edit`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use hierarchy::glam::DVec3;
use hierarchy::{
    DoublePrecision, EditError, Entity, Keep, Name, Transform, Visibility, World, clone_subtree,
    despawn_recursive, iter_descendants, reparent, set_world_position_f64, spawn_named,
    try_set_world_position,
};
use usd_sync::UsdSyncService;
use usd_sync::usd_stage::Path;

use crate::composition::prim_path;
use crate::load::Source;
use crate::{messages, origin};

/// References come first, then duplicates, moves, positions and the rest. Every path is one of FILE's,
/// or of a prim that those two add.
#[derive(clap::Args)]
#[command(mut_arg("no_payloads", |arg| arg.hide(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The override layer to write.
    #[arg(short, long, value_name = "OUT.usda", required_unless_present = "in_place")]
    output: Option<PathBuf>,
    /// Go on editing FILE, which is an override layer, and save over it.
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Bring in another file's default prim.
    #[arg(long = "reference", value_name = "NEW_PATH=ASSET", value_parser = parse_reference)]
    references: Vec<(Path, PathBuf)>,
    /// Copy a prim and those below it, keeping its world pose.
    #[arg(long = "duplicate", value_name = "PATH=NEW_PATH", value_parser = parse_duplicate)]
    duplicates: Vec<(String, Path)>,
    /// Put a prim under another, or under `/`, keeping its world pose.
    #[arg(long = "move", value_name = "PATH=PARENT", value_parser = parse_move)]
    moves: Vec<(String, String)>,
    /// Put a prim at a point of the world, in metres with Y up.
    #[arg(long = "position", value_name = "PATH=X,Y,Z", value_parser = parse_position)]
    positions: Vec<(String, DVec3)>,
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
    let (world, service) =
        if args.in_place { args.source.resume() } else { args.source.load_synced() }?;
    let mut scene = Scene { source: &args.source, world, service, added: HashMap::new() };
    let file = args.source.file.display();

    for (path, asset) in &args.references {
        let failed = || format!("{file}: cannot bring in {} at {path}", asset.display());
        scene.reference(path, asset).with_context(failed)?;
    }
    for (path, new) in &args.duplicates {
        let original = scene.entity(path)?;
        scene
            .duplicate(original, new)
            .with_context(|| format!("{file}: cannot copy {path} to {new}"))?;
    }
    for (path, parent) in &args.moves {
        let (entity, above) = (scene.entity(path)?, scene.parent(parent)?);
        reparent(&mut scene.world, entity, above, Keep::WorldWithShear)
            .with_context(|| format!("{file}: cannot move {path} under {parent}"))?;
        // Synced one by one, moves keep the precision of the source's doubles.
        scene.sync()?;
    }
    for (path, position) in &args.positions {
        let (entity, world) = (scene.entity(path)?, &mut scene.world);
        // A scope has no transform. Given one, it hands the move down to its children.
        if world.get::<Transform>(entity).is_none() {
            world.insert(entity, Transform::IDENTITY)?;
        }
        put_at(world, entity, *position)
            .with_context(|| format!("{file}: cannot position {path}"))?;
    }
    for path in &args.hide {
        let entity = scene.entity(path)?;
        scene.world.insert(entity, Visibility::HIDDEN)?;
    }
    for path in &args.remove {
        let entity = scene.entity(path)?;
        despawn_recursive(&mut scene.world, entity);
    }

    let synced = scene.service.sync_world_to_stage(&scene.world)?;
    let output = args.output.as_ref().unwrap_or(&args.source.file);
    scene.service.save(output).with_context(|| format!("cannot save the edits of {file}"))?;
    messages::list("warning", synced.report.notes());
    Ok(())
}

/// Single precision serves for a point within a kilometre, in a scene that has no doubles.
pub(crate) fn put_at(world: &mut World, entity: Entity, point: DVec3) -> Result<(), EditError> {
    match point.length() < 1e3 && world.query::<&DoublePrecision>().next().is_none() {
        true => try_set_world_position(world, entity, point.as_vec3()),
        false => set_world_position_f64(world, entity, point),
    }
}

struct Scene<'a> {
    source: &'a Source,
    world: World,
    service: UsdSyncService,
    /// The new prims, by the paths that they were given.
    added: HashMap<String, Entity>,
}

impl Scene<'_> {
    fn entity(&self, path: &str) -> anyhow::Result<Entity> {
        let added = self.added.get(path);
        added.map_or_else(|| self.source.entity(self.service.source(), path), |&it| Ok(it))
    }

    fn parent(&self, path: &str) -> anyhow::Result<Option<Entity>> {
        (path != "/").then(|| self.entity(path)).transpose()
    }

    fn sync(&mut self) -> anyhow::Result<()> {
        messages::list("warning", self.service.sync_world_to_stage(&self.world)?.report.notes());
        Ok(())
    }

    fn reference(&mut self, path: &Path, asset: &std::path::Path) -> anyhow::Result<()> {
        let entity = spawn_named(&mut self.world, "");
        // Without one, it takes the asset's.
        self.world.remove::<Transform>(entity);
        self.put(entity, path, Keep::Local)?;
        self.service.add_reference(&mut self.world, entity, asset, None)?;
        self.admit(entity, path)
    }

    fn duplicate(&mut self, original: Entity, path: &Path) -> anyhow::Result<()> {
        let copy = clone_subtree(&mut self.world, original)?;
        // Synced where its original is, it has that one's precision when it moves.
        self.sync()?;
        self.put(copy, path, Keep::WorldWithShear)?;
        self.admit(copy, path)
    }

    fn put(&mut self, entity: Entity, path: &Path, keep: Keep) -> anyhow::Result<()> {
        let parent = self.parent(path.parent().as_ref().map_or("/", Path::as_str))?;
        self.world.insert(entity, Name::new(path.prim_names().next_back().unwrap_or_default()))?;
        if hierarchy::parent_of(&self.world, entity) != parent {
            reparent(&mut self.world, entity, parent, keep)?;
        }
        Ok(())
    }

    /// Lets later options name a new prim, and those below it.
    fn admit(&mut self, root: Entity, path: &Path) -> anyhow::Result<()> {
        self.sync()?;
        let is_there = self.service.layer_path(root).is_some_and(|it| it == path.as_str());
        ensure!(is_there, "that name is taken, or is one that not all of USD's readers take");
        let all = std::iter::once(root).chain(iter_descendants(&self.world, root));
        self.added.extend(all.filter_map(|it| Some((self.service.layer_path(it)?, it))));
        Ok(())
    }
}

fn parse_reference(text: &str) -> Result<(Path, PathBuf), String> {
    let (path, asset) = text.split_once('=').ok_or("expected NEW_PATH=ASSET")?;
    Ok((prim_path(path)?, asset.into()))
}

fn parse_duplicate(text: &str) -> Result<(String, Path), String> {
    let (path, new) = text.split_once('=').ok_or("expected PATH=NEW_PATH")?;
    Ok((path.to_owned(), prim_path(new)?))
}

fn parse_move(text: &str) -> Result<(String, String), String> {
    let (path, parent) = text.split_once('=').ok_or("expected PATH=PARENT")?;
    Ok((path.to_owned(), parent.to_owned()))
}

fn parse_position(text: &str) -> Result<(String, DVec3), String> {
    const EXPECTED: &str = "expected PATH=X,Y,Z";
    let (path, point) = text.split_once('=').ok_or(EXPECTED)?;
    Ok((path.to_owned(), origin::point(point, EXPECTED)?))
}
