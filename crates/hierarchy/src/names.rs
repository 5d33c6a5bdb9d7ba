//! Finding entities by name.

use renew_ecs::{Entity, World};

use crate::{Name, Transform, iter_descendants, ordered_children, ordered_roots};

/// Spawns a root with a [`Name`] and the identity [`Transform`].
pub fn spawn_named(world: &mut World, name: &str) -> Entity {
    let entity = world.spawn();
    world.store_mut().overwrite(entity, Name::new(name));
    world.store_mut().overwrite(entity, Transform::IDENTITY);
    entity
}

/// Returns the name of `entity`, or the empty string if it is dead or has none.
pub fn name_of(world: &World, entity: Entity) -> &str {
    world.get(entity).map_or("", Name::as_str)
}

/// Returns the entity of lowest index that has exactly this name. Reads the names up to it.
pub fn find_by_name(world: &World, name: &str) -> Option<Entity> {
    all_named(world, name).next()
}

/// Returns every entity that has exactly this name, in index order. Reads every name.
pub fn find_all_by_name(world: &World, name: &str) -> Vec<Entity> {
    all_named(world, name).collect()
}

/// Returns the first entity with this name below `root`, depth first in sibling order.
///
/// With `include_root`, `root` itself is tried first. Costs in proportion to the subtree.
pub fn find_descendant(
    world: &World,
    root: Entity,
    name: &str,
    include_root: bool,
) -> Option<Entity> {
    let mut subtree = include_root.then_some(root).into_iter().chain(iter_descendants(world, root));
    subtree.find(|&entity| is_named(world, entity, name))
}

/// Returns the entity that a path of names, such as `"arm/hand"`, leads to from `root`.
///
/// With no `root`, the first name is that of a root. Where siblings share a name all are tried, and
/// the first match in sibling order wins. Empty segments are skipped, so an empty path gives `root`,
/// and a name that is empty or holds a `/` cannot be reached. Costs in proportion to the children
/// along the way, and with no `root` to the world.
pub fn find_by_path(world: &World, root: Option<Entity>, path: &str) -> Option<Entity> {
    let mut names = path.split('/').filter(|name| !name.is_empty());
    let mut matches = match root {
        Some(root) => Vec::from_iter(world.is_alive(root).then_some(root)),
        None => {
            let name = names.next()?;
            ordered_roots(world).into_iter().filter(|&root| is_named(world, root, name)).collect()
        }
    };
    for name in names {
        let children = matches.into_iter().flat_map(|parent| ordered_children(world, parent));
        matches = children.filter(|&child| is_named(world, child, name)).collect();
    }
    matches.first().copied()
}

fn all_named(world: &World, name: &str) -> impl Iterator<Item = Entity> {
    let names = world.store::<Name>().into_iter().flat_map(|names| names.iter());
    names
        .filter(move |&(entity, own)| own.as_str() == name && world.is_alive(entity))
        .map(|(entity, _)| entity)
}

fn is_named(world: &World, entity: Entity, name: &str) -> bool {
    world.get::<Name>(entity).is_some_and(|own| own.as_str() == name)
}
