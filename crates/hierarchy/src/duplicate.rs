//! Copying a subtree.

use std::iter;

use renew_ecs::{CloneError, Entity, World};

use crate::{EditError, iter_descendants, parent_of, register_components};

/// Copies `root` and all its descendants, and returns the copy of `root`: its new last sibling.
///
/// Every component that is [registered](World::register) is cloned, and the built-in ones are
/// registered if they were not. A handle inside one that names a member of the subtree comes to name
/// that member's copy. Costs `n log n` in the size of the subtree.
///
/// # Errors
///
/// If `root` is dead or is its own ancestor, or if a member has a component of an unregistered type.
pub fn clone_subtree(world: &mut World, root: Entity) -> Result<Entity, EditError> {
    let members: Vec<_> = iter::once(root).chain(iter_descendants(world, root)).collect();
    let parent = parent_of(world, root);
    if parent.is_some_and(|parent| members.contains(&parent)) {
        return Err(EditError::InvalidChain(root));
    }
    // A conflict means that the user chose their own names. Any type left over is reported below.
    let _ = register_components(world);
    let copies = world.clone_entities(&members).map_err(|error| match error {
        CloneError::Unregistered(error) => {
            EditError::Unregistered(error.entity.unwrap_or(root), error.type_name)
        }
        _ => EditError::Dead(root),
    })?;
    renew_tree::adopt_copies(world, root, &copies);
    Ok(copies[0])
}
