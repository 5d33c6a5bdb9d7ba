//! Composes the stage again, and carries the entities and their edits over to it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::OnceLock;

use hierarchy::{GeometryTable, Name, SiblingOrder, SourcePrim};
use renew_ecs::{AssetId, Entity, World};
use usd_stage::{Prim, Stage};

use super::binding::{Binding, is_claimant};
use super::dependents::Dependents;
use super::edit::{Edit, Key, Place};
use super::merge::{Merge, merge_instancers};
use super::origins::{ROOT_KEY, Reading, path_keys, stamp_of};
use super::structure::Structure;
use super::{Synced, UsdSyncService, layer};
use crate::import::{add_geometry, parent_index};
use crate::outline::order_key;
use crate::play::{free_meshes, mesh_of};
use crate::{ImportedStage, SyncError};

/// A stage that has been read, and that the sync has yet to follow.
pub(super) struct Next {
    pub(super) structure: Structure,
    pub(super) source: ImportedStage,
    pub(super) binding: Binding,
    geometry: GeometryTable,
    /// The prims that the world knows nothing of, as against those whose entities it removed.
    owed: Vec<usize>,
}

impl Next {
    /// Returns whether a prim is as `last` has it, at the time at which that was read.
    fn agrees_with(&mut self, prim: usize, last: &Reading) -> Result<bool, SyncError> {
        let Some(then) = last.time.filter(|_| self.source.is_played(prim)) else {
            return Ok(false);
        };
        let now = self.source.time_of(prim);
        self.source.rewind(prim, then)?;
        let agrees = Reading::of(&self.source, prim, &self.structure.nursery) == *last;
        self.source.rewind(prim, now)?;
        Ok(agrees)
    }
}

/// For each prim whose entity is behind, the reading that it has.
type Behind = BTreeMap<usize, Reading>;

impl UsdSyncService {
    /// Returns whether a file has changed, appeared or vanished since the source was last read, be
    /// it in vain. That takes in the layers that were missing or broken, and a file that was saved
    /// during the read. Textures are not watched. Costs one `stat` a file, so it suits polling.
    pub fn source_changed(&self) -> bool {
        self.files.have_changed()
    }

    /// Composes the source again, and applies what changed in it to the world, matching by path.
    ///
    /// Entities keep their handles and your own components. Where both sides changed one value, the
    /// world wins, as its override layer would. Where the source dropped a prim, the source wins.
    /// The result reports both. Costs as much as an import. Under an [`Editor`](crate::Editor), call
    /// its [`reload`](crate::Editor::reload) instead.
    ///
    /// A new layer that is missing or broken is a warning, as in an import. One that did load may be
    /// in the middle of a save, so it holds the reload back: until it is mended, or until another
    /// file is saved while the world has no edits to lose.
    ///
    /// # Errors
    /// The source does not load, a layer holds the reload back, or a file changed while it was being
    /// read; or as [`refresh`](Self::refresh). The world is left as it was.
    pub fn sync_stage_to_world(&mut self, world: &mut World) -> Result<Synced, SyncError> {
        self.refresh(world)?;
        let has_edits = self.edits.iter().next().is_some();
        let mut structure = self.structure.clone();
        let stage = self.files.reopen(&mut structure, has_edits)?;
        let next = self.prepare(world, structure, Some(stage))?;
        let synced = self.advance(world, next, None)?;
        self.files.accept(&self.source.stage);
        Ok(synced)
    }

    /// As [`sync_world_to_stage`](Self::sync_world_to_stage), but it first brings up to date whatever
    /// is [behind](SyncError::Behind) the source, as a reload would, and applies any
    /// [`Composition`](crate::Composition) that you wrote. It reads no file again.
    ///
    /// Costs as much as `sync_world_to_stage`, or as an import if anything is behind.
    ///
    /// # Errors
    /// As `sync_world_to_stage`, except that being behind is none.
    pub fn refresh(&mut self, world: &mut World) -> Result<Synced, SyncError> {
        match self.sync_world_to_stage(world) {
            Err(SyncError::Behind(_)) => {
                let next = self.prepare(world, self.structure.clone(), None)?;
                self.advance(world, next, None)
            }
            other => other,
        }
    }

    /// Does all of a change of stage that can fail.
    pub(super) fn prepare(
        &mut self,
        world: &World,
        mut structure: Structure,
        stage: Option<Stage>,
    ) -> Result<Next, SyncError> {
        let mut watch = self.files.watch.clone();
        let (stage, binding) = self.compose_for(world, &mut structure, stage, &mut watch)?;
        self.files.watch = watch;
        let (mut source, geometry) = ImportedStage::read(stage, &self.options, self.source.time())?;
        for prim in structure.grafts.keys().filter_map(|path| source.stage.prim(path)) {
            if let Some(node) = source.nodes.get_mut(prim.index()) {
                (node.name, node.source_name) = (Name::default(), None);
            }
        }
        // Else what playing has held still for an edit would look like a change in the source.
        for prim in Vec::from_iter(self.source.played()) {
            self.source.rewind(prim, self.source.time_of(prim))?;
        }
        source.entities.clone_from(&binding.entities);
        for (prim, old) in binding.old_prims.iter().enumerate() {
            source.orders[prim] = old.map_or(SiblingOrder(0), |old| self.source.orders[old]);
        }
        let mut next = Next { structure, source, binding, geometry, owed: Vec::new() };
        next.owed = self.owed(world, &next);
        Ok(next)
    }

    /// Returns what the source said when a prim's entity was last up to date. If that is not known,
    /// as for a new duplicate, the entity is taken to be so now.
    fn last_reading(&self, world: &World, next: &Next, prim: usize) -> Option<Reading> {
        let entity = next.source.entities[prim];
        let old = next.binding.old_prims[prim].filter(|&old| self.source.entities[old] == entity);
        let version = stamp_of(world, prim, entity).map(|it| it.version);
        match (old, version) {
            (Some(old), _) if version.is_none_or(|it| it == self.origins.versions[old]) => {
                Some(Reading::of(&self.source, old, &self.structure.nursery))
            }
            (_, Some(version)) => self.origins.recall(entity, version).cloned(),
            (_, None) => Some(Reading::blank()),
        }
    }

    fn owed(&self, world: &World, next: &Next) -> Vec<usize> {
        let (source, mut owed) = (&next.source, Vec::new());
        let nursery = source.stage.prim(&next.structure.nursery).map(|it| it.index());
        for prim in 0..source.nodes.len() {
            let children = source.prim(prim).children().filter(|it| Some(it.index()) != nursery);
            let mut lacking =
                children.filter(|it| !world.is_alive(source.entities[it.index()])).peekable();
            if lacking.peek().is_some()
                && (prim == 0 || world.is_alive(source.entities[prim]))
                && let Some(last) = self.last_reading(world, next, prim)
            {
                let known: HashSet<_> = last.children.iter().collect();
                owed.extend(lacking.filter(|it| !known.contains(it.name())).map(|it| it.index()));
            }
        }
        let mut done = 0;
        while let Some(&prim) = owed.get(done) {
            let children = source.prim(prim).children().map(|it| it.index());
            owed.extend(children.filter(|&it| !world.is_alive(source.entities[it])));
            done += 1;
        }
        owed.sort_unstable();
        owed
    }

    /// Follows the world to another structure, which its entities must have been given already.
    pub(super) fn catch_up(&mut self, world: &World) -> Result<(), SyncError> {
        let mut next = self.prepare(world, self.structure.clone(), None)?;
        next.source.looks.recognise(world, &next.source.entities);
        let behind = self.behind(world, &mut next)?;
        let mut late = next.owed.first().copied();
        for (&prim, last) in &behind {
            if late.is_none() && !next.agrees_with(prim, last)? {
                late = Some(prim);
            }
        }
        let late = late.map(|prim| next.source.prim(prim).path().to_string());
        if let Some(path) =
            late.or_else(|| Some(self.name_in_reports(*next.binding.dropped.first()?)))
        {
            return Err(SyncError::Behind(path));
        }
        for instancer in &mut next.source.instancers {
            let old_prim = next.binding.old_prims[instancer.prim];
            let mut old = self.source.instancers.iter();
            old.find(|it| Some(it.prim) == old_prim).inspect(|old| _ = instancer.adopt(old));
        }
        self.install(world, next, &Behind::new());
        Ok(())
    }

    /// Takes the world to the `next` stage. After a choice, only the prims that are `chosen` follow it.
    /// The others' entities stay as they are, so what changed in those becomes an edit.
    pub(super) fn advance(
        &mut self,
        world: &mut World,
        mut next: Next,
        chosen: Option<&dyn Fn(Prim<'_>) -> bool>,
    ) -> Result<Synced, SyncError> {
        let affected = |prim: Prim<'_>| chosen.is_none_or(|chosen| chosen(prim));
        add_geometry(world, std::mem::take(&mut next.geometry));
        next.owed.retain(|&prim| affected(next.source.prim(prim)));
        for &prim in &next.owed {
            let source = &mut next.source;
            let above = parent_index(source.prim(prim));
            let parent = (above != 0).then(|| source.entities[above]);
            source.entities[prim] = source.nodes[prim].spawn(world, parent, SiblingOrder(u32::MAX));
        }
        next.source.looks.resolve(world, &next.source.entities, &self.source.looks);
        let behind = self.behind(world, &mut next)?;

        let mut merge = Merge::new(world, (&self.source, &self.edits), &next.source);
        let merged = behind.iter().filter(|(prim, _)| affected(next.source.prim(**prim)));
        let merged = Vec::from_iter(merged.map(|(&prim, last)| (prim, last)));
        merged.iter().for_each(|&(prim, last)| merge.update(prim, last));
        next.owed.iter().for_each(|&prim| merge.fill(prim));
        merge.remove(&next.binding.dropped, chosen.is_some());
        merged.iter().for_each(|&(prim, last)| merge.order_children(prim, &last.children));
        next.owed.iter().for_each(|&prim| merge.order_children(prim, &[]));
        let mut synced = merge.finish();
        if next.source.spawns_joints {
            next.source.looks.spawn_joints(world, &next.source.entities);
        }
        let is_restyled =
            merged.iter().any(|(prim, last)| last.parts != next.source.looks.of(*prim));
        let stages = (&self.source, &mut next.source);
        synced.changed += merge_instancers(world, stages, &next.binding.old_prims, is_restyled);

        // Otherwise a mesh that is saved again and again would fill the table with its past.
        free_meshes(world, &meshes(&self.source) - &meshes(&next.source));

        self.install(world, next, &behind);
        (0..self.source.nodes.len()).for_each(|it| self.origins.stamp(world, &self.source, it));
        self.watch.gather(world);
        self.record_edits(world)?;
        Ok(synced)
    }

    /// Reads the played prims of `next` at their entities' times, and returns those that differ.
    fn behind(&self, world: &World, next: &mut Next) -> Result<Behind, SyncError> {
        next.source.resolve_components();
        let mut behind = Behind::new();
        for prim in 0..next.source.nodes.len() {
            let entity = next.source.entities[prim];
            if prim != 0 && !world.is_alive(entity) || next.owed.binary_search(&prim).is_ok() {
                continue;
            }
            let last = self.last_reading(world, next, prim);
            let time = world.get(entity).map(|it: &SourcePrim| it.time);
            if let Some(time) = time.filter(|&it| it != next.source.time() && !it.is_nan())
                && next.source.is_played(prim)
                && last.as_ref().is_none_or(|last| last.time.is_some())
            {
                next.source.rewind(prim, time)?;
            }
            let now = Reading::of(&next.source, prim, &next.structure.nursery);
            behind.extend(last.filter(|last| *last != now).map(|last| (prim, last)));
        }
        Ok(behind)
    }

    /// Makes `next` the stage that is followed.
    fn install(&mut self, world: &World, next: Next, behind: &Behind) {
        let Next { structure, mut source, binding, owed, .. } = next;
        let (old, origins) = (&self.source, &mut self.origins);
        let mut is_kept = vec![false; old.nodes.len()];
        let (mut versions, mut changed) = (Vec::with_capacity(source.nodes.len()), Vec::new());
        for (prim, &entity) in source.entities.iter().enumerate() {
            let same = binding.old_prims[prim].filter(|&it| {
                old.entities[it] == entity
                    && Reading::of(old, it, &self.structure.nursery)
                        == Reading::of(&source, prim, &structure.nursery)
            });
            let is_current = !behind.contains_key(&prim) && owed.binary_search(&prim).is_err();
            let own = stamp_of(world, prim, entity).filter(|_| is_current).map(|it| it.version);
            let version = own.or(same.map(|it| origins.versions[it])).unwrap_or(origins.latest + 1);
            versions.push(version);
            changed.extend(same.is_none().then_some(prim));
            match same.filter(|&it| origins.versions[it] == version) {
                Some(it) => is_kept[it] = true,
                None => self.watch.pending.extend(world.is_alive(entity).then(|| entity.index())),
            }
        }
        let bound: HashSet<_> = source.entities.iter().collect();
        for (prim, site) in path_keys(&old.stage, ROOT_KEY).into_iter().enumerate() {
            let entity = old.entities[prim];
            if is_kept[prim] || prim != 0 && entity == Entity::NULL {
                continue;
            }
            let reading = Reading::of(old, prim, &self.structure.nursery);
            origins.retire(entity, origins.versions[prim], reading);
            if !bound.contains(&entity) {
                origins.former.insert(entity, (origins.keys[prim], site));
                self.watch.pending.push(entity.index());
            }
        }
        let key = |it| world.get(it).map_or(0, |stamp: &SourcePrim| stamp.prim);
        let strays = binding.strays.iter().filter(|&&it| is_claimant(world, it));
        origins.strangers = strays.map(|&it| (it, key(it))).collect();
        (origins.keys, origins.versions) = (binding.keys, versions);
        origins.latest += 1;

        for prim in changed {
            self.watch.pending.extend(take_orders(world, &mut source, prim));
        }
        source.index_entities(world);
        layer::report_unrepeatable(&mut source);
        self.dependents = Dependents::new(&source.stage);
        (self.structure, self.links) = (structure, OnceLock::new());
        let old = std::mem::replace(&mut self.source, source);
        self.carry_over(world, &old);
    }

    /// Keeps of the old edits what comparing the world with the new source cannot find again.
    fn carry_over(&mut self, world: &World, old: &ImportedStage) {
        let (old_edits, old_names) =
            (std::mem::take(&mut self.edits), std::mem::take(&mut self.names));
        for (old_key, edit) in old_edits.iter() {
            let entity = old_key.entity(old);
            if !world.is_alive(entity) {
                continue;
            }
            self.watch.pending.push(entity.index());
            let key = Key::of(&self.source, entity);
            let (mut own_pose, own_visible) = (edit.own_pose.clone(), edit.own_visible);
            if let (Some(own), Some(prim)) = (&mut own_pose, key.prim()) {
                // One that was moved up from under a dropped prim has yet to be compared as a move.
                match own.parent == hierarchy::parent_of(world, entity) {
                    true => own.reload(world, &self.source, prim),
                    false => _ = own.follow(&self.source, prim),
                }
            }
            let place = edit.place.as_ref().and_then(|Place { parent, name }| {
                let above = (*parent != Key::ROOT).then(|| parent.entity(old));
                let parent = above.map_or(Key::ROOT, |it| Key::of(&self.source, it));
                (hierarchy::parent_of(world, entity) == above)
                    .then(|| Place { parent, name: name.clone() })
            });
            self.rename(key, place.as_ref(), Some(old_names.get(old, old_key)));
            self.edits.set(key, Edit { place, own_pose, own_visible, ..Edit::default() });
        }
        for (prim, &entity) in self.source.entities.iter().enumerate().skip(1) {
            if !world.is_alive(entity) {
                self.edits.set(Key::Prim(prim), Edit { gone: true, ..Edit::default() });
            }
        }
    }
}

/// Makes the keys of a prim's children those of their entities, if they are in the source's order, so
/// that only another order is an edit. Returns the slots of those entities.
fn take_orders(world: &World, source: &mut ImportedStage, prim: usize) -> Vec<u32> {
    let children = source.prim(prim).children().map(|it| (it.index(), source.entities[it.index()]));
    let living = Vec::from_iter(children.filter(|it| world.is_alive(it.1)));
    source.space_children(prim, SiblingOrder(0));
    if living.iter().map(|it| order_key(world, it.1)).is_sorted_by(|a, b| a < b) {
        let all = Vec::from_iter(source.prim(prim).children().map(Prim::index));
        all.into_iter()
            .for_each(|child| source.orders[child] = order_key(world, source.entities[child]));
    }
    living.into_iter().map(|it| it.1.index()).collect()
}

fn meshes(source: &ImportedStage) -> BTreeSet<AssetId> {
    source.nodes.iter().filter_map(|node| mesh_of(**node.content.as_ref()?)).collect()
}
