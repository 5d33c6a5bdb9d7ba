//! The built-in components, by how each gets to USD and back.

use hierarchy::renew_scene::Local;
use hierarchy::{
    Camera, DefaultPrim, GeometryTable, IgnoreParentTransform, Kind, Light, Mesh, Name, Parent,
    Shape, Shear, SiblingOrder, SourceName, Teleport, Transform, Transient, TypeName, Visibility,
};
use renew_ecs::{Asset, Described, Descriptor};
use renew_visual::{Image, Indices, Influences, Instance, Instances, Joints, Offsets, Rig, UvSet};

use crate::look::Part;

/// Those that have code of their own, because they are more than attributes.
const BY_HAND: [&str; 16] = [
    Parent::NAME,
    SiblingOrder::NAME,
    Transient::NAME,
    Name::NAME,
    SourceName::NAME,
    TypeName::NAME,
    Kind::NAME,
    DefaultPrim::NAME,
    Transform::NAME,
    Shear::NAME,
    IgnoreParentTransform::NAME,
    Visibility::NAME,
    Mesh::NAME,
    Shape::NAME,
    Light::NAME,
    Camera::NAME,
];

/// Those that are no part of a prim.
const APART: [&str; 12] = [
    Local::NAME,
    Teleport::NAME,
    Instance::NAME,
    Joints::NAME,
    GeometryTable::NAME,
    Image::TABLE,
    Indices::TABLE,
    UvSet::TABLE,
    Instances::TABLE,
    Rig::TABLE,
    Influences::TABLE,
    Offsets::TABLE,
];

/// Returns those that a prim can show.
pub(crate) fn all() -> Vec<Descriptor> {
    let mut all = Vec::new();
    renew_visual::built_ins(&mut |it: Descriptor| all.push(it));
    all.retain(|it| !APART.contains(&it.name()));
    all
}

/// Returns those that are attributes, as their descriptions say. A new built-in is, unless it is
/// listed above, or is a [`Part`].
pub(crate) fn described() -> impl Iterator<Item = Descriptor> {
    all()
        .into_iter()
        .filter(|it| !BY_HAND.contains(&it.name()) && !Part::NAMES.contains(&it.name()))
}
