//! Finding what ordinary writes have changed, from a copy of the state and the stores' change logs.

use std::any::Any;
use std::collections::BTreeMap;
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
    /// The size of the assets that were new to the world.
    pub(super) asset_bytes: usize,
    /// Its history's count of changes from outside, when it began.
    pub(super) era: u64,
}

impl Recording {
    /// Applies the inverse, in the given `era` of its history.
    pub(super) fn take_back(&self, world: &mut World, era: u64) -> Result<(), PatchError> {
        let mode = if era == self.era { Mode::Retracing } else { Mode::Yielding };
        let former = self.handles.iter().map(|(&entity, &id)| (id, entity)).collect();
        self.patch.inverse().apply_as(mode, world, &former)
    }
}

pub(super) struct Recorder {
    pub(super) origin: u32,
    pub(super) retained: Retained,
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
            assets.into_iter().for_each(|id| self.carry(world, id, &mut recording));
        }

        let Names { dangling, seen, .. } = names;
        self.dangling = dangling;
        seen.iter().for_each(|(&entity, &id)| self.retained.add(entity, id));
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
        first.asset_bytes += next.asset_bytes;
        for (entity, id) in next.handles {
            if first.handles.insert(entity, id).is_some() {
                self.retained.remove(entity);
            }
        }
    }

    /// Lets go of a recording, and so of the slots that nothing else can bring back to life.
    pub(super) fn forget(&mut self, world: &mut World, recording: Recording) {
        for entity in recording.handles.into_keys() {
            if self.retained.remove(entity) {
                world.entities.release(entity);
            }
        }
    }

    /// Takes on newly registered types, and sees that every entity has an id of its own. One that
    /// has only just died may pass its id on only if `ids_may_move`: a patch could not tell the two apart.
    fn prepare(&mut self, world: &mut World, ids_may_move: bool) {
        for &descriptor in world.descriptors() {
            self.baselines.entry(descriptor.name).or_insert_with(|| Baseline {
                descriptor,
                name: descriptor.name.into(),
                ty: descriptor.ty().into(),
                values: descriptor.kind.part(),
            });
        }
        let mut lost = Vec::new();
        self.ids.differences(world.store_mut(), |entity, before, after| {
            lost.extend(before.filter(|_| before != after).map(|&id| (entity, id)));
        });
        for (owner, id) in lost {
            let is_dead = world.insert(owner, id).is_err();
            if is_dead
                && !ids_may_move
                && let Some(heir) = world.entity_with_id(id)
            {
                world.remove::<StableId>(heir);
            }
        }

        if world.resource::<IdsMade>().map_or(0, |it| it.count) < self.ids_made.count {
            world.insert_resource(self.ids_made.clone());
        }
        let changes = world.entities.changes(&mut { self.entities });
        let living: Vec<_> = changes.filter_map(|change| Some(change.occupant?.0)).collect();
        world.identify(&living, self.origin);
        self.ids_made = world.resource().cloned().unwrap_or_default();
    }

    fn catch_up(&mut self, world: &mut World) {
        let changes = world.entities.changes(&mut self.entities);
        let dead = changes.filter_map(|change| world.entities.held_at(change.index));
        let unwanted: Vec<_> = dead.filter(|&entity| self.retained.id(entity).is_none()).collect();
        unwanted.into_iter().for_each(|entity| world.entities.release(entity));
        world.store_mut().save(&mut self.ids);
        self.baselines.values_mut().for_each(|baseline| baseline.values.save(world));
    }

    /// Adds an asset that a value names. It may have left the world along with that value.
    fn carry(&self, world: &World, id: AssetId, recording: &mut Recording) {
        for Baseline { descriptor, name, values, .. } in self.baselines.values() {
            // The kind of table may have been told after the type was registered.
            let Some(table) = world.descriptor(name).and_then(|it| it.assets) else { continue };
            let find = |held: Option<&dyn Any>| table.get(held?, id);
            let known = find(values.resource());
            let is_new = known.is_none();
            if let Some(data) = known.or_else(|| find(descriptor.kind.value(world, None))) {
                recording.patch.assets.entry(id).or_insert_with(|| {
                    recording.asset_bytes += if is_new { data.size() } else { 0 };
                    CarriedAsset { table: name.clone(), data }
                });
            }
        }
    }
}

impl Baseline {
    /// Returns how the world's values differ, and the assets that the differing fields name.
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
            let is_named = |id: &AssetId| {
                let mut sides = edit.before.iter().chain(&edit.after);
                sides.any(|parts| parts.as_bytes().windows(id.0.len()).any(|bytes| bytes == id.0))
            };
            assets.extend(output.assets.into_iter().flatten().filter(is_named));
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
        let known = self.own_id(entity).or_else(|| self.recorder.retained.id(entity));
        *self.seen.entry(entity).or_insert_with(|| {
            known.unwrap_or_else(|| {
                self.dangling = self.dangling.wrapping_sub(1);
                StableId(self.dangling)
            })
        })
    }
}
