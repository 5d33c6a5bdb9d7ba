//! `renew edit URL`.

use std::collections::HashMap;
use std::iter::once;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use hierarchy::glam::DMat4;
use hierarchy::{
    DefaultPrim, Entity, LocalPose, World, despawn_recursive, iter_ancestors, ordered_children,
    ordered_roots, parent_of, update_globals,
};
use renew_collab::{Components, Guest, GuestEvent, QuicGuest};
use renew_visual::ImageFolder;
use usd_sync::{ImportOptions, Precision, Units, import_usd_into_world, outline, prim_name};

use super::{Args, Scene, Target};
use crate::load::print_warnings;
use crate::{messages, url};

const FRAME: Duration = Duration::from_millis(2);
/// How long the verdict is waited for, through any number of connections.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn run(args: &Args, url: &str) -> anyhow::Result<()> {
    let (url, mut world) = (url::read(url)?, World::new());
    let mut guest = QuicGuest::connect(Guest::new(&mut world, &Components::new())?, &url)?;
    let address = url.address();
    messages::while_showing(format!("joining {address}"), || {
        while !guest.is_synced() {
            if let [.., GuestEvent::Lost(reason)] = &guest.update(&mut world)[..] {
                bail!("cannot join {address}: {reason}");
            }
            thread::sleep(FRAME);
        }
        Ok(())
    })?;

    _ = update_globals(&mut world);
    let names =
        outline(&world).map(|it| ((parent_of(&world, it.entity), it.name.into()), it.entity));
    let unit = guest.about("metersPerUnit").and_then(|it| it.parse().ok()).unwrap_or(1.0);
    let units = Units::new(unit, guest.about("upAxis") == Some("Z")).unwrap_or_default();
    let mut served = Served { address, units, names: names.collect() };
    Scene::new(&mut world, &mut served).edit(args, &address)?;
    if guest.commit(&mut world, &args.summary())?.is_none() {
        ensure!(
            !guest.rights().is_empty(),
            "{address} refused the edit: you may only read this scene"
        );
        return Ok(());
    }

    let (start, mut lost) = (Instant::now(), String::new());
    while start.elapsed() < PATIENCE {
        for event in guest.update(&mut world) {
            match event {
                GuestEvent::Accepted(_) => return Ok(()),
                GuestEvent::Refused { refusal, .. } => {
                    bail!("{address} refused the edit: {refusal}")
                }
                GuestEvent::Lost(reason) => lost = format!(": {reason}"),
                _ => {}
            }
        }
        thread::sleep(FRAME);
    }
    bail!("{address} has not answered, so the edit may or may not be in the scene{lost}")
}

struct Served<'a> {
    address: &'a str,
    /// Those of the file that the scene began from.
    units: Units,
    /// Each prim by its parent and its name, before any edit.
    names: HashMap<(Option<Entity>, String), Entity>,
}

impl Target for Served<'_> {
    fn entity(&self, path: &str) -> anyhow::Result<Entity> {
        let mut names = path.strip_prefix('/').into_iter().flat_map(|rest| rest.split('/'));
        let child = |parent, name: &str| self.names.get(&(parent, name.into())).map(|&it| Some(it));
        let found = names.try_fold(None, child).flatten();
        found.with_context(|| format!("{}: no prim at {path}", self.address))
    }

    fn path(&self, world: &World, entity: Entity) -> Option<String> {
        let lineage: Vec<_> = once(entity).chain(iter_ancestors(world, entity)).collect();
        Some(lineage.iter().rev().map(|&it| format!("/{}", prim_name(world, it))).collect())
    }

    fn keeps_name(&self, world: &World, entity: Entity) -> bool {
        let siblings = match parent_of(world, entity) {
            Some(parent) => ordered_children(world, parent).collect(),
            None => ordered_roots(world),
        };
        siblings
            .into_iter()
            .all(|it| it == entity || prim_name(world, it) != prim_name(world, entity))
    }

    /// The server may not see the file, so the prims travel whole, with their meshes and images.
    fn bring_in(
        &mut self,
        world: &mut World,
        asset: &Path,
        put: &dyn Fn(&mut World, Entity) -> anyhow::Result<()>,
    ) -> anyhow::Result<Entity> {
        let mut options = ImportOptions::default();
        (options.images, options.precision) = (true, Precision::AsNeeded);
        // So the textures' paths mean the same from the server's folder.
        world.insert_resource(ImageFolder(Default::default()));
        let imported = import_usd_into_world(world, asset, &options)?;
        print_warnings(&imported);
        let roots = imported.stage().root().children();
        let roots: Vec<_> = roots.filter_map(|it| imported.entity(it.path().as_str())).collect();
        let default = roots.iter().copied().find(|&it| world.remove::<DefaultPrim>(it).is_some());
        let entity = default.context("it has no default prim among its root prims")?;
        let others = Vec::from_iter(roots.into_iter().filter(|&it| it != entity));
        let left_out = |&other: &Entity| {
            let (file, name) = (asset.display(), prim_name(world, other));
            format!(
                "{file}: /{name} is outside the default prim, so it and links to it are left out"
            )
        };
        messages::list("warning", &Vec::from_iter(others.iter().map(left_out)));
        others.into_iter().for_each(|it| _ = despawn_recursive(world, it));
        put(world, entity)?;

        // As in a file, a transform above it has converted the scene's own units already.
        let is_converted =
            iter_ancestors(world, entity).any(|it| LocalPose::of(world, it).is_some());
        let above = if is_converted { self.units } else { Units::WORLD };
        let (stated, taken) = (self.units.of_reference(imported.stage()), imported.units());
        if above != Units::WORLD || stated != taken {
            let change =
                above.to_world().inverse() * stated.to_world() * taken.to_world().inverse();
            transform_tops(world, entity, change.into());
        }
        Ok(entity)
    }
}

/// Applies `change` to the topmost poses at and below `root`.
fn transform_tops(world: &mut World, root: Entity, change: DMat4) {
    let mut pending = vec![root];
    while let Some(entity) = pending.pop() {
        match LocalPose::of(world, entity) {
            Some(pose) => {
                _ = pose.with_matrix(change * pose.to_dmat4()).map(|it| it.write(world, entity));
            }
            None => pending.extend(ordered_children(world, entity)),
        }
    }
}
