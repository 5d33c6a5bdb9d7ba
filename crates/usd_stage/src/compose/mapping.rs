//! How an arc renames paths and shifts time.

use std::sync::{Arc, LazyLock};

use super::paths::{PathId, Paths};
use crate::Path;
use crate::layer::LayerOffset;

/// Paths below `from` move below `to`. With a side missing, paths below the other have no image.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rule {
    from: Option<PathId>,
    to: Option<PathId>,
}

impl Rule {
    const KEEP: Self = Self { from: Some(PathId::ROOT), to: Some(PathId::ROOT) };

    fn flipped(self) -> Self {
        Self { from: self.to, to: self.from }
    }
}

/// A one-to-one function from the paths and times of an arc's target to those of its source.
///
/// The rule with the longest prefix applies. A path has no image if mapping that image back would
/// give another path: under `/Class -> /Prim`, `/Prim` itself has none.
#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    rules: Arc<[Rule]>,
    pub(crate) time: LayerOffset,
}

impl Mapping {
    pub(crate) fn identity() -> Self {
        static RULES: LazyLock<Arc<[Rule]>> = LazyLock::new(|| [Rule::KEEP].into());
        Self { rules: RULES.clone(), time: LayerOffset::IDENTITY }
    }

    /// Returns the mapping of `from` to `to`, and of nothing outside them.
    pub(crate) fn new(from: PathId, to: PathId, time: LayerOffset) -> Self {
        Self { rules: [Rule { from: Some(from), to: Some(to) }].into(), time }
    }

    /// Returns this mapping, with every path that it does not speak of left as it is.
    pub(crate) fn with_root_identity(&self, paths: &mut Paths) -> Self {
        if self.rules.contains(&Rule::KEEP) {
            return self.clone();
        }
        Self::canonical([&[Rule::KEEP], &*self.rules].concat(), self.time, paths)
    }

    /// Returns the number of rules. Mapping a path is linear in it, and composing quadratic.
    pub(crate) fn size(&self) -> usize {
        self.rules.len()
    }

    pub(crate) fn map(&self, path: PathId, paths: &mut Paths) -> Option<PathId> {
        translate(self.rules.iter().copied(), path, paths)
    }

    /// As [`map`](Self::map), but with no image for the paths that are only left as they are.
    pub(crate) fn map_named(&self, path: PathId, paths: &mut Paths) -> Option<PathId> {
        translate(self.rules.iter().copied().filter(|rule| *rule != Rule::KEEP), path, paths)
    }

    pub(crate) fn map_back(&self, path: PathId, paths: &mut Paths) -> Option<PathId> {
        translate(self.rules.iter().map(|rule| rule.flipped()), path, paths)
    }

    /// As [`map`](Self::map), for a path that need not have an id, and may name a property.
    pub(crate) fn map_text(&self, path: &Path, paths: &Paths) -> Option<Path> {
        let rules = self.rules.iter().copied();
        let rule = best(rules.clone(), paths.nearest(path), paths)?;
        let image = path.replace_prefix(&paths.to_path(rule.from?), &paths.to_path(rule.to?))?;
        maps_back(rules, rule, paths.nearest(&image), paths).then_some(image)
    }

    /// Returns the mapping that applies `inner` first, and then this.
    pub(crate) fn after(&self, inner: &Self, paths: &mut Paths) -> Self {
        let time = self.time.after(inner.time);
        if *self.rules == [Rule::KEEP] {
            return Self { rules: inner.rules.clone(), time };
        }
        if *inner.rules == [Rule::KEEP] {
            return Self { rules: self.rules.clone(), time };
        }
        let mut rules = Vec::with_capacity(self.size() + inner.size());
        for &rule in inner.rules.iter() {
            if rule != Rule::KEEP {
                rules.push(Rule { to: rule.to.and_then(|to| self.map(to, paths)), ..rule });
            } else if self.rules.contains(&rule) {
                rules.push(rule);
            }
        }
        for &rule in self.rules.iter().filter(|rule| **rule != Rule::KEEP) {
            let from = rule.from.and_then(|from| inner.map_back(from, paths));
            if from.is_some() && rules.iter().all(|known| known.from != from) {
                rules.push(Rule { from, ..rule });
            }
        }
        Self::canonical(rules, time, paths)
    }

    /// Returns what the mapping of a class arc becomes when both of its ends cross this one.
    pub(crate) fn map_class_arc(&self, class: &Self, paths: &mut Paths) -> Self {
        let rules = self.rules.iter().map(|rule| rule.flipped()).collect();
        let back = Self { rules, time: self.time };
        let carried = self.after(&class.after(&back, paths), paths);
        Self { time: class.time, ..carried.with_root_identity(paths) }
    }

    /// Drops the rules that say only what a shorter rule already does.
    fn canonical(mut rules: Vec<Rule>, time: LayerOffset, paths: &mut Paths) -> Self {
        rules.sort_by_key(|rule| rule.from.map(|from| paths.steps(from)));
        let mut at = 0;
        while at < rules.len() {
            let rule = rules.remove(at);
            let needed = match rule.from {
                Some(from) => translate(rules.iter().copied(), from, paths) != rule.to,
                None => rule.to.is_some(),
            };
            if needed {
                rules.insert(at, rule);
                at += 1;
            }
        }
        Self { rules: rules.into(), time }
    }
}

fn translate(
    rules: impl Iterator<Item = Rule> + Clone,
    path: PathId,
    paths: &mut Paths,
) -> Option<PathId> {
    let rule = best(rules.clone(), path, paths)?;
    let image = paths.replace_prefix(path, rule.from?, rule.to?);
    maps_back(rules, rule, image, paths).then_some(image)
}

fn best(rules: impl Iterator<Item = Rule>, path: PathId, paths: &Paths) -> Option<Rule> {
    rules
        .filter(|rule| rule.from.is_some_and(|from| paths.has_prefix(path, from)))
        .max_by_key(|rule| rule.from.map(|from| paths.steps(from)))
}

fn maps_back(rules: impl Iterator<Item = Rule>, by: Rule, image: PathId, paths: &Paths) -> bool {
    best(rules.map(Rule::flipped), image, paths) == Some(by.flipped())
}
