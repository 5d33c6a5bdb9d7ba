#![doc = include_str!("../README.md")]
#![warn(clippy::disallowed_methods, clippy::disallowed_types, clippy::iter_over_hash_type)]

mod blend_shape;
mod draw;
mod draw_list;
mod faces;
mod instancer;
mod joints;
mod material;
mod model;
mod register;
mod skeleton;
mod skin;
mod style;
mod texture;
mod triangulate;
mod words;

pub use hierarchy;

pub use blend_shape::{BlendShape, Offsets};
pub use draw::{Draw, DrawId, Frustum, Hit};
pub use draw_list::{Batch, DrawChange, DrawList};
pub use faces::{Holes, Indices, Subset, UvSet, UvSets};
pub use instancer::{Instance, Instancer, Instances};
pub use joints::{Joints, capture_pose, pose_joints, spawn_joints};
pub use material::{
    Channel, Connection, Input, Material, PreviewSurface, spawn_material, surface_of,
};
pub use model::{Model, ModelId, Triangle};
pub use register::{add_asset, asset, built_ins, register_components};
pub use skeleton::{Rig, Skeleton, SkeletonPose, joint_matrices};
pub use skin::{Influences, Skin, blend_weights, palette, posed_bounds, posed_points};
pub use style::{
    Abstract, DisplayColor, DisplayOpacity, MaterialBinding, Purpose, material_of, purpose_of,
};
pub use texture::{
    ColorSpace, Image, ImageFolder, PrimvarReader, Texture, UvTransform, Wrap, uv_mapping,
};
pub use triangulate::triangulate;
