use renew_ecs::{Cursor, Entities};

use super::descendants::below;
use crate::engine::ChildIndex;

/// Knows whether a world has a loop, which only a directly written `Parent` can have made.
///
/// Without one every chain is valid, so a link can be checked without climbing to the top.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopWatch {
    /// A member of some loop, if there is any.
    witness: Option<u32>,
    relinked: Cursor,
}

/// Returns whether some slot of `index` is its own ancestor. Costs at most a pass over the world.
#[inline]
pub(super) fn has_loop(index: &mut ChildIndex, entities: &Entities) -> bool {
    let mut watch = index.loops;
    let relinked = index.relinked(&mut watch.relinked);
    if !relinked.is_idle() {
        let mut budget = 2 * entities.len();
        let found = match watch.witness {
            _ if relinked.is_reset() => None,
            Some(witness) => first_on_loop([witness], index, &mut budget).filter(Option::is_some),
            // A new loop must run through a link that changed.
            None => first_on_loop(relinked, index, &mut budget),
        };
        watch.witness = found.unwrap_or_else(|| find_loop(entities, index));
        index.loops = watch;
    }
    watch.witness.is_some()
}

/// Passes over the one link that was made since [`has_loop`], and was checked beforehand.
#[inline]
pub(super) fn trust_link(index: &mut ChildIndex) {
    let mut watch = index.loops;
    // Otherwise the link may have broken the loop, which the next call must be left to find out.
    if watch.witness.is_none() {
        let _checked = index.relinked(&mut watch.relinked);
        index.loops = watch;
    }
}

/// Returns whether `slot` is `root` or lies below it, or `None` if that takes over `budget` steps.
///
/// It climbs from `slot`, but no further than `root` has descendants. So it costs the smaller of the
/// depth and the subtree, and ends even in a loop.
#[inline]
pub(super) fn is_within(
    index: &ChildIndex,
    mut slot: u32,
    root: u32,
    budget: &mut usize,
) -> Option<bool> {
    let mut subtree = below(index, root);
    while slot != root {
        *budget = budget.checked_sub(1)?;
        match subtree.next().and_then(|_| index.parent(slot)) {
            Some(parent) => slot = parent,
            None => return Some(false),
        }
    }
    Some(true)
}

/// Returns the first of `slots` that is its own ancestor, or `None` if the budget runs out.
fn first_on_loop(
    slots: impl IntoIterator<Item = u32>,
    index: &ChildIndex,
    budget: &mut usize,
) -> Option<Option<u32>> {
    for slot in slots {
        if let Some(parent) = index.parent(slot)
            && is_within(index, parent, slot, budget)?
        {
            return Some(Some(slot));
        }
    }
    Some(None)
}

/// Returns a member of some loop, in time linear in the world.
fn find_loop(entities: &Entities, index: &ChildIndex) -> Option<u32> {
    let mut reached_from = vec![None; entities.slot_count() as usize];
    entities.iter().find_map(|entity| {
        let mut slot = entity.index();
        while reached_from[slot as usize].is_none() {
            reached_from[slot as usize] = Some(entity.index());
            slot = index.parent(slot)?;
        }
        (reached_from[slot as usize] == Some(entity.index())).then_some(slot)
    })
}
