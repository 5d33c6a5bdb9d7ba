use renew_ecs::{Component, Entity, Store};

/// One node to place, and the slot whose global it builds on.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub(super) slot: u32,
    /// `NONE` for a node that sits in the world itself.
    pub(super) base: u32,
}

impl Step {
    /// The node's slot.
    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.slot
    }
}

/// The arithmetic of a pass, over the stores that hold its local placements.
pub trait Space: Sync {
    /// A world placement.
    type Global: Component + Copy;

    /// What a new node holds until it is placed.
    const PLACEHOLDER: Self::Global;

    /// Whether an entity that is no node hands its parent's placement on. If not, its children are
    /// orphans.
    const PASSES_THROUGH: bool;

    /// Whether the entity has a local placement.
    fn is_node(&self, entity: Entity) -> bool;

    /// Whether the entity is placed as if it had no parent.
    fn ignores_parent(&self, entity: Entity) -> bool;

    /// Whether two placements have the same bits.
    fn same(a: &Self::Global, b: &Self::Global) -> bool;

    /// Places every step of the batch, in order.
    fn place<'a>(&self, batch: &mut impl Batch<'a, Self::Global>);

    /// Places the nodes of a loop. Each one's parent is the next, and the last one's is the first,
    /// by which the climb entered.
    fn place_loop(&self, nodes: &[u32], write: impl FnMut(u32, Self::Global));
}

/// Nodes in an order that has each parent before its children, and the place for their results.
pub trait Batch<'a, G>: Sized {
    /// The nodes.
    fn steps(&self) -> &'a [Step];

    /// Sets the global of the step at `at` to what `compose` makes of its parent's, if it has one.
    fn place(&mut self, at: usize, compose: impl FnOnce(Option<&G>) -> G);
}

/// A batch on the calling thread.
pub(super) struct Serial<'a, 'g, S: Space> {
    pub(super) steps: &'a [Step],
    pub(super) globals: &'g mut Store<S::Global>,
}

impl<'a, S: Space> Batch<'a, S::Global> for Serial<'a, '_, S> {
    #[inline(always)]
    fn steps(&self) -> &'a [Step] {
        self.steps
    }

    #[inline(always)]
    fn place(&mut self, at: usize, compose: impl FnOnce(Option<&S::Global>) -> S::Global) {
        let Step { slot, base } = self.steps[at];
        let global = compose(self.globals.at(base).map(|(_, base)| base));
        self.globals.refresh_at(slot, global, S::same);
    }
}
