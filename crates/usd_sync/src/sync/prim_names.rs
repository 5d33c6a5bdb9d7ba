//! The prim names of spawned, moved and renamed entities. Each keeps its own while it stays put.

use std::collections::{BTreeMap, BTreeSet};

use usd_stage::write::Draft;
use usd_stage::{Path, Prim};

use super::UsdSyncService;
use super::edit::{Key, Place};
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

    /// Returns the names of `keys` alone.
    pub(super) fn of(&self, keys: &BTreeSet<Key>) -> Self {
        let by_key = self.by_key.iter().filter(|(key, _)| keys.contains(key));
        Self { by_key: by_key.map(|(&key, name)| (key, name.clone())).collect(), ..Self::default() }
    }

    fn release(&mut self, key: Key) {
        let Some(old) = self.by_key.remove(&key) else { return };
        self.taken.remove(&old);
        self.counters.remove(&old);
        // So that a redo gives it the name that the undo took.
        if let Some((stem, number)) = old.1.rsplit_once('_')
            && let Ok(number) = number.parse::<u64>()
            && let Some(last) = self.counters.get_mut(&(old.0, stem.to_owned()))
        {
            *last = number.saturating_sub(1).min(*last);
        }
    }
}

impl UsdSyncService {
    /// Gives `key` a name for `place`, which its edit does not have yet: the `wanted` one, if it can.
    pub(super) fn rename(&mut self, key: Key, place: Option<&Place>, wanted: Option<&str>) {
        let Self { source, dependents, edits, names, .. } = self;
        if edits.place(key) == place {
            return;
        }
        names.release(key);
        let Some(place) = place else { return };

        // A name that the source uses stays taken even if its prim is inactive or has moved away.
        let parent = place.parent.prim().map(|prim| source.prim(prim));
        let reached = parent.map(|parent| dependents.of(&source.stage, parent)).unwrap_or_default();
        let is_shared = parent.is_some_and(|parent| dependents.contains(parent));
        let namespace = (!is_shared && reached.is_empty()).then_some(place.parent);
        let is_home =
            |prim| key.prim().is_some_and(|moved| is_home(source, source.prim(moved), prim));
        let is_free = |name: &str| {
            let mut namesakes = parent.iter().chain(&reached).filter_map(|prim| prim.child(name));
            !names.taken.contains(&(namespace, name.to_owned())) && namesakes.all(is_home)
        };

        let stem = legal(place.name.as_str());
        // A graft's node has no name, and its prim's is not to be seen.
        let is_own = |prim: usize| {
            !place.name.as_str().is_empty() || source.nodes[prim].source_name.is_some()
        };
        let kept = key.prim().filter(|&prim| source.nodes[prim].name == place.name && is_own(prim));
        // A stand-in from an earlier sitting gives way to the real name.
        let kept =
            kept.filter(|&prim| !Draft::owns(source.prim(prim)) || stem != place.name.as_str());
        let first = kept.map_or(&*stem, |prim| source.prim(prim).name().as_str());
        let name = match wanted.into_iter().chain([first]).find(|name| is_free(name)) {
            Some(name) => name.to_owned(),
            None => {
                let last = names.counters.entry((namespace, stem.to_string())).or_default();
                numbered(&stem, last, is_free)
            }
        };
        names.taken.insert((namespace, name.clone()));
        names.by_key.insert(key, (namespace, name));
    }
}

/// Returns whether `vacated` is where a resumed layer took `moved` from, and `moved` can go back there
/// without its edits reaching any other prim.
fn is_home(source: &ImportedStage, moved: Prim<'_>, vacated: Prim<'_>) -> bool {
    if vacated.is_active() || !Draft::owns(moved) || Draft::owns(vacated) {
        return false;
    }
    let path = vacated.path();
    let is_related = |arc: Path| arc.has_prefix(&path) || path.has_prefix(&arc);
    let others = source.stage.prims().filter(|it| it.index() != moved.index());
    let mut own = moved.local_arcs();
    own.next() == Some(path.clone()) && !others.flat_map(Prim::local_arcs).any(is_related)
}
