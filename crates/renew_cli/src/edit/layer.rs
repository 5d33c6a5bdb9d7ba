//! `renew edit FILE`.

use std::path::Path;

use anyhow::{Context, ensure};
use hierarchy::{Entity, Transform, World, spawn_named};
use usd_sync::UsdSyncService;

use super::{Args, Scene, Target};
use crate::load::Source;
use crate::messages;

pub(super) fn run(args: &Args, output: &Path) -> anyhow::Result<()> {
    ensure!(
        !args.source.composition.no_payloads,
        "edit needs the payloads: a layer cannot keep them unloaded, and they decide its edits"
    );
    let (mut world, service) =
        if args.in_place { args.source.resume() } else { args.source.load_synced(|_| ()) }?;
    let (mut layer, file) = (Layer { source: &args.source, service }, args.source.file.display());
    Scene::new(&mut world, &mut layer).edit(args, &file)?;
    let synced = layer.service.sync_world_to_stage(&world)?;
    layer.service.save(output).with_context(|| format!("cannot save the edits of {file}"))?;
    messages::list("warning", synced.report.notes());
    Ok(())
}

struct Layer<'a> {
    source: &'a Source,
    service: UsdSyncService,
}

impl Target for Layer<'_> {
    fn entity(&self, path: &str) -> anyhow::Result<Entity> {
        self.source.entity(self.service.source(), path)
    }

    fn path(&self, _: &World, entity: Entity) -> Option<String> {
        self.service.layer_path(entity)
    }

    fn sync(&mut self, world: &World) -> anyhow::Result<()> {
        messages::list("warning", self.service.sync_world_to_stage(world)?.report.notes());
        Ok(())
    }

    fn bring_in(
        &mut self,
        world: &mut World,
        asset: &Path,
        put: &dyn Fn(&mut World, Entity) -> anyhow::Result<()>,
    ) -> anyhow::Result<Entity> {
        let entity = spawn_named(world, "");
        // Without one, it takes the asset's.
        world.remove::<Transform>(entity);
        put(world, entity)?;
        let synced = self.service.add_reference(world, entity, asset, None)?;
        messages::list("warning", synced.report.notes());
        Ok(entity)
    }
}
