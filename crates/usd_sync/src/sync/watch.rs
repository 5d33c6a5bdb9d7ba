//! Which entity slots have changed.

use std::sync::Arc;

use renew_ecs::{Cursor, Descriptor, World};

use super::composition::Composition;
use crate::built_in;
use crate::custom::Schemas;

#[derive(Debug, Default)]
pub(super) struct Watch {
    schemas: Option<Arc<Schemas>>,
    schema_cursors: Vec<Cursor>,
    built_ins: Vec<(Descriptor, Cursor)>,
    compositions: Cursor,
    entities: Cursor,
    /// The most slots that any world has had.
    slots: u32,
    /// Kept until a flush succeeds. May have repeats.
    pub(super) pending: Vec<u32>,
}

impl Watch {
    /// Starts with every slot pending.
    pub(super) fn new(world: &World, schemas: Option<Arc<Schemas>>) -> Self {
        let schema_cursors = vec![Cursor::new(); schemas.as_ref().map_or(0, |it| it.len())];
        let built_ins = built_in::all().into_iter().map(|it| (it, Cursor::new())).collect();
        let mut watch = Self { schemas, schema_cursors, built_ins, ..Self::default() };
        watch.gather(world);
        watch
    }

    /// Adds what has changed since the last call to `pending`, and sorts it.
    pub(super) fn gather(&mut self, world: &World) {
        let mut changed = |index| self.pending.push(index);
        let lives = world.entities().changes(&mut self.entities);
        let mut reset = lives.is_reset();
        lives.for_each(|change| changed(change.index));
        let compositions = world.changes::<Composition>(&mut self.compositions);
        compositions.for_each(|change| changed(change.index));
        for (component, cursor) in &mut self.built_ins {
            reset |= component.changes(world, cursor, &mut changed);
        }
        if let Some(schemas) = &self.schemas {
            for (schema, cursor) in self.schema_cursors.iter_mut().enumerate() {
                reset |= schemas.changes(world, schema, cursor, &mut changed);
            }
        }
        self.slots = self.slots.max(world.entities().slot_count());
        if reset {
            // Another store does not know what the one before it held.
            self.pending = (0..self.slots).collect();
        }
        self.pending.sort_unstable();
        self.pending.dedup();
    }
}
