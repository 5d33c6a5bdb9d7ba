use renew_ecs::{ChangeLog, Cursor};

use crate::forest::Forest;

/// Returns each loop that a climb from one of `starts` reaches, in the order in which they are found.
///
/// A loop is listed from the member by which the climb entered it. Each member's parent is the next,
/// and the last one's is the first. No index is climbed twice, so it costs a step for each index at
/// and above `starts`, and clears a bit for each up to the highest of those.
///
/// ```
/// let parents = [Some(2), None, Some(3), Some(2)];
/// assert_eq!(renew_tree::find_loops(0..4, |at| parents[at as usize]), [[2, 3]]);
/// ```
pub fn find_loops(
    starts: impl IntoIterator<Item = u32>,
    parent: impl Fn(u32) -> Option<u32>,
) -> Vec<Vec<u32>> {
    let (mut visited, mut path, mut loops) = (Visited::default(), Vec::new(), Vec::new());
    for start in starts {
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| visited.insert(index)) {
            path.push(index);
            next = parent(index);
        }
        if let Some(entry) = next.and_then(|met| path.iter().position(|&index| index == met)) {
            loops.push(path[entry..].to_vec());
        }
        path.clear();
    }
    loops
}

/// A bit for each index up to the highest one in it.
#[derive(Default)]
struct Visited(Vec<u64>);

impl Visited {
    /// Returns whether `index` is new.
    #[inline]
    fn insert(&mut self, index: u32) -> bool {
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        let old = self.0[word];
        self.0[word] = old | bit;
        old & bit == 0
    }
}

/// Knows whether a forest has a loop, which only a directly written `Parent` can have made.
///
/// Without one every chain is valid, so a link can be checked without climbing to the top.
#[derive(Debug, Default)]
pub(crate) struct LoopWatch {
    /// A member of some loop, if there is any.
    member: Option<u32>,
    cursor: Cursor,
}

impl LoopWatch {
    /// Returns whether some slot is its own ancestor. Costs at most a pass over the forest.
    #[inline]
    pub(crate) fn has_loop(&mut self, forest: &Forest, relinked: &ChangeLog) -> bool {
        let relinked = relinked.read(&mut self.cursor);
        if !relinked.is_idle() {
            let slots = forest.relatives().len();
            let known = match self.member {
                _ if relinked.is_reset() => None,
                Some(member) => first_on_loop([member], forest, 2 * slots).filter(Option::is_some),
                // A new loop must run through a link that changed.
                None => first_on_loop(relinked, forest, 2 * slots),
            };
            self.member = known.unwrap_or_else(|| {
                let parents = (0..slots as u32).filter(|&slot| forest.first_child(slot).is_some());
                find_loops(parents, |slot| forest.parent(slot)).first().map(|members| members[0])
            });
        }
        self.member.is_some()
    }

    /// Passes over the one link that was made since `has_loop`, and was checked beforehand.
    #[inline]
    pub(crate) fn trust(&mut self, relinked: &ChangeLog) {
        // Otherwise the link may have broken the loop, which the next call must be left to find out.
        if self.member.is_none() {
            let _checked = relinked.read(&mut self.cursor);
        }
    }
}

/// Returns the first of `slots` that is its own ancestor, or `None` if the budget runs out.
fn first_on_loop(
    slots: impl IntoIterator<Item = u32>,
    forest: &Forest,
    mut budget: usize,
) -> Option<Option<u32>> {
    for slot in slots {
        if let Some(parent) = forest.parent(slot)
            && forest.is_within(parent, slot, &mut budget)?
        {
            return Some(Some(slot));
        }
    }
    Some(None)
}
