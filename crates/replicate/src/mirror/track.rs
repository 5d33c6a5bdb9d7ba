use renew_ecs::{AssetId, Cursor, World};
use renew_scene::Teleport;

use super::rows::{Row, Rows};
use crate::Owner;
use crate::collections::{BitSet, Paged};
use crate::schema::Kind;
use crate::wire::datagram::MAX_ROW;
use crate::wire::packed::Changed;

/// Every entity's value of one component.
pub(crate) struct Track {
    pub(crate) kind: Kind,
    /// Whether changes travel in records: they may not fit a datagram, or must arrive together with
    /// their assets or with the entity's pose.
    pub(crate) reliable: bool,
    /// The slots that gained the component or changed its value in the last update.
    pub(crate) changed: BitSet,
    /// The slots that have the component.
    pub(crate) present: BitSet,
    rows: Rows,
    /// By slot: the assets that a described component names.
    named: Paged<Box<[AssetId]>>,
    cursor: Cursor,
}

impl Track {
    pub(super) fn new(kind: &Kind) -> Self {
        Self {
            kind: kind.clone(),
            reliable: kind.schema.is_varying()
                || kind.schema.size() > MAX_ROW
                || kind.names_assets
                || kind.is::<Teleport>()
                || kind.is::<Owner>(),
            changed: BitSet::default(),
            present: BitSet::default(),
            rows: Rows::new(&kind.schema),
            named: Paged::default(),
            cursor: Cursor::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self, slot: u32) -> Option<Row<'_>> {
        self.rows.of(slot).map(|row| self.rows.get(row))
    }

    /// When each quantised number of the entity's component changed.
    pub(crate) fn number_ticks(&self, slot: u32) -> &[Changed] {
        self.rows.of(slot).map_or(&[], |row| self.rows.number_ticks(row))
    }

    /// The assets that the entity's component names.
    #[inline]
    pub(crate) fn assets(&self, slot: u32) -> &[AssetId] {
        match self.kind.names_assets.then(|| self.row(slot)).flatten() {
            None => &[],
            Some(_) if self.kind.descriptor.is_some() => &self.named[slot],
            Some(mesh) => bytemuck::cast_slice(mesh.bytes),
        }
    }

    /// Catches up with the world, and adds to `touched` the slots that gained or lost the component.
    pub(super) fn update(&mut self, world: &World, tick: u64, touched: &mut BitSet) {
        let Self { kind, rows, changed, present, cursor, .. } = self;
        changed.clear();
        // A first teleport is no more a change of structure than a second.
        let is_structural = !kind.is::<Teleport>();
        let reset = kind.column.changes(world, cursor, &mut |batch| {
            batch.iter().for_each(|(slot, _)| rows.prefetch(*slot));
            for &(slot, occupant) in batch {
                match (rows.of(slot), occupant) {
                    (Some(row), Some((_, bytes))) => {
                        if rows.write(row, bytes, tick) {
                            changed.insert(slot);
                        }
                    }
                    (None, Some((_, bytes))) => {
                        rows.insert(slot, bytes, tick);
                        present.insert(slot);
                        changed.insert(slot);
                        if is_structural {
                            touched.insert(slot);
                        }
                    }
                    (Some(_), None) => {
                        rows.remove(slot);
                        present.remove(slot);
                        touched.insert(slot);
                    }
                    (None, None) => {}
                }
            }
        });
        if reset {
            let has = |slot| world.entities().at(slot).and_then(|e| kind.column.get(world, e));
            for slot in present.iter().filter(|&slot| has(slot).is_none()).collect::<Vec<_>>() {
                rows.remove(slot);
                present.remove(slot);
                touched.insert(slot);
            }
        }
        if let Some(descriptor) = kind.descriptor.filter(|_| kind.names_assets) {
            for entity in changed.iter().filter_map(|slot| world.entities().at(slot)) {
                self.named[entity.index()] = descriptor.assets_named(world, entity).into();
            }
        }
    }
}
