use renew_ecs::bulk::{Batch, Step};
use renew_ecs::{ChangedSlots, Component, Cursor, Entity, Store};

use crate::child_index::ChildIndex;
use crate::planner::{LINKED, NODE, ORPHAN, Plan, Planner, Propagated, ROOT};
use crate::structure::Structure;

/// The local poses of a scene, and the arithmetic that composes them: all that 2D and 3D differ in.
pub trait Locals: Sync {
    /// A local pose. An entity that has one is a node.
    type Local: Sync;

    /// A world pose.
    type Global: Component + Copy + PartialEq;

    /// What a new node holds until it is placed.
    const PLACEHOLDER: Self::Global;

    /// Whether an entity that is no node hands its parent's pose on. If not, its children are orphans.
    const PASSES_THROUGH: bool;

    /// Returns the local poses.
    fn store(&self) -> &Store<Self::Local>;

    /// Returns whether the entity is placed as if it had no parent.
    fn ignores_parent(&self, _entity: Entity) -> bool {
        false
    }

    /// Writes every block of the batch. A step's source is the nearest node above it.
    fn place<'a>(&self, batch: impl Batch<'a, Self::Global>);

    /// Places the nodes of a loop. Each one's parent is the next, and the last one's is the first,
    /// by which the climb from the lowest slot in or below the loop entered it.
    fn place_loop(&self, nodes: &[u32], write: impl FnMut(u32, Self::Global));
}

/// Keeps a store of world poses up to date with some [`Locals`], at a cost that follows what changed.
///
/// It holds only caches. Whatever was done to the stores since the last run, and even if they are
/// another world's, the result is that of a new one.
#[derive(Debug, Default)]
pub struct Propagator {
    planner: Planner,
    /// The slots to place again, with all below them.
    changed: Vec<u32>,
    relinked: Cursor,
    globals: Cursor,
    is_outdated: bool,
}

/// What one run is given.
struct Scene<'a, L> {
    locals: &'a L,
    changes: &'a [ChangedSlots<'a>],
    structure: Structure<'a>,
    index: &'a ChildIndex,
    relinked: ChangedSlots<'a>,
}

impl Propagator {
    /// Returns one with empty caches, which the first run fills.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns one that hands threads `grain` nodes at a time, and not 8,192. Threads are used from
    /// four times as many. No result depends on it.
    pub fn with_grain(grain: usize) -> Self {
        Self { planner: Planner::with_grain(grain), ..Self::default() }
    }

    /// Makes the next run place every node, for a change that no store shows.
    pub fn outdate_all(&mut self) {
        self.is_outdated = true;
    }

    /// Gives exactly the living nodes a global, and marks as changed those that get a new value.
    ///
    /// `changes` are those since the last run in every store that `locals` reads. `index` is brought
    /// up to date with `structure`.
    #[inline]
    pub fn run<L: Locals>(
        &mut self,
        locals: &L,
        changes: &[ChangedSlots<'_>],
        structure: Structure<'_>,
        index: &mut ChildIndex,
        globals: &mut Store<L::Global>,
    ) -> Propagated {
        index.update(structure);
        let relinked = index.relinked(&mut self.relinked);
        let tampered = globals.changes(&mut self.globals).into_slots();
        let logs = || changes.iter().chain([&relinked, &tampered]);
        if self.is_outdated || !logs().all(ChangedSlots::is_idle) {
            let is_reset = logs().any(ChangedSlots::is_reset);
            let scene = Scene { locals, changes, structure, index, relinked };
            let slots = structure.entities.slot_count();
            if is_reset {
                self.planner.reset(slots, |slot| scene.enrol(slot, globals));
            } else {
                self.changed.extend(tampered);
                self.planner.make_room(slots);
                self.review_roles(&scene, globals);
            }
            let is_whole = std::mem::take(&mut self.is_outdated) || is_reset;
            match if is_whole { None } else { self.changed_subtrees(&scene) } {
                Some(steps) => place(steps, locals, globals),
                None => place_all(self.planner.full(index), locals, globals),
            }
            self.changed.clear();
            self.changed.shrink_to(slots as usize / 2 + 1024);
            let _own_writes = globals.changes(&mut self.globals);
        }
        self.planner.counts()
    }

    /// Looks again at each slot whose role may have changed, those already in `changed` among them.
    /// Children who gained or lost their parent by its becoming a node, or ceasing to, join those.
    fn review_roles<L: Locals>(&mut self, scene: &Scene<'_, L>, globals: &mut Store<L::Global>) {
        let Self { planner, changed, .. } = self;
        let mut review = |slot: u32, is_relinked: bool, changed: &mut Vec<u32>| {
            let role = scene.enrol(slot, globals);
            let old = planner.assign(scene.index, slot, role, is_relinked);
            if !L::PASSES_THROUGH && (old ^ role) & NODE != 0 {
                changed.extend(scene.index.children(slot));
            }
        };
        scene.relinked.clone().for_each(|slot| review(slot, true, changed));
        for slots in scene.changes.iter().filter(|slots| slots.has_turnover()) {
            slots.clone().for_each(|slot| review(slot, false, changed));
        }
        let mut next = 0;
        while let Some(&slot) = changed.get(next) {
            review(slot, false, changed);
            next += 1;
        }
    }

    /// The steps that place only what changed, or `None` where a full pass is better.
    fn changed_subtrees<L>(&mut self, scene: &Scene<'_, L>) -> Option<&[Step]> {
        let budget = self.planner.budget(scene.structure.entities.len());
        for slots in scene.changes.iter().chain([&scene.relinked]) {
            // When all has moved, whole groups tell so without being listed.
            let (mut groups, mut whole) = (slots.clone(), 0);
            while let Some((_, u32::MAX)) = groups.next_group() {
                whole += u32::BITS as usize;
                if whole > budget {
                    return None;
                }
            }
            self.changed.extend(slots.clone().take(budget + 1));
            if self.changed.len() > budget {
                return None;
            }
        }
        self.planner.partial(scene.index, &self.changed, budget)
    }
}

impl<L: Locals> Scene<'_, L> {
    /// Returns the slot's role, and sees to it that a living occupant has a global only if a node.
    #[inline]
    fn enrol(&self, slot: u32, globals: &mut Store<L::Global>) -> u8 {
        let Some(entity) = self.structure.entities.at(slot) else { return 0 };
        let is_node = self.locals.store().contains(entity);
        if !is_node {
            globals.remove(entity);
        } else if !globals.contains(entity) {
            globals.overwrite(entity, L::PLACEHOLDER);
        }

        let link = self.structure.link(entity);
        let has_support = link.is_some_and(|parent| {
            self.structure.entities.is_alive(parent)
                && (L::PASSES_THROUGH || self.locals.store().contains(parent))
        });
        let linked = if has_support && !self.locals.ignores_parent(entity) { LINKED } else { 0 };
        match (is_node, link) {
            (false, _) if L::PASSES_THROUGH => linked,
            (false, _) => 0,
            (true, None) => NODE | ROOT,
            (true, Some(_)) if has_support => NODE | linked,
            (true, Some(_)) => NODE | ORPHAN,
        }
    }
}

fn place<L: Locals>(steps: &[Step], locals: &L, globals: &mut Store<L::Global>) {
    if !steps.is_empty() {
        locals.place(globals.batch(steps, locals.store()));
    }
}

fn place_all<L: Locals>(plan: &Plan, locals: &L, globals: &mut Store<L::Global>) {
    for nodes in &plan.loops {
        locals.place_loop(nodes, |slot, new| {
            if let Some((entity, _)) = globals.at(slot).filter(|(_, old)| **old != new) {
                globals.get_mut(entity).into_iter().for_each(|held| *held = new);
            }
        });
    }
    let (head, tail) = plan.head_and_tail();
    place(head, locals, globals);
    match plan.threads() {
        #[cfg(feature = "parallel")]
        2.. => {
            use rayon::prelude::*;
            let batches = globals.batches(&plan.parts, locals.store());
            batches.into_par_iter().for_each(|batch| locals.place(batch));
        }
        _ => plan.parts.parts().iter().for_each(|steps| place(steps, locals, globals)),
    }
    place(tail, locals, globals);
}
