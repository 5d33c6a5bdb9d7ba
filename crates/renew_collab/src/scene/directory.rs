//! Gives every entity a path and a place in order that no sibling has.
//!
//! Elsewhere, ties are broken by index, and a guest's indices are its own. A path that named whichever
//! twin came first could also be taken from its owner.

use std::collections::{HashMap, HashSet};

use hierarchy::{SiblingOrder, SourceName, parent_of};
use renew_ecs::{Entity, World};

use crate::path::prim_name;

#[derive(Default)]
pub(super) struct Directory {
    names: HashMap<(Option<Entity>, String), Entity>,
    keys: HashSet<(Option<Entity>, SiblingOrder)>,
}

#[derive(PartialEq)]
pub(super) struct Place {
    parent: Option<Entity>,
    name: String,
    key: SiblingOrder,
}

impl Place {
    pub(super) fn of(world: &World, entity: Entity) -> Self {
        let (parent, name) = (parent_of(world, entity), prim_name(world, entity).into_owned());
        Self { parent, name, key: world.get(entity).copied().unwrap_or_default() }
    }
}

impl Directory {
    /// Indexes a world that has no ties.
    pub(super) fn of(world: &World) -> Self {
        let count = world.entities().len();
        let (names, keys) = (HashMap::with_capacity(count), HashSet::with_capacity(count));
        let mut directory = Self { names, keys };
        for entity in world.entities().iter() {
            let Place { parent, name, key } = Place::of(world, entity);
            directory.names.insert((parent, name), entity);
            directory.keys.insert((parent, key));
        }
        directory
    }

    pub(super) fn child(&self, parent: Option<Entity>, name: &str) -> Option<Entity> {
        self.names.get(&(parent, name.to_owned())).copied()
    }

    /// Returns `Some(None)` for the path `/`.
    pub(super) fn find(&self, path: &str) -> Option<Option<Entity>> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(None, |parent, name| self.child(parent, name).map(Some))
    }

    /// Follows a patch, given where the entities that it concerns were, and those that it made. Whoever
    /// has come to a taken name or key gets the next free one.
    pub(super) fn update(
        &mut self,
        world: &mut World,
        were: Vec<(Entity, Place)>,
        made: &[Entity],
    ) {
        let (mut renamed, mut reordered) = (Vec::new(), Vec::new());
        for (entity, was) in were {
            let now = world.is_alive(entity).then(|| Place::of(world, entity));
            let stays = now.as_ref().filter(|now| now.parent == was.parent);
            if stays.is_none_or(|now| now.key != was.key) {
                self.keys.remove(&(was.parent, was.key));
                reordered.extend(now.as_ref().map(|_| entity));
            }
            if stays.is_none_or(|now| now.name != was.name) {
                self.names.remove(&(was.parent, was.name));
                renamed.extend(now.as_ref().map(|_| entity));
            }
        }
        renamed.iter().chain(made).for_each(|&entity| self.enter_name(world, entity));
        reordered.iter().chain(made).for_each(|&entity| self.enter_key(world, entity));
    }

    fn enter_name(&mut self, world: &mut World, entity: Entity) {
        let parent = parent_of(world, entity);
        let mut name = prim_name(world, entity).into_owned();
        if self.child(parent, &name).is_some() {
            world.remove::<SourceName>(entity);
            let stem = prim_name(world, entity).into_owned();
            let numbered = |n| if n == 0 { stem.clone() } else { format!("{stem}_{n}") };
            name = numbered(find_free(|n| self.child(parent, &numbered(n)).is_none()));
            _ = world.insert(entity, SourceName::new(&name));
        }
        self.names.insert((parent, name), entity);
    }

    fn enter_key(&mut self, world: &mut World, entity: Entity) {
        let parent = parent_of(world, entity);
        let wanted: SiblingOrder = world.get(entity).copied().unwrap_or_default();
        let after = |n: u64| SiblingOrder(wanted.0.wrapping_add(n as u32));
        let key = after(find_free(|n| !self.keys.contains(&(parent, after(n)))));
        if key != wanted {
            _ = world.insert(entity, key);
        }
        self.keys.insert((parent, key));
    }
}

/// Returns zero if that is free, or else a free number that follows a taken one. Where the taken ones
/// are a run from zero it is the first, found in logarithmic time.
fn find_free(is_free: impl Fn(u64) -> bool) -> u64 {
    let doubling = [0].into_iter().chain((0..32).map(|power| 1 << power));
    let mut free = doubling.chain(1..).find(|&n| is_free(n)).expect("the numbers have no end");
    let mut taken = free / 2;
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        *(if is_free(middle) { &mut free } else { &mut taken }) = middle;
    }
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_run_is_found_and_any_free_number_otherwise() {
        assert!((0..300).all(|length| find_free(|n| n >= length) == length));
        assert_eq!(find_free(|n| n != 0 && !n.is_power_of_two()), 3);
    }
}
