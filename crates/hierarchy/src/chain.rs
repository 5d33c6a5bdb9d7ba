//! A node's world pose, worked out afresh from the local transforms above it.

use std::iter;

use glam::{Mat4, Vec3};
use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::{GlobalTransform, IgnoreParentTransform, Shear, Transform, iter_ancestors};

/// Returns the world matrix of `entity` as the hierarchy stands, with no need to update first.
///
/// The bits are those that [`update_globals`](crate::update_globals) gives, except in and below a
/// loop, where the two agree to rounding. An entity without a [`Transform`] passes its parent's pose
/// on, a stale handle gives the identity, and a loop is followed once round. Costs in proportion to
/// the depth.
pub fn global_matrix(world: &World, entity: Entity) -> Mat4 {
    global_transform(world, entity).matrix()
}

/// Returns [`global_matrix`] in the form that can tell its axes, normal matrix and handedness.
pub fn global_transform(world: &World, entity: Entity) -> GlobalTransform {
    let product = locals(world, lineage(world, entity))
        .map(|(transform, shear)| Affine::local(transform, shear))
        .reduce(|parent, local| parent.compose(&local));
    GlobalTransform(product.unwrap_or(Affine::IDENTITY))
}

/// Returns the translation of [`global_matrix`].
pub fn world_position(world: &World, entity: Entity) -> Vec3 {
    global_transform(world, entity).position()
}

/// Returns `entity` and then, upwards, the ancestors that move it.
pub(crate) fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let mut ended = false;
    iter::once(entity).chain(iter_ancestors(world, entity)).take_while(move |&entity| {
        !std::mem::replace(&mut ended, world.get::<IgnoreParentTransform>(entity).is_some())
    })
}

/// Returns the local poses of a [`lineage`], from the top down.
pub(crate) fn locals(
    world: &World,
    lineage: impl Iterator<Item = Entity>,
) -> impl Iterator<Item = (&Transform, Option<&Shear>)> {
    let upwards: Vec<_> =
        lineage.filter_map(|entity| Some((world.get(entity)?, world.get(entity)))).collect();
    upwards.into_iter().rev()
}
