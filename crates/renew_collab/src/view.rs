//! One world made to show another.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

use renew_ecs::description::Type;
use renew_ecs::{
    AnyAssets, AssetId, Cursor, DecodeError, Descriptor, Entity, Patch, StableId, World,
};

use crate::Components;

/// How many dead entities' handles are remembered, at least.
const DEAD_HANDLES: usize = 1 << 16;

/// Keeps the shared entities of a target world as a source world has them, with patches laid over.
///
/// Entities are matched by id, so the target's keep their handles and their other components, whatever
/// the source does with its own. Each call costs what changed, plus the size of the patches.
pub(crate) struct View {
    tracks: Vec<Track>,
    tables: Vec<AnyAssets>,
    id_cursor: Cursor,
    /// By the source's slot, as last read.
    ids: Vec<StableId>,
    /// The target's, living or dead.
    handles: HashMap<StableId, Entity>,
    /// Those that may differ from the source in any way.
    covered: BTreeSet<StableId>,
}

struct Track {
    descriptor: Descriptor,
    ty: Type,
    has_references: bool,
    has_local_fields: bool,
    cursor: Cursor,
}

impl View {
    pub(crate) fn new(components: &Components) -> Self {
        let all = components.descriptors();
        let tracks = all.iter().filter(|it| !it.is_assets()).map(|&descriptor| {
            let ty = descriptor.ty();
            let has_local_fields = ty.fields().iter().any(|field| field.is_local());
            let (has_references, cursor) = (ty.can_name_entities(), Cursor::new());
            Track { descriptor, ty, has_references, has_local_fields, cursor }
        });
        let (id_cursor, ids, handles, covered) = Default::default();
        let tables = all.iter().filter_map(Descriptor::assets).collect();
        Self { tracks: tracks.collect(), tables, id_cursor, ids, handles, covered }
    }

    pub(crate) fn shares_type(&self, name: &str) -> bool {
        self.tracks.binary_search_by_key(&name, |track| track.descriptor.name()).is_ok()
    }

    /// The target's handle for a shared entity, which may be dead.
    pub(crate) fn handle(&self, id: StableId) -> Option<Entity> {
        self.handles.get(&id).copied()
    }

    /// Has the next call make these entities of the target as they should be, and counts them as shared.
    pub(crate) fn cover(&mut self, target: &World, ids: impl IntoIterator<Item = StableId>) {
        for id in ids {
            self.handles.extend(target.entity_with_id(id).map(|entity| (id, entity)));
            self.covered.insert(id);
        }
    }

    /// Whether the source has changed since the last call.
    pub(crate) fn is_behind(&self, source: &World) -> bool {
        let has_changed = |descriptor: Descriptor, mut cursor| {
            let mut is_visited = false;
            descriptor.changes(source, &mut cursor, |_| is_visited = true);
            is_visited
        };
        has_changed(Descriptor::of::<StableId>(), self.id_cursor)
            || self.tracks.iter().any(|track| has_changed(track.descriptor, track.cursor))
    }

    /// Makes the target the source with each of `layers` applied in turn. One whose values break a rule
    /// there, by closing a loop, makes and removes its entities but writes nothing.
    pub(crate) fn follow(&mut self, source: &World, target: &mut World, layers: &[&Patch]) {
        let mut stale = mem::take(&mut self.covered);
        let mut lives = BTreeMap::new();
        for layer in layers {
            self.cover(target, layer.entities());
            lives.extend(layer.made().map(|id| (id, true)));
            lives.extend(layer.removed().map(|id| (id, false)));
        }
        stale.extend(&self.covered);
        let moved = self.read_ids(source);
        // What the new holder of an id lacks is among no changes.
        stale.extend(moved.iter().filter(|id| self.handles.contains_key(id)));
        for &id in moved.union(&stale) {
            let is_alive = lives.get(&id).copied();
            let is_alive = is_alive.unwrap_or_else(|| source.entity_with_id(id).is_some());
            self.set_alive(target, id, is_alive, moved.contains(&id));
        }
        for table in &mut self.tables {
            let mut changes = Vec::new();
            table.follow(source, |id, is_added| changes.push((id, is_added)));
            for (id, is_added) in changes {
                if is_added { _ = table.copy_to(target, id) } else { table.remove_from(target, id) }
            }
        }
        self.copy_values(source, target, &stale);
        layers.iter().for_each(|layer| _ = layer.overlay(target));

        if self.handles.len() > 2 * (target.entities().len() + DEAD_HANDLES) {
            self.handles.retain(|id, entity| target.is_alive(*entity) || self.covered.contains(id));
        }
    }

    /// Frees an asset that only a layer had brought to the target.
    pub(crate) fn free_asset(&self, target: &mut World, id: AssetId) {
        if !self.tables.iter().any(|table| table.contains(id)) {
            self.tables.iter().for_each(|table| table.remove_from(target, id));
        }
    }

    /// Returns the ids that have come to a slot of the source, or left one.
    fn read_ids(&mut self, source: &World) -> BTreeSet<StableId> {
        let changes = source.changes::<StableId>(&mut self.id_cursor);
        let mut moved = if changes.is_reset() { mem::take(&mut self.ids) } else { Vec::new() };
        for change in changes {
            let slot = change.index as usize;
            self.ids.resize(self.ids.len().max(slot + 1), StableId::NULL);
            let id = change.occupant.map_or(StableId::NULL, |(_, &id)| id);
            moved.extend([mem::replace(&mut self.ids[slot], id), id]);
        }
        moved.into_iter().filter(|&id| id != StableId::NULL).collect()
    }

    fn set_alive(&mut self, target: &mut World, id: StableId, is_alive: bool, is_new: bool) {
        let former = self.handle(id);
        match former.filter(|&entity| target.is_alive(entity)) {
            Some(entity) if !is_alive => _ = target.despawn(entity),
            None if is_alive => {
                let entity = target.respawn(former.unwrap_or(Entity::NULL));
                _ = target.insert(entity, id);
                self.handles.insert(id, entity);
                if !is_new && former != Some(entity) {
                    // The source's references to it have not changed, and the target's must.
                    let referring = self.tracks.iter_mut().filter(|track| track.has_references);
                    referring.for_each(|track| track.cursor = Cursor::new());
                }
            }
            _ => {}
        }
    }

    fn copy_values(&mut self, source: &World, target: &mut World, stale: &BTreeSet<StableId>) {
        let Self { tracks, handles, .. } = self;
        let counterpart = |entity| handles.get(source.get::<StableId>(entity)?).copied();
        let pair = |id: &StableId| Some((source.entity_with_id(*id), *handles.get(id)?));
        let stale: Vec<_> = stale.iter().filter_map(pair).collect();
        for track in tracks {
            let mut pairs = stale.clone();
            track.descriptor.changes(source, &mut track.cursor, |slot| {
                let entity = source.entities().at(slot);
                pairs.extend(entity.and_then(counterpart).map(|copy| (entity, copy)));
            });
            for (original, copy) in pairs {
                match original.and_then(|entity| track.descriptor.get(source, entity)) {
                    // It fails for a dead entity, or a value that nests too deep to be read.
                    Some(value) => _ = track.write(value, target, copy, counterpart),
                    None => _ = track.descriptor.remove(target, copy),
                }
            }
        }
    }
}

impl Track {
    /// Writes a value of the source's, unless the target has it.
    fn write(
        &self,
        mut value: Vec<u8>,
        target: &mut World,
        entity: Entity,
        counterpart: impl Fn(Entity) -> Option<Entity>,
    ) -> Result<(), DecodeError> {
        let now = self.descriptor.get(target, entity);
        if self.has_references {
            value =
                self.descriptor.map_entities(&value, |it| counterpart(it).unwrap_or_default())?;
        }
        if let Some(now) = now.as_ref().filter(|_| self.has_local_fields) {
            let sides = self.ty.split(now)?.into_iter().zip(self.ty.split(&value)?);
            let fields = self.ty.fields().iter().zip(sides);
            let kept = fields.map(|(field, (own, new))| if field.is_local() { own } else { new });
            value = kept.collect::<Vec<_>>().concat();
        }
        if now.as_ref() == Some(&value) {
            return Ok(());
        }
        self.descriptor.insert(target, entity, &value)
    }
}
