use std::borrow::Cow;
use std::collections::BTreeMap;

use renew_ecs::{Cursor, DecodeError, Entity, World, persist};

use super::ComponentHash;
use super::column::{Column, Visitor, holds_any, visit_changes};

/// Holds those of an entity's components that have a schema but no Rust type.
///
/// The replicator makes and reads it. It is public so that a world can [register](World::register)
/// it for cloning and saving. A clone does not remap the handles inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExternalComponents(BTreeMap<u64, Vec<u8>>);

persist!(ExternalComponents(by_hash));

pub(super) struct ExternalColumn {
    pub(super) hash: ComponentHash,
    pub(super) size: usize,
}

impl ExternalColumn {
    /// Another registry may have written this name with another size.
    fn pick<'a>(&self, components: &'a ExternalComponents) -> Option<&'a [u8]> {
        components.0.get(&self.hash.0).map(Vec::as_slice).filter(|bytes| bytes.len() == self.size)
    }
}

impl Column for ExternalColumn {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<Cow<'w, [u8]>> {
        self.pick(world.get(entity)?).map(Cow::Borrowed)
    }

    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result<(), DecodeError> {
        let store = world.store_mut::<ExternalComponents>();
        match store.get_mut(entity) {
            Some(held) => bytes.clone_into(held.0.entry(self.hash.0).or_default()),
            None => drop(
                store.overwrite(entity, ExternalComponents([(self.hash.0, bytes.into())].into())),
            ),
        }
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        let Some(held) = world.get_mut::<ExternalComponents>(entity) else { return };
        held.0.remove(&self.hash.0);
        if held.0.is_empty() {
            world.remove::<ExternalComponents>(entity);
        }
    }

    fn is_in(&self, world: &World) -> bool {
        holds_any::<ExternalComponents>(world)
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool {
        visit_changes(world, cursor, visit, |components| self.pick(components))
    }
}
