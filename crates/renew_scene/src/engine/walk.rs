use super::roles::{LINKED, LOOP, NODE, Roles, SEEN};
use super::{ChildIndex, NONE, Step};

/// Lists the subtrees under a set of slots, parents first, at a cost of their size alone.
///
/// It never climbs to find the topmost slots, which would cost their depth. Each slot's subtree is
/// listed in turn, up to the subtrees already listed. So a part can depend only on later parts,
/// and running the parts backwards puts every parent first.
#[derive(Debug, Default)]
pub(super) struct Walk {
    steps: Vec<Step>,
}

impl Walk {
    /// The nodes in and under `seeds`, or `None` on meeting a loop or more than `budget` entities.
    pub(super) fn subtrees(
        &mut self,
        seeds: &[u32],
        index: &ChildIndex,
        roles: &mut Roles,
        mut budget: usize,
    ) -> Option<&[Step]> {
        self.steps.clear();
        self.steps.reserve(budget);
        let outcome = seeds.iter().enumerate().try_for_each(|(at, &seed)| {
            // Two stages, since finding a seed's children takes the seed's own links.
            seeds.get(at + 16).inspect(|&&soon| index.prefetch(soon));
            let first_child = seeds.get(at + 8).and_then(|&sooner| index.first_child(sooner));
            first_child.inspect(|&child| index.prefetch(child));
            self.add_part(seed, index, roles, &mut budget)
        });
        self.steps.retain(|step| {
            roles.unset(step.slot, SEEN);
            roles.is(step.slot, NODE)
        });
        self.steps.reverse();
        outcome.map(|()| self.steps.as_slice())
    }

    #[inline]
    fn add_part(
        &mut self,
        seed: u32,
        index: &ChildIndex,
        roles: &mut Roles,
        budget: &mut usize,
    ) -> Option<()> {
        if roles.flags.get(seed as usize).is_none_or(|flags| flags & SEEN != 0) {
            return Some(());
        }
        if roles.is(seed, LOOP) {
            return None;
        }
        let start = self.steps.len();
        self.steps.push(Step { slot: seed, base: nearest_node_above(seed, index, roles, budget)? });
        roles.set(seed, SEEN);

        let mut next = start;
        while let Some(&Step { slot, base }) = self.steps.get(next) {
            next += 1;
            let base = if roles.is(slot, NODE) { slot } else { base };
            for child in index.children(slot) {
                *budget = budget.checked_sub(1)?;
                let flags = &mut roles.flags[child as usize];
                if *flags & (LINKED | SEEN) == LINKED {
                    *flags |= SEEN;
                    index.prefetch(index.first_child(child).unwrap_or(child));
                    self.steps.push(Step { slot: child, base });
                } else if child == seed && *flags & LINKED != 0 {
                    return None;
                }
            }
        }
        self.steps[start..].reverse();
        Some(())
    }
}

/// The slot whose global `slot` builds on, `NONE` if there is none, or `None` past the budget.
#[inline]
fn nearest_node_above(
    mut slot: u32,
    index: &ChildIndex,
    roles: &Roles,
    budget: &mut usize,
) -> Option<u32> {
    loop {
        *budget = budget.checked_sub(1)?;
        if !roles.is(slot, LINKED) {
            return Some(NONE);
        }
        slot = index.parent(slot)?;
        if roles.is(slot, NODE) {
            return Some(slot);
        }
    }
}
