use bytemuck::{Pod, Zeroable};
use renew_ecs::{Entity, Persist, World};

/// Tells interpolation and physics that an entity jumped, and did not travel, to where it is.
///
/// It is ordinary saved state. It counts jumps, so that physics can take the flag at any point of a
/// tick without hiding the jump from whoever draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Teleport")]
#[repr(C)]
#[non_exhaustive]
pub struct Teleport {
    /// How many times the entity has jumped. It wraps round.
    pub count: u32,
    /// The count at which [`take_teleport`] last saw it. Each peer takes the flag for itself.
    #[persist(local)]
    pub taken: u32,
}

impl Teleport {
    /// Returns whether the entity has jumped since [`take_teleport`] was last called on it.
    pub const fn is_pending(&self) -> bool {
        self.count != self.taken
    }
}

/// Flags this tick's move of `entity` as a jump, and returns whether the entity is alive.
///
/// Its descendants are drawn with it, but are not flagged themselves.
pub fn mark_teleported(world: &mut World, entity: Entity) -> bool {
    let old = world.get::<Teleport>(entity).copied().unwrap_or_default();
    world.insert(entity, Teleport { count: old.count.wrapping_add(1), ..old }).is_ok()
}

/// Returns whether `entity` has jumped since the last call, for physics to move its body likewise.
pub fn take_teleport(world: &mut World, entity: Entity) -> bool {
    let is_pending = world.get(entity).is_some_and(Teleport::is_pending);
    if is_pending && let Some(teleport) = world.get_mut::<Teleport>(entity) {
        teleport.taken = teleport.count;
    }
    is_pending
}
