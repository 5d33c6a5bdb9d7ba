use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// What a history's steps keep, such as handles or assets: a fact about each, and how many keep it.
#[derive(Default)]
pub(super) struct Retained<K, V>(HashMap<K, (V, usize)>);

impl<K: Hash + Eq, V: Copy> Retained<K, V> {
    pub(super) fn get(&self, key: K) -> Option<V> {
        self.0.get(&key).map(|&(fact, _)| fact)
    }

    /// Returns the fact, if nothing kept `key` before.
    pub(super) fn add(&mut self, key: K, fact: impl FnOnce() -> V) -> Option<V> {
        let (fact, count) = self.0.entry(key).or_insert_with(|| (fact(), 0));
        *count += 1;
        (*count == 1).then_some(*fact)
    }

    /// Returns the fact, if nothing keeps `key` any more.
    pub(super) fn remove(&mut self, key: K) -> Option<V> {
        let Entry::Occupied(mut entry) = self.0.entry(key) else { return None };
        entry.get_mut().1 -= 1;
        (entry.get().1 == 0).then(|| entry.remove().0)
    }
}
