use renew_ecs::{RegisterError, World, persist};

use crate::{Global, Local, Parent, SiblingOrder, Teleport};

persist!(Local { translation, rotation });
persist!(Parent(entity));
persist!(SiblingOrder(key));
persist!(Teleport { count, taken });

/// Registers this crate's components, so that the world can be cloned, saved and digested.
/// [`Global`] is derived, and the rest are state. Calling it again changes nothing.
///
/// # Errors
/// If one of them, or its name, is already registered in another way. The rest are registered all
/// the same.
pub fn register_components(world: &mut World) -> Result<(), RegisterError> {
    let outcomes = [
        world.register::<Local>("renew.Local"),
        world.register::<Parent>("renew.Parent"),
        world.register::<SiblingOrder>("renew.SiblingOrder"),
        world.register::<Teleport>("renew.Teleport"),
        world.register_derived::<Global>(),
    ];
    outcomes.into_iter().collect()
}
