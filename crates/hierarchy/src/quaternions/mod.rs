//! Poses as quaternions, which is how animation and physics hand them over and take them back.

mod read;
mod split;
mod transform;
mod write;

use renew_ecs::{Entity, World};

pub use self::read::{
    read_transform, read_transforms, read_world_transform, read_world_transforms,
};
pub use self::transform::QuatTransform;
pub(crate) use self::transform::{first_invalid, is_rotation};
pub use self::write::{set_rotation, set_rotations, set_transform, set_transforms};
use crate::{EditError, Transform};

/// Checks that there is a value for each of `entities`, and that each is a living node.
fn check_nodes(world: &World, entities: &[Entity], values: usize) -> Result<(), EditError> {
    if entities.len() != values {
        return Err(EditError::Lengths(entities.len(), values));
    }
    let living = world.entities().first_dead(entities).unwrap_or(entities.len());
    let nodes = world.store::<Transform>().map_or(0, |transforms| {
        transforms.get_each(&entities[..living], |_, _| ()).err().unwrap_or(living)
    });
    match entities.get(nodes) {
        Some(&entity) if nodes == living => Err(EditError::Dead(entity)),
        Some(&entity) => Err(EditError::NoTransform(entity)),
        None => Ok(()),
    }
}
