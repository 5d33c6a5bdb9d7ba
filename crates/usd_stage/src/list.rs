//! Applying list edits.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::layer::{ListEdit, ListOp};

/// The longest list that is gone through for each edit.
const SHORT: usize = 32;

/// A list that opinions edit in turn, weakest first. It never has an item twice.
pub(crate) enum List<T> {
    Short(Vec<T>),
    Long(Numbered<T>),
}

/// Items with numbers that sort them, so that an edit touches only those that it names.
pub(crate) struct Numbered<T> {
    places: HashMap<T, i64>,
    /// No place is further from zero.
    reach: i64,
}

impl<T: Clone + Eq + Hash> List<T> {
    pub(crate) fn new() -> Self {
        Self::Short(Vec::new())
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Short(items) => items.is_empty(),
            Self::Long(list) => list.places.is_empty(),
        }
    }

    /// Applies a spec's edits, and returns the steps taken. Items that `translate` drops play no part.
    pub(crate) fn apply<S>(
        &mut self,
        op: &ListOp<S>,
        mut translate: impl FnMut(&S) -> Option<T>,
    ) -> usize {
        let mut steps = 0;
        for (kind, items) in op.edits() {
            steps += self.edit(kind, items.iter().filter_map(&mut translate).collect());
        }
        steps
    }

    /// Applies one edit, and returns the steps taken: one for each of `items`, and for each item of
    /// the list only if it is short or has to be reordered.
    pub(crate) fn edit(&mut self, kind: ListEdit, items: Vec<T>) -> usize {
        let named = items.len();
        match self {
            Self::Short(list) if list.len() <= SHORT => {
                let length = list.len();
                edit(list, kind, items);
                named + length
            }
            Self::Short(list) => {
                *self = Self::Long(Numbered::new(std::mem::take(list)));
                self.edit(kind, items)
            }
            Self::Long(list) => named + list.edit(kind, items),
        }
    }

    pub(crate) fn into_vec(self) -> Vec<T> {
        match self {
            Self::Short(items) => items,
            Self::Long(mut list) => list.take(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn new(items: Vec<T>) -> Self {
        Self { reach: items.len() as i64, places: items.into_iter().zip(0..).collect() }
    }

    /// Returns the number of items that it went through, beside `items`.
    fn edit(&mut self, kind: ListEdit, mut items: Vec<T>) -> usize {
        let free = self.reach + 1..;
        self.reach += items.len() as i64;
        match kind {
            ListEdit::Explicit => {
                keep_first(&mut items);
                *self = Self::new(items);
            }
            ListEdit::Add => {
                for (item, place) in items.into_iter().zip(free) {
                    self.places.entry(item).or_insert(place);
                }
            }
            ListEdit::Prepend => self.places.extend(items.into_iter().rev().zip(free.map(|n| -n))),
            ListEdit::Append => self.places.extend(items.into_iter().zip(free)),
            ListEdit::Delete => items.iter().for_each(|item| _ = self.places.remove(item)),
            ListEdit::Reorder => {
                if !items.iter().filter_map(|item| self.places.get(item)).is_sorted() {
                    let mut list = self.take();
                    reorder(&mut list, items);
                    *self = Self::new(list);
                    return self.places.len();
                }
            }
        }
        0
    }

    fn take(&mut self) -> Vec<T> {
        let mut placed = Vec::from_iter(self.places.drain());
        placed.sort_unstable_by_key(|&(_, place)| place);
        placed.into_iter().map(|(item, _)| item).collect()
    }
}

fn edit<T: Clone + Eq + Hash>(list: &mut Vec<T>, kind: ListEdit, mut items: Vec<T>) {
    match kind {
        ListEdit::Explicit => *list = items,
        ListEdit::Add => list.append(&mut items),
        ListEdit::Prepend => drop(list.splice(0..0, items)),
        ListEdit::Delete => {
            let deleted: HashSet<T> = items.into_iter().collect();
            return list.retain(|item| !deleted.contains(item));
        }
        ListEdit::Append => {
            list.append(&mut items);
            list.reverse();
            keep_first(list);
            return list.reverse();
        }
        ListEdit::Reorder => return reorder(list, items),
    }
    keep_first(list);
}

/// Removes every repeat of an item.
fn keep_first<T: Clone + Eq + Hash>(list: &mut Vec<T>) {
    if list.len() > 1 {
        let mut seen = HashSet::default();
        list.retain(|item| seen.insert(item.clone()));
    }
}

/// Puts the items that `order` names in that order. Each takes along the unnamed ones behind it.
fn reorder<T: Clone + Eq + Hash>(list: &mut Vec<T>, mut order: Vec<T>) {
    keep_first(&mut order);
    let ranks: HashMap<T, usize> = order.into_iter().zip(1..).collect();
    let mut leader = 0;
    let rank = |item| {
        leader = ranks.get(&item).copied().unwrap_or(leader);
        (leader, item)
    };
    let mut ranked: Vec<_> = list.drain(..).map(rank).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    list.extend(ranked.into_iter().map(|(_, item)| item));
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::ListEdit::{Add, Append, Delete, Explicit, Prepend, Reorder};
    use super::{Numbered, edit};

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_numbered_list_is_edited_as_a_plain_one(edits in vec(
            (select(&[Explicit, Delete, Add, Prepend, Append, Reorder][..]), vec(0..12_u8, 0..6)),
            0..12,
        )) {
            let mut plain = vec![3, 1, 2];
            let mut numbered = Numbered::new(plain.clone());
            for (kind, items) in edits {
                edit(&mut plain, kind, items.clone());
                numbered.edit(kind, items);
            }
            prop_assert_eq!(numbered.take(), plain);
        }
    }
}
