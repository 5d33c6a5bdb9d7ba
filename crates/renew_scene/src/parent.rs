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

/// A node's place among its siblings, which sort by this key and then by index.
///
/// Reparenting writes it. A node without one has the key zero.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Persist,
)]
#[persist(name = "renew.SiblingOrder")]
#[repr(transparent)]
pub struct SiblingOrder(#[persist(name = "key")] pub u32);
