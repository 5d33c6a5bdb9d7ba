//! A node's world pose, worked out afresh from the local transforms above it.

use std::{iter, mem};

use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3};
use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::far::{Located, is_far};
use crate::pose_stores::PoseStores;
use crate::precise::canonical_f64;
use crate::{GlobalTransform, LocalPose, iter_ancestors, origin};

/// Returns the world matrix of `entity` as the hierarchy stands, with no need to update first. It is
/// relative to the [`origin`].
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
    if is_far(world) {
        let product = located(world, entity).map(|it| it.relative);
        return GlobalTransform(product.unwrap_or(Affine::IDENTITY.less(origin(world))));
    }
    let stores = PoseStores::of(world);
    let product = down_to(world, entity, true, |it| stores.single(it))
        .map(|pose| pose.affine())
        .reduce(|parent, local| parent.compose(&local));
    GlobalTransform(product.unwrap_or(Affine::IDENTITY))
}

/// Returns the product in double precision of the poses on and above `entity`, whatever precision
/// they are held in. It is not relative to the [`origin`], and is otherwise as [`global_matrix`].
pub fn global_matrix_f64(world: &World, entity: Entity) -> DMat4 {
    let locals = poses_down_to(world, entity, true).map(|pose| pose.double().affine());
    let product = locals.reduce(|parent, local| parent * local).unwrap_or(DAffine3::IDENTITY);
    DMat4::from_cols_array(&DMat4::from(product).to_cols_array().map(canonical_f64))
}

/// Returns the translation of [`global_matrix_f64`].
pub fn world_position_f64(world: &World, entity: Entity) -> DVec3 {
    global_matrix_f64(world, entity).w_axis.truncate()
}

/// Returns where `entity` is, if there is a pose on or above it.
pub(crate) fn located(world: &World, entity: Entity) -> Option<Located> {
    let origin = origin(world);
    let locals = poses_down_to(world, entity, true).map(|pose| Located::of(&pose, origin));
    locals.reduce(|parent, local| parent.compose(&local))
}

/// Returns the translation of [`global_matrix`]. Far out, [`world_position_f64`] is more precise.
pub fn world_position(world: &World, entity: Entity) -> Vec3 {
    global_transform(world, entity).position()
}

/// Returns the local poses that move `entity`, from the top down, with or without its own.
pub(crate) fn poses_down_to(
    world: &World,
    entity: Entity,
    with_own: bool,
) -> impl Iterator<Item = LocalPose> {
    let stores = PoseStores::of(world);
    down_to(world, entity, with_own, Some).filter_map(move |entity| stores.get(entity))
}

/// Returns what `read` finds on each entity that may move `entity`, from the top down.
fn down_to<T>(
    world: &World,
    entity: Entity,
    with_own: bool,
    read: impl Fn(Entity) -> Option<T>,
) -> impl Iterator<Item = T> {
    let (stores, mut ended) = (PoseStores::of(world), !world.is_alive(entity));
    let lineage = iter::once(entity).chain(iter_ancestors(world, entity));
    let moving = lineage.take_while(|&it| !mem::replace(&mut ended, stores.ignores_parent(it)));
    let upwards = moving.skip(usize::from(!with_own)).filter_map(read);
    Vec::from_iter(upwards).into_iter().rev()
}
