//! Prim paths as small numbers.

use foldhash::HashMap;

use crate::{Path, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NameId(u32);

/// A path to a prim spec. It may pass through variants, as `/Car{paint=red}Door` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PathId(u32);

impl PathId {
    pub(crate) const ROOT: Self = Self(0);
}

/// The last part of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Child(NameId),
    Variant { set: NameId, variant: NameId },
}

struct Entry {
    parent: PathId,
    step: Step,
    steps: u32,
    /// The same path without its variants.
    plain: PathId,
}

/// Every name and path that composition has met, each stored once.
pub(crate) struct Paths {
    names: Vec<Token>,
    name_ids: HashMap<Token, NameId>,
    entries: Vec<Entry>,
    ids: HashMap<(PathId, Step), PathId>,
}

impl Paths {
    pub(crate) fn new() -> Self {
        let (names, entries) = (Vec::new(), Vec::new());
        let mut paths = Self { names, entries, name_ids: <_>::default(), ids: <_>::default() };
        let step = Step::Child(paths.name_id(&Token::default()));
        paths.entries.push(Entry { parent: PathId::ROOT, step, steps: 0, plain: PathId::ROOT });
        paths
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn name_id(&mut self, name: &Token) -> NameId {
        *self.name_ids.entry(name.clone()).or_insert_with(|| {
            self.names.push(name.clone());
            NameId(self.names.len() as u32 - 1)
        })
    }

    pub(crate) fn name(&self, id: NameId) -> &Token {
        &self.names[id.0 as usize]
    }

    pub(crate) fn join(&mut self, parent: PathId, step: Step) -> PathId {
        if let Some(&known) = self.ids.get(&(parent, step)) {
            return known;
        }
        let plain = match step {
            Step::Variant { .. } => Some(self.plain(parent)),
            Step::Child(_) if self.plain(parent) == parent => None,
            Step::Child(_) => Some(self.join(self.plain(parent), step)),
        };
        let id = PathId(self.entries.len() as u32);
        let steps = self.steps(parent) + 1;
        self.entries.push(Entry { parent, step, steps, plain: plain.unwrap_or(id) });
        self.ids.insert((parent, step), id);
        id
    }

    /// Returns the id of `path`'s prim.
    pub(crate) fn intern(&mut self, path: &Path) -> PathId {
        path.prim_names().fold(PathId::ROOT, |parent, name| {
            let known = self.name_ids.get(name).copied();
            let name = known.unwrap_or_else(|| self.name_id(&name.into()));
            self.join(parent, Step::Child(name))
        })
    }

    pub(crate) fn find_child(&self, parent: PathId, name: &str) -> Option<PathId> {
        self.ids.get(&(parent, Step::Child(*self.name_ids.get(name)?))).copied()
    }

    /// Returns the longest prefix of `path` that has an id.
    pub(crate) fn nearest(&self, path: &Path) -> PathId {
        let down = |parent, name| self.find_child(parent, name).ok_or(parent);
        path.prim_names().try_fold(PathId::ROOT, down).unwrap_or_else(|last| last)
    }

    /// The root is its own parent.
    pub(crate) fn parent(&self, path: PathId) -> PathId {
        self.entry(path).parent
    }

    pub(crate) fn step(&self, path: PathId) -> Step {
        self.entry(path).step
    }

    /// Returns the number of steps from the root, variants included.
    pub(crate) fn steps(&self, path: PathId) -> u32 {
        self.entry(path).steps
    }

    /// Returns the number of prims on the path.
    pub(crate) fn depth(&self, path: PathId) -> u32 {
        self.steps(self.plain(path))
    }

    /// Returns the path without its variants.
    pub(crate) fn plain(&self, path: PathId) -> PathId {
        self.entry(path).plain
    }

    pub(crate) fn is_variant(&self, path: PathId) -> bool {
        matches!(self.step(path), Step::Variant { .. })
    }

    /// Returns the name of the prim that the path ends at.
    pub(crate) fn prim_name(&self, path: PathId) -> &Token {
        let (Step::Child(name) | Step::Variant { set: name, .. }) = self.step(self.plain(path));
        self.name(name)
    }

    /// Returns `path` and its prefixes, longest first, without the root.
    pub(crate) fn ancestry(&self, path: PathId) -> impl Iterator<Item = PathId> {
        std::iter::successors(Some(path), |&path| Some(self.parent(path)))
            .take_while(|&path| path != PathId::ROOT)
    }

    pub(crate) fn has_prefix(&self, mut path: PathId, prefix: PathId) -> bool {
        if prefix == PathId::ROOT {
            return true;
        }
        while self.steps(path) > self.steps(prefix) {
            path = self.parent(path);
        }
        path == prefix
    }

    /// Returns `path` moved from below `old` to below `new`; as it is, if it is not below `old`.
    pub(crate) fn replace_prefix(&mut self, path: PathId, old: PathId, new: PathId) -> PathId {
        if old == new || !self.has_prefix(path, old) {
            return path;
        }
        let below = self.ancestry(path).take_while(|&prefix| prefix != old);
        let steps: Vec<Step> = below.map(|prefix| self.step(prefix)).collect();
        steps.into_iter().rfold(new, |parent, step| self.join(parent, step))
    }

    /// Returns the path as text, without its variants.
    pub(crate) fn to_path(&self, path: PathId) -> Path {
        Path::from_names(self.ancestry(self.plain(path)).map(|prefix| &**self.prim_name(prefix)))
    }

    fn entry(&self, path: PathId) -> &Entry {
        &self.entries[path.0 as usize]
    }
}

impl Path {
    /// Builds a path from the names of its prims, given from the bottom up.
    pub(crate) fn from_names<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut names: Vec<&str> = names.collect();
        names.reverse();
        Self::root().child(&names.join("/"))
    }
}
