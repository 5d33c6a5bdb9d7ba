use std::iter;

use super::Paged;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Links {
    parent: u32,
    first_child: u32,
    next: u32,
    previous: u32,
}

impl Default for Links {
    fn default() -> Self {
        Self { parent: NONE, first_child: NONE, next: NONE, previous: NONE }
    }
}

fn some(slot: u32) -> Option<u32> {
    (slot != NONE).then_some(slot)
}

/// Each slot's parent and, in no set order, its children. An edit takes constant time.
#[derive(Debug, Default)]
pub(crate) struct Forest(Paged<Links>);

impl Forest {
    pub(crate) fn parent(&self, slot: u32) -> Option<u32> {
        some(self.0[slot].parent)
    }

    pub(crate) fn children(&self, slot: u32) -> impl Iterator<Item = u32> {
        iter::successors(some(self.0[slot].first_child), |&child| some(self.0[child].next))
    }

    pub(crate) fn set_parent(&mut self, slot: u32, parent: Option<u32>) {
        let old = self.0[slot];
        if some(old.parent) == parent {
            return;
        }
        if old.next != NONE {
            self.0[old.next].previous = old.previous;
        }
        if old.previous != NONE {
            self.0[old.previous].next = old.next;
        } else if old.parent != NONE {
            self.0[old.parent].first_child = old.next;
        }
        let next = parent.map_or(NONE, |p| std::mem::replace(&mut self.0[p].first_child, slot));
        if next != NONE {
            self.0[next].previous = slot;
        }
        let links = &mut self.0[slot];
        (links.parent, links.next, links.previous) = (parent.unwrap_or(NONE), next, NONE);
    }
}

/// Returns the lowest member of each loop above `starts`. No slot is climbed twice.
pub(crate) fn find_loops(
    starts: impl Iterator<Item = u32>,
    parent: impl Fn(u32) -> Option<u32>,
) -> Vec<u32> {
    let mut climbed_by = Paged::<u32>::default();
    let mut loops = Vec::new();
    for (climb, start) in (1..).zip(starts) {
        let mut at = Some(start);
        while let Some(slot) = at.filter(|&slot| climbed_by[slot] == 0) {
            climbed_by[slot] = climb;
            at = parent(slot);
        }
        if let Some(entry) = at.filter(|&slot| climbed_by[slot] == climb) {
            let members = iter::successors(at, |&slot| parent(slot).filter(|&next| next != entry));
            loops.extend(members.min());
        }
    }
    loops
}
