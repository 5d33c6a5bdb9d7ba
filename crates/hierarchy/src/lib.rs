#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod affine;
mod chain;
mod components;
mod decompose;
mod duplicate;
mod error;
mod euler;
mod far;
mod fit;
mod geometry;
mod global;
mod interpolated_scene;
mod interpolation;
mod lanes;
mod listing;
mod local_pose;
mod meshes;
mod names;
mod place;
mod pose_stores;
mod precise;
mod propagate;
mod quaternions;
mod real;
mod register;
mod reparent;
mod rotation;
mod scene_graph;
mod slices;
mod space;
mod transform;
mod trig;
mod tween;
mod visibility;

pub use glam;
pub use renew_ecs;
pub use renew_scene;
pub use renew_tree;

pub use chain::{
    global_matrix, global_matrix_f64, global_transform, world_position, world_position_f64,
};
pub use components::{
    Axis, Camera, DefaultPrim, Flag, Kind, Light, LightKind, Mesh, Name, Projection, Shape,
    ShapeKind, SourceName, SourcePrim, Transient, TypeName, Visibility,
};
pub use decompose::decompose;
pub use duplicate::clone_subtree;
pub use error::{EditError, ReparentError};
pub use far::{DoublePrecision, DoubleTransform, origin, set_origin};
pub use geometry::{
    Aabb, BoundedGeometry, Corner, DecodeGeometryError, Geometry, GeometryTable, Interpolation,
    Primvar, Subdivision,
};
pub use global::GlobalTransform;
pub use interpolated_scene::InterpolatedScene;
pub use interpolation::Interpolator;
pub use listing::{ancestors_count, children, children_all, descendants, is_ancestor, roots};
pub use local_pose::LocalPose;
pub use meshes::{add_geometry, geometry_of, world_bounds};
pub use names::{
    find_all_by_name, find_by_name, find_by_path, find_descendant, name_of, spawn_named,
};
pub use place::{
    look_at, rotate_around, set_world_matrix, set_world_matrix_f64, set_world_pose,
    set_world_position, set_world_position_f64, set_world_rotation, try_set_world_position,
};
pub use pose_stores::{PoseChanges, PoseCursor};
pub use propagate::{Kernel, configure_propagation, update_globals};
pub use quaternions::{
    QuatTransform, read_transform, read_transforms, read_world_transform, read_world_transforms,
    set_rotation, set_rotations, set_transform, set_transforms,
};
pub use register::{built_ins, register_components};
pub use renew_ecs::{Cursor, Entity, RegisterError, World};
pub use renew_tree::{
    Parent, Propagated, SiblingOrder, Teleport, despawn_recursive, iter_ancestors,
    iter_descendants, mark_teleported, ordered_children, ordered_roots, parent_loops, parent_of,
    sibling_index, take_teleport,
};
pub use reparent::{
    Keep, reparent, reparent_at, set_parent, set_parent_local, set_sibling_index, try_set_parent,
    try_set_parent_local,
};
pub use scene_graph::SceneGraph;
pub use slices::{Poses, SliceError, SliceScene};
pub use space::{convert_direction, convert_point, world_rotation};
pub use transform::{IgnoreParentTransform, Shear, Transform};
pub use visibility::{inherited_visibility, is_visible};
