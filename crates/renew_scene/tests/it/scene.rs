//! Bare stores, and the specification of `propagate` as plain code.

use std::collections::BTreeMap;

use renew_scene::{
    Angle, Entities, Entity, Global, Local, Parent, Propagated, Scratch, Store, Vec2, propagate,
};

pub(crate) fn at(x: i32, y: i32, degrees: i32) -> Local {
    Local::new(Vec2::from_ints(x, y), Angle::from_degrees(degrees))
}

pub(crate) fn counts(counts: Propagated) -> [u32; 4] {
    [counts.nodes, counts.roots, counts.orphaned, counts.cyclic]
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub(crate) entities: Entities,
    pub(crate) parents: Store<Parent>,
    pub(crate) locals: Store<Local>,
    pub(crate) globals: Store<Global>,
}

impl Scene {
    pub(crate) fn add(&mut self, local: Local, parent: Option<Entity>) -> Entity {
        let entity = self.entities.spawn();
        self.locals.overwrite(entity, local);
        parent.inspect(|&parent| self.link(entity, parent));
        entity
    }

    pub(crate) fn link(&mut self, child: Entity, parent: Entity) {
        self.parents.overwrite(child, Parent(parent));
    }

    /// Returns `[nodes, roots, orphaned, cyclic]`.
    pub(crate) fn propagate(&mut self, scratch: &mut Scratch) -> [u32; 4] {
        counts(propagate(scratch, &self.entities, &self.parents, &self.locals, &mut self.globals))
    }

    pub(crate) fn global(&self, entity: Entity) -> Option<Local> {
        self.globals.get(entity).map(|global| Local::new(global.translation(), global.rotation()))
    }

    /// Seeds from each node in entity order, climbs, and composes on the way back down.
    pub(crate) fn naive(&self) -> (BTreeMap<Entity, Local>, [u32; 4]) {
        let is_node = |entity| self.entities.is_alive(entity) && self.locals.contains(entity);
        let mut placed: BTreeMap<Entity, Local> = BTreeMap::new();
        let [mut roots, mut orphaned, mut cyclic] = [0; 3];
        for seed in self.entities.iter().filter(|&entity| is_node(entity)) {
            let mut climb = Vec::new();
            let mut node = seed;
            let mut above = loop {
                if let Some(&done) = placed.get(&node) {
                    break Some(done);
                }
                climb.push(node);
                match self.parents.get(node) {
                    None => roots += 1,
                    Some(&Parent(parent)) if !is_node(parent) => orphaned += 1,
                    Some(Parent(parent)) if climb.contains(parent) => cyclic += 1,
                    Some(&Parent(parent)) => {
                        node = parent;
                        continue;
                    }
                }
                break None;
            };
            for &node in climb.iter().rev() {
                let local = *self.locals.get(node).unwrap();
                let global = above.map_or(local, |Local { translation, rotation }| {
                    let offset = local.translation.rotate(rotation);
                    Local::new(translation + offset, rotation + local.rotation)
                });
                placed.insert(node, global);
                above = Some(global);
            }
        }
        let nodes = placed.len() as u32;
        (placed, [nodes, roots, orphaned, cyclic])
    }
}
