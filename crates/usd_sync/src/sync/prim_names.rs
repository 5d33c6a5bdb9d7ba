//! The prim names of spawned, moved and renamed entities. Each keeps its own while it stays put.

use std::collections::{BTreeMap, BTreeSet};

use super::dependents::Dependents;
use super::edit::{Edits, Key, Place};
use crate::ImportedStage;
use crate::names::{legal, numbered};

/// A parent, or `None` for all those whose children show up under one another.
type Namespace = Option<Key>;

#[derive(Debug, Default)]
pub(super) struct PrimNames {
    by_key: BTreeMap<Key, (Namespace, String)>,
    taken: BTreeSet<(Namespace, String)>,
    /// The last number given to each stem that is in use, so that many namesakes take linear time.
    counters: BTreeMap<(Namespace, String), u64>,
}

impl PrimNames {
    pub(super) fn get<'a>(&'a self, source: &'a ImportedStage, key: Key) -> &'a str {
        let own = self.by_key.get(&key).map(|(_, name)| name.as_str());
        own.or_else(|| Some(source.prim(key.prim()?).name().as_str())).unwrap_or_default()
    }

    /// Gives `key` a name for `place`, which `edits` does not have yet.
    pub(super) fn update(
        &mut self,
        source: &ImportedStage,
        dependents: &Dependents,
        edits: &Edits,
        key: Key,
        place: Option<&Place>,
    ) {
        if edits.place(key) == place {
            return;
        }
        if let Some(old) = self.by_key.remove(&key) {
            self.taken.remove(&old);
            self.counters.remove(&old);
        }
        let Some(place) = place else { return };

        // A name that the source uses stays taken even if its prim is inactive or has moved away.
        let parent = place.parent.prim().map(|prim| source.prim(prim));
        let reached = parent.map(|parent| dependents.of(&source.stage, parent)).unwrap_or_default();
        let is_shared = parent.is_some_and(|parent| dependents.contains(parent));
        let namespace = (!is_shared && reached.is_empty()).then_some(place.parent);
        let is_free = |name: &str| {
            !self.taken.contains(&(namespace, name.to_owned()))
                && !parent.iter().chain(&reached).any(|prim| prim.child(name).is_some())
        };

        let stem = legal(place.name.as_str());
        let kept = key.prim().filter(|&prim| source.nodes[prim].name == place.name);
        let first = kept.map_or(&*stem, |prim| source.prim(prim).name().as_str());
        let name = if is_free(first) {
            first.to_owned()
        } else {
            let last = self.counters.entry((namespace, stem.to_string())).or_default();
            numbered(&stem, last, is_free)
        };
        self.taken.insert((namespace, name.clone()));
        self.by_key.insert(key, (namespace, name));
    }
}
