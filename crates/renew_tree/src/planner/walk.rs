use prefetch_index::prefetch_index;
use renew_ecs::bulk::Step;

use super::roles::{IN_LOOP, LINKED, NODE, Roles, SEEN};
use crate::forest::{Forest, NONE, Relatives};

/// How many entities a search has under way at once.
const ROUND: usize = 64;

/// Lists the subtrees under a set of slots, parents first, at a cost of their size alone.
///
/// It never climbs to find the topmost slots, which would cost their depth. It searches down from all
/// of them, and a search that meets another's start has found one that is not topmost.
///
/// The search is breadth first, in many subtrees at once, and has no branch on their shapes. So its
/// cache misses overlap, where a descent would wait for each in turn.
#[derive(Debug, Default)]
pub(crate) struct Walk {
    pub(crate) steps: Vec<Step>,
    /// The slots to search from, each marked `SEEN` until a search meets it.
    starts: Vec<Step>,
    /// Children that are still to visit, each standing for its later siblings too.
    frontier: Vec<Step>,
}

impl Walk {
    /// The nodes in and under `changed`, or `None` on meeting a loop or more than `budget` entities.
    pub(super) fn subtrees(
        &mut self,
        changed: &[u32],
        forest: &Forest,
        roles: &mut Roles,
        budget: usize,
    ) -> Option<&[Step]> {
        // Room for the usual frame, so that a slightly larger one does not allocate.
        let rooms = [budget + 2 * ROUND, changed.len().min(budget).next_power_of_two(), 16 * ROUND];
        let lists = [&mut self.steps, &mut self.starts, &mut self.frontier];
        for (list, room) in lists.into_iter().zip(rooms) {
            list.clear();
            list.reserve(room);
        }
        let outcome = self.try_subtrees(changed, forest, roles, budget);
        self.starts.iter().for_each(|start| roles.unset(start.slot, SEEN));
        outcome.map(|()| self.steps.as_slice())
    }

    fn try_subtrees(
        &mut self,
        changed: &[u32],
        forest: &Forest,
        roles: &mut Roles,
        mut budget: usize,
    ) -> Option<()> {
        for (at, &slot) in changed.iter().enumerate() {
            changed
                .get(at + 32)
                .inspect(|&&soon| prefetch_index(forest.relatives(), soon as usize));
            match roles.flags.get(slot as usize) {
                Some(flags) if flags & IN_LOOP != 0 => return None,
                Some(flags) if flags & SEEN == 0 => {
                    let source = nearest_node_above(slot, forest, roles, &mut budget)?;
                    self.starts.push(Step { slot, source });
                    roles.set(slot, SEEN);
                }
                _ => {}
            }
        }
        let (reached, starts) = (self.search(forest, roles, budget)?, self.starts.len());
        self.starts.retain(|start| roles.is(start.slot, SEEN));
        // On a loop every start is met, so nothing leads there the second time.
        (self.starts.len() == starts || self.search(forest, roles, budget)? == reached)
            .then_some(())
    }

    /// Lists what the starts reach, and returns how many entities those are.
    fn search(&mut self, forest: &Forest, roles: &mut Roles, budget: usize) -> Option<usize> {
        let Self { steps, starts, frontier } = self;
        steps.clear();
        let (relatives, flags) = (forest.relatives(), roles.flags.as_mut_slice());
        let (mut unstarted, mut visited, mut skipped) = (starts.as_slice(), 0, 0);
        let mut buffers = [[Step { slot: NONE, source: NONE }; 256]; 2];
        while !frontier.is_empty() || !unstarted.is_empty() {
            let [mut nodes, mut queue] = buffers.each_mut().map(|steps| Found { steps, len: 0 });
            queue.take_last(frontier, ROUND);
            let room = ROUND - queue.as_slice().len();
            for &step in unstarted.split_off(..room.min(unstarted.len())).unwrap_or_default() {
                let is_node = flags[step.slot as usize] & NODE != 0;
                nodes.push_if(is_node, step);
                let child = relatives.get(step.slot as usize).map_or(NONE, |own| own.first_child);
                queue.follow(relatives, child, if is_node { step.slot } else { step.source });
            }
            let mut done = 0;
            while done < ROUND
                && let Some(&step) = queue.as_slice().get(done)
            {
                done += 1;
                let Relatives { first_child, next, .. } = relatives[step.slot as usize];
                queue.follow(relatives, next, step.source);
                let flags = &mut flags[step.slot as usize];
                if *flags & (NODE | LINKED | SEEN) == NODE | LINKED {
                    nodes.push_if(true, step);
                    queue.follow(relatives, first_child, step.slot);
                } else if *flags & (LINKED | SEEN) == LINKED {
                    queue.follow(relatives, first_child, step.source);
                } else {
                    // A start that ignores its parent stays topmost.
                    *flags &= if *flags & LINKED == 0 { !0 } else { !SEEN };
                    skipped += 1;
                }
            }
            visited += done;
            if visited > budget {
                return None;
            }
            frontier.extend_from_slice(&queue.as_slice()[done..]);
            steps.extend_from_slice(nodes.as_slice());
        }
        Some(starts.len() + visited - skipped)
    }
}

/// What one round found: at most three rounds' worth. A push always writes, and needs no branch.
struct Found<'a> {
    steps: &'a mut [Step; 256],
    len: u8,
}

impl Found<'_> {
    #[inline(always)]
    fn take_last(&mut self, list: &mut Vec<Step>, most: usize) {
        let (rest, last) = list.split_at(list.len().saturating_sub(most));
        self.steps[..last.len()].copy_from_slice(last);
        self.len = last.len() as u8;
        list.truncate(rest.len());
    }

    #[inline(always)]
    fn push_if(&mut self, is_wanted: bool, step: Step) {
        self.steps[usize::from(self.len)] = step;
        self.len += u8::from(is_wanted);
    }

    /// Adds `slot` unless it is `NONE`, and asks the CPU for its relatives.
    #[inline(always)]
    fn follow(&mut self, relatives: &[Relatives], slot: u32, source: u32) {
        // Sign extension keeps `NONE` next to the array, where it costs no page walk.
        prefetch_index(relatives, slot as i32 as usize);
        self.push_if(slot != NONE, Step { slot, source });
    }

    #[inline(always)]
    fn as_slice(&self) -> &[Step] {
        &self.steps[..usize::from(self.len)]
    }
}

/// The slot whose global `slot` builds on, `NONE` if there is none, or `None` past the budget.
#[inline]
fn nearest_node_above(
    mut slot: u32,
    forest: &Forest,
    roles: &Roles,
    budget: &mut usize,
) -> Option<u32> {
    loop {
        *budget = budget.checked_sub(1)?;
        if !roles.is(slot, LINKED) {
            return Some(NONE);
        }
        slot = forest.parent(slot)?;
        if roles.is(slot, NODE) {
            return Some(slot);
        }
    }
}
