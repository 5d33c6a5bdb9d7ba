//! Deciding one edit. Stored journals are replayed through this, so its verdicts must never change.

use std::collections::BTreeSet;

use hierarchy::{Parent, iter_descendants};
use renew_ecs::{AssetId, Entity, Patch, PatchError, StableId, World};

use super::Scene;
use super::directory::Place;
use super::format::Record;
use super::rights::Reach;
use crate::Refusal;
use crate::path::{prim_name, prim_path};

/// A refusal is kept until it is heard, and may quote a path of any length.
const MAX_REASON_BYTES: usize = 400;

impl Scene {
    /// Applies the edit whole, or changes nothing.
    pub(super) fn edit(&mut self, record: &Record, patch: &Patch) -> Result<(), Refusal> {
        let Self { world, directory, state, .. } = self;
        state.ledger.check_memory(record)?;
        if patch.changes().any(|change| change.entity.is_none()) {
            return Err(Refusal::Invalid("a shared scene has no resources".into()));
        }
        let find = |world: &World, id| world.entity_with_id(id).map(|entity| (id, entity));
        let removed: Vec<_> = patch.removed().filter_map(|id| find(world, id)).collect();
        let doomed: BTreeSet<_> = removed.iter().map(|&(_, entity)| entity).collect();
        let mut reach = Reach::new(directory, &record.rights);
        let mut were = Vec::new();
        for entity in patch.entities().into_iter().filter_map(|id| world.entity_with_id(id)) {
            reach.check(world, entity)?;
            were.push((entity, Place::of(world, entity)));
        }

        patch.apply_if(world, |world, written| {
            check_tree(world, written, &doomed)?;
            reach.advance(world, |entity| doomed.contains(&entity));
            written.iter().try_for_each(|&entity| reach.check(world, entity))?;
            check_assets(world, patch, written)
        })?;

        let made: Vec<_> = patch.made().filter_map(|id| find(world, id)).collect();
        directory.update(world, were, &Vec::from_iter(made.iter().map(|&(_, entity)| entity)));
        removed.into_iter().for_each(|(id, entity)| state.graves.bury(id, entity, record.seat));
        state.graves.revive(world, &made, record.seat);
        Ok(())
    }

    /// Fails unless the rights reach all these entities, as they are now.
    pub(crate) fn check_rights(
        &self,
        rights: &[String],
        ids: impl IntoIterator<Item = StableId>,
    ) -> Result<(), Refusal> {
        let mut reach = Reach::new(&self.directory, rights);
        let mut entities = ids.into_iter().filter_map(|id| self.world.entity_with_id(id));
        entities.try_for_each(|entity| reach.check(&self.world, entity))
    }
}

/// To remove a child that its author has not seen would lose someone's edit, so that is refused too.
fn check_tree(world: &World, written: &[Entity], doomed: &BTreeSet<Entity>) -> Result<(), Refusal> {
    // Those that are to go have lost their names by now, so no path can be given.
    let conflict =
        |entity, what| Err(Refusal::Conflict(format!("{} {what}", prim_name(world, entity))));
    for &entity in written {
        if world.get(entity).is_some_and(|&Parent(parent)| !world.is_alive(parent)) {
            return conflict(entity, "would be put under a prim that is gone");
        }
    }
    match doomed.iter().find_map(|&entity| iter_descendants(world, entity).next()) {
        Some(orphan) => conflict(orphan, "would be left without its parent"),
        None => Ok(()),
    }
}

/// A guest leaves out the assets that the scene has, and one may have been collected since.
fn check_assets(world: &World, patch: &Patch, written: &[Entity]) -> Result<(), Refusal> {
    let can_hold = |bytes: &[u8]| bytes.len() >= size_of::<AssetId>();
    let changes = patch.changes().filter(|change| change.after.is_some_and(can_hold));
    let names: BTreeSet<_> = changes.map(|change| change.component).collect();
    let carried: BTreeSet<_> = patch.assets().collect();
    let descriptors = names.into_iter().filter_map(|name| world.descriptor(name));
    for descriptor in descriptors.filter(|it| it.ty().can_name_assets()) {
        for &entity in written {
            let named = descriptor.assets_named(world, entity);
            if named.into_iter().any(|id| !carried.contains(&id) && !world.has_asset(id)) {
                let (path, name) =
                    (prim_path(world, entity).unwrap_or_default(), descriptor.name());
                return Err(Refusal::Conflict(format!("the {name} of {path} lacks its asset")));
            }
        }
    }
    Ok(())
}

impl From<PatchError> for Refusal {
    fn from(error: PatchError) -> Self {
        match error {
            PatchError::Missing(_) => Self::Conflict("a prim that it changes is gone".into()),
            PatchError::Taken(_) => Self::Conflict("a prim that it makes is there already".into()),
            PatchError::Unfit { .. } => Self::Conflict(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

impl Refusal {
    pub(crate) fn shortened(mut self) -> Self {
        let (Self::Forbidden(reason)
        | Self::Invalid(reason)
        | Self::Conflict(reason)
        | Self::Unavailable(reason)) = &mut self;
        if reason.len() > MAX_REASON_BYTES {
            let start = reason.floor_char_boundary(MAX_REASON_BYTES / 2);
            let end = reason.ceil_char_boundary(reason.len() - MAX_REASON_BYTES / 2);
            reason.replace_range(start..end, "...");
        }
        self
    }
}
