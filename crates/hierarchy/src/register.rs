//! The one list of the built-in components.

use renew_ecs::{Descriptor, RegisterError, TypeVisitor, World};

use crate::{
    Camera, DefaultPrim, DoublePrecision, GeometryTable, GlobalTransform, IgnoreParentTransform,
    Kind, Light, Mesh, Name, Shape, Shear, SourceName, SourcePrim, Transform, Transient, TypeName,
    Visibility,
};

/// Shows `visitor` each built-in type that is state, those of `renew_scene` included. Registration,
/// replication and USD sync all follow this list.
///
/// ```
/// let mut names = Vec::new();
/// hierarchy::built_ins(&mut |it: renew_ecs::Descriptor| names.push(it.name()));
/// assert!(names.contains(&"renew.Light"));
/// ```
pub fn built_ins(visitor: &mut impl TypeVisitor) {
    // The order is that of the schemas on the wire, so a new one goes last.
    visitor.visit_pod::<Transform>();
    visitor.visit_pod::<Shear>();
    visitor.visit_pod::<IgnoreParentTransform>();
    renew_scene::built_ins(visitor);
    visitor.visit_pod::<Visibility>();
    visitor.visit_text::<Name>();
    visitor.visit_text::<TypeName>();
    visitor.visit_text::<SourceName>();
    visitor.visit_pod::<Mesh>();
    visitor.visit_pod::<Shape>();
    visitor.visit_pod::<Light>();
    visitor.visit_pod::<Camera>();
    // The schemas of version 1 are fixed, so the rest have none.
    visitor.visit(Descriptor::of::<Kind>());
    visitor.visit(Descriptor::of::<DefaultPrim>());
    visitor.visit(Descriptor::of::<SourcePrim>());
    visitor.visit(Descriptor::of::<DoublePrecision>());
    visitor.visit(Descriptor::of::<Transient>());
    visitor.visit(Descriptor::of_assets::<GeometryTable>());
}

/// Registers the [`built_ins`], so that the world can be cloned, saved and digested, and declares
/// the globals derived. Calling it again changes nothing.
///
/// # Errors
/// If one of them, or its name, is already registered in another way. The rest are registered all
/// the same.
pub fn register_components(world: &mut World) -> Result<(), RegisterError> {
    let mut outcome = renew_scene::register_components(world);
    built_ins(&mut |descriptor| outcome = outcome.and(world.register_descriptor(descriptor)));
    outcome.and(world.register_local::<GlobalTransform>())
}
