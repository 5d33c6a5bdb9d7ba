use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

/// The parent, the server's key and the id, which sort as the server's siblings do.
pub(super) type Rank = (Option<u32>, u32, u32);

/// Every entity's children, and the roots, in the server's order.
///
/// A `Forest` would take a walk through the siblings to find where a key belongs.
///
/// A scene mostly arrives in that order, so adding just after the last addition is the fast case.
#[derive(Debug, Default)]
pub(super) struct Siblings {
    /// Reversed, since a B-tree scans each node from its start.
    ranks: BTreeSet<Reverse<Rank>>,
    /// The last addition and the rank that follows it, unless anything was removed since.
    gap: Option<(Rank, Option<Rank>)>,
}

impl Siblings {
    /// Adds a rank, and returns the siblings just before and after it.
    pub(super) fn insert(&mut self, rank: Rank) -> (Option<u32>, Option<u32>) {
        let (before, after) = match self.gap {
            Some((last, next)) if last < rank && next.is_none_or(|next| rank < next) => {
                (Some(last), next)
            }
            _ => (self.below(rank).next(), self.above(rank).next()),
        };
        self.ranks.insert(Reverse(rank));
        self.gap = Some((rank, after));
        (before.and_then(child_of(rank.0)), after.and_then(child_of(rank.0)))
    }

    pub(super) fn remove(&mut self, rank: Rank) {
        self.ranks.remove(&Reverse(rank));
        self.gap = None;
    }

    /// The ids of all entities, in no set order.
    pub(super) fn ids(&self) -> impl Iterator<Item = u32> {
        self.ranks.iter().map(|&Reverse((.., id))| id)
    }

    pub(super) fn first_child(&self, parent: u32) -> Option<u32> {
        let &Reverse(rank) = self.ranks.range(..=Reverse((Some(parent), 0, 0))).next_back()?;
        child_of(Some(parent))(rank)
    }

    /// The siblings before `rank` and those after it, nearest first.
    pub(super) fn around(
        &self,
        rank: Rank,
    ) -> (impl Iterator<Item = u32>, impl Iterator<Item = u32>) {
        (self.below(rank).map_while(child_of(rank.0)), self.above(rank).map_while(child_of(rank.0)))
    }

    fn below(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.ranks.range((Excluded(Reverse(rank)), Unbounded)).map(|rank| rank.0)
    }

    fn above(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.ranks.range(..Reverse(rank)).rev().map(|rank| rank.0)
    }
}

/// Gives a rank's id, if it hangs under `parent`.
fn child_of(parent: Option<u32>) -> impl Fn(Rank) -> Option<u32> {
    move |(own, _, id)| (own == parent).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_sorted_list() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut siblings, mut model) = (Siblings::default(), BTreeSet::<Rank>::new());
        for _ in 0..5000 {
            let rank = (rng.u32(..3).checked_sub(1), rng.u32(..2), rng.u32(..4));
            if model.remove(&rank) {
                siblings.remove(rank);
            } else {
                let family = || model.iter().filter(|other| other.0 == rank.0);
                let before = family().rfind(|other| **other < rank).map(|other| other.2);
                let after = family().find(|other| **other > rank).map(|other| other.2);
                assert_eq!(siblings.insert(rank), (before, after));
                model.insert(rank);
            }
            let first = model.iter().find(|other| other.0 == Some(0));
            assert_eq!(siblings.first_child(0), first.map(|other| other.2));
        }
    }
}
