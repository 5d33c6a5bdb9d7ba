//! A map by hash whose clones share all that they have not changed since.
//!
//! It branches on one hexadecimal digit at a time, so it is in order, and needs no balancing.

use std::sync::Arc;
use std::{array, iter, mem};

use crate::AssetId;

const FAN: usize = 16;

pub(super) type Entry<V> = (AssetId, V);

#[derive(Default)]
pub(super) enum Trie<V> {
    #[default]
    Empty,
    Leaf(Arc<Entry<V>>),
    /// Has two entries or more below it.
    Branch(Arc<[Trie<V>; FAN]>),
}

fn digit(id: &AssetId, depth: usize) -> usize {
    usize::from(id.0[depth / 2] >> (4 - depth % 2 * 4)) % FAN
}

impl<V> Trie<V> {
    pub(super) fn get(&self, id: &AssetId) -> Option<&V> {
        let (mut node, mut depth) = (self, 0);
        loop {
            match node {
                Self::Empty => return None,
                Self::Leaf(entry) => return (entry.0 == *id).then_some(&entry.1),
                Self::Branch(children) => node = &children[digit(id, depth)],
            }
            depth += 1;
        }
    }

    /// Adds an entry whose key is not here yet.
    pub(super) fn insert(&mut self, entry: Arc<Entry<V>>) {
        let mut node = self;
        for depth in 0.. {
            if let Self::Leaf(_) = node {
                *node = Self::Branch(Arc::new(array::from_fn(|at| {
                    node.child(at, depth).cloned().unwrap_or_default()
                })));
            }
            let Self::Branch(children) = node else { break };
            node = &mut Arc::make_mut(children)[digit(&entry.0, depth)];
        }
        *node = Self::Leaf(entry);
    }

    /// Takes out an entry that is here.
    pub(super) fn remove(&mut self, id: &AssetId, depth: usize) {
        let Self::Branch(children) = self else { return *self = Self::Empty };
        let children = Arc::make_mut(children);
        children[digit(id, depth)].remove(id, depth + 1);
        let mut left = children.iter_mut().filter(|child| !matches!(child, Self::Empty));
        if let (Some(only @ Self::Leaf(_)), None) = (left.next(), left.next()) {
            *self = mem::take(only);
        }
    }

    /// The entries, in order of their keys.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<Entry<V>>> {
        let mut pending = vec![self];
        iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Empty => {}
                    Self::Leaf(entry) => return Some(entry),
                    Self::Branch(children) => pending.extend(children.iter().rev()),
                }
            }
        })
    }

    /// Visits in order each key that only one side has, with `new`'s value. What the two share is
    /// passed over.
    pub(super) fn differences<'a>(
        old: Option<&Self>,
        new: Option<&'a Self>,
        depth: usize,
        visit: &mut impl FnMut(AssetId, Option<&'a V>),
    ) {
        match (old, new) {
            (None | Some(Self::Empty), None | Some(Self::Empty)) => {}
            (Some(Self::Branch(old)), Some(Self::Branch(new))) if Arc::ptr_eq(old, new) => {}
            (Some(Self::Leaf(old)), Some(Self::Leaf(new))) if old.0 == new.0 => {}
            (Some(Self::Leaf(old)), None | Some(Self::Empty)) => visit(old.0, None),
            (None | Some(Self::Empty), Some(Self::Leaf(new))) => visit(new.0, Some(&new.1)),
            _ => (0..FAN).for_each(|at| {
                let (old, new) = (
                    old.and_then(|it| it.child(at, depth)),
                    new.and_then(|it| it.child(at, depth)),
                );
                Self::differences(old, new, depth + 1, visit);
            }),
        }
    }

    /// What is, or for a leaf would be, under one digit.
    fn child(&self, at: usize, depth: usize) -> Option<&Self> {
        match self {
            Self::Empty => None,
            Self::Leaf(entry) => (digit(&entry.0, depth) == at).then_some(self),
            Self::Branch(children) => Some(&children[at]),
        }
    }
}

impl<V> Clone for Trie<V> {
    fn clone(&self) -> Self {
        match self {
            Self::Empty => Self::Empty,
            Self::Leaf(entry) => Self::Leaf(entry.clone()),
            Self::Branch(children) => Self::Branch(children.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Keys that differ only in their first and last digits, and so meet at every depth.
    fn key(seed: u8) -> AssetId {
        let mut id = AssetId::default();
        (id.0[0], id.0[31]) = (seed & 0x11, seed >> 1 & 0x17);
        id
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn trie_agrees_with_a_b_tree(rounds in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..20), 1..8)) {
            let (mut trie, mut model) = (Trie::Empty, BTreeMap::new());
            for toggles in rounds {
                let (old_trie, old_model) = (trie.clone(), model.clone());
                for id in toggles.into_iter().map(key) {
                    if model.remove(&id).is_some() {
                        trie.remove(&id, 0);
                    } else {
                        model.insert(id, id.0[31]);
                        trie.insert(Arc::new((id, id.0[31])));
                    }
                    prop_assert_eq!(trie.get(&id), model.get(&id));
                }
                prop_assert!(trie.iter().map(|entry| **entry).eq(model.clone()));
                prop_assert!(old_trie.iter().map(|entry| **entry).eq(old_model.clone()));

                let mut found = Vec::new();
                Trie::differences(Some(&old_trie), Some(&trie), 0, &mut |id, now| found.push((id, now)));
                let all: BTreeMap<_, _> = old_model.keys().chain(model.keys()).map(|&id| (id, model.get(&id))).collect();
                let expected = all.into_iter().filter(|(id, now)| old_model.get(id) != *now);
                prop_assert!(expected.eq(found));
            }
        }
    }
}
