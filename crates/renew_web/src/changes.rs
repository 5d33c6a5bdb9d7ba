//! What has changed since JavaScript last asked.

use std::mem;

use hierarchy::{Name, Parent, SiblingOrder};
use renew_ecs::{Cursor, Entity, World};
use wasm_bindgen::prelude::*;

use crate::Core;
use crate::nodes::node;

#[derive(Default)]
pub(crate) struct Watcher {
    entities: Cursor,
    /// In the order of the world's descriptors.
    components: Vec<Cursor>,
    /// Who had each slot when it was last read.
    occupants: Vec<Option<Entity>>,
}

/// The nodes that have changed.
#[wasm_bindgen(getter_with_clone)]
#[derive(Default)]
pub struct NodeChanges {
    /// Those that are new, or of which a component was written or removed.
    #[wasm_bindgen(readonly)]
    pub changed: Vec<f64>,
    /// Those that are gone.
    #[wasm_bindgen(readonly)]
    pub removed: Vec<f64>,
    /// Whether any has come, gone, been renamed or been moved in the tree.
    #[wasm_bindgen(readonly)]
    pub structure: bool,
}

impl Watcher {
    fn read(&mut self, world: &World) -> NodeChanges {
        let (mut changes, mut slots) = (NodeChanges::default(), Vec::new());
        self.occupants
            .resize(self.occupants.len().max(world.entities().slot_count() as usize), None);
        for change in world.entities().changes(&mut self.entities) {
            let now = change.occupant.map(|(entity, _)| entity);
            let was = mem::replace(&mut self.occupants[change.index as usize], now);
            if was != now {
                changes.removed.extend(was.map(node));
                changes.structure = true;
                slots.push(change.index);
            }
        }
        self.components.resize(world.descriptors().len(), Cursor::new());
        for (it, cursor) in world.descriptors().iter().zip(&mut self.components) {
            let is_structure = it.is::<Parent>() || it.is::<SiblingOrder>() || it.is::<Name>();
            it.changes(world, cursor, |slot| {
                changes.structure |= is_structure;
                slots.push(slot);
            });
        }
        slots.sort_unstable();
        slots.dedup();
        changes
            .changed
            .extend(slots.into_iter().filter_map(|it| world.entities().at(it)).map(node));
        changes
    }
}

#[wasm_bindgen]
impl Core {
    /// Returns what has changed since the last call, at a cost that follows that.
    pub fn changes(&mut self) -> Option<NodeChanges> {
        let mut watcher = mem::take(&mut self.watcher);
        let changes = watcher.read(self.world());
        self.watcher = watcher;
        Some(changes).filter(|it| it.structure || !it.changed.is_empty())
    }
}
