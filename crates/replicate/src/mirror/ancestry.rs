use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use renew_ecs::Entity;

/// How many ancestors are remembered, which bounds what an orphan costs.
const MAX_DEPTH: usize = 256;

/// A dead parent and all that it hung under, so that what they hid stays hidden.
#[derive(Debug)]
pub(super) struct Ancestry {
    entity: Entity,
    above: Option<Arc<Self>>,
    depth: usize,
    /// Whether any of them was `Transient`.
    transient: bool,
}

impl Ancestry {
    pub(super) fn new(entity: Entity, transient: bool, above: Option<Arc<Self>>) -> Arc<Self> {
        let depth = above.as_ref().map_or(1, |above| above.depth + 1);
        let transient = transient || above.as_ref().is_some_and(|above| above.transient);
        Arc::new(Self { entity, above: above.filter(|_| depth <= MAX_DEPTH), depth, transient })
    }

    /// Whether one of them was transient or is `excepted`. One that is forgotten may be any.
    pub(super) fn hides(&self, excepted: &BTreeSet<Entity>) -> bool {
        let mut all = iter::successors(Some(self), |at| at.above.as_deref());
        self.transient
            || !excepted.is_empty()
                && (self.depth > MAX_DEPTH || all.any(|at| excepted.contains(&at.entity)))
    }
}
