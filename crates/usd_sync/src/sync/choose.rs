//! Changing how a live world's prims are composed: variants, payloads and references.

use std::collections::BTreeSet;
use std::path::Path;

use hierarchy::{Transform, children_all};
use renew_ecs::{Entity, World};
use usd_stage::write::Draft;
use usd_stage::{Prim, Reference, Stage, WarningKind};

use super::composition::{AssetReference, Composition, Parked, choose, register};
use super::dependents::lineage;
use super::edit::{Edits, Key};
use super::reload::Next;
use super::structure::below;
use super::{Synced, UsdSyncService, layer};
use crate::import::subtree;
use crate::node::default_prim;
use crate::pose::{affine, pose_of, set_pose};
use crate::{Report, SyncError};

impl UsdSyncService {
    /// Returns an entity's prim as of the last sync, to ask for its
    /// [variant sets](Prim::variant_sets), [payload](Prim::payload_is_loaded),
    /// [references](Prim::references) or anything else. It lacks the world's other edits.
    pub fn prim(&self, entity: Entity) -> Option<Prim<'_>> {
        self.source.prim_of(entity)
    }

    /// Selects a variant on an entity's prim, or none if `variant` is empty.
    ///
    /// Entities whose prims remain keep their handles and their edits. The edits to those that go are
    /// kept in the world and in the layer, and are there again when the prims are. Other prims, such as
    /// duplicates of this one, stay as they are. Costs as much as an import, but reads only new files.
    ///
    /// # Errors
    /// There is no such variant, or the result does not compose; a prim that would go has been moved,
    /// renamed or duplicated; or as [`refresh`](Self::refresh). The world is left as it was.
    pub fn select_variant(
        &mut self,
        world: &mut World,
        entity: Entity,
        set: &str,
        variant: &str,
    ) -> Result<Synced, SyncError> {
        self.refresh(world)?;
        let find = |prim: Prim<'_>| prim.variant_sets().into_iter().find(|it| it.name == set);
        let known = self.prim(entity).and_then(find);
        if !known.is_some_and(|it| variant.is_empty() || it.variants.iter().any(|it| it == variant))
        {
            return Err(self.refusal(entity, format!("there is no variant `{variant}` in `{set}`")));
        }
        let mut changes = self.pins(world, entity, |prim, composition| {
            let selection = find(prim).and_then(|it| it.selection).unwrap_or_default();
            composition.variants.entry(set.to_owned()).or_insert(selection);
        });
        changes
            .push(changed(world, entity, |it| _ = it.variants.insert(set.into(), variant.into())));
        self.recompose(world, entity, changes)
    }

    /// Loads or unloads the payload of an entity's prim, with those below it. All else is as for
    /// [`select_variant`](Self::select_variant).
    ///
    /// # Errors
    /// The prim has no payload; or as `select_variant`.
    pub fn set_payload_loaded(
        &mut self,
        world: &mut World,
        entity: Entity,
        loaded: bool,
    ) -> Result<Synced, SyncError> {
        self.refresh(world)?;
        if self.prim(entity).and_then(Prim::payload_is_loaded).is_none() {
            return Err(self.refusal(entity, "it has no payload".to_owned()));
        }
        let mut changes = self.pins(world, entity, |prim, composition| {
            composition.loaded = composition.loaded.or(prim.payload_is_loaded());
        });
        changes.push(changed(world, entity, |it| it.loaded = Some(loaded)));
        self.recompose(world, entity, changes)
    }

    /// Gives an entity, be it imported or newly spawned, a reference to `prim` of `file`, or to its
    /// default prim. All else is as for [`select_variant`](Self::select_variant).
    ///
    /// An entity that had no transform takes the prim's. Where the file states other units or another
    /// up axis than the stage's, that transform converts them. The report names each link to the rest
    /// of the file, such as a material's binding, since USD drops those.
    ///
    /// # Errors
    /// The file does not open or has no such prim; or as `select_variant`.
    pub fn add_reference(
        &mut self,
        world: &mut World,
        entity: Entity,
        file: impl AsRef<Path>,
        prim: Option<&str>,
    ) -> Result<Synced, SyncError> {
        self.refresh(world)?;
        let (file, mut options) = (file.as_ref(), self.options.stage.clone());
        (options.load_payloads, options.variants) = (false, Vec::new());
        let stage = Stage::open_with(file, &options)?;
        let refused = |reason| SyncError::Refused { path: file.display().to_string(), reason };
        let top = match prim {
            Some(path) => (stage.prim(path).filter(|it| it.index() != 0))
                .ok_or_else(|| refused(format!("it has no prim at {path}")))?,
            None => {
                default_prim(&stage).ok_or_else(|| refused("it has no default prim".to_owned()))?
            }
        };
        let asset = stage.asset_path_from(&self.structure.file);
        let asset = asset.ok_or_else(|| refused("no asset path can spell its name".to_owned()))?;
        let reference = AssetReference { asset, prim: prim.unwrap_or_default().to_owned() };
        let had_pose = world.get::<Transform>(entity).is_some();
        let change = changed(world, entity, |it| {
            it.removed_references.retain(|it| *it != reference);
            it.references.retain(|it| *it != reference);
            it.references.insert(0, reference);
        });
        let mut synced = self.recompose(world, entity, vec![change])?;
        note_links_out(top, file, &mut synced.report);
        if let Some(parent) = self.edits.place(Key::of(&self.source, entity)).map(|it| it.parent) {
            let subject = || self.name_in_reports(entity);
            self.note_collections(parent, &mut |cause| synced.report.add(cause, subject));
        }
        if !had_pose {
            self.convert_units(world, entity, &stage);
            self.sync_world_to_stage(world)?;
        }
        Ok(synced)
    }

    /// Takes away one of the [references](Prim::references) of an entity's prim. All else is as for
    /// [`select_variant`](Self::select_variant).
    ///
    /// # Errors
    /// The prim has no such reference; or as `select_variant`.
    pub fn remove_reference(
        &mut self,
        world: &mut World,
        entity: Entity,
        reference: &Reference,
    ) -> Result<Synced, SyncError> {
        self.refresh(world)?;
        let all = self.prim(entity).map(Prim::references).unwrap_or_default();
        let Some(place) = all.iter().position(|it| it == reference) else {
            return Err(self.refusal(entity, format!("it has no reference to {reference}")));
        };
        // Those that were added are the strongest, so they come first.
        let change = changed(world, entity, |it| match place < it.references.len() {
            true => _ = it.references.remove(place),
            false => it.removed_references.push(reference.into()),
        });
        self.recompose(world, entity, vec![change])
    }

    fn refusal(&self, entity: Entity, reason: String) -> SyncError {
        SyncError::Refused { path: self.name_in_reports(entity), reason }
    }

    /// A choice on a prim reaches those that are made of it, so `pin` has them repeat their own.
    fn pins(
        &self,
        world: &World,
        entity: Entity,
        pin: impl Fn(Prim<'_>, &mut Composition),
    ) -> Vec<(Entity, Composition)> {
        let reached = self.prim(entity).map(|prim| self.dependents.of(&self.source.stage, prim));
        let reached =
            reached.into_iter().flatten().map(|it| (it, self.source.entities[it.index()]));
        let living = reached.filter(|&(_, entity)| world.is_alive(entity));
        living.map(|(prim, entity)| changed(world, entity, |it| pin(prim, it))).collect()
    }

    /// Writes `changes`, and applies what they do at `holder` and below it; or else changes nothing.
    fn recompose(
        &mut self,
        world: &mut World,
        holder: Entity,
        mut changes: Vec<(Entity, Composition)>,
    ) -> Result<Synced, SyncError> {
        if !world.is_alive(holder) {
            return Err(self.refusal(holder, "it is not alive".to_owned()));
        }
        let mut swap = |world: &mut World| {
            for (entity, other) in &mut changes {
                choose(world, *entity, |it| std::mem::swap(it, other));
            }
        };
        swap(world);
        let next = self.prepare_choice(world, holder).inspect_err(|_| swap(world))?;
        let place = next.binding.entities.iter().position(|&it| it == holder);
        let is_affected = |prim: Prim<'_>| lineage(prim).any(|it| Some(it.index()) == place);
        self.advance(world, next, Some(&is_affected))
    }

    /// Returns the next stage, having parked the edits to the prims that it lacks.
    fn prepare_choice(&mut self, world: &mut World, holder: Entity) -> Result<Next, SyncError> {
        let next = self.prepare(world, self.structure.clone(), None)?;
        self.check_arcs(holder, &next)?;
        let going = self.going(holder, &next)?;
        let edits = self.parked_edits(&going)?;
        if edits.is_empty() {
            return Ok(next);
        }
        let (mut structure, before) = (next.structure, world.resource::<Parked>().cloned());
        register::<Parked>(world);
        world.insert_resource(structure.park(edits));
        let mut next = self.prepare(world, structure, None).inspect_err(|_| match before {
            Some(before) => _ = world.insert_resource(before),
            None => _ = world.remove_resource::<Parked>(),
        })?;
        let spawned = going.iter().filter(|it| it.prim().is_none());
        next.binding.dropped.extend(spawned.map(|it| it.entity(&self.source)));
        Ok(next)
    }

    /// Refuses a reference that finds nothing, and a choice that takes from a resumed layer's moves and
    /// duplicates what they refer to.
    fn check_arcs(&self, holder: Entity, next: &Next) -> Result<(), SyncError> {
        let (old, new) = (&self.source.stage, &next.source.stage);
        for prim in old.prims().filter(|&it| Draft::owns(it)) {
            let entity = self.source.entities[prim.index()];
            let is_lost = |it: &usd_stage::Path| {
                old.prim(it.as_str()).is_some() && new.prim(it.as_str()).is_none()
            };
            if self.layer_path(entity).is_some()
                && new.prim(prim.path().as_str()).is_some_and(Prim::is_listed)
                && let Some(lost) = prim.local_arcs().find(is_lost)
            {
                return Err(self.refusal(entity, format!("it is made of {lost}, which would go")));
            }
        }
        let prim = next.binding.entities.iter().position(|&it| it == holder);
        let had = self.prim(holder).map(Prim::references).unwrap_or_default();
        let had = BTreeSet::from_iter(had.iter().map(ToString::to_string));
        let added = prim.map(|it| next.source.prim(it).references()).unwrap_or_default();
        let faults = new.warnings().iter().filter(|it| it.kind() == WarningKind::Layer);
        for reference in added.iter().filter(|it| !had.contains(&it.to_string())) {
            let asset = format!("@{}@", reference.asset);
            if let Some(fault) = faults.clone().find(|it| it.to_string().contains(&asset)) {
                return Err(self.refusal(holder, fault.to_string()));
            }
        }
        Ok(())
    }

    /// Returns the prims that `next` lacks, and what was spawned under them.
    fn going(&self, holder: Entity, next: &Next) -> Result<BTreeSet<Key>, SyncError> {
        let remaining: BTreeSet<_> = next.binding.old_prims.iter().flatten().collect();
        let lost = (1..self.source.nodes.len()).filter(|prim| !remaining.contains(prim));
        let mut going = BTreeSet::from_iter(lost.map(Key::Prim));
        let mut pending = Vec::from_iter(going.iter().copied());
        while let Some(key) = pending.pop() {
            let spawned = self.edits.placed_under(key).filter(|it| it.prim().is_none());
            pending.extend(spawned.filter(|&it| going.insert(it)));
        }
        let top = self.source.path(holder).unwrap_or_default();
        for &entity in &next.binding.dropped {
            let (key, path) = (Key::of(&self.source, entity), self.source.path(entity));
            let reason = if path.is_none_or(|path| below(&path, &top).is_none()) {
                "it is made of a prim that would go"
            } else if self.edits.place(key).is_some_and(|it| !going.contains(&it.parent)) {
                "it has been moved or renamed, and its prim would go"
            } else {
                continue;
            };
            return Err(self.refusal(entity, reason.to_owned()));
        }
        Ok(going)
    }

    /// Returns the edits and choices of `going`, at the paths that they have in the source.
    fn parked_edits(&mut self, going: &BTreeSet<Key>) -> Result<Draft, SyncError> {
        let mut edits = Edits::default();
        for (key, edit) in self.edits.iter().filter(|(key, _)| going.contains(key)) {
            edits.set(key, edit.clone());
        }
        let names = self.names.of(going);
        let all =
            (std::mem::replace(&mut self.edits, edits), std::mem::replace(&mut self.names, names));
        let text = layer::opinions(self);
        (self.edits, self.names) = all;
        let mut draft = self.structure.parse(&text?)?;
        for (path, choice) in &self.structure.choices {
            if self.source.stage.prim(path).is_some_and(|it| going.contains(&Key::Prim(it.index())))
            {
                choice.author(&mut draft, path);
            }
        }
        Ok(if draft.iter().count() > 1 { draft } else { Draft::default() })
    }

    /// USD takes a referenced prim to be in the stage's units, whatever its own file says.
    fn convert_units(&self, world: &mut World, entity: Entity, asset: &Stage) {
        let (ours, theirs) = (self.source.units, self.source.units.of_reference(asset));
        // The topmost transforms take it, so a prim that has none hands it down.
        let mut pending = Vec::from_iter((theirs != ours).then_some(entity));
        while let Some(entity) = pending.pop() {
            let Some((prim, pose)) = self.prim(entity).zip(pose_of(world, entity)) else {
                pending.extend(children_all(world, entity));
                continue;
            };
            let change = match self.source.nodes[prim.index()].is_folded() {
                true => theirs.to_world() * ours.to_stage(),
                false => ours.to_stage() * theirs.to_world(),
            };
            set_pose(
                world,
                entity,
                pose.with_matrix((change * affine(&pose)).into()).or(Some(pose)),
            );
        }
    }
}

fn note_links_out(top: Prim<'_>, file: &Path, report: &mut Report) {
    let (inside, file) = (top.path(), file.display());
    for prim in subtree(top) {
        for name in prim.properties() {
            if prim.targets(name).iter().any(|it| !it.has_prefix(&inside)) {
                let cause = format!("loses {name}, which leads out of {inside} in {file}");
                report.add(&cause, || prim.path());
            }
        }
    }
}

fn changed(
    world: &World,
    entity: Entity,
    change: impl FnOnce(&mut Composition),
) -> (Entity, Composition) {
    let mut composition = world.get(entity).cloned().unwrap_or_default();
    change(&mut composition);
    (entity, composition)
}
