//! Which entity slots have changed.

use std::sync::Arc;

use hierarchy::{
    Camera, DefaultPrim, IgnoreParentTransform, Kind, Light, Mesh, Name, Parent, Shape, Shear,
    SiblingOrder, Transform, Transient, TypeName, Visibility,
};
use renew_ecs::{Component, Cursor, World};

use crate::custom::Schemas;

/// Hands the changed slots to a callback. Returns whether the cursor had lost its place.
type Reader = fn(&World, &mut Cursor, &mut dyn FnMut(u32)) -> bool;

const READERS: [Reader; 16] = [
    |world, cursor, changed| {
        let changes = world.entities().changes(cursor);
        let reset = changes.is_reset();
        changes.for_each(|change| changed(change.index));
        reset
    },
    read::<Parent>,
    read::<SiblingOrder>,
    read::<Name>,
    read::<TypeName>,
    read::<Kind>,
    read::<DefaultPrim>,
    read::<Transform>,
    read::<Shear>,
    read::<IgnoreParentTransform>,
    read::<Visibility>,
    read::<Transient>,
    read::<Mesh>,
    read::<Shape>,
    read::<Light>,
    read::<Camera>,
];

fn read<T: Component>(world: &World, cursor: &mut Cursor, changed: &mut dyn FnMut(u32)) -> bool {
    let changes = world.changes::<T>(cursor);
    let reset = changes.is_reset();
    changes.for_each(|change| changed(change.index));
    reset
}

#[derive(Debug, Default)]
pub(super) struct Watch {
    schemas: Option<Arc<Schemas>>,
    schema_cursors: Vec<Cursor>,
    cursors: [Cursor; READERS.len()],
    /// The most slots that any world has had.
    slots: u32,
    /// Kept until a flush succeeds. May have repeats.
    pub(super) pending: Vec<u32>,
}

impl Watch {
    /// Starts with every slot pending.
    pub(super) fn new(world: &World, schemas: Option<Arc<Schemas>>) -> Self {
        let schema_cursors = vec![Cursor::new(); schemas.as_ref().map_or(0, |it| it.len())];
        let mut watch = Self { schemas, schema_cursors, ..Self::default() };
        watch.gather(world);
        watch
    }

    /// Adds what has changed since the last call to `pending`, and sorts it.
    pub(super) fn gather(&mut self, world: &World) {
        let mut changed = |index| self.pending.push(index);
        let mut reset = false;
        for (read, cursor) in READERS.iter().zip(&mut self.cursors) {
            reset |= read(world, cursor, &mut changed);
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
