//! The geometry that a world's entities have, and the room that it takes.

use std::sync::Arc;

use renew_ecs::{Entity, World};

use crate::affine::Affine;
use crate::chain::located;
use crate::far::Located;
use crate::local_pose::LocalPose;
use crate::{
    Aabb, Geometry, GeometryTable, GlobalTransform, IgnoreParentTransform, Mesh, Shape,
    ordered_children, origin,
};

/// Puts `geometry` in the world's [`GeometryTable`], and returns the component that names it.
///
/// It stays there until it is removed, or [collected](World::collect_assets) once nothing names it.
pub fn add_geometry(world: &mut World, geometry: impl Into<Arc<Geometry>>) -> Mesh {
    world.resource_or_default::<GeometryTable>().insert(geometry)
}

/// Returns the geometry of `entity`, if it has a [`Mesh`] that the world's table knows.
pub fn geometry_of(world: &World, entity: Entity) -> Option<&Arc<Geometry>> {
    world.resource::<GeometryTable>()?.get(*world.get(entity)?)
}

/// Returns a world-space box around every [`Mesh`] and [`Shape`] on and below `root`, hidden or not.
///
/// It encloses each one's own box, as the hierarchy stands, so it is loose around a turned one.
/// Returns `None` if there is nothing finite to enclose. Costs the subtree plus the depth of `root`,
/// and reads no points.
pub fn world_bounds(world: &World, root: Entity) -> Option<Aabb> {
    let table = world.resource::<GeometryTable>();
    let mut bounds = None;
    let mut pending = vec![(root, located(world, root))];
    while let Some((entity, place)) = pending.pop() {
        let matrix = place.map_or_else(|| Affine::IDENTITY.less(origin(world)), |it| it.relative);
        let mesh = world.get(entity).and_then(|&mesh| table?.bounds(mesh));
        let shape = world.get(entity).and_then(Shape::bounds);
        let corners = mesh.iter().chain(&shape).flat_map(Aabb::corners);
        let placed = corners.map(|corner| GlobalTransform(matrix).transform_point(corner));
        bounds = bounds.into_iter().chain(Aabb::from_points(placed)).reduce(Aabb::union);

        let children = ordered_children(world, entity).filter(|&child| child != root);
        pending.extend(children.map(|child| (child, below(world, place.as_ref(), child))));
    }
    bounds
}

/// Returns where `child` is, given where its parent is.
fn below(world: &World, parent: Option<&Located>, child: Entity) -> Option<Located> {
    let parent = parent.filter(|_| world.get::<IgnoreParentTransform>(child).is_none());
    let Some(pose) = LocalPose::of(world, child) else { return parent.copied() };
    let own = Located::of(&pose, origin(world));
    Some(parent.map_or(own, |parent| parent.compose(&own)))
}
