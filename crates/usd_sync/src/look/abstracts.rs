//! The prims in a `class` or an `over` that the others name, as prototypes or materials.
//!
//! No traversal lists them, so their entities are `Transient`: no sync or replica sees those.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use hierarchy::{SiblingOrder, Transient, despawn_recursive, name_of, parent_of};
use renew_ecs::{Entity, World};
use renew_visual::Abstract;
use usd_stage::{Path, Prim, Specifier, UsdError};

use super::Part;
use crate::import::parent_index;
use crate::node::{Node, NodeReader};

#[derive(Debug, Default)]
pub(super) struct Abstracts {
    /// Parents first.
    members: Vec<Member>,
    /// By prim index, once they are spawned.
    entities: BTreeMap<usize, Entity>,
    /// By prim index.
    pub(super) parts: BTreeMap<usize, Vec<Part>>,
}

#[derive(Debug)]
struct Member {
    prim: usize,
    parent: usize,
    path: Path,
    own: Option<Abstract>,
    node: Node,
}

/// Finds the prims that must have entities for some to: their ancestors and their subtrees.
#[derive(Default)]
pub(super) struct Search<'a> {
    pub(super) pending: Vec<Prim<'a>>,
    /// Parents first.
    pub(super) found: Vec<Prim<'a>>,
    known: BTreeSet<usize>,
    expanded: BTreeSet<usize>,
}

impl<'a> Search<'a> {
    /// Returns the prim at `place` in `found`, having looked further if need be.
    pub(super) fn at(&mut self, place: usize) -> Option<Prim<'a>> {
        while self.found.len() <= place {
            let prim = self.pending.pop()?;
            if self.expanded.insert(prim.index()) {
                let is_new = |it: &Prim<'_>| {
                    it.index() != 0 && !it.is_listed() && self.known.insert(it.index())
                };
                let lineage = successors(Some(prim), |it| it.parent()).take_while(is_new);
                self.found.extend(Vec::from_iter(lineage).into_iter().rev());
                self.pending.extend(prim.children().rev());
            }
        }
        Some(self.found[place])
    }
}

impl Abstracts {
    pub(super) fn read(
        prims: &[Prim<'_>],
        parts: BTreeMap<usize, Vec<Part>>,
        nodes: &mut NodeReader,
    ) -> Result<Self, UsdError> {
        let member = |&prim: &Prim<'_>| {
            let own = match prim.specifier() {
                Specifier::Over => Some(Abstract::Over),
                Specifier::Class => Some(Abstract::Class),
                Specifier::Def => None,
            };
            // It is placed only by an instancer, which has the stage's units already.
            let node = nodes.read(prim, false)?;
            Ok(Member {
                prim: prim.index(),
                parent: parent_index(prim),
                path: prim.path(),
                own,
                node,
            })
        };
        let members = prims.iter().map(member).collect::<Result<_, UsdError>>()?;
        Ok(Self { members, entities: BTreeMap::new(), parts })
    }

    /// `listed` has the entities of the stage's own prims.
    pub(super) fn entity(&self, listed: &[Entity], prim: usize) -> Entity {
        listed.get(prim).or(self.entities.get(&prim)).copied().unwrap_or_default()
    }

    /// Gives an entity to each that has none.
    pub(super) fn spawn(&mut self, world: &mut World, listed: &[Entity]) {
        for (order, Member { prim, parent, own, node, .. }) in (0..).zip(&self.members) {
            let parent = (*parent != 0).then(|| self.entity(listed, *parent));
            if !self.entities.contains_key(prim) && parent.is_none_or(|it| world.is_alive(it)) {
                let entity = node.spawn(world, parent, SiblingOrder(order));
                _ = world.insert(entity, Transient);
                _ = world.set_or_remove(entity, *own);
                self.entities.insert(*prim, entity);
            }
        }
    }

    /// Finds the entities that the world has for these, by their names.
    pub(super) fn recognise(&mut self, world: &World, listed: &[Entity]) {
        let mut known = BTreeMap::new();
        for (entity, _) in world.query::<&Transient>().take_while(|_| !self.members.is_empty()) {
            known.insert((parent_of(world, entity), name_of(world, entity)), entity);
        }
        for Member { prim, parent, node, .. } in &self.members {
            let parent = (*parent != 0).then(|| self.entity(listed, *parent));
            self.entities.extend(known.get(&(parent, node.name.as_str())).map(|&it| (*prim, it)));
        }
    }

    /// Takes over those entities of an earlier reading that are as this would spawn them, and
    /// despawns the rest. Returns the old prim of each new one that kept its entity.
    pub(super) fn adopt(
        &mut self,
        old: &Self,
        world: &mut World,
        listed: &[Entity],
    ) -> BTreeMap<usize, usize> {
        let mut stale: BTreeMap<_, _> =
            old.members.iter().map(|it| (it.path.as_str(), it)).collect();
        let mut old_prims = BTreeMap::new();
        for new in &self.members {
            let Some(was) = stale.get(new.path.as_str()) else { continue };
            let entity = old.entity(&[], was.prim);
            let parent = (new.parent != 0).then(|| self.entity(listed, new.parent));
            let is_same = (was.own, &was.node) == (new.own, &new.node);
            if is_same && world.is_alive(entity) && parent_of(world, entity) == parent {
                self.entities.insert(new.prim, entity);
                old_prims.insert(new.prim, was.prim);
                stale.remove(new.path.as_str());
            }
        }
        stale.values().for_each(|it| _ = despawn_recursive(world, old.entity(&[], it.prim)));
        old_prims
    }
}
