//! Finding what ordinary writes have changed, from a copy of the state and the stores' change logs.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::apply::Mode;
use super::retained::Retained;
use super::{CarriedAsset, Edit, Edits, Parts, Patch, PatchError};
use crate::description::Type;
use crate::stable_id::IdsMade;
use crate::state::Part;
use crate::{AssetId, Cursor, Descriptor, Encoder, Entity, StableId, StoreSnapshot, World};

/// A patch, and what it takes to apply it again in the world that it came from.
#[derive(Default)]
pub(super) struct Recording {
    pub(super) patch: Patch,
    /// Those that it mentions. Each counts once among the recorder's retained ones.
    pub(super) handles: BTreeMap<Entity, StableId>,
    /// Its history's count of changes from outside, when it began.
    pub(super) era: u64,
}

impl Recording {
    /// About how many bytes of memory it takes, without its assets.
    pub(super) fn footprint(&self) -> usize {
        // A handle is held here, and among the retained ones.
        self.patch.footprint() + self.handles.len() * 64
    }

    /// Applies the inverse, in the given `era` of its history.
    pub(super) fn take_back(&self, world: &mut World, era: u64) -> Result<(), PatchError> {
        let mode = if era == self.era { Mode::Retracing } else { Mode::Yielding };
        let former = self.handles.iter().map(|(&entity, &id)| (id, entity)).collect();
        self.patch.inverse().apply_as(mode, world, &former, |_, _| Ok(()))
    }
}

pub(super) struct Recorder {
    pub(super) origin: u32,
    /// The handles that recordings mention, living or dead.
    retained: Retained<Entity, StableId>,
    /// The state when it was last looked at, by registered name.
    baselines: BTreeMap<&'static str, Baseline>,
    ids: StoreSnapshot<StableId>,
    entities: Cursor,
    /// Kept here too, since a restore can wind the world's back.
    ids_made: IdsMade,
    /// The last id that stood for a dangling handle. They count down, away from those of entities.
    dangling: u64,
    /// While this lives, the slots of the dead wait to be released.
    _hold: Arc<()>,
}

struct Baseline {
    descriptor: Descriptor,
    name: Arc<str>,
    ty: Arc<Type>,
    values: Box<dyn Part>,
}

impl Recorder {
    pub(super) fn new(world: &mut World) -> Self {
        world.assign_ids();
        let (retained, baselines, ids, entities, ids_made) = Default::default();
        let _hold = world.entities.hold_slots();
        let mut recorder =
            Self { origin: 0, retained, baselines, ids, entities, ids_made, dangling: 0, _hold };
        recorder.skip(world);
        recorder
    }

    /// Returns what has changed since the last look.
    pub(super) fn record(&mut self, world: &mut World) -> Recording {
        self.prepare(world, false);
        let mut names =
            Names { world, recorder: self, dangling: self.dangling, seen: BTreeMap::new() };
        let mut recording = Recording::default();
        if let Some(ids) = world.store::<StableId>() {
            self.ids.differences(ids, |entity, before, after| {
                if before.is_some() != after.is_some() {
                    recording.patch.lives.insert(names.id(entity), after.is_some());
                }
            });
        }
        for baseline in self.baselines.values().filter(|it| it.descriptor.is_patched()) {
            let (by_owner, assets) = baseline.edits(&mut names);
            if !by_owner.is_empty() {
                let edits = Edits { ty: baseline.ty.clone(), by_owner };
                recording.patch.types.insert(baseline.name.clone(), edits);
            }
            assets.into_iter().for_each(|id| self.carry(world, id, &mut recording.patch));
        }
        recording.patch.drop_unnamed_assets();

        let Names { dangling, seen, .. } = names;
        self.dangling = dangling;
        seen.iter().for_each(|(&entity, &id)| _ = self.retained.add(entity, || id));
        recording.handles = seen;
        self.catch_up(world);
        recording
    }

    /// Passes over what has changed since the last look, and returns whether anything was written.
    pub(super) fn skip(&mut self, world: &mut World) -> bool {
        self.prepare(world, true);
        let mut is_written = world.entities.changes(&mut { self.entities }).next().is_some();
        for baseline in self.baselines.values().filter(|it| it.descriptor.is_patched()) {
            baseline.values.differences(world, &mut |owner, before, after| {
                is_written =
                    is_written || owner.is_some() || !is_same(baseline.descriptor, before, after);
            });
        }
        self.catch_up(world);
        is_written
    }

    /// Makes `first` the recording of what it did and then what `next` did.
    pub(super) fn append(&mut self, first: &mut Recording, next: Recording) {
        if first.patch.is_empty() {
            first.patch = next.patch;
        } else {
            first.patch.append(next.patch);
        }
        for (entity, id) in next.handles {
            if first.handles.insert(entity, id).is_some() {
                self.retained.remove(entity);
            }
        }
    }

    /// Lets go of a recording, and so of the slots that nothing else can bring back to life.
    pub(super) fn forget(&mut self, world: &mut World, recording: Recording) {
        for entity in recording.handles.into_keys() {
            if self.retained.remove(entity).is_some() {
                world.entities.release(entity);
            }
        }
    }

    /// Takes on newly registered types, and sees that every entity has an id of its own.
    fn prepare(&mut self, world: &mut World, is_outside: bool) {
        for &descriptor in world.descriptors() {
            self.baselines.entry(descriptor.name).or_insert_with(|| Baseline {
                descriptor,
                name: descriptor.name.into(),
                ty: descriptor.ty().into(),
                values: descriptor.kind.part(),
            });
        }
        if world.resource::<IdsMade>().map_or(0, |it| it.count) < self.ids_made.count {
            world.insert_resource(self.ids_made.clone());
        }
        let mut unsure = self.put_ids_back(world, is_outside);
        let changes = world.entities.changes(&mut { self.entities });
        unsure.extend(changes.filter_map(|change| Some(change.occupant?.0)));
        unsure.sort_unstable();
        unsure.dedup();
        world.identify(&unsure, self.origin);
        self.ids_made = world.resource().cloned().unwrap_or_default();
    }

    /// A patch cannot say that an id has moved, even from the dead, so the user's writes move none. A
    /// load from outside may move them all. Returns the living entities that were left without theirs.
    fn put_ids_back(&self, world: &mut World, is_outside: bool) -> Vec<Entity> {
        let (mut spoken_for, mut changed) = (BTreeSet::new(), Vec::new());
        self.ids.differences(world.store_mut(), |entity, before, after| {
            spoken_for.extend(before.copied());
            changed.extend((before != after).then(|| (entity, before.copied(), after.copied())));
        });
        let mut renamed = Vec::new();
        for (entity, before, after) in changed {
            match (before, after) {
                _ if !world.is_alive(entity) => {}
                (None, Some(id)) if !is_outside && spoken_for.contains(&id) => {
                    world.remove::<StableId>(entity);
                }
                (None, _) => {}
                (Some(id), _)
                    if is_outside && (after.is_some() || world.entity_with_id(id).is_some()) =>
                {
                    renamed.push(entity);
                }
                (Some(id), _) => _ = world.insert(entity, id),
            }
        }
        renamed
    }

    fn catch_up(&mut self, world: &mut World) {
        let changes = world.entities.changes(&mut self.entities);
        let dead = changes.filter_map(|change| world.entities.held_at(change.index));
        let unwanted: Vec<_> = dead.filter(|&entity| self.retained.get(entity).is_none()).collect();
        unwanted.into_iter().for_each(|entity| world.entities.release(entity));
        world.store_mut().save(&mut self.ids);
        self.baselines.values_mut().for_each(|baseline| baseline.values.save(world));
    }

    /// Adds an asset that a value names. It may have left the world along with that value.
    fn carry(&self, world: &World, id: AssetId, patch: &mut Patch) {
        for descriptor in world.descriptors() {
            let Some(table) = descriptor.assets else { continue };
            let Baseline { name, values, .. } = &self.baselines[descriptor.name];
            let tables = [values.resource(), descriptor.kind.value(world, None)];
            if let Some(data) = tables.into_iter().find_map(|held| table.get(held?, id)) {
                patch
                    .assets
                    .entry(id)
                    .or_insert_with(|| CarriedAsset { table: name.clone(), data });
            }
        }
    }
}

impl Baseline {
    /// Returns how the world's values differ, and the assets that those values name.
    fn edits(&self, names: &mut Names<'_>) -> (BTreeMap<StableId, Edit>, Vec<AssetId>) {
        let (mut edits, mut assets, world) = (BTreeMap::new(), Vec::new(), names.world);
        self.values.differences(world, &mut |owner, before, after| {
            if is_same(self.descriptor, before, after) {
                return;
            }
            let mut output = Encoder::new();
            output.assets = Some(Vec::new());
            let [before, after] = [before, after].map(|value| {
                output.bytes.clear();
                self.descriptor.kind.encode(
                    value?,
                    &mut |it| Entity::from_bits(names.id(it).0),
                    &mut output,
                );
                Some(Parts::of(&self.ty, &output.bytes))
            });
            let Some(edit) = Edit::between(before, after) else { return };
            assets.extend(output.assets.into_iter().flatten());
            edits.insert(owner.map_or(StableId::NULL, |entity| names.id(entity)), edit);
        });
        (edits, assets)
    }
}

fn is_same(descriptor: Descriptor, before: Option<&dyn Any>, after: Option<&dyn Any>) -> bool {
    let [before, after] = [before, after].map(|value| {
        let mut output = Encoder::for_digest();
        descriptor.kind.encode(value?, &mut |entity| entity, &mut output);
        Some(output.into_bytes())
    });
    before == after
}

/// Finds the id of each handle that a recording mentions.
struct Names<'a> {
    world: &'a World,
    recorder: &'a Recorder,
    dangling: u64,
    seen: BTreeMap<Entity, StableId>,
}

impl Names<'_> {
    /// The id of an entity that is alive, or was at the last look.
    fn own_id(&self, entity: Entity) -> Option<StableId> {
        self.world.get(entity).or_else(|| self.recorder.ids.get(entity)).copied()
    }

    /// A handle that dangles gets an id too, so that undoing brings back just that handle.
    fn id(&mut self, entity: Entity) -> StableId {
        if entity == Entity::NULL {
            return StableId::NULL;
        }
        let known = self.own_id(entity).or_else(|| self.recorder.retained.get(entity));
        *self.seen.entry(entity).or_insert_with(|| {
            known.unwrap_or_else(|| {
                self.dangling = self.dangling.wrapping_sub(1);
                StableId(self.dangling)
            })
        })
    }
}
