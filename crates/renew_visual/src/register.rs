//! The one list of the built-in components, and their assets' tables.

use std::sync::Arc;

use renew_ecs::{Asset, AssetId, Assets, Descriptor, RegisterError, TypeVisitor, World};

use crate::{
    Abstract, BlendShape, DisplayColor, DisplayOpacity, Holes, Image, ImageFolder, Indices,
    Influences, Instance, Instancer, Instances, Joints, Material, MaterialBinding, Offsets,
    PreviewSurface, PrimvarReader, Purpose, Rig, Skeleton, SkeletonPose, Skin, Subset, Texture,
    UvSet, UvSets, UvTransform,
};

/// Shows `visitor` the built-in types of `hierarchy`, and then those of this crate.
pub fn built_ins(visitor: &mut impl TypeVisitor) {
    hierarchy::built_ins(visitor);
    // The order is that of the schemas on the wire, so a new one goes last.
    let own = [
        Descriptor::of::<Purpose>(),
        Descriptor::of::<DisplayColor>(),
        Descriptor::of::<DisplayOpacity>(),
        Descriptor::of::<MaterialBinding>(),
        Descriptor::of::<Material>(),
        Descriptor::of::<PreviewSurface>(),
        Descriptor::of::<Texture>(),
        Descriptor::of::<UvTransform>(),
        Descriptor::of::<PrimvarReader>(),
        Descriptor::of::<Subset>(),
        Descriptor::of::<Holes>(),
        Descriptor::of::<UvSets>(),
        Descriptor::of::<Instancer>(),
        Descriptor::of::<Instance>(),
        Descriptor::of::<Skeleton>(),
        Descriptor::of::<SkeletonPose>(),
        Descriptor::of::<Joints>(),
        Descriptor::of::<Skin>(),
        Descriptor::of::<BlendShape>(),
        Descriptor::of::<Abstract>(),
        Descriptor::of_assets::<Assets<Image>>(),
        Descriptor::of_assets::<Assets<Indices>>(),
        Descriptor::of_assets::<Assets<UvSet>>(),
        Descriptor::of_assets::<Assets<Instances>>(),
        Descriptor::of_assets::<Assets<Rig>>(),
        Descriptor::of_assets::<Assets<Influences>>(),
        Descriptor::of_assets::<Assets<Offsets>>(),
    ];
    own.into_iter().for_each(|descriptor| visitor.visit(descriptor));
}

/// Registers the [`built_ins`], so that the world can be cloned, saved and digested. Calling it
/// again changes nothing.
///
/// # Errors
/// If one of them, or its name, is already registered in another way. The rest are registered all
/// the same.
pub fn register_components(world: &mut World) -> Result<(), RegisterError> {
    let mut outcome = hierarchy::register_components(world);
    built_ins(&mut |descriptor| outcome = outcome.and(world.register_descriptor(descriptor)));
    outcome.and(world.register_local::<ImageFolder>())
}

/// Puts `asset` in the world's table of its kind, and returns its name. It is read once, to hash it.
pub fn add_asset<A: Asset>(world: &mut World, asset: A) -> AssetId {
    world.resource_or_default::<Assets<A>>().insert(asset)
}

/// Returns the asset called `id`, if the world's table of that kind has it.
pub fn asset<A: Asset>(world: &World, id: AssetId) -> Option<&Arc<A>> {
    world.resource::<Assets<A>>()?.get(id)
}
