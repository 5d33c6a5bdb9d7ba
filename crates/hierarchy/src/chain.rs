//! A node's world pose, worked out afresh from the local transforms above it.

use std::{iter, mem};

use glam::{Mat4, Vec3};
use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::local_pose::{LocalPose, PoseStores};
use crate::{GlobalTransform, iter_ancestors};

/// Returns the world matrix of `entity` as the hierarchy stands, with no need to update first.
///
/// The bits are those that [`update_globals`](crate::update_globals) gives, except in and below a
/// loop, where the two agree to rounding. An entity without a transform passes its parent's pose
/// on, a stale handle gives the identity, and a loop is followed once round. Costs in proportion to
/// the depth.
pub fn global_matrix(world: &World, entity: Entity) -> Mat4 {
    global_transform(world, entity).matrix()
}

/// Returns [`global_matrix`] in the form that can tell its axes, normal matrix and handedness.
pub fn global_transform(world: &World, entity: Entity) -> GlobalTransform {
    let product = poses_down_to(world, entity, true)
        .map(|pose| pose.affine())
        .reduce(|parent, local| parent.compose(&local));
    GlobalTransform(product.unwrap_or(Affine::IDENTITY))
}

/// Returns the translation of [`global_matrix`].
pub fn world_position(world: &World, entity: Entity) -> Vec3 {
    global_transform(world, entity).position()
}

/// Returns the local poses that move `entity`, from the top down, with or without its own.
pub(crate) fn poses_down_to(
    world: &World,
    entity: Entity,
    with_own: bool,
) -> impl Iterator<Item = LocalPose> {
    let (stores, mut ended) = (PoseStores::of(world), !world.is_alive(entity));
    let lineage = iter::once(entity).chain(iter_ancestors(world, entity));
    let moving = lineage.take_while(|&it| !mem::replace(&mut ended, stores.ignores_parent(it)));
    let upwards = moving.skip(usize::from(!with_own)).filter_map(|entity| stores.get(entity));
    Vec::from_iter(upwards).into_iter().rev()
}
