//! Whether entities lie in the subtrees that a user may edit.

use std::collections::HashMap;
use std::iter::once;

use hierarchy::{iter_ancestors, parent_of};
use renew_ecs::{Entity, World};

use super::directory::Directory;
use crate::Refusal;
use crate::path::{prim_name, prim_path};

/// Some rights, as they stand in one state of a world. All questions together climb no ancestor twice.
///
/// An edit is allowed if each entity that it concerns is within reach both before and after. So a move
/// needs both ends, and the top of a subtree can be changed, removed and made, but not renamed.
pub(super) struct Reach<'a> {
    is_whole: bool,
    /// The entity at each granted parent and name, if one is known.
    tops: HashMap<Option<Entity>, HashMap<&'a str, Option<Entity>>>,
    known: HashMap<Entity, bool>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(directory: &Directory, rights: &'a [String]) -> Self {
        let mut tops = HashMap::<_, HashMap<_, _>>::new();
        for (above, name) in rights.iter().filter_map(|path| path.rsplit_once('/')) {
            if let Some(parent) = directory.find(above) {
                tops.entry(parent).or_default().insert(name, directory.child(parent, name));
            }
        }
        Self { is_whole: rights.iter().any(|path| path == "/"), tops, known: HashMap::new() }
    }

    /// Goes on to the world as a patch would leave it.
    pub(super) fn advance(&mut self, world: &World, is_removed: impl Fn(Entity) -> bool) {
        self.known.clear();
        for (&parent, names) in &mut self.tops {
            for (&name, top) in names {
                top.take_if(|&mut it| {
                    is_removed(it) || parent_of(world, it) != parent || prim_name(world, it) != name
                });
            }
        }
    }

    pub(super) fn check(&mut self, world: &World, entity: Entity) -> Result<(), Refusal> {
        if self.is_whole || self.holds(world, entity) {
            return Ok(());
        }
        let path = prim_path(world, entity).unwrap_or_default();
        Err(Refusal::Forbidden(format!("you may not edit {path}")))
    }

    fn holds(&mut self, world: &World, entity: Entity) -> bool {
        let mut climbed = Vec::new();
        let found = once(entity).chain(iter_ancestors(world, entity)).find_map(|at| {
            climbed.push(at);
            self.known.get(&at).copied().or_else(|| self.is_top(world, at).then_some(true))
        });
        let is_held = found == Some(true);
        self.known.extend(climbed.into_iter().map(|at| (at, is_held)));
        is_held
    }

    /// A vacant place goes to the first that asks. A second would be given another name.
    fn is_top(&mut self, world: &World, entity: Entity) -> bool {
        let names = self.tops.get_mut(&parent_of(world, entity));
        let top = names.and_then(|names| names.get_mut(&*prim_name(world, entity)));
        top.is_some_and(|top| *top.get_or_insert(entity) == entity)
    }
}
