//! The scene before its first edit.

use std::collections::HashMap;

use hierarchy::{SiblingOrder, SourceName, parent_of};
use renew_ecs::{StableId, World};
use usd_sync::outline;

use super::directory::Directory;
use super::{Scene, State};
use crate::Components;
use crate::path::prim_name;
use crate::view::View;

/// What the ids of a scene's first entities count from. No guest has this origin.
const FIRST_IDS: u64 = 1 << 32;

impl Scene {
    /// Begins a scene with what [is shared](Components) of `world`, but for anything in a loop of
    /// parents. `id` should be random, and `source` a hash of what the world was made from.
    ///
    /// Those entities of `world` get new ids, and keys and prim names that no sibling has.
    pub fn begin(world: &mut World, components: &Components, id: u64, source: [u8; 32]) -> Self {
        identify(world);
        let mut shared = components.blank();
        View::new(components).follow(world, &mut shared, &[]);
        let state = State { id: id.max(1), source, ..State::default() };
        let (directory, components) = (Directory::of(&shared), components.clone());
        Self { world: shared, directory, state, components }
    }
}

/// Gives the same ids, names and keys in any two worlds that list alike.
pub(crate) fn identify(world: &mut World) {
    let (mut entities, mut names, mut families) = (Vec::new(), Vec::new(), HashMap::new());
    for entry in outline(world) {
        entities.push(entry.entity);
        families.entry(parent_of(world, entry.entity)).or_insert(Vec::new()).push(entry.entity);
        if entry.name != prim_name(world, entry.entity) {
            names.push((entry.entity, SourceName::new(&entry.name)));
        }
    }
    names.into_iter().for_each(|(entity, name)| _ = world.insert(entity, name));
    for family in families.into_values() {
        let keys = SiblingOrder(0).spaced(family.len());
        family.into_iter().zip(keys).for_each(|(it, key)| _ = world.set_if_changed(it, key));
    }
    let strangers: Vec<_> = world.query::<&StableId>().map(|(entity, _)| entity).collect();
    strangers.into_iter().for_each(|entity| _ = world.remove::<StableId>(entity));
    (1..).zip(entities).for_each(|(n, entity)| _ = world.insert(entity, StableId(FIRST_IDS + n)));
}
