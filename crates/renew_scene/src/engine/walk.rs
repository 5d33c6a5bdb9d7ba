use prefetch_index::prefetch_index;

use super::child_index::Link;
use super::roles::{LINKED, LOOP, NODE, Roles, SEEN};
use super::{ChildIndex, NONE, Step};

/// How many entities a flood has under way at once.
const ROUND: usize = 64;

/// Lists the subtrees under a set of slots, parents first, at a cost of their size alone.
///
/// It never climbs to find the topmost slots, which would cost their depth. It floods down from all
/// of them, and a flood that meets another's source has found one that is not topmost.
///
/// A flood advances in many subtrees at once, and has no branch on their shapes. So its cache misses
/// overlap, where a descent would wait for each in turn.
#[derive(Debug, Default)]
pub(super) struct Walk {
    steps: Vec<Step>,
    /// The slots to flood from, each marked `SEEN` until a flood meets it.
    sources: Vec<Step>,
    /// Children that are still to visit, each standing for its later siblings too.
    frontier: Vec<Step>,
}

impl Walk {
    /// The nodes in and under `seeds`, or `None` on meeting a loop or more than `budget` entities.
    pub(super) fn subtrees(
        &mut self,
        seeds: &[u32],
        index: &ChildIndex,
        roles: &mut Roles,
        budget: usize,
    ) -> Option<&[Step]> {
        // Room for the usual frame, so that a slightly larger one does not allocate.
        let rooms = [budget + 2 * ROUND, seeds.len().min(budget).next_power_of_two(), 16 * ROUND];
        let lists = [&mut self.steps, &mut self.sources, &mut self.frontier];
        for (list, room) in lists.into_iter().zip(rooms) {
            list.clear();
            list.reserve(room);
        }
        let outcome = self.try_subtrees(seeds, index, roles, budget);
        self.sources.iter().for_each(|source| roles.unset(source.slot, SEEN));
        outcome.map(|()| self.steps.as_slice())
    }

    fn try_subtrees(
        &mut self,
        seeds: &[u32],
        index: &ChildIndex,
        roles: &mut Roles,
        mut budget: usize,
    ) -> Option<()> {
        for (at, &slot) in seeds.iter().enumerate() {
            seeds.get(at + 32).inspect(|&&soon| index.prefetch(soon));
            match roles.flags.get(slot as usize) {
                Some(flags) if flags & LOOP != 0 => return None,
                Some(flags) if flags & SEEN == 0 => {
                    let base = nearest_node_above(slot, index, roles, &mut budget)?;
                    self.sources.push(Step { slot, base });
                    roles.set(slot, SEEN);
                }
                _ => {}
            }
        }
        let (reached, sources) = (self.flood(index, roles, budget)?, self.sources.len());
        self.sources.retain(|source| roles.is(source.slot, SEEN));
        // On a loop every source is met, so nothing leads there the second time.
        (self.sources.len() == sources || self.flood(index, roles, budget)? == reached)
            .then_some(())
    }

    /// Lists what the sources reach, and returns how many entities those are.
    fn flood(&mut self, index: &ChildIndex, roles: &mut Roles, budget: usize) -> Option<usize> {
        let Self { steps, sources, frontier } = self;
        steps.clear();
        let (links, flags) = (index.links(), roles.flags.as_mut_slice());
        let (mut unstarted, mut visited, mut skipped) = (sources.as_slice(), 0, 0);
        let mut buffers = [[Step { slot: NONE, base: NONE }; 256]; 2];
        while !frontier.is_empty() || !unstarted.is_empty() {
            let [mut nodes, mut queue] = buffers.each_mut().map(|steps| Found { steps, len: 0 });
            queue.take_last(frontier, ROUND);
            let room = ROUND - queue.as_slice().len();
            for &step in unstarted.split_off(..room.min(unstarted.len())).unwrap_or_default() {
                let is_node = flags[step.slot as usize] & NODE != 0;
                nodes.push_if(is_node, step);
                let child = links.get(step.slot as usize).map_or(NONE, |link| link.first_child);
                queue.follow(links, child, if is_node { step.slot } else { step.base });
            }
            let mut done = 0;
            while done < ROUND
                && let Some(&step) = queue.as_slice().get(done)
            {
                done += 1;
                let Link { first_child, next, .. } = links[step.slot as usize];
                queue.follow(links, next, step.base);
                let flags = &mut flags[step.slot as usize];
                if *flags & (NODE | LINKED | SEEN) == NODE | LINKED {
                    nodes.push_if(true, step);
                    queue.follow(links, first_child, step.slot);
                } else if *flags & (LINKED | SEEN) == LINKED {
                    queue.follow(links, first_child, step.base);
                } else {
                    // A source that ignores its parent stays topmost.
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
        Some(sources.len() + visited - skipped)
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

    /// Adds `slot` unless it is `NONE`, and asks the CPU for its links.
    #[inline(always)]
    fn follow(&mut self, links: &[Link], slot: u32, base: u32) {
        // Sign extension keeps `NONE` next to the array, where it costs no page walk.
        prefetch_index(links, slot as i32 as usize);
        self.push_if(slot != NONE, Step { slot, base });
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
