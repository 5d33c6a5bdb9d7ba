use renew_ecs::{Component, Entity, Store};

use super::Batch;

/// The arithmetic of a pass, over the stores that hold its local placements.
pub trait Space: Sync {
    /// A local placement. An entity that has one is a node.
    type Local;

    /// A world placement.
    type Global: Component + Copy + PartialEq;

    /// What a new node holds until it is placed.
    const PLACEHOLDER: Self::Global;

    /// Whether an entity that is no node hands its parent's placement on. If not, its children are
    /// orphans.
    const PASSES_THROUGH: bool;

    /// The local placements.
    fn locals(&self) -> &Store<Self::Local>;

    /// Whether the entity is placed as if it had no parent.
    fn ignores_parent(&self, entity: Entity) -> bool;

    /// Places every block of the batch, in order.
    fn place<'a>(&self, batch: impl Batch<'a, Self::Global>);

    /// Places the nodes of a loop. Each one's parent is the next, and the last one's is the first,
    /// by which the climb entered.
    fn place_loop(&self, nodes: &[u32], write: impl FnMut(u32, Self::Global));
}
