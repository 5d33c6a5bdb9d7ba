//! `renew edit`.

mod layer;
mod served;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::error::ErrorKind;
use hierarchy::glam::DVec3;
use hierarchy::{
    DoublePrecision, EditError, Entity, Keep, Name, Transform, TypeName, Visibility, World,
    clone_subtree, despawn_recursive, iter_descendants, reparent, set_sibling_index,
    set_world_position_f64, try_set_world_position,
};
use renew_visual::{MaterialBinding, material_of};
use usd_sync::usd_stage::Path;

use crate::composition::prim_path;
use crate::load::Source;
use crate::origin;
use crate::url::is_url;

/// The types to which no material is bound.
const SHADING: [&str; 3] = ["Material", "NodeGraph", "Shader"];

/// References come first, then duplicates, moves, positions and the rest. Every path is one of FILE's,
/// or of a prim that those two add.
#[derive(clap::Args)]
#[command(mut_arg("no_payloads", |arg| arg.hide(true)))]
#[command(mut_arg("file", |arg| arg.help(
    "A USD file; a URL from `renew invite`; or `renew:file:PATH` or `renew:env:NAME`, to read one there"
)))]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The override layer to write. A file needs it, or --in-place.
    #[arg(short, long, value_name = "OUT.usda")]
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
    let file = &args.source.file;
    let output = args.output.as_ref().or(args.in_place.then_some(file));
    let misuse = match (file.to_str().filter(|it| is_url(it)), output) {
        (None, Some(output)) => return layer::run(args, output),
        (None, None) => "a file needs --output <OUT.usda> or --in-place\n",
        (Some(url), None) if args.source.is_plain() => return served::run(args, url),
        (Some(_), _) => "a served scene takes no option that reads or writes a file of its own\n",
    };
    clap::Error::raw(ErrorKind::ArgumentConflict, misuse).exit()
}

impl Args {
    /// What the history calls the edit.
    fn summary(&self) -> String {
        let edits = (self.references.iter().map(|(path, _)| format!("reference {path}")))
            .chain(self.duplicates.iter().map(|(path, new)| format!("duplicate {path} to {new}")))
            .chain(self.moves.iter().map(|(path, parent)| format!("move {path} under {parent}")))
            .chain(self.positions.iter().map(|(path, _)| format!("position {path}")))
            .chain(self.hide.iter().map(|path| format!("hide {path}")))
            .chain(self.remove.iter().map(|path| format!("remove {path}")));
        edits.collect::<Vec<_>>().join(", ")
    }
}

/// Where the edits go.
trait Target {
    /// Returns the prim that was at `path` before any of them.
    fn entity(&self, path: &str) -> anyhow::Result<Entity>;

    /// Returns where a prim is as of the last sync.
    fn path(&self, world: &World, entity: Entity) -> Option<String>;

    /// Whether that is where it will stay.
    fn keeps_name(&self, _: &World, _: Entity) -> bool {
        true
    }

    fn sync(&mut self, _: &World) -> anyhow::Result<()> {
        Ok(())
    }

    /// Returns a new prim that has the default prim of `asset`, and that `put` has named and placed.
    fn bring_in(
        &mut self,
        world: &mut World,
        asset: &std::path::Path,
        put: &dyn Fn(&mut World, Entity) -> anyhow::Result<()>,
    ) -> anyhow::Result<Entity>;
}

struct Scene<'a> {
    world: &'a mut World,
    target: &'a mut dyn Target,
    /// The new prims, by the paths that they were given.
    added: HashMap<String, Entity>,
}

impl<'a> Scene<'a> {
    fn new(world: &'a mut World, target: &'a mut dyn Target) -> Self {
        Self { world, target, added: HashMap::new() }
    }

    /// `file` names the scene in errors.
    fn edit(&mut self, args: &Args, file: &dyn Display) -> anyhow::Result<()> {
        for (path, asset) in &args.references {
            let failed = || format!("{file}: cannot bring in {} at {path}", asset.display());
            self.reference(path, asset).with_context(failed)?;
        }
        for (path, new) in &args.duplicates {
            let original = self.entity(path)?;
            self.duplicate(original, new)
                .with_context(|| format!("{file}: cannot copy {path} to {new}"))?;
        }
        for (path, parent) in &args.moves {
            let (entity, above) = (self.entity(path)?, self.parent(parent)?);
            move_under(self.world, entity, above, Keep::WorldWithShear)
                .with_context(|| format!("{file}: cannot move {path} under {parent}"))?;
            // Synced one by one, moves keep the precision of the source's doubles.
            self.target.sync(self.world)?;
        }
        for (path, position) in &args.positions {
            let (entity, world) = (self.entity(path)?, &mut *self.world);
            // A scope has no transform. Given one, it hands the move down to its children.
            if world.get::<Transform>(entity).is_none() {
                world.insert(entity, Transform::IDENTITY)?;
            }
            put_at(world, entity, *position)
                .with_context(|| format!("{file}: cannot position {path}"))?;
        }
        for path in &args.hide {
            self.world.insert(self.entity(path)?, Visibility::HIDDEN)?;
        }
        for path in &args.remove {
            despawn_recursive(self.world, self.entity(path)?);
        }
        Ok(())
    }

    fn entity(&self, path: &str) -> anyhow::Result<Entity> {
        self.added.get(path).map_or_else(|| self.target.entity(path), |&it| Ok(it))
    }

    fn parent(&self, path: &str) -> anyhow::Result<Option<Entity>> {
        (path != "/").then(|| self.entity(path)).transpose()
    }

    fn above(&self, path: &Path) -> anyhow::Result<Option<Entity>> {
        self.parent(path.parent().as_ref().map_or("/", Path::as_str))
    }

    fn reference(&mut self, path: &Path, asset: &std::path::Path) -> anyhow::Result<()> {
        let parent = self.above(path)?;
        let put = |world: &mut World, entity| {
            put(world, entity, path, parent, Keep::Local)?;
            Ok(set_sibling_index(world, entity, usize::MAX)?)
        };
        let entity = self.target.bring_in(self.world, asset, &put)?;
        self.admit(entity, path)
    }

    fn duplicate(&mut self, original: Entity, path: &Path) -> anyhow::Result<()> {
        let (parent, copy) = (self.above(path)?, clone_subtree(self.world, original)?);
        // Synced where its original is, it has that one's precision when it moves.
        self.target.sync(self.world)?;
        put(self.world, copy, path, parent, Keep::WorldWithShear)?;
        self.admit(copy, path)
    }

    /// Lets later options name a new prim, and those below it.
    fn admit(&mut self, root: Entity, path: &Path) -> anyhow::Result<()> {
        let Self { world, target, added } = self;
        target.sync(world)?;
        let is_there = target.path(world, root).is_some_and(|it| it == path.as_str());
        ensure!(
            is_there && target.keeps_name(world, root),
            "that name is taken, if only by a prim that was moved or removed, or is one that not all \
             of USD's readers take"
        );
        let all = std::iter::once(root).chain(iter_descendants(world, root));
        added.extend(all.filter_map(|it| Some((target.path(world, it)?, it))));
        Ok(())
    }
}

fn put(
    world: &mut World,
    entity: Entity,
    path: &Path,
    parent: Option<Entity>,
    keep: Keep,
) -> anyhow::Result<()> {
    world.insert(entity, Name::new(path.prim_names().next_back().unwrap_or_default()))?;
    if hierarchy::parent_of(world, entity) != parent {
        move_under(world, entity, parent, keep)?;
    }
    Ok(())
}

/// As `reparent`, but the entity keeps a material that it inherited.
fn move_under(
    world: &mut World,
    entity: Entity,
    parent: Option<Entity>,
    keep: Keep,
) -> anyhow::Result<()> {
    let before = material_of(world, entity);
    reparent(world, entity, parent, keep)?;
    if let Some(material) = before.filter(|&it| Some(it) != material_of(world, entity))
        && world.get(entity).is_none_or(|it: &TypeName| !SHADING.contains(&it.as_str()))
    {
        world.insert(entity, MaterialBinding { material })?;
    }
    Ok(())
}

/// Single precision serves for a point within a kilometre, in a scene that has no doubles.
fn put_at(world: &mut World, entity: Entity, point: DVec3) -> Result<(), EditError> {
    match point.length() < 1e3 && world.query::<&DoublePrecision>().next().is_none() {
        true => try_set_world_position(world, entity, point.as_vec3()),
        false => set_world_position_f64(world, entity, point),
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
