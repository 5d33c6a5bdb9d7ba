//! Values that each node derives from its parent's, worked out once.

use std::hash::Hash;

use foldhash::HashMap;
use hierarchy::renew_tree::climb;

/// What is above a root has the default value.
pub(super) struct Lineages<N, T>(HashMap<N, T>);

impl<N, T> Default for Lineages<N, T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<N: Copy + Eq + Hash, T: Copy + Default> Lineages<N, T> {
    /// Returns the value of `node`, or `None` if it is in or below a loop.
    pub(super) fn get(
        &mut self,
        node: Option<N>,
        parent: impl Fn(N) -> Option<N> + Copy,
        derive: impl Fn(T, N) -> T,
    ) -> Option<T> {
        if let Some(&known) = node.and_then(|it| self.0.get(&it)) {
            return Some(known);
        }
        let unknown = Vec::from_iter(climb(node, parent).take_while(|it| !self.0.contains_key(it)));
        let mut value = match unknown.last().map_or(node, |&top| parent(top)) {
            Some(known) => *self.0.get(&known)?,
            None => T::default(),
        };
        for node in unknown.into_iter().rev() {
            value = derive(value, node);
            self.0.insert(node, value);
        }
        Some(value)
    }
}
