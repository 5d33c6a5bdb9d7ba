//! The crate's functions as methods of a world.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, Quat, Vec3};
use renew_ecs::{Entity, World};

use crate::{
    Aabb, EditError, Geometry, GlobalTransform, Keep, Mesh, Propagated, QuatTransform,
    ReparentError,
};

/// A [`World`] with the built-in components registered, and this crate's functions as methods.
///
/// It dereferences to its world, for components, queries, change cursors and snapshots. It holds
/// nothing else, so methods, functions and direct edits can be mixed freely.
///
/// ```
/// use hierarchy::{Name, SceneGraph, Transform};
///
/// let mut scene = SceneGraph::new();
/// let (arm, hand) = (scene.spawn_named("arm"), scene.spawn_named("hand"));
/// scene.try_set_parent(hand, Some(arm))?;
/// for (_, (_, transform)) in scene.query_mut::<(&Name, &mut Transform)>() {
///     transform.translation.y += 1.0;
/// }
/// assert_eq!(scene.world_position(hand).y, 2.0);
/// # Ok::<(), hierarchy::EditError>(())
/// ```
#[derive(Debug)]
pub struct SceneGraph {
    world: World,
}

impl SceneGraph {
    /// Returns an empty scene.
    pub fn new() -> Self {
        World::new().into()
    }

    /// Returns the world inside.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Returns the world inside, to edit.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Gives up the world inside.
    pub fn into_world(self) -> World {
        self.world
    }
}

/// Declares methods that pass the world to the function of the same name.
macro_rules! forward {
    (&self: $(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("See [`", stringify!($name), "`](crate::", stringify!($name), "()).")]
        #[inline]
        pub fn $name(&self, $($arg: $type),*) -> $result {
            crate::$name(&self.world, $($arg),*)
        }
    )*};
    (&mut self: $(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("See [`", stringify!($name), "`](crate::", stringify!($name), "()).")]
        #[inline]
        pub fn $name(&mut self, $($arg: $type),*) -> $result {
            crate::$name(&mut self.world, $($arg),*)
        }
    )*};
}

#[allow(clippy::missing_errors_doc, reason = "each method links to its function")]
impl SceneGraph {
    forward! { &self:
        fn ancestors_count(entity: Entity) -> usize;
        fn children(parent: Entity) -> Vec<Entity>;
        fn children_all(parent: Entity) -> Vec<Entity>;
        fn convert_direction(from: Option<Entity>, to: Option<Entity>, direction: Vec3)
            -> Result<Vec3, EditError>;
        fn convert_point(from: Option<Entity>, to: Option<Entity>, point: Vec3)
            -> Result<Vec3, EditError>;
        fn descendants(root: Entity) -> Vec<Entity>;
        fn find_all_by_name(name: &str) -> Vec<Entity>;
        fn find_by_name(name: &str) -> Option<Entity>;
        fn find_by_path(root: Option<Entity>, path: &str) -> Option<Entity>;
        fn find_descendant(root: Entity, name: &str, include_root: bool) -> Option<Entity>;
        fn geometry_of(entity: Entity) -> Option<&Arc<Geometry>>;
        fn global_matrix(entity: Entity) -> Mat4;
        fn global_matrix_f64(entity: Entity) -> DMat4;
        fn global_transform(entity: Entity) -> GlobalTransform;
        fn inherited_visibility() -> impl Iterator<Item = (Entity, bool)>;
        fn is_ancestor(ancestor: Entity, of: Entity) -> bool;
        fn is_visible(entity: Entity) -> bool;
        fn iter_ancestors(entity: Entity) -> impl Iterator<Item = Entity> + Clone;
        fn iter_descendants(root: Entity) -> impl Iterator<Item = Entity> + Clone;
        fn name_of(entity: Entity) -> &str;
        fn ordered_children(parent: Entity) -> impl Iterator<Item = Entity> + Clone;
        fn ordered_roots() -> Vec<Entity>;
        fn origin() -> DVec3;
        fn parent_loops() -> Vec<Vec<Entity>>;
        fn parent_of(entity: Entity) -> Option<Entity>;
        fn read_transform(entity: Entity) -> Result<QuatTransform, EditError>;
        fn read_transforms(entities: &[Entity], out: &mut [QuatTransform]) -> Result<(), EditError>;
        fn read_world_transform(entity: Entity) -> Result<QuatTransform, EditError>;
        fn roots() -> Vec<Entity>;
        fn sibling_index(entity: Entity) -> Option<usize>;
        fn world_bounds(root: Entity) -> Option<Aabb>;
        fn world_position(entity: Entity) -> Vec3;
        fn world_position_f64(entity: Entity) -> DVec3;
        fn world_rotation(entity: Entity) -> Quat;
    }

    forward! { &mut self:
        fn add_geometry(geometry: impl Into<Arc<Geometry>>) -> Mesh;
        fn clone_subtree(root: Entity) -> Result<Entity, EditError>;
        fn despawn_recursive(root: Entity) -> usize;
        fn look_at(entity: Entity, target: Vec3, up: Vec3) -> Result<(), EditError>;
        fn mark_teleported(entity: Entity) -> bool;
        fn read_world_transforms(entities: &[Entity], out: &mut [QuatTransform])
            -> Result<(), EditError>;
        fn reparent(child: Entity, parent: Option<Entity>, keep: Keep) -> Result<(), ReparentError>;
        fn reparent_at(child: Entity, parent: Option<Entity>, keep: Keep, index: usize)
            -> Result<(), ReparentError>;
        fn rotate_around(entity: Entity, pivot: Vec3, rotation: Quat) -> Result<(), EditError>;
        fn set_origin(point: DVec3) -> bool;
        fn set_parent(child: Entity, parent: Option<Entity>) -> bool;
        fn set_parent_local(child: Entity, parent: Option<Entity>) -> bool;
        fn set_rotation(entity: Entity, rotation: Quat) -> Result<(), EditError>;
        fn set_rotations(entities: &[Entity], rotations: &[Quat]) -> Result<(), EditError>;
        fn set_sibling_index(entity: Entity, index: usize) -> Result<(), EditError>;
        fn set_transform(entity: Entity, transform: QuatTransform) -> Result<(), EditError>;
        fn set_transforms(entities: &[Entity], transforms: &[QuatTransform])
            -> Result<(), EditError>;
        fn set_world_matrix(entity: Entity, matrix: Mat4) -> Result<(), EditError>;
        fn set_world_matrix_f64(entity: Entity, matrix: DMat4) -> Result<(), EditError>;
        fn set_world_pose(entity: Entity, position: Vec3, rotation: Quat) -> Result<(), EditError>;
        fn set_world_position(entity: Entity, position: Vec3) -> bool;
        fn set_world_position_f64(entity: Entity, position: DVec3) -> Result<(), EditError>;
        fn set_world_rotation(entity: Entity, rotation: Quat) -> Result<(), EditError>;
        fn spawn_named(name: &str) -> Entity;
        fn take_teleport(entity: Entity) -> bool;
        fn try_set_parent(child: Entity, parent: Option<Entity>) -> Result<(), ReparentError>;
        fn try_set_parent_local(child: Entity, parent: Option<Entity>) -> Result<(), ReparentError>;
        fn try_set_world_position(entity: Entity, position: Vec3) -> Result<(), EditError>;
        fn update_globals() -> Propagated;
    }
}

impl Default for SceneGraph {
    fn default() -> Self {
        Self::new()
    }
}

/// Registers the built-in components, unless the world has them under other names.
impl From<World> for SceneGraph {
    fn from(mut world: World) -> Self {
        // Whatever a conflict leaves unregistered is reported when it is cloned or saved.
        let _ = crate::register_components(&mut world);
        Self { world }
    }
}

impl Deref for SceneGraph {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for SceneGraph {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}
