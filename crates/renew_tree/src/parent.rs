use bytemuck::{Pod, Zeroable};
use renew_ecs::{Entity, Persist};

/// What a node is attached to.
///
/// It is a whole handle, checked against the living entities on use, so an orphan never attaches
/// to whatever moves into its dead parent's slot. Generations are unique only within one allocator:
/// a handle from another, whose slot and generation both happen to match, is obeyed.
///
/// Writing it directly skips the checks that the reparenting functions make, and may build a loop.
/// Every pass and query still ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Persist)]
#[persist(name = "renew.Parent")]
#[repr(transparent)]
pub struct Parent(#[persist(name = "entity")] pub Entity);

/// Why an edit of the structure was refused. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// The child or the parent is not alive.
    #[error("entity {0} is not alive")]
    Dead(Entity),
    /// The child is the parent, or above it.
    #[error("entity {0} would become its own ancestor")]
    Cycle(Entity),
    /// The parent is in or below a loop.
    #[error("the parents of entity {0} run in a loop")]
    InvalidChain(Entity),
}
