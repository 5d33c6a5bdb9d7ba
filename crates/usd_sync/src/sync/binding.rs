//! Which entity stands for which prim, as the world's `SourcePrim`s tell.

use std::collections::{HashMap, HashSet};

use hierarchy::{SourcePrim, Transform, iter_ancestors, parent_of};
use renew_ecs::{Entity, World};
use usd_stage::{FileWatch, Prim, Stage};

use super::UsdSyncService;
use super::composition::Composition;
use super::dependents::lineage;
use super::origins::{ROOT_KEY, child_key, path_keys};
use super::structure::Structure;
use crate::SyncError;
use crate::import::parent_index;
use crate::schema::{Class, schema_of};

/// Each is a composition of the stage.
const MOST_ROUNDS: usize = 64;

/// The lists go by prim index.
pub(super) struct Binding {
    /// Some may be dead. A prim that has had none has `Entity::NULL`.
    pub(super) entities: Vec<Entity>,
    /// As in `SourcePrim`, where a duplicate's are its original's.
    pub(super) keys: Vec<u64>,
    /// The prim that was at the same path before.
    pub(super) old_prims: Vec<Option<usize>>,
    /// The living entities whose prims are no more.
    pub(super) dropped: Vec<Entity>,
    /// The others that claim a prim and have none.
    pub(super) strays: Vec<Entity>,
}

/// Returns whether an entity with no prim asks for one.
pub(super) fn is_claimant(world: &World, entity: Entity) -> bool {
    world.get::<SourcePrim>(entity).is_some()
        || world.get(entity).is_some_and(|it: &Composition| !it.references.is_empty())
}

fn key_of(world: &World, entity: Entity) -> Option<u64> {
    world.get(entity).map(|it: &SourcePrim| it.prim)
}

impl UsdSyncService {
    /// Extends `structure` until it says all that the world does, and returns the stage that it makes.
    /// It starts from `stage`, or else from the present one.
    ///
    /// It takes a few rounds: only once a duplicate has its prims do the choices on those have a place.
    pub(super) fn compose_for(
        &self,
        world: &World,
        structure: &mut Structure,
        mut stage: Option<Stage>,
        watch: &mut FileWatch,
    ) -> Result<(Stage, Binding), SyncError> {
        let mut is_changed = structure.follow_parked(world)?;
        for _ in 0..MOST_ROUNDS {
            if is_changed {
                let present = stage.as_ref().unwrap_or(&self.source.stage);
                stage = Some(structure.compose(Some(present), watch)?);
            }
            let present = stage.as_ref().unwrap_or(&self.source.stage);
            let binding = self.bind(world, structure, present);
            is_changed = structure.follow_choices(world, present, &binding.entities)?
                || graft_strays(world, structure, present, &binding);
            match stage {
                Some(stage) if !is_changed => return Ok((stage, binding)),
                _ => is_changed = true,
            }
        }
        Err(SyncError::Refused {
            path: structure.file.display().to_string(),
            reason: format!(
                "its duplicates and choices rest on one another over {MOST_ROUNDS} deep"
            ),
        })
    }

    fn bind(&self, world: &World, structure: &Structure, stage: &Stage) -> Binding {
        let (old, origins) = (&self.source, &self.origins);
        // A world that was loaded from before there were stamps is taken at its word.
        let is_stamped = world.resource::<SourcePrim>().is_some();
        let holds = |entity, key| key_of(world, entity).map_or(!is_stamped, |own| own == key);
        let is_bound =
            |it| old.prim_of(it).is_some_and(|prim| holds(it, origins.keys[prim.index()]));
        let former = |it| origins.former.get(&it).filter(|former| holds(it, former.0));

        let (mut returning, mut newcomers) = (HashMap::new(), HashMap::new());
        let claimants =
            Vec::from_iter(world.entities().iter().filter(|&it| is_claimant(world, it)));
        let roots: HashSet<_> =
            structure.grafts.values().map(|it| (it.root, Some(it.key))).collect();
        for &entity in claimants.iter().rev().filter(|&&it| !is_bound(it)) {
            let key = key_of(world, entity);
            match former(entity) {
                Some(&(_, site)) => _ = returning.insert(site, entity),
                None if roots.contains(&(entity, key)) => {}
                None => _ = newcomers.insert((parent_of(world, entity), key), entity),
            }
        }
        let grafts = structure.grafts.iter();
        let grafts: HashMap<_, _> =
            grafts.filter_map(|(path, it)| Some((stage.prim(path)?.index(), it))).collect();

        let (mut entities, mut keys) = (vec![Entity::NULL], vec![ROOT_KEY]);
        let mut old_prims = vec![Some(0)];
        for (prim, site) in stage.prims().zip(path_keys(stage, ROOT_KEY).into_iter().skip(1)) {
            let above = parent_index(prim);
            let old_prim = old_prims[above].and_then(|it| old.prim(it).child(prim.name()));
            let old_prim = old_prim.filter(|it| it.is_listed()).map(Prim::index);
            let graft = grafts.get(&prim.index());
            let key = graft.map_or_else(|| child_key(keys[above], prim.name()), |it| it.key);
            let entity = if let Some(graft) = graft {
                let original = graft.original.as_ref().filter(|_| graft.needs_original);
                let is_whole = original.is_none_or(|path| stage.prim(path).is_some());
                let is_it = key_of(world, graft.root).map_or_else(
                    || graft.original.is_none() && is_claimant(world, graft.root),
                    |own| own == key,
                );
                Some(graft.root).filter(|&root| is_whole && (is_it || !world.is_alive(root)))
            } else {
                let last = old_prim.map(|it| old.entities[it]).filter(|&it| it != Entity::NULL);
                let parent = (above != 0).then_some(entities[above]);
                (last.filter(|&it| world.is_alive(it) && holds(it, key)))
                    .or_else(|| returning.remove(&site))
                    .or_else(|| last.filter(|&it| !world.is_alive(it)))
                    .or_else(|| newcomers.remove(&(parent, Some(key))))
            };
            entities.push(entity.unwrap_or(Entity::NULL));
            keys.push(key);
            old_prims.push(old_prim);
        }

        let bound: HashSet<_> = entities.iter().collect();
        let unbound = world.entities().iter().filter(|it| !bound.contains(it));
        let (dropped, mut strays): (Vec<_>, Vec<_>) =
            unbound.partition(|&it| is_bound(it) || former(it).is_some());
        strays.retain(|&it| is_claimant(world, it));
        Binding { entities, keys, old_prims, dropped, strays }
    }
}

/// Gives prims to the topmost strays that can have one. Returns whether there were any.
fn graft_strays(
    world: &World,
    structure: &mut Structure,
    stage: &Stage,
    binding: &Binding,
) -> bool {
    if binding.strays.is_empty() {
        return false;
    }
    // Backwards, so that a key leads to the source's prim before any duplicate's.
    let originals: HashMap<_, _> =
        stage.prims().rev().map(|it| (binding.keys[it.index()], it)).collect();
    let tried: HashSet<_> = structure.grafts.values().map(|it| (it.root, it.key)).collect();
    let plan = |entity: Entity| {
        let references = world.get(entity).map_or(&[][..], |it: &Composition| &it.references);
        let fresh = || Some(child_key(entity.to_bits(), &references.first()?.asset));
        let key = key_of(world, entity).or_else(fresh)?;
        let original = originals.get(&key).copied();
        let is_possible = original.is_some() || !references.is_empty();
        (is_possible && !tried.contains(&(entity, key))).then_some((key, original))
    };
    let plans: HashMap<_, _> =
        binding.strays.iter().filter_map(|&it| Some((it, plan(it)?))).collect();
    let before = structure.grafts.len();
    for &entity in &binding.strays {
        let Some(&(key, original)) = plans.get(&entity) else { continue };
        // It will find its prim below its parent's.
        let parent =
            parent_of(world, entity).and_then(|it| Some((it, world.get::<SourcePrim>(it)?)));
        let is_member =
            parent.zip(world.get::<SourcePrim>(entity)).is_some_and(|((above, its), own)| {
                its.prim == own.parent && plans.contains_key(&above)
            });
        if !is_member {
            let is_xformable =
                |it: Prim<'_>| Class::of(schema_of(it, it.type_name())) == Class::Xformable;
            let is_topmost = match original {
                Some(original) => !lineage(original).skip(1).any(is_xformable),
                None => {
                    iter_ancestors(world, entity).all(|it| world.get::<Transform>(it).is_none())
                }
            };
            structure.graft(stage, (entity, key), original, is_topmost);
        }
    }
    structure.grafts.len() != before
}
