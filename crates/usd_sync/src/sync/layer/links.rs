//! Relationships and connections, which must follow the prims that move.

use std::collections::{BTreeMap, HashMap};

use usd_stage::{Path, Prim, Stage};

use super::{Plan, SpecId};
use crate::import::subtree;
use crate::look::{BINDING, hands_down_skin, strength};
use crate::sync::dependents::lineage;
use crate::sync::edit::Key;

/// A relationship, or an attribute with connections. Prims are given by index.
#[derive(Debug)]
pub(in crate::sync) struct Link {
    owner: usize,
    name: Box<str>,
    /// For each target, the listed prim that it is at or below.
    targets: Vec<usize>,
}

fn all_links(stage: &Stage) -> Vec<Link> {
    let mut links = Vec::new();
    for prim in stage.prims() {
        for name in prim.properties() {
            let targets = prim.targets(name);
            if !targets.is_empty() {
                let targets = targets.iter().map(|path| split(stage, path).0.index()).collect();
                links.push(Link { owner: prim.index(), name: name.into(), targets });
            }
        }
    }
    links
}

/// Returns the last listed prim on `path`, and the text that follows it.
fn split<'s, 'p>(stage: &'s Stage, path: &'p Path) -> (Prim<'s>, &'p str) {
    let (mut prim, mut length) = (stage.root(), 0);
    for name in path.prim_names() {
        let Some(child) = prim.child(name).filter(|child| child.is_listed()) else { break };
        (prim, length) = (child, length + 1 + name.len());
    }
    (prim, path.as_str().get(length..).unwrap_or_default())
}

impl<'a> Plan<'a> {
    /// A reference maps the targets inside the subtree that it moves, and leaves the others as they
    /// are. So only links into a subtree that moved apart from their owner are authored again.
    pub(super) fn add_links(&mut self) {
        let service = self.service;
        if !service.edits.has_moves() {
            return;
        }
        let mut known = HashMap::new();
        let mut moved_with = |prim: usize| {
            *known.entry(prim).or_insert_with(|| {
                let mut keys = lineage(service.source.prim(prim)).map(|it| Key::Prim(it.index()));
                keys.find(|&key| service.edits.place(key).is_some())
            })
        };
        for link in service.links.get_or_init(|| all_links(&service.source.stage)) {
            let own = moved_with(link.owner);
            if link.targets.iter().any(|&it| moved_with(it).is_some_and(|root| Some(root) != own))
                && let Some(spec) = self.spec(Key::Prim(link.owner))
            {
                let owner = self.prim(link.owner);
                self.specs[spec].links.entry(&link.name).or_insert(owner);
            }
        }
    }

    /// Gives a prim that changed its parent the materials and the skeleton that it used to inherit.
    pub(super) fn carry_inherited(&mut self, spec: SpecId, moved: Prim<'a>) {
        let source = &self.service.source;
        let parent = self.service.edits.parent(source, Key::Prim(moved.index()));
        let heir = self.service.heir(moved);
        if !source.nodes[heir.index()].is_shading() && parent != Some(Key::parent_of(heir)) {
            self.carry_bindings(spec, heir);
            self.carry_skeleton(spec, heir);
            self.carry_collected(moved);
        }
    }

    /// A collection names prims by where they are, so the geometry is bound to what it had by one.
    fn carry_collected(&mut self, moved: Prim<'a>) {
        let looks = &self.service.source.looks;
        if lineage(moved).skip(1).any(|it| looks.binds_collections(it)) {
            for prim in subtree(moved) {
                if let Some(&collected) = looks.collected.get(&prim.index())
                    && let Some(spec) = self.spec(Key::Prim(prim.index()))
                {
                    self.specs[spec].collected = Some(collected);
                }
            }
        }
    }

    fn carry_skeleton(&mut self, spec: SpecId, moved: Prim<'a>) {
        let mut nearest = BTreeMap::new();
        for prim in lineage(moved) {
            for name in prim.properties().into_iter().filter(|name| hands_down_skin(prim, name)) {
                nearest.entry(name).or_insert(prim);
            }
        }
        nearest.retain(|name, _| moved.attribute(name).is_none());
        nearest.retain(|_, owner| owner.index() != moved.index());
        if nearest.is_empty() || !subtree(moved).any(|it| self.service.source.looks.is_rigged(it)) {
            return;
        }
        let spec = &mut self.specs[spec];
        spec.keeps_schemas.insert("SkelBindingAPI", true);
        for (name, owner) in nearest {
            let list =
                if owner.is_relationship(name) { &mut spec.links } else { &mut spec.inherits };
            list.insert(name, owner);
        }
    }

    fn carry_bindings(&mut self, spec: SpecId, moved: Prim<'a>) {
        let mut winners = BTreeMap::new();
        for prim in lineage(moved) {
            let is_bound = winners.contains_key(BINDING);
            for name in prim.properties().into_iter().filter(|name| name.starts_with(BINDING)) {
                let is_hidden =
                    winners.contains_key(name) || is_bound && name.contains(":collection:");
                if (!is_hidden || strength(prim, name).is_some()) && !prim.targets(name).is_empty()
                {
                    winners.insert(name, prim);
                }
            }
        }
        winners.retain(|_, owner| owner.index() != moved.index());
        self.specs[spec].links.extend(winners);
    }

    /// Returns the targets of a source prim's property, where they are in the override layer.
    pub(super) fn targets(&self, owner: Prim<'_>, name: &str) -> Vec<String> {
        owner
            .targets(name)
            .iter()
            .map(|path| self.follow(path).unwrap_or(path.to_string()))
            .collect()
    }

    /// Returns where a source path leads now, or `None` if its prim was removed.
    pub(super) fn follow(&self, path: &Path) -> Option<String> {
        match split(&self.service.source.stage, path) {
            (prim, _) if prim.index() == 0 => Some(path.to_string()),
            (prim, rest) => Some(self.service.path_of(Key::Prim(prim.index()))? + rest),
        }
    }
}
