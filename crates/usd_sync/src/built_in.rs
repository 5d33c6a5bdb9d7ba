//! The built-in components, by how each gets to USD and back.

use hierarchy::renew_scene::{Local, Scale};
use hierarchy::{
    Camera, DefaultPrim, DoublePrecision, IgnoreParentTransform, Kind, Light, Mesh, Name, Parent,
    Shape, Shear, SiblingOrder, SourceName, SourcePrim, Teleport, Transform, Transient, TypeName,
    Visibility,
};
use renew_ecs::{Described, Descriptor, World};
use renew_visual::{Abstract, ImageFolder, Instance, Joints};

use crate::look::Part;

/// Those that have code of their own, because they are more than attributes.
const BY_HAND: [&str; 18] = [
    Parent::NAME,
    SiblingOrder::NAME,
    Transient::NAME,
    Name::NAME,
    SourceName::NAME,
    SourcePrim::NAME,
    TypeName::NAME,
    Kind::NAME,
    DefaultPrim::NAME,
    Transform::NAME,
    Shear::NAME,
    DoublePrecision::NAME,
    IgnoreParentTransform::NAME,
    Visibility::NAME,
    Mesh::NAME,
    Shape::NAME,
    Light::NAME,
    Camera::NAME,
];

/// The components that are no part of a prim.
const APART: [&str; 6] =
    [Abstract::NAME, Local::NAME, Scale::NAME, Teleport::NAME, Instance::NAME, Joints::NAME];

/// Returns those that a prim can show.
pub(crate) fn all() -> Vec<Descriptor> {
    let mut all = Vec::new();
    renew_visual::built_ins(&mut |it: Descriptor| all.push(it));
    all.retain(|it| !it.is_assets() && !APART.contains(&it.name()));
    all
}

/// A program that registers only `hierarchy`'s types must still be able to save what it imports.
pub(crate) fn register(world: &mut World) {
    let mut below = Vec::new();
    hierarchy::built_ins(&mut |it: Descriptor| below.push(it.name()));
    renew_visual::built_ins(&mut |it: Descriptor| {
        // A conflict means that the program has registered the type in a way of its own.
        if !below.contains(&it.name()) {
            _ = world.register_descriptor(it);
        }
    });
    _ = world.register_local::<ImageFolder>();
}

/// Returns those that are attributes, as their descriptions say. A new built-in is, unless it is
/// listed above, or is a [`Part`].
pub(crate) fn described() -> impl Iterator<Item = Descriptor> {
    all()
        .into_iter()
        .filter(|it| !BY_HAND.contains(&it.name()) && !Part::NAMES.contains(&it.name()))
}
