use renew_ecs::{Descriptor, RegisterError, TypeVisitor, World};

use crate::{Global, GlobalScale, Local, Scale};

/// Shows `visitor` each built-in component that a 2D scene has as state.
pub fn built_ins(visitor: &mut impl TypeVisitor) {
    visitor.visit_pod::<Local>();
    renew_tree::built_ins(visitor);
    visitor.visit(Descriptor::of::<Scale>());
}

/// Registers this crate's components, so that the world can be cloned, saved and digested.
/// [`Global`] and [`GlobalScale`] are derived, and the rest are state. Calling it again changes nothing.
///
/// # Errors
/// If one of them, or its name, is already registered in another way. The rest are registered all
/// the same.
pub fn register_components(world: &mut World) -> Result<(), RegisterError> {
    let mut outcome = Ok(());
    built_ins(&mut |descriptor| outcome = outcome.and(world.register_descriptor(descriptor)));
    outcome.and(world.register_local::<Global>()).and(world.register_local::<GlobalScale>())
}
